"""Embed the chunks that have no vector, and keep Chroma equal to the catalog."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from cachetools import LRUCache

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.keeper.attention import Attention
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.collection import Collection
from moorline_indexer.store.embedder import Embedder, Vectors, load_embedder
from moorline_indexer.store.shared import SharedVectors
from moorline_indexer.store.writer import CatalogWriter

# About a second's work, after which the vectors are stored and the open file is looked at again.
_EMBED_BATCH = 48
# Chroma holds the interpreter's lock while it writes, so a batch is kept short enough not to stall a query.
_CHROMA_BATCH = 250
# A workspace that has shrunk below this share of its chunks is probably being cloned again, and gets this long
# to come back before the vectors that it left behind are dropped.
_SHRUNK_SHARE = 0.75
_SHRUNK_SECONDS = 600.0
# More threads gain little on a small model, and take cores from the user.
_MAX_THREADS = 4
# A question is compared with hundreds of the workspace's words, mostly those of the last one. This holds 8,000.
_COMPARED_BYTES = 12_000_000


class VectorSync:
    """The way from chunks to searchable vectors. Any thread may search or compare, and one the rest."""

    def __init__(self, spec: IndexSpec, attention: Attention) -> None:
        self.embedded = 0
        self.collection = Collection(spec.folder)
        self.shared = SharedVectors(spec.chroma_url, spec.embedder) if spec.chroma_url else None
        self._spec = spec
        self._attention = attention
        self._most_chunks = 0
        self._shrunk_at: float | None = None
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()
        self._compared = LRUCache[str, Vectors](_COMPARED_BYTES, getsizeof=lambda vector: vector.nbytes)
        self._comparing = threading.Lock()

    @property
    def runtime(self) -> str:
        return self._embedder.runtime if self._embedder else ""

    def embed_missing(self, writer: CatalogWriter) -> Iterator[int]:
        """Before each batch, yields how many chunks are left, with those that have come for the next call."""
        if self.shared:
            self._fetch_shared(self.shared, writer)
        known = writer.chunk_count()
        paths = writer.unembedded()
        open_path = ""
        keys = list(paths)
        while keys:
            yield len(keys) + max(0, writer.chunk_count() - known)
            if open_path != (open_path := self._attention.path):
                keys.sort(key=lambda key: self._attention.distance_of(paths[key]))
            batch = keys[:_EMBED_BATCH]
            keys = keys[_EMBED_BATCH:]
            if texts := writer.texts_of(batch):
                vectors = self.embedder().embed(list(texts.values()), self._attention.give_way)
                writer.put_vectors(zip(texts, (vector.tobytes() for vector in vectors), strict=True))
                self.embedded += len(texts)

    def drop_spares(self, writer: CatalogWriter) -> None:
        """Bound the vectors that no chunk uses."""
        chunks = writer.chunk_count()
        if chunks < _SHRUNK_SHARE * self._most_chunks:
            self._shrunk_at = self._shrunk_at or time.monotonic()
            if time.monotonic() - self._shrunk_at < _SHRUNK_SECONDS:
                return
            self._most_chunks = chunks
        self._most_chunks = max(self._most_chunks, chunks)
        self._shrunk_at = None
        writer.drop_oldest_spare_vectors()

    def publish(self, writer: CatalogWriter) -> None:
        """Give the team's server every vector in use here that it lacks."""
        if self.shared:
            for keys in _batches(sorted(writer.live_keys() - self.shared.held)):
                self.shared.publish(writer.vectors_of(keys))

    def fill_collection(self, writer: CatalogWriter) -> Iterator[None]:
        """Yields after each batch."""
        try:
            for keys in _batches(self.collection.missing(writer.live_keys())):
                self.collection.add(partial(writer.vectors_of, keys))
                yield
                self._attention.give_way()
        except Exception as error:  # Chroma passes on the errors of its Rust core as they come
            logging.getLogger(__name__).exception("Chroma failed")
            self.collection.close(is_sound=False)
            raise MoorlineError(
                f"Vectors could not be stored ({first_line(error)}). Word search goes on without them; "
                "check the free disk space, then run `moorline index`."
            ) from error

    def nearest(self, text: str, limit: int) -> list[tuple[str, float]]:
        return self.collection.nearest(self._embedder.embed([text])[0], limit) if self._embedder else []

    def compare(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """A row of cosine similarities for each of `texts`. Nothing until the embedder is loaded."""
        if self._embedder is None:
            return []
        every = [*texts, *others]
        with self._comparing:
            known = {text: self._compared[text] for text in every if text in self._compared}
            if new := [text for text in dict.fromkeys(every) if text not in known]:
                known.update(zip(new, map(np.copy, self._embedder.embed(new)), strict=True))
                self._compared.update(known)
        vectors = np.stack([known[text] for text in every])
        rows: list[list[float]] = (vectors[: len(texts)] @ vectors[len(texts) :].T).tolist()
        return rows

    def embedder(self) -> Embedder:
        with self._loading:
            if self._embedder is None:
                threads = min(_MAX_THREADS, os.cpu_count() or 1)
                self._embedder = load_embedder(self._spec.embedder, self._spec.embedder_runtime, threads)
            return self._embedder

    def _fetch_shared(self, shared: SharedVectors, writer: CatalogWriter) -> None:
        for keys in _batches(list(writer.unembedded())):
            if vectors := shared.fetch(keys):
                size = self.embedder().embed(["a"]).nbytes
                writer.put_vectors((key, vector) for key, vector in vectors.items() if len(vector) == size)


def _batches(keys: list[str]) -> list[list[str]]:
    return [keys[start : start + _CHROMA_BATCH] for start in range(0, len(keys), _CHROMA_BATCH)]
