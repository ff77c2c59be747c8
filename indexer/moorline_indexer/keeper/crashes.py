"""Set aside a file that crashed a parser, so that the next keeper gets past it.

The file being read is noted on disk, and Python records a fatal signal beside it. A kill leaves no such
record, so it never puts an innocent file under suspicion.
"""

import contextlib
import faulthandler
import json
from pathlib import Path

from moorline_indexer.store.schema import SET_ASIDE
from moorline_indexer.workspace.scan import Found


class CrashGuard:
    """Notes each file before it is parsed, and objects to one that the last keeper died in."""

    def __init__(self, folder: Path) -> None:
        note = folder / "reading.json"
        log = folder / "crash.log"
        suspects = folder / "set-aside.json"
        self._set_aside = _read(suspects)
        crashed_thread = log.read_bytes().partition(b"Current thread")[2].partition(b"\n\n")[0] if log.exists() else b""
        if b" in _analyse" in crashed_thread:
            self._set_aside |= _read(note)
            suspects.write_text(json.dumps(self._set_aside), encoding="ascii")
        self._note = note.open("wb", buffering=0)
        faulthandler.enable(log.open("wb"))

    def objection_to(self, found: Found) -> str:
        is_suspect = self._set_aside.get(found.path) == found.stamp
        return SET_ASIDE if is_suspect else ""

    def note(self, found: Found) -> None:
        with contextlib.suppress(OSError):
            self._note.seek(0)
            self._note.write(json.dumps({found.path: found.stamp}).encode() + b"\n")


def _read(file: Path) -> dict[str, str]:
    try:
        return dict(json.loads(file.read_bytes().partition(b"\n")[0]))
    except (OSError, ValueError, TypeError):
        return {}
