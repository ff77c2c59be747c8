"""A stand-in for a server's tokenizer, which is out of reach. It learns pieces as the server sends them."""

import re

import numpy as np
from numpy.typing import NDArray

from moorline_server.models.tokenizer import Tokenizer, Tokens

# The length of a row of logits. Once it is full, new text is spelled in single bytes.
MAX_PIECES = 100_000
# The longest stretches that any common tokenizer makes one token of. Qwen's joins a sign to the word after it, and
# line ends to the signs before them. An underscore is a sign to all of them, as in `._`.
_STRETCH = r"(?:[^\r\n\w]|_)?[A-Za-z]+| ?(?:[^\s\w]|_){1,4}\n*|\s+(?= \S)|\s+|."
_STRETCHES = re.compile(_STRETCH, re.DOTALL)
_ONE_STRETCH = re.compile(_STRETCH.encode(), re.DOTALL)
_WORD = re.compile(rb" ?[A-Z]?[a-z]+| ?[A-Z]+(?![a-z])|[^A-Za-z]+")


class ServerTokenizer(Tokenizer):
    """Numbers pieces as they are first seen. The first `controls` numbers are control tokens."""

    def __init__(self, controls: int) -> None:
        self._pieces = [b""] * controls
        self.pieces = self._pieces
        self.lengths = np.full(MAX_PIECES, 99, np.float32)  # of each piece, in bytes
        self._numbers: dict[bytes, int] = {b"": 0}
        self._served: set[bytes] = set()
        for byte in range(256):
            self.number(bytes([byte]))

    def number(self, piece: bytes, *, is_served: bool = False) -> int:
        if is_served:
            self._served.add(piece)
        if piece not in self._numbers and len(self._pieces) < MAX_PIECES:
            self.lengths[len(self._pieces)] = len(piece)
            self._numbers[piece] = len(self._pieces)
            self._pieces.append(piece)
        return self._numbers.get(piece, 0)

    def encode(self, text: str) -> Tokens:
        """By words. A stretch starts with the longest piece that the server is known to have."""
        tokens: list[int] = []
        for stretch in map(str.encode, _STRETCHES.findall(text)):
            too_short = (not stretch[:1].isalpha()) + 1 if stretch[-1:].isalpha() else stretch.startswith(b" ")
            sizes = range(len(stretch), min(too_short, len(stretch) - 1), -1) if stretch.isascii() else ()
            known = next((size for size in sizes if stretch[:size] in self._served), 0)
            for piece in filter(None, (stretch[:known], *_WORD.findall(stretch[known:]))):
                number = self.number(piece)
                tokens += [number] if number else [self._numbers[bytes([byte])] for byte in piece]
        return tuple(tokens)

    def starting_with(self, prefix: bytes) -> NDArray[np.int64]:
        self.number(prefix)
        return np.array([number for number, piece in enumerate(self._pieces) if piece.startswith(prefix)], np.int64)

    def may_start_a_token(self, data: bytes) -> bool:
        return _ONE_STRETCH.fullmatch(data) is not None

    def first_token(self, data: bytes) -> int:
        tokens = self.encode(data.decode(errors="ignore"))
        return tokens[0] if tokens and data.startswith(self._pieces[tokens[0]]) else self._numbers[data[:1]]
