"""The user's recent edits in one project. It is kept on the event loop, so it compares little and reads nothing."""

from collections.abc import Iterable
from dataclasses import replace

from moorline_server.analysis.edits import Edit, changed_rows, latest_within

# Enough to carry a rename through several hundred uses. Each edit holds a whole file, hence the second limit.
_MAX_EDITS = 500
_MAX_BYTES = 12_000_000


class EditHistory:
    """Keys that follow one another on the same lines are joined into one edit. One that is undone is set aside."""

    def __init__(self) -> None:
        self.edits: tuple[Edit, ...] = ()  # oldest first
        self._undone: tuple[Edit, ...] = ()  # until a new edit begins, Redo can bring them back
        self._serial = 0
        self._rows = 0, 0  # those that the last edit left changed

    def record(self, path: str, before: str, after: str, rule: str = "") -> bool:
        """Take in one change to a buffer; `rule` marks an accepted next edit. Returns whether a new edit began."""
        own = next((it for it in reversed(self.edits) if it.path == path), None)
        if own and (own.after, own.before) == (before, after):
            self._undone = latest_within(_MAX_BYTES, [*self._undone, own], _texts_of)
            self._keep(it for it in self.edits if it is not own)
            return False
        if redone := next((it for it in self._undone if (it.path, it.before, it.after) == (path, before, after)), None):
            self._undone = tuple(it for it in self._undone if it is not redone)
            self._keep(sorted([*self.edits, redone], key=lambda it: it.serial))
            return False
        self._undone = ()
        first, old_end, new_end = changed_rows(before, after)
        last = own if own and own is self.edits[-1] and own.after == before else None
        goes_on = last is not None and not rule and not last.rule and (first, old_end) == self._rows
        self._rows = first, new_end
        if last and goes_on:
            self.edits = (*self.edits[:-1], replace(last, after=after))
            return False
        self._serial += 1
        edits = [*self.edits[1 - _MAX_EDITS :], Edit(self._serial, path, before, after, rule)]
        self.edits = latest_within(_MAX_BYTES, edits, _texts_of)
        return True

    def _keep(self, edits: Iterable[Edit]) -> None:
        self.edits = tuple(edits)
        self._rows = changed_rows(self.edits[-1].before, self.edits[-1].after)[::2] if self.edits else (0, 0)


def _texts_of(edit: Edit) -> tuple[str, str]:
    return edit.before, edit.after
