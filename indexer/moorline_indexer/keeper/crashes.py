"""Set aside a file that crashed a parser, so that the next keeper gets past it.

The file being read is noted on disk, and Python records a fatal signal beside it. A kill leaves no such
record, so it never puts an innocent file under suspicion. A note is a hash, so no file's name outlives its exclusion.
"""

import contextlib
import faulthandler
from pathlib import Path

from moorline_indexer.store.schema import SET_ASIDE, digest_of
from moorline_indexer.workspace.scan import Found


class CrashGuard:
    """Notes each file before it is parsed, and objects to one that the last keeper died in."""

    def __init__(self, folder: Path) -> None:
        note = folder / "reading.txt"
        log = folder / "crash.log"
        suspects = folder / "set-aside.txt"
        self._set_aside = set(_read(suspects).split())
        if b" in _analyse" in _read(log).partition(b"Current thread")[2].partition(b"\n\n")[0]:
            self._set_aside.add(_read(note))
            suspects.write_bytes(b"\n".join(self._set_aside))
        self._note = note.open("wb", buffering=0)
        faulthandler.enable(log.open("wb"))

    def objection_to(self, found: Found) -> str:
        return SET_ASIDE if _note_of(found) in self._set_aside else ""

    def note(self, found: Found) -> None:
        with contextlib.suppress(OSError):
            self._note.seek(0)
            self._note.write(_note_of(found))


def _note_of(found: Found) -> bytes:
    return digest_of(f"{found.path} {found.stamp}").encode()


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
