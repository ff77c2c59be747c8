"""Unfinished functions in real packages, and cursors in them, for fitting and for measuring."""

import ast
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from moorline_server.analysis.context import CursorContext

HIDDEN_LINES = 6


@dataclass(frozen=True)
class Hole:
    """Lines that were taken out of a file on disk, so that no index can hold them."""

    path: str
    above: str
    hidden: tuple[str, ...]
    below: str
    is_at_the_end: bool  # of its function; otherwise the rest of the function is still there

    def context(self, row: int, column: int, closers: str = "") -> CursorContext:
        """With the hidden lines typed up to this place in them."""
        typed = "".join(line + "\n" for line in self.hidden[:row]) + self.hidden[row][:column]
        return CursorContext(self.path, self.above + typed, closers + self.below)


def word_starts(line: str) -> list[int]:
    return [match.start() for match in re.finditer(r"\w+|\S", line)]


def punch(root: Path, count: int, seed: int) -> list[Hole]:
    """Take lines out of `count` functions, at most one in four. One hole in four is in a function's middle."""
    chance = random.Random(seed)
    files = {path: path.read_text(encoding="utf-8").split("\n") for path in sorted(root.rglob("*.py"))}
    options = [(path, cuts) for path, lines in files.items() for cuts in _cuts_by_function(lines) if cuts]
    chosen = []
    for path, cuts in chance.sample(options, min(count, len(options) // 4)):
        start, statement_end, function_end = chance.choice(cuts)
        is_middle = statement_end < function_end and chance.random() < 0.3
        chosen.append((path, start, statement_end if is_middle else function_end, not is_middle))
    holes = []
    for path in sorted({cut[0] for cut in chosen}):
        lines, kept, done, places = files[path], [], 0, []
        for _, start, end, is_at_the_end in sorted(cut for cut in chosen if cut[0] == path):
            kept += lines[done:start]
            places.append((len(kept), tuple(lines[start:end][:HIDDEN_LINES]), is_at_the_end))
            kept.append(re.sub(r"\S.*", "...", lines[start]))
            done = end
        kept += lines[done:]
        path.write_text("\n".join(kept), encoding="utf-8")
        for row, hidden, is_at_the_end in places:
            above, below = "\n".join([*kept[:row], ""]), "\n".join(["", *kept[row + 1 :]])
            holes.append(Hole(path.relative_to(root).as_posix(), above, hidden, below, is_at_the_end))
    chance.shuffle(holes)
    return holes


def _cuts_by_function(lines: list[str]) -> Iterator[list[tuple[int, int, int]]]:
    tree = ast.parse("\n".join(lines))
    members = [member for node in tree.body if isinstance(node, ast.ClassDef) for member in node.body]
    for function in (*tree.body, *members):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            yield [
                (node.lineno - 1, node.end_lineno or 0, function.end_lineno or 0)
                for node in _statements(function.body)
                if not lines[node.lineno - 1][: node.col_offset].strip()
                and len(lines[node.lineno - 1].strip()) > 8
                and not lines[node.lineno - 1].lstrip().startswith(('"', "'", "elif", 'r"'))
            ]


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Not those inside a `try`, whose handlers a cut would take away, nor nested definitions."""
    for node in body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Try | ast.TryStar):
            yield node
            yield from _statements([*getattr(node, "body", []), *getattr(node, "orelse", [])])
