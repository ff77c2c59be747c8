"""The edit that turns one text into another."""

from collections.abc import Iterable
from itertools import takewhile

from moorline_indexer.words import split_lines
from moorline_server.analysis.line_edit import LineEdit


def edits_between(old: str, new: str) -> list[LineEdit]:
    """One edit, from the first line that differs to the last, or none."""
    before = split_lines(old)
    after = split_lines(new)
    start = _count_equal(before, after)
    kept = _count_equal(reversed(before[start:]), reversed(after[start:]))
    return [LineEdit(start, len(before) - kept, "".join(after[start : len(after) - kept]))] if old != new else []


def _count_equal(first: Iterable[str], second: Iterable[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))
