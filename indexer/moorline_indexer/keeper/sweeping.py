"""Remove the indexes that nobody can use again."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from filelock import FileLock, Timeout

from moorline_indexer.keeper.protocol import LOCK_FILE, LOG_FILE
from moorline_indexer.spec import ROOT_FILE, IndexSpec, outdated_folders

# An index of this workspace under other settings may belong to another editor, which gets this long to use it.
_UNUSED_SECONDS = 14 * 24 * 3_600


def sweep(spec: IndexSpec) -> None:
    """Only folders that name their workspace are touched: the index home may be shared with other things."""
    for folder in outdated_folders():
        with contextlib.suppress(OSError):
            _remove(folder)
    for note in spec.folder.parent.parent.glob(f"*/{ROOT_FILE}"):
        with contextlib.suppress(OSError, ValueError):
            root = os.fsdecode(note.read_bytes())
            is_gone = os.path.isabs(root) and not os.path.lexists(root)
            for log in note.parent.glob(f"*/{LOG_FILE}"):
                is_outdated = note.parent == spec.folder.parent and time.time() - log.stat().st_mtime > _UNUSED_SECONDS
                if log.parent != spec.folder and (is_gone or is_outdated):
                    _remove(log.parent)
            if is_gone and list(note.parent.iterdir()) == [note]:
                shutil.rmtree(note.parent)


def _remove(folder: Path) -> None:
    with contextlib.suppress(Timeout), FileLock(folder / LOCK_FILE, timeout=0):
        shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        folder.rmdir()  # on Windows the lock's file goes only with the lock
