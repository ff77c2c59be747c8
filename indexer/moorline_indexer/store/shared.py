"""A team's vectors on a Chroma server, under the hash of their text. No source text or path is sent.

Vectors are only ever added there. Searches run on the local collection, which holds the user's own chunks alone.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from threading import Thread
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies

import numpy as np

from moorline_indexer.errors import first_line
from moorline_indexer.network import is_this_machine, remedy_for
from moorline_indexer.store.embedder import rows_of
from moorline_indexer.store.schema import digest_of

if TYPE_CHECKING:
    from chromadb import Collection

# The key comes from the environment, since settings files get shared.
KEY_VARIABLE = "MOORLINE_CHROMA_KEY"
_Result = TypeVar("_Result")
# Ample for one batch of vectors over a slow link.
_ANSWER_SECONDS = 20.0
# A server that is down would otherwise cost that wait at every save.
_RETRY_SECONDS = 60.0


class SharedVectors:
    """The team's collection for one embedder. A server that fails is left alone for a while, and `failure` says why."""

    def __init__(self, url: str, embedder: str) -> None:
        self.failure = ""
        self.held: set[str] = set()  # the keys that the server is known to have
        self._url = url
        self._name = f"moorline-{digest_of(embedder)[:16]}"
        self._collection: Collection | None = None
        self._failed_at = -_RETRY_SECONDS

    def retry(self) -> None:
        self._failed_at = -_RETRY_SECONDS

    def fetch(self, keys: Sequence[str]) -> dict[str, bytes]:
        def get(collection: "Collection") -> dict[str, bytes]:
            found = collection.get(ids=list(keys), include=["embeddings"])
            self.held.update(found["ids"])
            rows = np.asarray(found["embeddings"], np.float32)
            return {key: row.tobytes() for key, row in zip(found["ids"], rows, strict=True) if np.isfinite(row).all()}

        return self._try(get) or {}

    def publish(self, vectors: Mapping[str, bytes]) -> None:
        """Send those that the server lacks."""

        def add(collection: "Collection") -> None:
            present = collection.get(ids=list(vectors), include=[])["ids"]
            if lacking := sorted(vectors.keys() - present):
                collection.add(ids=lacking, embeddings=rows_of(vectors[key] for key in lacking))
            self.held.update(vectors)

        if vectors:
            self._try(add)

    def _try(self, work: Callable[["Collection"], _Result]) -> _Result | None:
        """Chroma's client has no time-out, so it runs on a thread that can be left behind."""
        if time.monotonic() - self._failed_at < _RETRY_SECONDS:
            return None
        future: Future[_Result] = Future()

        def run() -> None:
            try:
                self._collection = self._collection or self._connect()
                future.set_result(work(self._collection))
            except Exception as error:  # the client raises plain exceptions
                future.set_exception(error)

        Thread(target=run, daemon=True).start()
        try:
            result = future.result(_ANSWER_SECONDS)
        except Exception as error:
            self._collection = None
            self._failed_at = time.monotonic()
            remedy = remedy_for(error) or "Check `chroma_url` and the server"
            self.failure = (
                f"The Chroma server at {self._url} cannot be used ({first_line(error)}). "
                f"Work goes on locally. {remedy}."
            )
            return None
        self.failure = ""
        return result

    def _connect(self) -> "Collection":
        """Chroma's client takes no options for certificates or proxies, so these are set for the whole keeper."""
        import chromadb
        import truststore

        parts = urlsplit(self._url)
        truststore.inject_into_ssl()
        if is_this_machine(self._url):
            proxies = getproxies()  # all are written back, since one such variable hides the system's own proxies
            proxies["no"] = f"{proxies.get('no', '')},{parts.hostname}"
            os.environ.update({f"{scheme}_proxy": value for scheme, value in proxies.items()})
        key = os.environ.get(KEY_VARIABLE)
        client = chromadb.HttpClient(
            host=self._url.rstrip("/"),
            port=parts.port or (443 if parts.scheme == "https" else 80),
            ssl=parts.scheme == "https",
            headers={"Authorization": f"Bearer {key}", "X-Chroma-Token": key} if key else None,
            settings=chromadb.config.Settings(anonymized_telemetry=False),
        )
        return client.get_or_create_collection(self._name, embedding_function=None)
