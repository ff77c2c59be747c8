"""Hear of changes in the workspace and its sources, through watchdog. An event only means "look at this path again"."""

import contextlib
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from moorline_indexer.errors import first_line
from moorline_indexer.store.catalog import inode_of
from moorline_indexer.workspace.areas import Area

# `.git` is not watched, so nothing tells when a clone has written its history. It is given this long.
_CLONE_SECONDS = 15.0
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
    """Watches each area's folder, and each admitted folder in it as a whole, which leaves out `.git` and `.venv`."""

    def __init__(self, root: Path, on_change: Callable[[str], None]) -> None:
        self.failure = ""  # why the system refuses more watches
        self._root = root
        self._root_inode = inode_of(root)
        self._on_change = on_change
        self._areas: set[Area] = set()
        self._watches: dict[tuple[Path, bool], ObservedWatch] = {}  # by folder, and whether all below it is watched
        self._current: set[tuple[Path, bool]] = set()  # those that still follow their folder's name
        self._unsettled_until = 0.0
        self._observer = Observer()
        logging.getLogger("watchdog").addHandler(_FailureLog(self._fail))
        self._observer.start()

    @property
    def may_miss_changes(self) -> bool:
        """Whether the owner has to poll."""
        return bool(self.failure) or self._root_inode is None or time.monotonic() < self._unsettled_until

    def check_root(self) -> bool:
        """Whether the root is there. A watch stays with the folder that it began on, even if another takes its name."""
        if (inode := inode_of(self._root)) != self._root_inode:
            self.failure = ""
            self._start_afresh()
            self._root_inode = inode
        return inode is not None

    def cover(self, area: Area, folder: str) -> None:
        """Called by the thread that scans, before it lists a folder of an area."""
        self._areas.add(area)
        key = area.folder / folder, bool(folder)
        if "/" in folder or key in self._current:
            return
        self._current.add(key)
        with contextlib.suppress(KeyError):
            self._observer.unschedule(self._watches.pop(key))
        try:
            self._watches[key] = self._observer.schedule(self, str(key[0]), recursive=key[1], event_filter=_EVENTS)
        except OSError as error:
            self._current.discard(key)
            if not isinstance(error, FileNotFoundError | PermissionError):  # the scan reports these
                self._fail(first_line(error))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._start_afresh()
            return
        for name in filter(None, (event.src_path, event.dest_path)):
            place = Path(os.fsdecode(name))
            if isinstance(event, _FOLDER_EVENTS):
                self._current -= {(place, False), (place, True)}
            for area in [it for it in list(self._areas) if place.is_relative_to(it.folder)]:
                path = "/".join(place.relative_to(area.folder).parts)
                if not area.only or path in ("", area.only):
                    self._heard(area.path_of(path or area.only))

    def close(self) -> None:
        self._observer.stop()

    def _start_afresh(self) -> None:
        self._current.clear()
        self._heard("")

    def _heard(self, path: str) -> None:
        if path in ("", ".git"):
            self._unsettled_until = time.monotonic() + _CLONE_SECONDS
        self._on_change(path)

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
