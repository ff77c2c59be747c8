"""How many real Python names the verifier rules out, and how many misspelled ones.

Each line is given to the verifier as if a model had just written it. Taking every line out of its file would mean
parsing the file again for each, so a line is first checked in place. It is checked again without itself if anything
in it was refused, or if a name that nothing defines stands on no other line.
"""

import argparse
import keyword
import os
import random
import re
import shutil
import sysconfig
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.corpus import indexed
from benchmarks.harness.source_releases import CACHE, environment_with, source_of
from moorline_indexer.languages.resolver import Resolver, read_libraries
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import indentation, lex
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics, Verdict
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace

PACKAGES = [
    "flask==3.1.2", "requests==2.32.5", "click==8.3.0", "jinja2==3.1.6", "httpx==0.28.1", "attrs==25.3.0",
    "starlette==0.48.0", "marshmallow==4.0.1", "structlog==25.4.0", "tomlkit==0.13.3",
]  # fmt: skip
# What their tests import.
TEST_TOOLS = ["pytest==8.4.2", "hypothesis==6.140.2", "trio==0.31.0", "rich==14.1.0", "pretend==1.0.9", "PyYAML==6.0.3"]
STANDARD_LIBRARY = "stdlib"
# One name in this many is also misspelled.
MISSPELL_EVERY = 10
_NAME = re.compile(r"(?<!\w)[^\W\d]\w*+(?![\"'])")
# The decoder judges a name as soon as this much follows it.
_NEXT_SIGN = re.compile(r" *(?:[=:]=|[^ ])")


def standard_library() -> Path:
    """A copy of the running Python's, without its tests."""
    root = CACHE / STANDARD_LIBRARY / sysconfig.get_python_version()
    if not root.exists():
        left_out = shutil.ignore_patterns("test", "tests", "site-packages", "__pycache__", "config-*")
        shutil.copytree(sysconfig.get_path("stdlib"), root, ignore=left_out)
        for file in root.rglob("*.txt"):
            file.unlink()
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    return root.resolve()


def refused_in(semantics: Semantics, statement: str, line: str, names: list[re.Match[str]]) -> set[int]:
    """The offsets of the names that are ruled out, while they are being written or once the line is whole."""
    refused = set()
    is_confirmed = True
    for name in names:
        before = statement + line[: name.start()]
        sign = _NEXT_SIGN.match(line + "\n", name.end())
        if (verdict := semantics.verify(before, name[0], sign[0] if sign else "")) is not Verdict.EXISTS:
            is_confirmed = False
            if Verdict.INVENTED in (verdict, semantics.verify_prefix(before, name[0])):
                refused.add(name.start())
    done = 0
    while not is_confirmed and (offset := semantics.first_invented(statement + line[:done], line[done:])) is not None:
        refused.add(done + offset)
        done = next((it.end() for it in names if it.end() > done + offset), len(line))
    return refused


def misspellings(line: str, names: list[re.Match[str]], rng: random.Random) -> Iterator[tuple[int, str, str]]:
    """Some names that the line reads, less one letter or with two swapped. Each with its offset and what follows."""
    for name in names:
        is_read = not re.match(r" *(?:=(?!=)|:)", line[name.end() :]) and not line[: name.start()].endswith(
            ("def ", "class ")
        )
        if rng.randrange(MISSPELL_EVERY) == 0 and len(word := name[0]) > 3 and is_read:
            at = rng.randrange(1, len(word) - 1)
            wrong = rng.choice([word[:at] + word[at + 1 :], word[:at] + word[at + 1] + word[at] + word[at + 2 :]])
            yield name.start(), wrong, line[name.end() :]


def check_file(resolver: Resolver, path: str, *, verbose: bool) -> Counter[str]:
    workspace = Workspace(resolver)
    text = resolver.sources.text_of(path)
    tally = Counter[str]()
    code = lex(text, PYTHON).code
    spelled = Counter(_NAME.findall(text))
    rng = random.Random(path)
    resolver.refresh({path: text})
    doubtful = []
    first = 0
    for found in re.finditer(r"[^\n]+", text):
        start = found.start() + len(indentation(found[0]))
        line = text[start : found.end()]
        names = [it for it in _NAME.finditer(code[start : found.end()]) if not keyword.iskeyword(it[0])]
        if not names:
            continue
        context = CursorContext(path, text[:start], text[start:])
        first += lex(text[first : found.start()], PYTHON).statement
        vars(context)["statement"] = statement = text[first:start]  # which saves lexing all that stands above
        semantics = workspace.semantics_at(context)
        tally["names"] += len(names)
        lone = (it for it in names if spelled[it[0]] <= line.count(it[0]))
        verdicts = {semantics.verify(statement + line[: it.start()], it[0], line[it.end() :] + "\n") for it in lone}
        if Verdict.ELSEWHERE in verdicts or refused_in(semantics, statement, line, names):
            doubtful.append((context, line, names))
        for offset, wrong, rest in misspellings(line, names, rng):
            if wrong not in spelled:
                before = statement + line[:offset]
                is_caught = semantics.first_invented(before, wrong + rest) == 0
                is_doubted = not is_caught and semantics.verify(before, wrong, rest + "\n") is Verdict.UNVERIFIED
                tally.update(misspelled=1, caught=is_caught, doubted=is_doubted)
    for context, line, names in doubtful:
        workspace.move_to(context, Snapshot())
        for offset in refused_in(workspace.semantics_at(context), context.statement, line, names):
            tally["refused"] += 1
            if verbose:
                print(f"{path}:{context.row + 1}: {line[:offset]}▮{line[offset:]}", flush=True)
    return tally


def row_of(name: str, tally: Counter[str]) -> str:
    one_in = f"{tally['names'] // tally['refused']:,}" if tally["refused"] else ""
    shares = " | ".join(f"{100 * tally[kind] / max(1, tally['misspelled']):.1f}" for kind in ("caught", "doubted"))
    return f"| {name} | {tally['names']:,} | {tally['refused']:,} | {one_in} | {tally['misspelled']:,} | {shares} |"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", nargs="+", default=[*PACKAGES, STANDARD_LIBRARY])
    parser.add_argument("--share", type=float, default=1, help="of the files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each refusal")
    options = parser.parse_args(arguments)
    environment = environment_with([*PACKAGES, *TEST_TOOLS])
    total = Counter[str]()
    print("| Code | Names | Refused | One in | Misspelled | Caught, % | Only doubted, % |")
    for package in options.packages:
        root = standard_library() if package == STANDARD_LIBRARY else source_of(package)
        tally = Counter[str]()
        with indexed(root, vectors=False) as (catalog, _):
            resolver = Resolver(catalog, root, environment)
            rng = random.Random(options.seed)
            resolver.refresh({})
            read_libraries(root, environment)
            for path in sorted(catalog.digests()):
                if path.endswith(".py") and rng.random() < options.share:
                    tally += check_file(resolver, path, verbose=options.verbose)
        print(row_of(package, tally), flush=True)
        total += tally
    print(row_of("All", total))
