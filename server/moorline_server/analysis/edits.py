"""What the user changed in a file, and where the text that they left alone stands now. Lines end in LF."""

import re
import sys
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeVar

from moorline_indexer.memo import memoised
from moorline_indexer.words import WORD_CHARACTER, is_word_character, split_lines
from moorline_indexer.workspace.secrets import mask_secrets

_Item = TypeVar("_Item")
TOKEN = re.compile(rf"{WORD_CHARACTER}+|[^\S\n]+|\n|\S")
# Comparing words takes quadratic time, and a larger run of changed lines is a rewrite in which nothing can be followed.
_MAX_COMPARED_CHARACTERS = 6_000
# Among several changed lines, a new one is a version of an old one if this share of their words agrees.
_ALIKE = 0.5
# An edit of more lines is a paste, a formatter's work or a checkout, and is no example of anything.
_MAX_EXAMPLE_LINES = 30
# One over more lines than this is not even the user's writing, and reading it at each key would be slow.
_BULK_LINES = 2_000


class Replacement(NamedTuple):
    """Whole tokens that gave way to others. Either side may be empty."""

    old_start: int
    new_start: int
    old: str
    new: str


class ChangedLine(NamedTuple):
    """A line that was rewritten, added (`old` is None) or removed (`new` is None), with its offset in each text."""

    old_start: int
    new_start: int
    old: str | None
    new: str | None


class LineEdit(NamedTuple):
    """Replaces the rows from `start` up to but not including `end`. It needs no columns, and so no encoding."""

    start: int
    end: int
    text: str  # whole lines, each with its line end


@dataclass(frozen=True, eq=False)
class Edit:
    """One burst of typing at one place, a paste, or an accepted next edit: the whole file before it and after it."""

    serial: int  # stays the same while the burst goes on
    path: str
    before: str
    after: str
    rule: str = ""  # of the next edit that was accepted; empty for the user's own work
    began: float = field(default_factory=time.time)  # by the clock that dates files

    @cached_property
    def diff(self) -> "Diff":
        return Diff(self.before, self.after)

    @cached_property
    def is_bulk(self) -> bool:
        first, old_end, new_end = changed_rows(self.before, self.after)
        return max(old_end, new_end) - first > _BULK_LINES

    @property
    def few_lines(self) -> list[ChangedLine]:
        """Its changed lines, unless they are too many to show what the user means."""
        return self.diff.lines if len(self.diff.lines) <= _MAX_EXAMPLE_LINES else []

    @cached_property
    def writes_a_secret(self) -> bool:
        """Repeating such an edit would copy the secret to where it may no longer be known for one."""
        lines = ((line.new_start, line.old or "", line.new) for line in self.few_lines if line.new)
        words = ((start + it.new_start, it.new) for start, old, new in lines for it in replaced_words(old, new))
        return any(touches_secret(self.path, self.after, start, start + len(word)) for start, word in words)

    @cached_property
    def deletions(self) -> list[tuple[int, int, tuple[str, ...]]]:
        """Each run of lines that lost text: its row afterwards, its row before, and the lines as they were."""
        found = []
        for hunk in () if self.is_bulk else self.diff.hunks:
            was, now = ("".join(text.split()) for text in (hunk.old, hunk.new))
            if sum(shared_ends(was, now)) < len(was):  # or else text was only put in
                rows = self.after.count("\n", 0, hunk.new_start), self.before.count("\n", 0, hunk.old_start)
                found.append((*rows, tuple(hunk.old.split("\n")[:-1])))
        return found


class Diff:
    """Compares two texts by lines, and within changed lines by words."""

    def __init__(self, before: str, after: str) -> None:
        start, *middles = _middles(before, after)
        old, new = ([line + "\n" for line in lines] for lines in middles)
        self.hunks = _replacements(old, new, start)  # of whole lines, each with its LF
        self._length = len(after)

    @cached_property
    def lines(self) -> list[ChangedLine]:
        return [line for hunk in self.hunks for line in _pair_lines(hunk)]

    def carry(self, start: int, end: int) -> int | None:
        """Where the span of the earlier text starts in the later one. None if any of it has changed."""
        hunks = [it for it in self.hunks if it.old_start <= end and start < it.old_start + len(it.old) + (not it.old)]
        if any(len(it.old) + len(it.new) > _MAX_COMPARED_CHARACTERS for it in hunks):
            return None
        finer = (
            word._replace(old_start=hunk.old_start + word.old_start, new_start=hunk.new_start + word.new_start)
            for hunk in hunks
            for word in replaced_words(hunk.old, hunk.new)
        )
        changes = sorted([*(it for it in self.hunks if it not in hunks), *finer])
        place = bisect_right(changes, start, key=lambda it: it.old_start + len(it.old))
        if place < len(changes) and changes[place].old_start < max(end, start + 1):
            return None
        last = changes[place - 1] if place else Replacement(0, 0, "", "")
        shift = last.new_start + len(last.new) - last.old_start - len(last.old)
        return start + shift if end + shift <= self._length else None  # the last line's LF is not really there


@memoised(2_000_000, growth=0)  # the spans of one file are carried one after another
def diff_of(before: str, after: str) -> Diff:
    return Diff(before, after)


