"""Hear of changes in the workspace and its sources, also after the workspace is deleted and made again."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from moorline_indexer.store.catalog import inode_of
from moorline_indexer.workspace.areas import Area
from moorline_indexer.workspace.watching import Watcher

# `.git` is not watched, so nothing tells when a clone has written its history. It is given this long.
_CLONE_SECONDS = 15.0


class Changes:
    """A watcher for each area. `renew` and `cover` belong to the thread that scans."""

    def __init__(self, root: Path, on_change: Callable[[str], None]) -> None:
        self._root = root
        self._on_change = on_change
        self._watchers: dict[Area, Watcher] = {}
        self._checking = threading.Lock()
        self._root_inode = inode_of(root)
        self._are_stale = False
        self._unsettled_until = 0.0

    @property
    def failure(self) -> str:
        return next((watcher.failure for watcher in list(self._watchers.values()) if watcher.failure), "")

    @property
    def may_be_missed(self) -> bool:
        """Whether the owner has to poll."""
        return bool(self.failure) or self._root_inode is None or time.monotonic() < self._unsettled_until

    def check_root(self) -> bool:
        """Whether the root is there. A watch stays with the folder that it began on, even if another takes its name."""
        with self._checking:
            if (inode := inode_of(self._root)) != self._root_inode:
                self._root_inode = inode
                self._are_stale = True
                self._heard("")
            return inode is not None

    def renew(self) -> None:
        """Before a scan: drop the watches on a root that has been replaced, so that `cover` makes new ones."""
        self.check_root()
        with self._checking:
            are_stale = self._are_stale
            self._are_stale = False
        if are_stale:
            self.close()
            self._on_change("")

    def cover(self, area: Area, folder: str) -> None:
        def on_change(path: str) -> None:
            if not area.only or path in ("", area.only):
                self._heard(area.path_of(path or area.only))

        if area not in self._watchers:
            self._watchers[area] = Watcher(area.folder, on_change)
        self._watchers[area].cover(folder)

    def close(self) -> None:
        watchers = self._watchers
        self._watchers = {}
        for watcher in list(watchers.values()):
            watcher.close()

    def _heard(self, path: str) -> None:
        if path in ("", ".git"):
            self._unsettled_until = time.monotonic() + _CLONE_SECONDS
        self._on_change(path)
