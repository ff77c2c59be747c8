"""What the user has just written, deleted and looked at, as seen from one cursor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Self

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.edits import Diff, Edit, changed_rows, shared_ends
from moorline_server.analysis.snapshot import Snapshot

# Work further back than this, in edits, in lines or in files, is about something else.
_EDITS = 40
_LINES = 400
_FILES = 6
# A line written this many lines ago counts half as much as the last one.
_HALF_RECENT_LINES = 20
# Deleted text is being replaced while it is this few edits old, and lay this few rows above the cursor.
_DELETION_EDITS = 8
_DELETION_ROWS = 4
# A change over more lines than this is a formatter's or a checkout's, and comparing it would be slow.
_MAX_CHANGED_LINES = 2_000


@dataclass(frozen=True)
class Deletion:
    """Whole lines as they were before the user deleted them, or a part of them."""

    row: int  # where they lay, in the file as it is now
    lines: tuple[str, ...]
    old_row: int = field(compare=False)  # the same, in `edit.before`
    edit: Edit = field(compare=False)  # which is a new one at each key


@dataclass(frozen=True)
class RecentWork:
    """Lines are not masked, so they serve only to recognise text that comes from elsewhere."""

    lines: Mapping[str, float] = field(default_factory=dict)  # typed or pasted, stripped: 1 for the last, then less
    paths: tuple[str, ...] = ()  # other files that were edited, or else are open, the latest first
    deletion: Deletion | None = None

    @classmethod
    def at(cls, context: CursorContext, snapshot: Snapshot) -> Self:
        edits = snapshot.edits[::-1][:_EDITS]
        written = dict.fromkeys(islice((line for edit in edits for line in reversed(_written_in(edit))), _LINES))
        paths = dict.fromkeys([*(edit.path for edit in edits), *reversed(list(snapshot.buffers))])
        return cls(
            {line: 1 / (1 + age / _HALF_RECENT_LINES) for age, line in enumerate(written)},
            tuple(path for path in paths if path != context.path)[:_FILES],
            deletion_at(context, snapshot),
        )


def deletion_at(context: CursorContext, snapshot: Snapshot) -> Deletion | None:
    """The latest text that was deleted at the cursor or just above it. Quick enough for every key."""
    edits = (edit for edit in snapshot.edits[::-1][:_DELETION_EDITS] if edit.path == context.path)
    return next((it for edit in edits for it in _deleted_in(edit) if 0 <= context.row - it.row < _DELETION_ROWS), None)


@lru_cache(maxsize=2 * _EDITS)
def _written_in(edit: Edit) -> tuple[str, ...]:
    _, old, new = _changed_lines(edit)
    known = {"", *map(str.strip, old)}
    return tuple(line for line in map(str.strip, new) if line not in known)


@lru_cache(maxsize=2 * _DELETION_EDITS)
def _deleted_in(edit: Edit) -> tuple[Deletion, ...]:
    return tuple(_deletions(edit))[::-1]


def _deletions(edit: Edit) -> Iterator[Deletion]:
    first, old, new = _changed_lines(edit)
    before = "\n".join(old)
    after = "\n".join(new)
    for hunk in Diff(before, after).hunks if old else ():
        was = "".join(hunk.old.split())
        now = "".join(hunk.new.split())
        if sum(shared_ends(was, now)) < len(was):  # or else text was only put in
            row = first + after.count("\n", 0, hunk.new_start)
            old_row = first + before.count("\n", 0, hunk.old_start)
            yield Deletion(row, tuple(hunk.old.split("\n")[:-1]), old_row, edit)


def _changed_lines(edit: Edit) -> tuple[int, list[str], list[str]]:
    """The first row that the edit changed, and the lines from there to its last change, before it and after it."""
    first, old_end, new_end = changed_rows(edit.before, edit.after)
    if max(old_end, new_end) - first > _MAX_CHANGED_LINES:
        return first, [], []
    return first, edit.before.split("\n", old_end)[first:old_end], edit.after.split("\n", new_end)[first:new_end]
