"""What a change to one line did, in a form that can be done again elsewhere: `Optional[…]` became `… | None`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from moorline_indexer.words import IDENTIFIER, is_word_character
from moorline_server.analysis.edits import Replacement, replaced_words

_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# A longer line is data, and comparing its words would be slow.
MAX_LINE_CHARACTERS = 300


@dataclass(frozen=True)
class Rewrite:
    """Pieces of text, and what replaces each. Between two lies a hole, which keeps whatever expression it holds."""

    old: tuple[str, ...]
    new: tuple[str, ...]

    def __str__(self) -> str:
        old, new = "…".join(self.old).strip(), "…".join(self.new).strip()
        if old.strip("…") and new.strip("…"):
            return f"Change {old} to {new}"
        return f"Remove {old}" if old.strip("…") else f"Add {new}"

    def apply(self, line: str, start: int) -> tuple[int, str] | None:
        """If the rewrite fits the line from `start` on: where the fit ends, and the text to put in its place."""
        if not _stands_at(line, start, self.old[0]):
            return None
        end = start + len(self.old[0])
        text = self.new[0]
        for old, new in zip(self.old[1:], self.new[1:], strict=True):
            if (hole_end := _end_of_hole(line, end, old)) is None:
                return None
            text += line[end:hole_end] + new
            end = hole_end + len(old)
        return end, text

    def is_made_at(self, line: str, start: int) -> bool:
        """What a rewrite leaves may fit it again, as `self.x` holds `x`."""
        old, new = self.old[0], self.new[0]
        leads = (lead for lead in range(min(start, len(new)) + 1) if new.startswith(old, lead))
        return len(new) > len(old) and any(line.startswith(new, start - lead) for lead in leads)


def rewrites_of(old: str, new: str) -> list[tuple[Rewrite, int, int]]:
    """The separate changes that turn one line into another, each with its span in the old. The whole comes first."""
    words = replaced_words(old, new) if max(len(old), len(new)) <= MAX_LINE_CHARACTERS else ()
    groups = list(_groups(old, [it for it in words if it.old.strip() or it.new.strip()]))
    parts = [_rewrite(old, group) for group in groups]
    if len(groups) > 1:
        start, end = words[0].old_start, words[-1].old_start + len(words[-1].old)
        parts.insert(0, (Rewrite((old[start:end],), (new[start : len(new) - len(old) + end],)), start, end))
    # One that leaves a bracket or a quote open is part of a change to several lines.
    return [part for part in parts if not _unbalances(part[0].old, part[0].new)]


def _groups(line: str, words: list[Replacement]) -> Iterator[list[Replacement]]:
    """Changes belong together while one has opened a bracket or a quote, or no name lies between them."""
    group: list[Replacement] = []
    for word in words:
        is_open = _unbalances([it.old for it in group], [it.new for it in group])
        if group and not is_open and IDENTIFIER.search(line, group[-1].old_start + len(group[-1].old), word.old_start):
            yield group
            group = []
        group.append(word)
    if group:
        yield group


def _rewrite(line: str, group: list[Replacement]) -> tuple[Rewrite, int, int]:
    old = [""]
    new = [""]
    end = group[0].old_start
    for word in group:
        kept = line[end : word.old_start]
        if IDENTIFIER.search(kept) and _end_of_hole(kept, 0, "") == len(kept):
            old.append("")
            new.append("")
        else:
            old[-1] += kept
            new[-1] += kept
        old[-1] += word.old
        new[-1] += word.new
        end = word.old_start + len(word.old)
    return Rewrite(tuple(old), tuple(new)), group[0].old_start, end


def _end_of_hole(line: str, start: int, following: str) -> int | None:
    """A hole is one expression. It ends before `following`, or if that is empty, where its list or its line does."""
    depth = 0
    for at in range(start, len(line) + 1):
        sign = line[at : at + 1]
        if not depth and at > start and following and _stands_at(line, at, following):
            return at
        if not depth and (sign in ("", ",", ";") or _DEPTHS.get(sign, 0) < 0):
            return at if at > start and not following else None
        depth += _DEPTHS.get(sign, 0)
    return None


def _stands_at(line: str, start: int, piece: str) -> bool:
    """As whole words."""
    ends = (start, start + len(piece))
    splits_a_word = any(0 < at < len(line) and all(map(is_word_character, line[at - 1 : at + 1])) for at in ends)
    return line.startswith(piece, start) and not splits_a_word


def _unbalances(old: Sequence[str], new: Sequence[str]) -> bool:
    was = "".join(old)
    now = "".join(new)
    has_odd_quote = any((was + now).count(quote) % 2 for quote in "\"'`")
    return has_odd_quote or sum(_DEPTHS.get(sign, 0) for sign in was) != sum(_DEPTHS.get(sign, 0) for sign in now)
