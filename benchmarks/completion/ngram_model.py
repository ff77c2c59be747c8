"""A weak but real model over Qwen's tokens: trigrams of the standard library, mixed with those of its own prompt.

It stands behind the oracle's seam, in a GGUF file with Qwen2.5-Coder's vocabulary and markers.
"""

import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from moorline_server.models.backend import Backend, Logits, Stop
from moorline_server.models.tokenizer import Tokens

# Of the library's modules, those up to this size: about 400,000 tokens.
_MAX_MODULE_BYTES = 40_000
_ORDERS = (1, 2)
# Witten-Bell smoothing, but the prompt's counts are believed less, since they are so few.
_PROMPT_DOUBT = 2.0

_Counts = dict[Tokens, Counter[int]]


class NgramModel:
    """A `Backend` with another's vocabulary. It ignores the text after the cursor."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        texts = (it.read_text("utf-8") for it in modules if it.stat().st_size < _MAX_MODULE_BYTES)
        tokens = [token for text in texts for token in backend.tokenizer.encode(text)]
        counts = np.bincount(tokens, minlength=len(backend.tokenizer.pieces)) + 0.05
        self._unigrams = (counts / counts.sum()).astype(np.float32)
        self._library = _counts_in(tokens)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        return np.stack([self._logits(tokens[:end]) for end in range(len(tokens) - rows + 1, len(tokens) + 1)])

    def _logits(self, prompt: Tokens) -> Logits:
        markers = self._backend.template.markers
        assert markers
        text = prompt[: prompt.index(markers.suffix)] + prompt[prompt.index(markers.middle) + 1 :]
        own = _counts_in(text)
        probabilities = self._unigrams.copy()
        _mix(probabilities, Counter(text), 4 * _PROMPT_DOUBT)
        for order in _ORDERS:
            _mix(probabilities, self._library.get(text[-order:], Counter()), 1)
            _mix(probabilities, own.get(text[-order:], Counter()), _PROMPT_DOUBT)
        return np.asarray(np.log(probabilities), np.float32)


def _counts_in(tokens: Sequence[int]) -> _Counts:
    counts: _Counts = defaultdict(Counter)
    for order in _ORDERS:
        runs: Iterable[Tokens] = zip(*(tokens[start:] for start in range(order + 1)), strict=False)
        for run in runs:
            counts[run[:-1]][run[-1]] += 1
    return counts


def _mix(probabilities: Logits, counts: Counter[int], doubt: float) -> None:
    if counts:
        whole = counts.total() + doubt * len(counts)
        probabilities *= 1 - counts.total() / whole
        probabilities[list(counts)] += np.array(list(counts.values())) / whole
