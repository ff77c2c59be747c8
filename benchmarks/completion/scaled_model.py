"""A real model, wrapped for comparisons that run several engines over the same places."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from cachetools import LRUCache

from moorline_server.models.backend import Backend, Logits, Stop
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.models.tokenizer import Tokens
from moorline_server.settings import Settings

# Budgets follow from the speed, so it is fixed: the figures then do not depend on the machine.
_TOKENS_PER_SECOND = 450
# All that the engines ask at one place. With SmolLM2's vocabulary they take 400 MB.
_ROWS_KEPT = 2_000


class _Scaled:
    """A back end whose logits are multiplied by a factor, and which never works out the same ones twice."""

    def __init__(self, backend: Backend, factor: float, batches: LRUCache[tuple[Tokens, int], Logits]) -> None:
        self._backend = backend
        self._factor = np.float32(factor)
        self._batches = batches

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def uncached(self, tokens: Tokens) -> int:
        """Nothing, so that no engine's choice of a prompt depends on what the one before it left in the KV cache."""
        return 0

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        if (tokens, rows) not in self._batches:
            self._batches[tokens, rows] = self._backend.predict(tokens, rows, stop)
        return self._batches[tokens, rows] * self._factor


def at_a_fixed_speed(model: str, threads: int) -> LoadedModel:
    loaded = load_model(Settings(model, threads), lambda *_: None)
    return replace(loaded, profile=replace(loaded.profile, tokens_per_second=_TOKENS_PER_SECOND))


def scaled(loaded: LoadedModel, *factors: float) -> list[LoadedModel]:
    """A factor above 1 makes the model overconfident, and one below 1 underconfident. They share their results."""
    batches = LRUCache[tuple[Tokens, int], Logits](_ROWS_KEPT, getsizeof=len)
    return [replace(loaded, model=cast(Backend, _Scaled(loaded.model, factor, batches))) for factor in factors]
