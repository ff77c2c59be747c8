"""The Chroma collection: a search structure over the catalog's vectors, which can always be refilled from them.

Chroma does not survive a kill during a flush, and can crash on damaged files. So its folder is sealed
with checksums when it is closed cleanly, and deleted unopened unless the seal holds.
"""

import json
import shutil
import threading
import zlib
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

import numpy as np

from moorline_indexer.store.embedder import Vectors
from moorline_indexer.store.seals import checksum_of

# Past this share of dead vectors, the collection is refilled, which bounds its size.
_MAX_STALE_SHARE = 0.15
# In a small workspace that share would be reached at nearly every save.
_TOLERATED_STALE = 50
# Chroma's own name for its main file.
_DATABASE = "chroma.sqlite3"
_FOLDER = "chroma"
_SEAL = "chroma.seal"


def remove_collection(index_folder: Path) -> None:
    """For one that is not open."""
    (index_folder / _SEAL).unlink(missing_ok=True)
    shutil.rmtree(index_folder / _FOLDER, ignore_errors=True)


class Collection:
    """Finds the keys whose vectors are nearest to a given one.

    Deleting or replacing a vector can leave others beyond a search's reach, so dead ones stay until a refill.
    """

    def __init__(self, index_folder: Path) -> None:
        self._folder = index_folder / _FOLDER
        self._seal = index_folder / _SEAL
        self._lock = threading.Lock()
        self._keys = self._break_seal()  # the vector under Chroma's id `str(n)` is that of `_keys[n]`
        self._live: Set[str] = frozenset(self._keys)
        self._open()

    def missing(self, live: Set[str]) -> list[str]:
        """Learn which keys are in use, and return those that have to be added."""
        with self._lock:
            self._live = live
            stale = sum(key not in live for key in self._keys)
            if stale > _TOLERATED_STALE and stale > _MAX_STALE_SHARE * len(self._keys):
                self._empty()
            return sorted(live - set(self._keys))

    def add(self, vectors: Mapping[str, bytes]) -> None:
        if not vectors:
            return
        with self._lock:
            slots = range(len(self._keys), len(self._keys) + len(vectors))
            rows = np.stack([np.frombuffer(vector, np.float32) for vector in vectors.values()])
            self._collection.upsert(ids=[str(slot) for slot in slots], embeddings=rows)
            self._keys = [*self._keys, *vectors]

    def nearest(self, vector: Vectors, limit: int) -> list[tuple[str, float]]:
        """Keys in use, with their cosine distances, nearest first."""
        with self._lock:
            found: list[tuple[str, float]] = []
            wanted = limit
            while len(found) < limit and self._keys:
                wanted = min(2 * wanted, len(self._keys))
                pairs = self._search(vector, wanted)
                found = [(key, distance) for slot, distance in pairs if (key := self._keys[int(slot)]) in self._live]
                if wanted == len(self._keys):
                    break
            return found[:limit]

    def clear(self) -> None:
        with self._lock:
            self._empty()

    def close(self, *, is_sound: bool = True) -> None:
        with self._lock:
            self._client.close()  # type: ignore[attr-defined]
            if is_sound and (self._folder / _DATABASE).exists():  # it may have been deleted while it was open
                seal = {"keys": self._keys, "checksums": self._checksums(self._keys)}
                self._seal.write_text(json.dumps(seal), encoding="utf-8")
            self._keys = []

    def _search(self, vector: Vectors, count: int) -> Iterable[tuple[str, float]]:
        """Chroma's graph now and then misses a vector. When all are wanted, it is not needed."""
        if count < len(self._keys):
            near = self._collection.query(vector, n_results=count, include=["distances"])
            return zip(near["ids"][0], (near["distances"] or [[]])[0], strict=True)
        held = self._collection.get(include=["embeddings"])
        distances = 1 - np.asarray(held["embeddings"], np.float32) @ vector
        return sorted(zip(held["ids"], distances.tolist(), strict=True), key=lambda pair: pair[1])

    def _open(self) -> None:
        import chromadb

        settings = chromadb.config.Settings(anonymized_telemetry=False)
        self._client = chromadb.PersistentClient(self._folder, settings)
        if not self._keys and self._client.count_collections():  # Windows kept files that were open from being deleted
            self._client.delete_collection("chunks")
        self._collection = self._client.get_or_create_collection(
            "chunks", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )

    def _empty(self) -> None:
        self._client.close()  # type: ignore[attr-defined]
        remove_collection(self._folder.parent)
        self._keys = []
        self._open()

    def _break_seal(self) -> list[str]:
        try:
            seal = json.loads(self._seal.read_bytes())
            keys = list(seal["keys"]) if seal["checksums"] == self._checksums(seal["keys"]) else []
        except (OSError, ValueError, KeyError, TypeError):
            keys = []
        self._seal.unlink(missing_ok=True)
        if not keys:
            remove_collection(self._folder.parent)
        return keys

    def _checksums(self, keys: list[str]) -> dict[str, int]:
        checksums = {"": zlib.crc32("".join(keys).encode())}
        for file in filter(Path.is_file, self._folder.rglob("*")):
            checksums[file.relative_to(self._folder).as_posix()] = checksum_of(file)
        return checksums
