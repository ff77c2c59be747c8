"""What the user changed in a file, and where the text that they left alone stands now. Lines end in LF."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

from moorline_indexer.words import WORD_CHARACTER

# Texts are compared this many characters at a time, which is about a hundred lines.
_BLOCK = 4_096
TOKEN = re.compile(rf"{WORD_CHARACTER}+|[^\S\n]+|\n|\S")
# Comparing words takes quadratic time, and a larger run of changed lines is a rewrite in which nothing can be followed.
_MAX_COMPARED_CHARACTERS = 6_000
# Among several changed lines, a new one is a version of an old one if this share of their words agrees.
_ALIKE = 0.5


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


@dataclass(frozen=True, eq=False)
class Edit:
    """One burst of typing at one place, a paste, or an accepted next edit: the whole file before it and after it."""

    serial: int  # stays the same while the burst goes on
    path: str
    before: str
    after: str
    rule: str = ""  # of the next edit that was accepted; empty for the user's own work

    @cached_property
    def diff(self) -> "Diff":
        return Diff(self.before, self.after)


class Diff:
    """Compares two texts by lines, and within changed lines by words."""

    def __init__(self, before: str, after: str) -> None:
        self.hunks = _replacements(_lines(before), _lines(after))  # of whole lines, each with its LF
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


@lru_cache(maxsize=64)
def diff_of(before: str, after: str) -> Diff:
    return Diff(before, after)


@lru_cache(maxsize=1_024)
def replaced_words(old: str, new: str) -> tuple[Replacement, ...]:
    return _replacements(TOKEN.findall(old), TOKEN.findall(new))


def likeness(old: str, new: str) -> float:
    """From 0 to 1: the share of two lines' characters that lie in words which both have."""
    changed = sum(len(it.old) + len(it.new) for it in replaced_words(old.strip(), new.strip()))
    return 1 - changed / max(1, len(old.strip()) + len(new.strip()))


def changed_rows(before: str, after: str) -> tuple[int, int, int]:
    """The first row that differs, and the row after the last one, in each text. Quick enough for every key."""
    # Splitting a long file into lines is slow, so the whole lines that agree at either end are cut off first.
    most = min(len(before), len(after))
    ahead = next((at for at in range(0, most, _BLOCK) if before[at : at + _BLOCK] != after[at : at + _BLOCK]), most)
    start = before.rfind("\n", 0, ahead) + 1
    backs = range(0, most - ahead - 2 * _BLOCK, _BLOCK)  # never into the block that holds the first difference
    differing = (back for back in backs if _block_from_end(before, back) != _block_from_end(after, back))
    end = before.find("\n", len(before) - next(differing, len(backs) * _BLOCK))
    kept = len(before) - end if end >= 0 else 0
    old, new = (text[start : len(text) - kept].split("\n") for text in (before, after))
    (head, tail) = shared_ends(old, new)
    above = before.count("\n", 0, start)
    return above + head, above + len(old) - tail, above + len(new) - tail


def _block_from_end(text: str, back: int) -> str:
    return text[len(text) - back - _BLOCK : len(text) - back]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two share at their start, and how many of the others at their end."""
    most = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), most)
    return head, min(most - head, next(compress(count(), map(ne, reversed(old), reversed(new))), most))


def line_around(text: str, offset: int) -> tuple[int, str]:
    """The start of the line that holds `offset`, and that line without its end."""
    start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
    return start, text[start : end if end >= 0 else len(text)]


def _lines(text: str) -> list[str]:
    return [line + "\n" for line in text.split("\n")]


def _replacements(old: list[str], new: list[str]) -> tuple[Replacement, ...]:
    head, tail = shared_ends(old, new)
    lead = sum(map(len, old[:head]))
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    old_starts, new_starts = (list(accumulate(map(len, items), initial=lead)) for items in (old, new))
    return tuple(
        Replacement(old_starts[first], new_starts[start], "".join(old[first:last]), "".join(new[start:end]))
        for tag, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    )


def _pair_lines(hunk: Replacement) -> Iterator[ChangedLine]:
    old, new = hunk.old.split("\n")[:-1], hunk.new.split("\n")[:-1]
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
