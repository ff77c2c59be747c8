"""A model's tokens as bytes. Nothing here assumes where a tokenizer splits text."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]

# Lines are encoded again and again to count their cost, so many are remembered. Whole prompts are large, and few.
_LINE_CHARACTERS = 160
_LINES_KEPT = 20_000
_TEXTS_KEPT = 64


class Tokenizer:
    """`pieces` holds each token's bytes. Control tokens have none, and so can never be shown."""

    def __init__(self, pieces: Sequence[bytes], encode: Callable[[str], Tokens]) -> None:
        self.pieces = pieces
        self._encode_line = lru_cache(_LINES_KEPT)(encode)
        self._encode_text = lru_cache(_TEXTS_KEPT)(encode)

    def encode(self, text: str) -> Tokens:
        """Text is always encoded as text: a control token's spelling in a source file stays ordinary."""
        return self._encode_line(text) if len(text) < _LINE_CHARACTERS else self._encode_text(text)

    def spell(self, tokens: Sequence[int]) -> bytes:
        return b"".join([self.pieces[token] for token in tokens])

    def starting_with(self, prefix: bytes) -> NDArray[np.int64]:
        pieces, tokens = self._sorted
        return tokens[bisect_left(pieces, prefix) : bisect_left(pieces, prefix + b"\xff")]

    def may_start_a_token(self, data: bytes) -> bool:
        return len(self.starting_with(data)) > 0

    def first_token(self, data: bytes) -> int:
        """The token that the model would start `data` with. It may begin or end inside a character."""
        for token in self.encode(data.decode(errors="ignore"))[:1]:
            if data.startswith(self.pieces[token]):
                return token
        fitting = (token for size in range(len(data), 0, -1) for token in self.starting_with(data[:size])[:1].tolist())
        return next((token for token in fitting if data.startswith(self.pieces[token])), 0)

    @cached_property
    def digest(self) -> str:
        """Tells one vocabulary from another, whatever a model is called."""
        return hashlib.sha256(b"\0".join(self.pieces)).hexdigest()[:16]

    @cached_property
    def _sorted(self) -> tuple[list[bytes], NDArray[np.int64]]:
        tokens = sorted(range(len(self.pieces)), key=self.pieces.__getitem__)
        return [self.pieces[token] for token in tokens], np.array(tokens)


def shared_length(first: Tokens, second: Tokens) -> int:
    """How far the two agree, from their starts. Comparing slices keeps a long prompt out of Python's loops."""
    most = min(len(first), len(second))
    if first[:most] == second[:most]:
        return most
    return bisect_left(range(most), True, key=lambda last: first[: last + 1] != second[: last + 1])
