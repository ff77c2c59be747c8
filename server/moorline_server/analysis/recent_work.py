"""What the user has just written, deleted and looked at, as seen from one cursor."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.edits import Edit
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


@dataclass(frozen=True)
class Deletion:
    """Whole lines as they were before the user deleted them, or a part of them."""

    row: int  # where they lay, in the file as it is now
    old_row: int = field(compare=False)  # the same, in `edit.before`
    lines: tuple[str, ...]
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
    deletions = (Deletion(*it, edit) for edit in edits for it in reversed(edit.deletions))
    return next((it for it in deletions if 0 <= context.row - it.row < _DELETION_ROWS), None)


def _written_in(edit: Edit) -> list[str]:
    """The lines that are new, and have not only moved."""
    hunks = () if edit.is_bulk else edit.diff.hunks
    known = {"", *(line.strip() for hunk in hunks for line in hunk.old.split("\n"))}
    return [line for hunk in hunks for line in map(str.strip, hunk.new.split("\n")) if line not in known]
