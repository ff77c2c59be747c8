"""Checksums of files that were closed cleanly. SQLite's own check misses damage inside a text or a vector."""

import contextlib
import sqlite3
import zlib
from pathlib import Path


def checksum_of(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def seal_catalog(path: Path) -> None:
    """Once nothing writes to it any more. A catalog that cannot be sealed is only checked less closely."""
    with contextlib.suppress(OSError, sqlite3.Error):
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=0.5, uri=True)) as database:
            is_busy = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if not is_busy:
            path.with_suffix(".seal").write_text(f"{checksum_of(path)}\n", encoding="ascii")


def condemn_catalog(path: Path) -> None:
    """Give it a seal that no file can match, so that the next keeper rebuilds it and says why."""
    path.with_suffix(".seal").write_text("-1\n", encoding="ascii")


def break_seal(path: Path) -> bool:
    """Remove the catalog's seal. Returns whether the file has changed under it."""
    seal = path.with_suffix(".seal")
    try:
        text = seal.read_bytes()
        return text.endswith(b"\n") and int(text) != checksum_of(path)
    except (OSError, ValueError):
        return False
    finally:
        seal.unlink(missing_ok=True)
