"""Score how well texts answer a query, with a sentence-transformers cross-encoder. It loads on first use."""

import threading
from collections.abc import Sequence
from typing import Any

from moorline_indexer.store.embedder import load_library_model

# As much of a chunk as the embedder reads. The time grows with it.
_MAX_TOKENS = 256


class Reranker:
    """The cross-encoder that was last asked for. Any thread may call it."""

    def __init__(self) -> None:
        self._name = ""
        self._lock = threading.Lock()
        self._model: Any = None

    def score(self, name: str, query: str, texts: Sequence[str]) -> list[float]:
        """Logits: above zero is a likely answer."""
        import torch
        from sentence_transformers import CrossEncoder

        with self._lock:
            if name != self._name:
                self._model = None
                self._name = name  # one that cannot be had is not waited for again
                self._model = load_library_model(CrossEncoder, name, max_length=_MAX_TOKENS)
            if self._model is None:
                return []
            pairs = [(query, text) for text in texts]
            scores = self._model.predict(
                pairs, batch_size=4, show_progress_bar=False, activation_fn=torch.nn.Identity()
            )
        return [float(score) for score in scores]
