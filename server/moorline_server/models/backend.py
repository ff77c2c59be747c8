"""The narrow seam between a language model and the code that uses it."""

import ctypes
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from moorline_server.models.templates import PromptTemplate

Tokens = tuple[int, ...]
Logits = NDArray[np.float32]

# Flash attention on a CPU works on this many tokens at a time, and is slow on a shorter batch.
TILE_TOKENS = 64
_LINE_CHARACTERS = 160


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """How far the two agree, from their starts."""
    differences = (place for place, (ours, theirs) in enumerate(zip(first, second, strict=False)) if ours != theirs)
    return next(differences, min(len(first), len(second)))


class StoppedError(Exception):
    """The work was asked to stop."""


class Stop:
    """A flag that one thread sets to stop another's work. It is a C string, so llama.cpp can read it too."""

    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)

    def set(self) -> None:
        self.flag.value = b"1"

    def check(self) -> None:
        if self.flag.value:
            raise StoppedError


class Tokenizer:
    """`pieces` holds each token's bytes. Control tokens have none, and so can never be shown."""

    least_probability = 1e-13  # of a token that steering proposes

    def __init__(self, pieces: Sequence[bytes], encode: Callable[[str], Tokens]) -> None:
        self.pieces = pieces
        self._encode_line, self._encode_text = lru_cache(maxsize=20_000)(encode), lru_cache(maxsize=64)(encode)

    def encode(self, text: str) -> Tokens:
        """Text is always encoded as text: a control token's spelling in a source file stays ordinary."""
        return self._encode_line(text) if len(text) < _LINE_CHARACTERS else self._encode_text(text)

    def spell(self, tokens: Sequence[int]) -> bytes:
        return b"".join(self.pieces[token] for token in tokens)

    def starting_with(self, prefix: bytes) -> NDArray[np.int64]:
        pieces, tokens = self._sorted
        return tokens[bisect_left(pieces, prefix) : bisect_left(pieces, prefix + b"\xff")]

    @cached_property
    def _sorted(self) -> tuple[list[bytes], NDArray[np.int64]]:
        tokens = sorted(range(len(self.pieces)), key=self.pieces.__getitem__)
        return [self.pieces[token] for token in tokens], np.array(tokens)


class Backend(Protocol):
    """Remembers a few token sequences that it has read, and reads only what is new. Used by one thread."""

    tokenizer: Tokenizer
    context_size: int
    template: PromptTemplate
    spellings: dict[int, str]  # of its control tokens
    trouble: str  # why it does not answer at present
    checks_drafts: bool  # whether several rows of logits cost little more than one

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        """The logits that follow each of the last `rows` tokens."""

    def prefill(self, tokens: Tokens, limit: int, stop: Stop) -> None:
        """Read at most `limit` more of `tokens`, to have them ready."""

    def uncached(self, tokens: Tokens) -> int:
        """How many of `tokens` would have to be read."""

    def close(self) -> None: ...
