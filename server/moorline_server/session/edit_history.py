"""The user's recent edits in one project. It is kept on the event loop, so it compares little and reads nothing."""

from dataclasses import replace

from moorline_server.analysis.edits import Edit, changed_rows, latest_within

# Enough to carry a rename through several hundred uses. Each edit holds a whole file, hence the second limit.
_MAX_EDITS = 500
_MAX_BYTES = 12_000_000


class EditHistory:
    """Keys that follow one another on the same lines are joined into one edit. An edit that is undone is forgotten."""

    def __init__(self) -> None:
        self.edits: tuple[Edit, ...] = ()  # oldest first
        self._serial = 0
        self._rows = 0, 0  # those that the last edit left changed

    def record(self, path: str, before: str, after: str, rule: str = "") -> bool:
        """Take in one change to a buffer; `rule` marks an accepted next edit. Returns whether a new edit began."""
        first, old_end, new_end = changed_rows(before, after)
        last = self.edits[-1] if self.edits and (self.edits[-1].path, self.edits[-1].after) == (path, before) else None
        if last and after == last.before:
            self.edits = self.edits[:-1]
            self._rows = changed_rows(self.edits[-1].before, self.edits[-1].after)[::2] if self.edits else (0, 0)
            return False
        goes_on = last is not None and not rule and not last.rule and (first, old_end) == self._rows
        self._rows = first, new_end
        if last and goes_on:
            self.edits = (*self.edits[:-1], replace(last, after=after))
            return False
        self._serial += 1
        edits = [*self.edits[1 - _MAX_EDITS :], Edit(self._serial, path, before, after, rule)]
        self.edits = latest_within(_MAX_BYTES, edits, lambda edit: (edit.before, edit.after))
        return True
