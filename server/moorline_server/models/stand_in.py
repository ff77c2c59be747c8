"""Remember that a default model could not be fetched, so that a smaller one stands in until the next try."""

import contextlib
import os
import time

from moorline_indexer import hub
from moorline_server.models.presets import DEFAULTS, Preset

# An outage or a dropped connection is usually over within minutes.
_RETRY_SECONDS = 120
# A hub or a company's filter that says no will say so again, and is not asked all day.
_RETRY_REFUSAL_SECONDS = 24 * 3_600


class StandIn:
    """The state of one role's default, shared by all windows and commands through one file.

    The file exists while the default is missing. Its time is that of the next try, and it is empty until the user has
    been told.
    """

    def __init__(self, role: str) -> None:
        self.default, self.preset = DEFAULTS[role]
        self.notice = f"{self.default.name} could not be fetched, so {self.preset.name} stands in until it can."
        self._file = hub.models_home() / f"{self.default.name}.unavailable"

    @property
    def in_use(self) -> Preset:
        return self.preset if self._file.exists() and not self.default.path.is_file() else self.default

    @property
    def retry_at(self) -> float:
        """The `time.time()` from which the default is worth trying."""
        return self._file.stat().st_mtime if self.in_use is self.preset else 0

    def note_failure(self, error: hub.UnavailableError) -> None:
        with contextlib.suppress(OSError):
            self._file.touch()
            self._retry_at(time.time() + (_RETRY_REFUSAL_SECONDS if error.is_refusal else _RETRY_SECONDS))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def is_news(self, notice: str) -> bool:
        """That a model stands in is news once. Any other notice always is."""
        if notice != self.notice:
            return True
        with contextlib.suppress(OSError):
            if (status := self._file.stat()).st_size:
                return False
            self._file.write_bytes(b"told")
            self._retry_at(status.st_mtime)
        return True

    def _retry_at(self, moment: float) -> None:
        os.utime(self._file, (moment, moment))
