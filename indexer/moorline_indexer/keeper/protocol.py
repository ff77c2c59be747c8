"""What the keeper and its clients say to each other: JSON over an authenticated local socket, never pickle."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

if sys.platform == "win32":
    from multiprocessing.connection import Connection as _Socket
    from multiprocessing.connection import PipeConnection as _Pipe

    Connection: TypeAlias = _Socket | _Pipe
else:
    from multiprocessing.connection import Connection as Connection

# In the index's folder: how to reach its keeper, what makes that keeper the only one, and what it has printed.
ADDRESS_FILE = "keeper.json"
LOCK_FILE = "keeper.lock"
LOG_FILE = "keeper.log"
# Reading takes roughly this much of a first index's time, and embedding the rest.
_READING_PERCENT = 10


@dataclass
class Progress:
    """How far a keeper is, and what stands in its way."""

    files: int = 0
    chunks: int = 0
    embedded: int = 0  # since this client connected
    files_waiting: int = 0
    vectors_waiting: int = 0
    chunks_done: int | None = None  # that have a vector, once the keeper has counted them
    has_symbols: bool = False  # the catalog matches the disk
    has_vectors: bool = False  # so does Chroma, or the embedder has failed
    has_own_lists: bool = True  # the workspace has a `.moorlineignore`, or has not been scanned yet
    embedder: str = ""  # the runtime in use, once it is loaded
    notice: str = ""  # why the index was rebuilt
    failure: str = ""  # why the catalog cannot be kept
    embedder_failure: str = ""
    rules_failure: str = ""  # names an ignore file that cannot be read
    watcher_failure: str = ""
    sharing_failure: str = ""

    @property
    def step(self) -> tuple[str, int, int]:
        """What is being done, how much of it is done, and how much there is."""
        if self._is_reading:
            return "Reading files", self.files, self.files + self.files_waiting
        if self.chunks_done is None:
            return "Embedding chunks", 0, 0
        return "Embedding chunks", min(self.chunks_done, self.chunks), self.chunks

    @property
    def percent(self) -> int:
        """Of reading and embedding together."""
        _, done, size = self.step
        start, end = (0, _READING_PERCENT) if self._is_reading else (_READING_PERCENT, 100)
        return start + (end - start) * done // max(1, size)

    @property
    def _is_reading(self) -> bool:
        """A scan that finds nothing new does not interrupt the count of a long embedding."""
        return not self.has_symbols and (self.files_waiting > 0 or not self.vectors_waiting)


def send(connection: Connection, message: object) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection, limit: int | None = None) -> Any:
    return json.loads(connection.recv_bytes(limit))


def publish_address(folder: Path, address: str, key: bytes) -> None:
    """The keeper's umask lets nobody else read the key."""
    draft = folder / f"{ADDRESS_FILE}.new"
    draft.write_text(json.dumps({"address": address, "key": key.hex(), "pid": os.getpid()}), encoding="ascii")
    draft.replace(folder / ADDRESS_FILE)


def read_address(folder: Path) -> tuple[str, bytes]:
    """Raises `OSError` or `ValueError` when no keeper has published one."""
    match json.loads((folder / ADDRESS_FILE).read_bytes()):
        case {"address": str(address), "key": str(key)}:
            return address, bytes.fromhex(key)
    raise ValueError(f"{ADDRESS_FILE} is damaged")
