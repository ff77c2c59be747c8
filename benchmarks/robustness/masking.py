"""Masking in both directions, beside two maintained sets of rules.

Found: where a package's authors wrote a stand-in such as `your-api-key` or `changeme`, a random secret is put. The
forms are theirs, so no rule was written for them. Harm: 2,000 source files are masked as they are, and a parser says
whether anything but a string or a comment changed. The two sets need
`pip install credsweeper==1.19.5 detect-secrets==1.5.0`.
"""

import argparse
import importlib
import json
import os
import random
import re
import shutil
import string
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks.harness.corpus import CACHE, save
from moorline_indexer.documents.kinds import is_wanted
from moorline_indexer.syntax.analysis import analyse
from moorline_indexer.syntax.languages import Language, parsed_language_of
from moorline_indexer.syntax.parsing import parse
from moorline_indexer.workspace.secrets import is_secret_file, mask_secrets

Files = dict[str, str]  # each path's text

# The rules were adjusted on the first set, and never on the second.
SETS = {
    "development": (
        "langchain-community==0.4.2", "sqlalchemy==2.1.9", "ansible-core==2.21.5", "dynaconf==3.3.5", "django==5.2",
        "npm:mysql2@3.26.1", "npm:ioredis@6.1.0", "npm:jose@6.2.19",
    ),
    "held-out": (
        "ansible==14.5.0", "awscli==1.46.2", "crewai-tools==1.15.30", "mlflow-skinny==3.17.2", "celery==5.7.0",
        "paramiko==5.1.0", "authlib==1.9.6", "npm:mongodb@7.8.0", "npm:mssql@12.7.16", "npm:ssh2@1.17.0",
        "npm:nodemailer@10.6.1", "npm:next-auth@4.24.15",
    ),
}  # fmt: skip
LONG_FILE = 20_000
# No one package may decide the figure for secrets found.
MAX_FORMS_OF_A_PACKAGE = 150
# Larger files are mostly generated, and would take detect-secrets many minutes.
MAX_BYTES = 60_000
STAND_IN = re.compile(
    r"""(?ix) (?<![\w$%{/.-]) (?:
        <(?:your|my)[\w -]{0,30}(?:password|secret|api[ _-]?key|token)> | my[_-]?(?:secret|secure)?[_-]?passw(?:or)?d
      | your[_-](?:\w+[_-])?(?:password|secret|api[_-]?key|token)(?:[_-]here)? | (?<=scott:)tiger
      | hunter2 | s3cr[e3]t | p[@a]ssw0rd\d*!? | changeme | supersecret\w* | (?:secret|password)123
    ) (?![\w-] | ["']?[ ]*[=:(])"""
)
# A secret is one of these kinds in turn: an API key, a hex digest, a URL-safe token, a password manager's.
KINDS = (
    (string.ascii_letters + string.digits, 20),
    ("0123456789abcdef", 32),
    (string.ascii_letters + string.digits + "-_", 32),
    (string.ascii_letters + string.digits + "!#%+@^", 14),
)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", choices=list(SETS), default="held-out")
    parser.add_argument("--maskers", nargs="+", choices=list(MASKERS), default=list(MASKERS))
    parser.add_argument("--files", type=int, default=2_000, help="how many source files are masked as they are")
    parser.add_argument("--verbose", action="store_true", help="print each secret missed and each line changed")
    options = parser.parse_args(arguments)
    chance = random.Random(0)
    packages = [files_of(name) for name in SETS[options.set]]
    planted: Files = {}
    secrets: list[tuple[str, range]] = []
    for files in packages:
        plant(files, chance, planted, secrets)
    sources = sample_sources(packages, options.files, chance)
    print(f"{len(secrets)} secrets in {len(planted)} files; {len(sources)} source files as they are\n")
    print("| Rules | Secrets masked | Files changed | Outside strings and comments | Symbols lost | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for name in options.maskers:
        masked = MASKERS[name](planted)
        missed = [(path, at) for path, at in secrets if masked[path].count("*", at.start, at.stop) < 0.9 * len(at)]
        started = _cpu_seconds()
        changed = {path: text for path, text in MASKERS[name](sources).items() if text != sources[path]}
        seconds = _cpu_seconds() - started
        harm = [harm_to(path, sources[path], text) for path, text in changed.items()]
        share = 1 - len(missed) / len(secrets)
        in_code = sum(it[0] for it in harm)
        lost = sum(it[1] for it in harm)
        print(f"| {name} | {share:.1%} | {len(changed)} | {in_code} | {lost} | {seconds:.1f} |", flush=True)
        for path, at in missed if options.verbose else ():
            print(f"missed in {path[-30:]}: {masked[path][max(0, at.start - 70) : at.stop + 10]!r}")
        for path, text in changed.items() if options.verbose else ():
            lines = zip(sources[path].split("\n"), text.split("\n"), strict=True)
            print(*(f"changed in {path[-30:]}: {old.strip()[:150]}" for old, new in lines if old != new), sep="\n")
    if "Moorline" in options.maskers:
        print(f"Moorline: {key_milliseconds(sources):.1f} ms for a key in a file of {LONG_FILE:,} lines")


def key_milliseconds(sources: Files) -> float:
    """The first line is typed in, and the last holds a password, so every offset moves and all must be lexed."""
    lines = "\n".join(text for path, text in sources.items() if path.endswith(".py")).split("\n")[:LONG_FILE]
    text = "\n".join([*lines, 'DSN = "host=db password=swordfish"'])
    keys = range(1, 21)
    moorline({"a.py": text})
    started = time.process_time()
    moorline({f"{key}.py": "x" * key + text for key in keys})
    return 1_000 * (time.process_time() - started) / len(keys)


def plant(files: Files, chance: random.Random, planted: Files, secrets: list[tuple[str, range]]) -> None:
    """A line that the package repeats counts once, and a stand-in that is a name in code not at all."""
    seen: set[str] = set()
    for path in chance.sample(sorted(files), len(files)):
        if len(seen) == MAX_FORMS_OF_A_PACKAGE:
            break
        text = files[path]
        language = parsed_language_of(path)
        shift = 0
        for found in STAND_IN.finditer(files[path]):
            line = files[path][files[path].rfind("\n", 0, found.start()) + 1 : found.start()].strip()
            if line in seen or len(seen) == MAX_FORMS_OF_A_PACKAGE:
                continue
            if language is None or not any(_code_among(files[path], language, [found.start()])):
                seen.add(line)
                alphabet, length = KINDS[len(secrets) % len(KINDS)]
                start = found.start() + shift
                secret = "".join(chance.choices(alphabet, k=length))
                planted[path] = text = text[:start] + secret + text[found.end() + shift :]
                secrets.append((path, range(start, start + length)))
                shift += length - len(found[0])


def sample_sources(packages: list[Files], count: int, chance: random.Random) -> Files:
    """The packages take turns, until each is used up."""
    turns = []
    for files in packages:
        paths = sorted(path for path, text in files.items() if parsed_language_of(path) and text.strip())
        turns += [(turn, path, files[path]) for turn, path in enumerate(chance.sample(paths, len(paths)))]
    return {path: text for _, path, text in sorted(turns)[:count]}


def harm_to(path: str, text: str, masked: str) -> tuple[bool, int]:
    """Whether code was changed, and how many symbols were lost."""
    language = parsed_language_of(path)
    assert language
    offsets = [offset for offset, (old, new) in enumerate(zip(text, masked, strict=True)) if old != new]
    before, after = ({it.qualified for it in analyse(each, language).outline.symbols} for each in (text, masked))
    return any(_code_among(text, language, offsets)), len(before - after)


def files_of(requirement: str) -> Files:
    """Every text that Moorline would index in a wheel or an npm package, its README included."""
    folder = CACHE / requirement.replace("npm:", "").replace("@", "==")
    folder.mkdir(parents=True, exist_ok=True)
    if requirement.startswith("npm:"):
        if not any(folder.glob("*.tgz")):
            pack = [shutil.which("npm") or "npm", "pack", "--silent", requirement.removeprefix("npm:")]
            subprocess.run(pack, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            members = {it.name: file.read() for it in archive if (file := archive.extractfile(it))}
    else:
        if not any(folder.glob("*.whl")):
            download = ["download", "-q", "--no-deps", "--only-binary=:all:", "-d", str(folder), requirement]
            subprocess.run([sys.executable, "-m", "pip", *download, "--python-version=3.13"], check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            members = {it.filename: wheel.read(it) for it in wheel.infolist() if it.file_size <= MAX_BYTES}
    return {
        f"{folder.name}/{name}": data.decode(errors="replace").replace("\r", "")
        for name, data in members.items()
        if 0 < len(data) <= MAX_BYTES and b"\0" not in data and ".." not in name
        if is_wanted(name, with_records=False) and not is_secret_file(name.rpartition("/")[2])
    }


def moorline(files: Files) -> Files:
    return {path: mask_secrets(text, path) for path, text in files.items()}


def credsweeper(files: Files) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        for number, (path, text) in enumerate(files.items()):
            save(Path(folder, "files", str(number), path.rpartition("/")[2]), text)
        command = ["credsweeper", "--path", "files", "--save-json", "report.json", "--no-stdout"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        report = json.loads(Path(folder, "report.json").read_bytes())
    found = [(int(Path(it["path"]).parent.name), it["value"]) for each in report for it in each["line_data_list"]]
    return {path: _starred(files[path], (it for at, it in found if at == number)) for number, path in enumerate(files)}


def detect_secrets(files: Files) -> Files:
    """With its default plugins and filters. Those leave out the one that asks a secret's issuer about it."""
    scan, settings = (importlib.import_module(f"detect_secrets.{name}") for name in ("core.scan", "settings"))
    masked = {}
    with tempfile.TemporaryDirectory() as folder, settings.default_settings() as chosen:
        assert not any("verification" in name for name in chosen.filters)
        for path, text in files.items():
            save(file := Path(folder, path.rpartition("/")[2]), text)
            masked[path] = _starred(text, (it.secret_value for it in scan.scan_file(str(file))))
    return masked


MASKERS: dict[str, Callable[[Files], Files]] = {
    "Moorline": moorline, "CredSweeper": credsweeper, "detect-secrets": detect_secrets,
}  # fmt: skip


def _starred(text: str, secrets: Iterable[str]) -> str:
    """A scanner reports a value once for a file, so every copy of it is starred out."""
    for secret in secrets:
        text = text.replace(secret, "*" * len(secret))
    return text


def _code_among(text: str, language: Language, offsets: list[int]) -> Iterator[bool]:
    """Asks the parser, so that the lexer that masking relies on does not judge itself."""
    root = parse(text, language).root_node
    for offset in offsets:
        start = len(text[:offset].encode())
        node = root.named_descendant_for_byte_range(start, start + 1)
        yield node is None or not re.search("string|comment|escape|regex|jsx_text", node.type)


def _cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
