"""How the wait for a suggestion grows with the open file and with the number of unsaved buffers."""

import argparse
import json
import shutil
import statistics
import sysconfig
import time
from pathlib import Path

from benchmarks.harness.client import Client
from benchmarks.harness.running import scratch_folder

LIBRARY = Path(sysconfig.get_path("stdlib"))
# Real code for the rest of the file, from modules that every Python has.
MODULES = ("_pydecimal", "argparse", "inspect", "tarfile", "doctest", "pydoc", "typing", "difflib", "mailbox")
# The other extreme: as many names as a file of that length can hold.
SMALL_FUNCTION = "def handle_{0}(order, rate):\n    total = order.amount * rate + {0}\n    return round(total, 2)\n\n\n"
FILE_LINES = (500, 20_000)
BUFFERS = (28, 34)
# What is typed, this many times under different names.
HEAD = "\n\ndef tidy_{}(folder, rows):\n    import os\n    names = sorted(os.listdir(folder))"
STATEMENTS = (
    "total = len(names)",
    "paths = [os.path.join(folder, name) for name in names]",
    "sizes = [os.path.getsize(path) for path in paths]",
    "rows.append((folder, total, sum(sizes)))",
)
FUNCTIONS = 2
# Between two keys, and before a new line, as a quick typist has them.
KEY_SECONDS = 0.15
PAUSE_SECONDS = 0.3


class Typist:
    """Types into one buffer as an editor reports it, by its changes, and times the suggestion after each."""

    def __init__(self, server: Client, file: Path, text: str, row: int) -> None:
        self._server = server
        self._uri = file.as_uri()
        self._row = row
        self._column = 0
        self._version = 10**6
        server.edit(self._uri, text)

    def type(self, text: str, pause: float) -> float:
        """Milliseconds from the change to the reply."""
        started = time.perf_counter()
        at = {"line": self._row, "character": self._column}
        self._version += 1
        self._server.notify(
            "textDocument/didChange",
            textDocument={"uri": self._uri, "version": self._version},
            contentChanges=[{"range": {"start": at, "end": at}, "text": text}],
        )
        self._row += text.count("\n")
        self._column = len(text.rpartition("\n")[2]) + (0 if "\n" in text else self._column)
        self._server.suggest(self._uri, self._row, self._column, kind=2)
        waited = time.perf_counter() - started
        time.sleep(pause)
        return 1_000 * waited


def real_code(lines: int) -> list[str]:
    """Up to the first top-level definition after that many lines."""
    code = [line for name in MODULES for line in (LIBRARY / f"{name}.py").read_text(encoding="utf-8").splitlines(True)]
    return code[: definition_after(code, lines)]


def definition_after(code: list[str], row: int) -> int:
    return next(n for n in range(row, len(code)) if code[n].startswith(("def ", "class ")) and code[n - 1] == "\n")


def typing_costs(server: Client, file: Path, text: str, row: int) -> dict[str, float]:
    """Medians, over functions written at `row`. The first keys of each line are typed, and its rest is pasted."""
    typist = Typist(server, file, text, row)
    new_lines = list[float]()
    keys = list[float]()
    for number in range(FUNCTIONS):
        typist.type(HEAD.format(number), 2 * PAUSE_SECONDS)
        for statement in STATEMENTS:
            new_lines.append(typist.type("\n    ", KEY_SECONDS))
            keys += [typist.type(key, KEY_SECONDS) for key in statement[:2]]
            typist.type(statement[2:], PAUSE_SECONDS)
    server.close(file.as_uri())
    return {"new_line_ms": statistics.median(new_lines), "key_ms": statistics.median(keys)}


def open_files() -> dict[str, tuple[str, int]]:
    """Each text with the row to type at: the middle of real code, and the end of a file of small functions."""
    files = {}
    for lines in FILE_LINES:
        code = real_code(lines)
        files[f"real_{lines}"] = "".join(code), definition_after(code, len(code) // 2) - 1
        functions = map(SMALL_FUNCTION.format, range(lines // SMALL_FUNCTION.count("\n")))
        files[f"functions_{lines}"] = "".join(functions), lines
    return files


def in_buffers(root: Path) -> dict[str, float]:
    """No buffer is ever saved, so the index is the same throughout: a copy of the `json` package."""
    shutil.copytree(LIBRARY / "json", root / "codec", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    files = open_files()
    others = sorted((LIBRARY / "asyncio").glob("[a-z]*.py")) * 2
    with Client(root) as server:
        server.ready()
        costs = {name: typing_costs(server, root / f"{name}.py", *file) for name, file in files.items()}
        for count in BUFFERS:
            for number, other in enumerate(others[: count - 1]):
                server.edit((root / f"unsaved_{number}.py").as_uri(), other.read_text(encoding="utf-8"))
            costs[f"buffers_{count}"] = typing_costs(server, root / "typed.py", *next(iter(files.values())))
    return {f"{case}_{name}": value for case, figures in costs.items() for name, value in figures.items()}


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    with scratch_folder() as root:
        print(json.dumps({name: round(value, 1) for name, value in in_buffers(root).items()}))
