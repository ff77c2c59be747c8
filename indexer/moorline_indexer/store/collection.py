"""The Chroma collection: a search structure over the catalog's vectors, which can always be refilled from them.

Chroma does not survive a kill during a flush, and can crash on damaged files. So its folder is sealed
with checksums when it is closed cleanly, and deleted unopened unless the seal holds.
"""

import json
import shutil
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from moorline_indexer.store.embedder import Vectors, rows_of
from moorline_indexer.store.seals import checksum_of

# Past this share of dead vectors, the collection is refilled, which bounds its size.
_MAX_STALE_SHARE = 0.15
# In a small workspace that share would be reached at nearly every save.
_TOLERATED_STALE = 50
# Chroma's own name for its main file.
_DATABASE = "chroma.sqlite3"
# Chroma fills these from uninitialised memory, which can hold anything that this process has read or erased.
_PREALLOCATED = ("data_level0.bin", "length.bin")


class Collection:
    """Finds the keys whose vectors are nearest to a given one. Chroma is opened on first use. Any thread may call it.

    Deleting or replacing a vector can leave others beyond a search's reach, so dead ones stay until a refill.
    """

    def __init__(self, index_folder: Path) -> None:
        self._folder = index_folder / "chroma"
        self._seal = index_folder / "chroma.seal"
        self._lock = threading.RLock()
        self._client: Any = None
        self._keys: list[str] = []  # the vector under Chroma's id `str(n)` is that of `_keys[n]`
        self._live: Set[str] = frozenset()

    def missing(self, live: Set[str]) -> list[str]:
        """Learn which keys are in use, and return those that have to be added."""
        with self._lock:
            self._open()
            self._live = live
            stale = sum(key not in live for key in self._keys)
            if stale > _TOLERATED_STALE and stale > _MAX_STALE_SHARE * len(self._keys):
                self.clear()
            return sorted(live - set(self._keys))

    def add(self, read: Callable[[], Mapping[str, bytes]]) -> None:
        """The vectors are read under the lock, so that none comes back which `clear` has just erased."""
        with self._lock:
            if vectors := read():
                self._open()
                ids = [str(len(self._keys) + number) for number in range(len(vectors))]
                rows = rows_of(vectors.values())
                if not self._keys:
                    self._collection.upsert(ids=[ids.pop(0)], embeddings=rows[:1])
                    self._blank_new_files()
                    rows = rows[1:]
                if ids:
                    self._collection.upsert(ids=ids, embeddings=rows)
                self._keys += vectors

    def nearest(self, vector: Vectors, limit: int) -> list[tuple[str, float]]:
        """Keys in use, with their cosine distances, nearest first. Does not wait while Chroma is being opened."""
        if not self._keys:
            return []
        with self._lock:
            found: list[tuple[str, float]] = []
            wanted = 0
            while len(found) < limit and wanted < len(self._keys):
                wanted = min(2 * (wanted or limit), len(self._keys))
                pairs = self._search(vector, wanted)
                found = [(key, distance) for slot, distance in pairs if (key := self._keys[int(slot)]) in self._live]
            return found[:limit]

    def clear(self) -> None:
        """Erase the folder."""
        with self._lock:
            self.close(is_sound=False)
            self._seal.unlink(missing_ok=True)
            shutil.rmtree(self._folder, ignore_errors=True)

    def close(self, *, is_sound: bool = True) -> None:
        with self._lock:
            if self._client:
                self._client.close()
                if is_sound and (self._folder / _DATABASE).exists():  # it may have been deleted while it was open
                    seal = {"keys": self._keys, "checksums": self._checksums(self._keys)}
                    self._seal.write_text(json.dumps(seal), encoding="utf-8")
            self._client = None
            self._keys = []

    def _blank_new_files(self) -> None:
        """For right after the first vector, when Chroma has made these files and put nothing of its own in them."""
        for file in (it for name in _PREALLOCATED for it in self._folder.rglob(name)):
            with file.open("r+b") as opened:
                opened.write(bytes(file.stat().st_size))

    def _search(self, vector: Vectors, count: int) -> Iterable[tuple[str, float]]:
        """Chroma's graph now and then misses a vector. When all are wanted, it is not needed."""
        if count < len(self._keys):
            near = self._collection.query(vector, n_results=count, include=["distances"])
            return zip(near["ids"][0], near["distances"][0], strict=True)
        held = self._collection.get(include=["embeddings"])
        distances = 1 - np.asarray(held["embeddings"], np.float32) @ vector
        return sorted(zip(held["ids"], distances.tolist(), strict=True), key=lambda pair: pair[1])

    def _open(self) -> None:
        import chromadb

        if self._client:
            return
        if not (keys := self._sealed_keys()):
            self.clear()
        self._seal.unlink(missing_ok=True)
        self._client = chromadb.PersistentClient(self._folder, chromadb.config.Settings(anonymized_telemetry=False))
        if not keys and self._client.count_collections():  # Windows kept files that were open from being deleted
            self._client.delete_collection("chunks")
        self._collection = self._client.get_or_create_collection(
            "chunks", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )
        self._keys = keys

    def _sealed_keys(self) -> list[str]:
        """None unless the seal holds."""
        try:
            seal = json.loads(self._seal.read_bytes())
            return list(seal["keys"]) if seal["checksums"] == self._checksums(seal["keys"]) else []
        except (OSError, ValueError, KeyError, TypeError):
            return []

    def _checksums(self, keys: list[str]) -> dict[str, int]:
        checksums = {"": zlib.crc32("".join(keys).encode())}
        for file in filter(Path.is_file, self._folder.rglob("*")):
            checksums[file.relative_to(self._folder).as_posix()] = checksum_of(file)
        return checksums
