"""A model's tokens as bytes. Nothing here assumes where a tokenizer splits text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from moorline_indexer.memo import memoised, memoised_method

Tokens = tuple[int, ...]

# Lines are encoded again and again to count their cost. Longer texts are cached apart, so as not to push them out.
_LINE_CHARACTERS = 160
_LINE_CACHE_BYTES = 4_000_000
_TEXT_CACHE_BYTES = 2_000_000
# A token is a Python integer in a tuple, and stands for about four characters.
_BYTES_PER_CHARACTER = 9
# The tokens that a few hundred signs are fused into. A dot has thousands, and most signs have few.
_FUSED_CACHE_BYTES = 200_000
_FUSED = re.compile(rb"( ?[!-/:-@[-`{-~]+)([A-Za-z\n].*)", re.DOTALL)


class Tokenizer:
    """Turns text into tokens and back. `pieces` holds each token's bytes, and none for a control token."""

    def __init__(self, pieces: Sequence[bytes], encode: Callable[[str], Tokens]) -> None:
        self.pieces = pieces
        self._encode_line = memoised(_LINE_CACHE_BYTES, growth=_BYTES_PER_CHARACTER)(encode)
        self._encode_text = memoised(_TEXT_CACHE_BYTES, growth=_BYTES_PER_CHARACTER)(encode)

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

    @memoised_method(_FUSED_CACHE_BYTES)
    def fused_with(self, sign: bytes) -> NDArray[np.int64]:
        """The tokens in which a name or a line end follows exactly this sign."""
        tokens = self.starting_with(sign)
        parts = (split_fused(self.pieces[token]) for token in tokens.tolist())
        return tokens.compress([first == sign and rest != b"" for first, rest in parts])

    @cached_property
    def _sorted(self) -> tuple[list[bytes], NDArray[np.int64]]:
        tokens = sorted(range(len(self.pieces)), key=self.pieces.__getitem__)
        return [self.pieces[token] for token in tokens], np.array(tokens)


def split_fused(piece: bytes) -> tuple[bytes, bytes]:
    """A token's signs, and the name or the line end that is fused with them. Any other token is all in the first."""
    fused = _FUSED.fullmatch(piece)
    return (fused[1], fused[2]) if fused else (piece, b"")


def shared_length(first: Tokens, second: Tokens) -> int:
    """How far the two agree, from their starts. Comparing slices keeps a long prompt out of Python's loops."""
    most = min(len(first), len(second))
    if first[:most] == second[:most]:
        return most
    return bisect_left(range(most), True, key=lambda last: first[: last + 1] != second[: last + 1])