def carry_word(before: str, after: str, start: int, end: int) -> int | None:
    """Where a span that begins with a word starts in the later text, even if a formatter has changed every line."""
    if (carried := diff_of(before, after).carry(start, end)) is not None:
        return carried
    word = re.escape(before[start:end]) + (rf"(?!{WORD_CHARACTER})" if is_word_character(before[end - 1]) else "")
    was, now = ([it.start() for it in re.finditer(rf"(?<!{WORD_CHARACTER}){word}", text)] for text in (before, after))
    return now[was.index(start)] if len(was) == len(now) and start in was else None


@memoised(1_000_000)
def replaced_words(old: str, new: str) -> tuple[Replacement, ...]:
    return _replacements(TOKEN.findall(old), TOKEN.findall(new))


def likeness(old: str, new: str) -> float:
    """From 0 to 1: the share of two lines' characters that lie in words which both have."""
    changed = sum(len(it.old) + len(it.new) for it in replaced_words(old.strip(), new.strip()))
    return 1 - changed / max(1, len(old.strip()) + len(new.strip()))


def changed_rows(before: str, after: str) -> tuple[int, int, int]:
    """The first row that differs, and the row after the last one, in each text. Quick enough for every key."""
    start, old, new = _middles(before, after)
    head, tail = shared_ends(old, new)
    above = before.count("\n", 0, start)
    return above + head, above + len(old) - tail, above + len(new) - tail


def edits_between(old: str, new: str) -> list[LineEdit]:
    """The edits that turn one text into the other, top down."""
    changes = _replacements(split_lines(old), split_lines(new))
    rows = ((old.count("\n", 0, it.old_start), it) for it in changes)
    return [LineEdit(row, row + len(split_lines(it.old)), it.new) for row, it in rows]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two share at their start, and how many of the others at their end."""
    sizes = range(1, min(len(old), len(new)) + 1)
    head = bisect_left(sizes, True, key=lambda size: old[:size] != new[:size])
    tail = bisect_left(sizes, True, hi=len(sizes) - head, key=lambda size: old[-size:] != new[-size:])
    return head, tail


@memoised(4_000_000)  # each site of a file is looked at in turn
def masked_text(path: str, text: str) -> str:
    return mask_secrets(text, path)


def touches_secret(path: str, text: str, start: int, end: int) -> bool:
    """Whether any of the span would be masked, so that no edit may touch it. An empty one counts inside a secret."""
    masked = masked_text(path, text)
    if start == end:
        return 0 < start < len(text) and masked[start - 1] != text[start - 1] and masked[start] != text[start]
    return masked[start:end] != text[start:end]


def line_around(text: str, offset: int) -> tuple[int, str]:
    """The start of the line that holds `offset`, and that line without its end."""
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    return start, text[start : end if end >= 0 else len(text)]


def start_of_row(text: str, row: int) -> int:
    """An offset. Rows count from 0, and one past the last starts at the text's end."""
    parts = text.split("\n", row)
    return len(text) - len(parts[row]) if row < len(parts) else len(text)


def position_of(text: str, offset: int) -> tuple[int, int]:
    """The row and the column, both from 0."""
    return text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1


def latest_within(max_bytes: int, items: Sequence[_Item], texts: Callable[[_Item], Iterable[str]]) -> tuple[_Item, ...]:
    """As many of the last items as fit, and at least one. A text that several of them hold counts once."""
    seen = set[int]()
    for kept, item in enumerate(reversed(items)):
        max_bytes -= sum(sys.getsizeof(text) for text in texts(item) if id(text) not in seen)
        seen.update(map(id, texts(item)))
        if kept and max_bytes < 0:
            return tuple(items[-kept:])
    return tuple(items)


def _middles(before: str, after: str) -> tuple[int, list[str], list[str]]:
    """An offset, and each text's lines from there to past their last difference. Splitting all would be slow."""
    head, tail = shared_ends(before, after)
    start = before.rfind("\n", 0, head) + 1
    end = before.find("\n", len(before) - tail)
    kept = len(before) - end if end >= 0 else 0
    return start, before[start : len(before) - kept].split("\n"), after[start : len(after) - kept].split("\n")


def _replacements(old: list[str], new: list[str], lead: int = 0) -> tuple[Replacement, ...]:
    """`lead` is the offset of both lists in their texts."""
    head, tail = shared_ends(old, new)
    lead += sum(map(len, old[:head]))
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    old_starts, new_starts = (list(accumulate(map(len, items), initial=lead)) for items in (old, new))
    return tuple(
        Replacement(old_starts[first], new_starts[start], "".join(old[first:last]), "".join(new[start:end]))
        for tag, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    )


def _pair_lines(hunk: Replacement) -> Iterator[ChangedLine]:
    old = hunk.old.split("\n")[:-1]
    new = hunk.new.split("\n")[:-1]
    old_start = hunk.old_start
    new_start = hunk.new_start
    is_small = len(hunk.old) + len(hunk.new) <= _MAX_COMPARED_CHARACTERS
    is_one = len(old) == len(new) == 1
    while old or new:
        are_paired = is_small and old and new and old[0].strip() and (is_one or likeness(old[0], new[0]) >= _ALIKE)
        is_added = not old or (is_small and len(new) > len(old))
        was = old.pop(0) if are_paired or not is_added else None
        now = new.pop(0) if are_paired or is_added else None
        yield ChangedLine(old_start, new_start, was, now)
        old_start += 0 if was is None else len(was) + 1
        new_start += 0 if now is None else len(now) + 1
