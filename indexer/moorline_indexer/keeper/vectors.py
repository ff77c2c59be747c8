"""Embed the chunks that have no vector, and keep Chroma equal to the catalog."""

import logging
import os
import threading
from collections.abc import Iterator

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.collection import Collection
from moorline_indexer.store.embedder import Embedder, load_embedder
from moorline_indexer.store.writer import CatalogWriter

_EMBED_BATCH = 48
# Chroma holds the interpreter's lock while it writes, so a batch is kept short enough not to stall a query.
_CHROMA_BATCH = 500


class VectorSync:
    """`catch_up`, `clear` and `close` belong to one thread; `nearest` may come from any."""

    def __init__(self, spec: IndexSpec) -> None:
        self.embedded = 0
        self._spec = spec
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()
        self._collection: Collection | None = None

    @property
    def runtime(self) -> str:
        return self._embedder.runtime if self._embedder else ""

    def embed_missing(self, writer: CatalogWriter) -> Iterator[int]:
        """After each batch, yields how many chunks are left."""
        keys = writer.unembedded_keys()
        for start in range(0, len(keys), _EMBED_BATCH):
            yield len(keys) - start
            if texts := writer.texts_of(keys[start : start + _EMBED_BATCH]):
                vectors = self.embedder().embed(list(texts.values()))
                writer.put_vectors(zip(texts, (vector.tobytes() for vector in vectors), strict=True))
                self.embedded += len(texts)

    def fill_collection(self, writer: CatalogWriter) -> Iterator[None]:
        try:
            self._collection = self._collection or Collection(self._spec.folder)
            keys = self._collection.missing(writer.live_keys())
            for start in range(0, len(keys), _CHROMA_BATCH):
                self._collection.add(writer.vectors_of(keys[start : start + _CHROMA_BATCH]))
                yield
        except Exception as error:  # Chroma passes on the errors of its Rust core as they come
            logging.getLogger(__name__).exception("Chroma failed")
            self.close(is_sound=False)
            raise MoorlineError(
                f"Vectors could not be stored ({first_line(error)}). Word search goes on without them; "
                "check the free disk space, then run `moorline index`."
            ) from error

    def nearest(self, text: str, limit: int) -> list[tuple[str, float]]:
        collection, embedder = self._collection, self._embedder
        return collection.nearest(embedder.embed([text])[0], limit) if collection and embedder else []

    def embedder(self) -> Embedder:
        with self._loading:
            if self._embedder is None:
                threads = min(4, os.cpu_count() or 1)
                self._embedder = load_embedder(self._spec.embedder, self._spec.embedder_runtime, threads)
            return self._embedder

    def clear(self) -> None:
        self.close(is_sound=False)
        (self._spec.folder / "chroma.seal").unlink(missing_ok=True)

    def close(self, *, is_sound: bool = True) -> None:
        collection, self._collection = self._collection, None
        if collection:
            collection.close(is_sound=is_sound)
