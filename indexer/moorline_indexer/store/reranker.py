"""Score how well texts answer a query, with a sentence-transformers cross-encoder. It loads on first use."""

import threading
from collections.abc import Sequence
from typing import Any

from moorline_indexer import hub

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

        with self._lock:
            if name != self._name:
                self._model = None
                self._name = name  # one that cannot be had is not waited for again
                self._model = self._load(name)
            if self._model is None:
                return []
            pairs = [(query, text) for text in texts]
            scores = self._model.predict(
                pairs, batch_size=4, show_progress_bar=False, activation_fn=torch.nn.Identity()
            )
        return [float(score) for score in scores]

    def _load(self, name: str) -> Any:
        from sentence_transformers import CrossEncoder

        cache = str(hub.models_home() / "sentence-transformers")
        try:
            return CrossEncoder(name, device="cpu", max_length=_MAX_TOKENS, cache_folder=cache, local_files_only=True)
        except (OSError, ValueError):
            return CrossEncoder(name, device="cpu", max_length=_MAX_TOKENS, cache_folder=cache)
