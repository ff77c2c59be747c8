"""Cut the functions of a real Python package short on disk, so that no index can hold what they went on to say."""

import ast
import asyncio
import logging
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.harness.corpus import save

_COMMON_TYPES = (str, list, dict, set, bytes, Path, re.Match, re.Pattern, asyncio.Event, logging.Logger)
# A call to one of these says nothing about the package, even if the package defines the name too.
COMMON_METHODS = {name for kind in _COMMON_TYPES for name in dir(kind)}

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Kind = Literal["line", "api"]
_TOKEN = re.compile(r"\w+ *|\S *")
_PROSE_OR_ELIF = re.compile(r"#|\"\"\"|'''|\"[^\"]* [^\"]* [^\"]*\"|^\s*elif\b")


@dataclass
class Hole:
    """A function written as far as one line. On disk that line is `pass`, and the function ends there."""

    kind: _Kind  # "line": in any statement. "api": before a call into another file.
    path: Path
    row: int  # from 0, in the punched file
    typed: str  # the hole's line up to the cursor, with its indentation
    truth: str  # the rest of that line
    lines_cut: int  # below that line

    def buffer(self) -> tuple[str, str]:
        """The file as the editor holds it, before and after the cursor."""
        lines = self.path.read_text(encoding="utf-8").split("\n")
        return "\n".join([*lines[: self.row], self.typed]), "\n".join(["", *lines[self.row + 1 :]])


def punch(root: Path, count: int, seed: int) -> list[Hole]:
    """Cut `count` functions short, half at a "line" hole and half at an "api" hole."""
    sources = {path: path.read_text(encoding="utf-8").split("\n") for path in sorted(root.rglob("*.py"))}
    holes = _choose(sources, count, random.Random(seed))
    for hole in sorted(holes, key=lambda it: -it.row):
        sources[hole.path][hole.row : hole.row + 1 + hole.lines_cut] = [_indent(hole.typed) + "pass"]
        for other in holes:
            if other.path == hole.path and other.row > hole.row:
                other.row -= hole.lines_cut
    for path, lines in sources.items():
        save(path, "\n".join(lines))
    return holes


def _choose(sources: dict[Path, list[str]], count: int, chance: random.Random) -> list[Hole]:
    trees = {path: ast.parse("\n".join(lines)) for path, lines in sources.items()}
    defined = {path: _defined_names(tree) for path, tree in trees.items()}
    everywhere = set[str]().union(*defined.values()) - COMMON_METHODS
    functions = [(path, function) for path, tree in trees.items() for function in _functions(tree)]
    chance.shuffle(functions)
    holes: list[Hole] = []
    for path, function in functions:
        if len(holes) == count:
            break
        kind: _Kind = "api" if len(holes) % 2 else "line"
        lines = sources[path]
        foreign = everywhere - defined[path]
        rows = _statement_rows(function, lines)
        if places := [(row, column) for row in rows for column in _columns(lines[row], kind, foreign)]:
            row, column = chance.choice(places)
            lines_cut = len(lines[row + 1 : function.end_lineno])
            holes.append(Hole(kind, path, row, lines[row][:column], lines[row][column:], lines_cut))
    return holes


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _defined_names(tree: ast.Module) -> set[str]:
    return {node.name for node in ast.walk(tree) if isinstance(node, _Function | ast.ClassDef)}


def _functions(scope: ast.Module | ast.ClassDef) -> Iterator[_Function]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node)
        elif isinstance(node, _Function):
            yield node


def _statement_rows(function: _Function, lines: list[str]) -> list[int]:
    """Rows that hold a whole statement or block header: code rather than prose, neither tiny nor huge."""
    # A cut inside a try block would take its handlers away and leave a file that does not parse.
    tries = (node for node in ast.walk(function) if isinstance(node, ast.Try))
    guarded = {inner for node in tries for statement in node.body for inner in ast.walk(statement)}
    statements = (node for node in ast.walk(function) if isinstance(node, ast.stmt) and node not in guarded)
    rows = {
        node.lineno - 1
        for node in statements
        if not isinstance(node, _Function | ast.ClassDef | ast.Import | ast.ImportFrom)
        and node.col_offset == len(_indent(lines[node.lineno - 1]))
        and (node.end_lineno == node.lineno or lines[node.lineno - 1].endswith(":"))
    }
    return sorted(row for row in rows if 15 <= len(lines[row].strip()) <= 100 and not _PROSE_OR_ELIF.search(lines[row]))


def _columns(line: str, kind: _Kind, foreign: set[str]) -> list[int]:
    """Before the first call to a `foreign` name, or before any token in the line's first half."""
    if kind == "api":
        calls = re.finditer(r"(?:\b(\w+)\.)?\b(\w+)\(", line)
        return [call.start(2) for call in calls if call[2] in foreign and call[1] not in sys.stdlib_module_names][:1]
    starts = [token.start() for token in _TOKEN.finditer(line)]
    return starts[: len(starts) // 2 + 1]
