"""Hear of changes through watchdog. An event only ever means "look at this path again"."""

import contextlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from moorline_indexer.errors import first_line

# After one of these, a watch on that folder no longer follows its name.
_FOLDER_EVENTS = (events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent)
# Reading a file raises events too; asking for these alone keeps the keeper from waking itself.
_EVENTS: list[type[events.FileSystemEvent]] = [
    *_FOLDER_EVENTS,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileAttribEvent,
    events.EventsLostEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Watches the root, and each admitted top-level folder as a whole, which leaves out `.git` and `.venv`.

    `failure` says why changes may be missed; its owner must then poll.
    """

    def __init__(self, root: Path, on_change: Callable[[str], None]) -> None:
        self.failure = ""
        self._root = root
        self._on_change = on_change
        self._watches: dict[str, ObservedWatch] = {}
        self._replaced: set[str] = set()
        self._observer = Observer()
        self._log = _FailureLog(self._fail)
        logging.getLogger("watchdog").addHandler(self._log)
        self._observer.start()

    def cover(self, folder: str) -> None:
        if "/" in folder or (folder in self._watches and folder not in self._replaced):
            return
        self._replaced.discard(folder)
        with contextlib.suppress(KeyError):
            self._observer.unschedule(self._watches.pop(folder))
        try:
            self._watches[folder] = self._observer.schedule(
                self, str(self._root / folder), recursive=bool(folder), event_filter=_EVENTS
            )
        except (FileNotFoundError, PermissionError):
            return  # the scan that follows reports it
        except OSError as error:
            self._fail(first_line(error))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._replaced.update(list(self._watches))
            self._on_change("")
            return
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if path.is_relative_to(self._root):
                relative = "/".join(path.relative_to(self._root).parts)
                if isinstance(event, _FOLDER_EVENTS) and "/" not in relative:
                    self._replaced.add(relative)
                self._on_change(relative)

    def close(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._log)
        self._observer.stop()

    def _fail(self, reason: str) -> None:
        if not self.failure:  # the scan that this starts fails in the same way
            self.failure = reason
            self._on_change("")


class _FailureLog(logging.Handler):
    """When the system runs out of watches after the start, watchdog only logs it."""

    def __init__(self, on_failure: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._on_failure = on_failure

    def emit(self, record: logging.LogRecord) -> None:
        if "overflowed" not in record.getMessage():
            self._on_failure(record.getMessage()[:200])
