"""Count what is shown and taken. Counting is done in memory, so it is safe on the event loop."""

import logging
import threading
from collections import Counter
from dataclasses import dataclass

from moorline_indexer.errors import MoorlineError
from moorline_indexer.syntax.languages import language_of
from moorline_server import stats
from moorline_server.analysis.keystrokes import PAIRS, typed_of
from moorline_server.stats import NEXT_EDITS, SUGGESTIONS, Count

# Counts are written this long after the first of them, so typing does not keep the disk busy.
_FLUSH_SECONDS = 5.0


@dataclass
class _Shown:
    """The suggestion that the editor may be showing."""

    model: str
    path: str
    prefix: str  # the buffer up to the cursor
    text: str  # what is left of the suggestion
    is_taken: bool = False


class StatsRecorder:
    """Editors do not say when ghost text is accepted, so that is seen in the buffer: several of its keys at once."""

    def __init__(self) -> None:
        self._counts: Counter[Count] = Counter()
        self._lock = threading.Lock()  # for the counts, which a timer writes
        self._shown: _Shown | None = None

    def suggested(self, model: str, path: str, prefix: str, text: str, seconds: float) -> None:
        """A request was answered, with `text` to follow `prefix`, or with none. It took `seconds`."""
        model = stats.name_of(model)
        self._count(SUGGESTIONS, model, path, stats.wait_name(seconds))
        last = self._shown
        goes_on = last and last.text and (last.path, last.prefix) == (path, prefix) and text.startswith(last.text)
        if text and not goes_on:
            self._count(SUGGESTIONS, model, path, "shown")
        self._shown = _Shown(model, path, prefix, text, bool(goes_on and last and last.is_taken))

    def changed(self, path: str, before: str, after: str) -> None:
        """A buffer has changed. A Tab saves the keys that it types, less itself and the indentation."""
        shown = self._shown
        self._shown = None
        if shown is None or shown.path != path or not after.startswith(shown.prefix):
            return
        if not (typed := typed_of(shown.text, len(shown.prefix), before, after)):
            return
        keys = len("\n".join(line.lstrip() if row else line for row, line in enumerate(typed.split("\n"))))
        if keys > 1 and typed not in PAIRS:
            self._count(SUGGESTIONS, shown.model, path, "taken", int(not shown.is_taken))
            self._count(SUGGESTIONS, shown.model, path, "keys_saved", keys - 1)
            shown.is_taken = True
        shown.prefix += typed
        shown.text = shown.text[len(typed) :]
        self._shown = shown

    def next_edit(self, rule: str, path: str, outcome: str) -> None:
        """`outcome` is shown, taken or dismissed."""
        self._count(NEXT_EDITS, rule, path, outcome)

    def flush(self) -> None:
        """Write the counts to the disk. They are not worth an error, so those that cannot be written are lost."""
        with self._lock:
            counts = self._counts
            self._counts = Counter()
        try:
            if counts:
                stats.add(counts)
        except MoorlineError as error:
            logging.getLogger(__name__).warning("%s", error)

    def _count(self, feature: str, source: str, path: str, name: str, amount: int = 1) -> None:
        with self._lock:
            if not self._counts:
                timer = threading.Timer(_FLUSH_SECONDS, self.flush)
                timer.daemon = True
                timer.start()
            self._counts[Count(feature, source, language_of(path).name, name)] += amount
