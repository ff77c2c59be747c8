"""Whether memory levels off over a long session, and what a key costs after a huge paste or in a one-line file."""

import argparse
import json
import os
import shutil
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.harness.client import MODEL, PROGRAM, Client
from benchmarks.harness.oracle import SHAPES, Oracle

LIBRARY = Path(sysconfig.get_path("stdlib"))
# Real code that every Python has: the workspace, whose files are typed on, and the paste.
PACKAGE = "asyncio"
PASTED_MODULES = ("_pydecimal", "argparse", "inspect")
PASTE_CHARACTERS = 400_000
ONE_LINE_CHARACTERS = 600_000
# By then the model's buffers have been touched, and the caches are in use.
WARM_KEYS = 2_000
KEYS_IN_A_FILE = 1_000
# The keys whose CPU time is compared, at a quick typist's pace, so that work between keys counts too.
COSTED_KEYS = 120
KEY_SECONDS = 0.15
# The paste itself is parsed once, which is not a key's cost.
SETTLE_SECONDS = 5.0


class Session:
    """Types into one buffer at a time, and asks for a suggestion after each key."""

    def __init__(self, client: Client, oracle: Oracle | None) -> None:
        self.client = client
        self._oracle = oracle
        self._process = psutil.Process(client.process.pid)

    @property
    def megabytes(self) -> int:
        return round(self._process.memory_info().rss / 1e6)

    def keys(self, file: Path, above: str, text: str) -> Iterator[None]:
        """Type `text` after `above`, a key at each step. The buffer stays open, as a tab does."""
        uri = file.as_uri()
        version = self.client.edit(uri, above)
        line = above.count("\n")
        column = len(above.rpartition("\n")[2])
        for index, key in enumerate(text):
            if self._oracle:
                self._oracle.tell(above[-1_000:] + text[: index + 1], text[index + 1 : index + 200])
            at = {"line": line, "character": column}
            self.client.notify(
                "textDocument/didChange",
                textDocument={"uri": uri, "version": version + index + 1},
                contentChanges=[{"range": {"start": at, "end": at}, "text": key}],
            )
            line, column = (line + 1, 0) if key == "\n" else (line, column + 1)
            self.client.suggest(uri, line, column, kind=2)
            yield

    def cost(self, file: Path, above: str, text: str) -> dict[str, object]:
        """The server's CPU time for a key, and the memory that the keys add."""
        keys = self.keys(file, above, text[: COSTED_KEYS + 1])
        next(keys)
        time.sleep(SETTLE_SECONDS)
        seconds = self._cpu_seconds()
        megabytes = self.megabytes
        for _ in keys:
            time.sleep(KEY_SECONDS)
        result = {
            "cpu_ms_a_key": round(1_000 * (self._cpu_seconds() - seconds) / COSTED_KEYS, 1),
            "grew_mb": self.megabytes - megabytes,
            "status": self.client.command("status")["message"],
        }
        self.client.close(file.as_uri())
        return result

    def _cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system


def split_at_a_body(source: str) -> tuple[str, str]:
    """The text up to a statement in the second half of a file, and the rest."""
    cut = source.find("\n        self.", len(source) // 2) + 1 or source.find("\n", len(source) // 2) + 1
    return source[:cut], source[cut:]


def memory(session: Session, root: Path, count: int) -> dict[str, object]:
    def keys() -> Iterator[None]:
        while True:
            for file in sorted(root.rglob("*.py")):
                above, rest = split_at_a_body(file.read_text(encoding="utf-8"))
                yield from session.keys(file, above, rest[:KEYS_IN_A_FILE])

    sizes = {
        number: session.megabytes
        for number, _ in enumerate(islice(keys(), count), 1)
        if number % WARM_KEYS == 0 or number == count
    }
    return {"mb_after_keys": sizes, "grew_mb": sizes[count] - sizes[min(sizes)]}


def costs(session: Session, root: Path) -> dict[str, object]:
    above, rest = split_at_a_body((root / PACKAGE / "queues.py").read_text(encoding="utf-8"))
    paste = "".join((LIBRARY / f"{name}.py").read_text(encoding="utf-8") for name in PASTED_MODULES)
    paste = paste[: paste.index("\ndef ", PASTE_CHARACTERS) + 1]
    one_line = "".join(f"var a{n}=f({n});" for n in range(ONE_LINE_CHARACTERS))[:ONE_LINE_CHARACTERS]
    return {
        "usual": session.cost(root / "usual.py", above, rest),
        "after_a_paste": session.cost(root / "pasted.py", paste + above, rest),
        "in_one_line": session.cost(root / "bundle.js", one_line, one_line),
    }


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["memory", "costs"])
    parser.add_argument("--keys", type=int, default=20_000, help="for memory")
    parser.add_argument("--oracle", choices=SHAPES, help="a perfect model with Qwen's vocabulary, in place of SmolLM2")
    parser.add_argument("--command", type=Path, default=PROGRAM, help="the `moorline` program to measure")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "workspace"
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        shutil.copytree(LIBRARY / PACKAGE, root / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
        oracle = Oracle(options.oracle, options.command, Path(scratch)) if options.oracle else None
        settings = {"model": str(oracle.model) if oracle else MODEL, "threads": options.threads}
        with Client(root, settings=settings, program=oracle.program if oracle else [str(options.command)]) as client:
            session = Session(client.ready(), oracle)
            print(json.dumps(memory(session, root, options.keys) if options.what == "memory" else costs(session, root)))
