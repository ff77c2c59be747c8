"""Remove the indexes that nobody can use again, and those that may hold what is now excluded or deleted.

Only folders that name their workspace are touched: the index home may be shared with other things.
"""

import contextlib
import os
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from moorline_indexer.keeper.protocol import LOCK_FILE, LOG_FILE
from moorline_indexer.spec import CATALOG_FILE, FORMAT_VERSION, ROOT_FILE, IndexSpec, index_home

# The name of an index's folder. Those of format 1 have no number.
_INDEX_NAME = re.compile(r"(?:v(\d+)-)?[0-9a-f]{12}")


def siblings_of(spec: IndexSpec) -> list[Path]:
    """The folders of the same workspace's indexes under other settings, or in other formats."""
    return [folder for folder in _indexes_in(spec.folder.parent) if folder != spec.folder]


def sweep(spec: IndexSpec) -> None:
    """An index that is in use stays. Its keeper removes it as it ends: see `is_superseded`."""
    for note in index_home().glob(f"*/{ROOT_FILE}"):
        with contextlib.suppress(OSError, ValueError):
            root = os.fsdecode(note.read_bytes())
            is_gone = os.path.isabs(root) and not os.path.lexists(root)
            for folder, format_version in _indexes_in(note.parent).items():
                is_sibling = folder.parent == spec.folder.parent
                if folder != spec.folder and (is_gone or is_sibling or format_version < FORMAT_VERSION):
                    _remove_unless_in_use(folder)
            if is_gone and list(note.parent.iterdir()) == [note]:
                shutil.rmtree(note.parent)


def is_superseded(spec: IndexSpec, since: float) -> bool:
    """Whether the workspace has been indexed under other settings since that time. A keeper starts its log afresh."""
    for folder in siblings_of(spec):
        with contextlib.suppress(OSError):
            if (folder / CATALOG_FILE).exists() and (folder / LOG_FILE).stat().st_mtime > since:
                return True
    return False


def _indexes_in(workspace_folder: Path) -> dict[Path, int]:
    """Each with its format."""
    names = ((folder, _INDEX_NAME.fullmatch(folder.name)) for folder in workspace_folder.glob("*"))
    return {folder: int(name[1] or 1) for folder, name in names if name}


def _remove_unless_in_use(folder: Path) -> None:
    with contextlib.suppress(Timeout), FileLock(folder / LOCK_FILE, timeout=0):
        shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        folder.rmdir()  # on Windows the lock's file goes only with the lock
