"""A model on a server, behind the same seam as a local one, so that context, steering and checks are the same.

The server's tokenizer is out of reach, so prompts go as text. Pieces get numbers here as they are first seen,
and the logits are the few that the server states, with every other piece far below them.
"""

import posixpath
import re
import secrets
import time

import numpy as np
from numpy.typing import NDArray

from moorline_indexer.errors import MoorlineError
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.models.backend import Logits, Stop, Tokenizer, Tokens
from moorline_server.models.backends.dialects import Step
from moorline_server.models.backends.service import Service, Stream
from moorline_server.models.templates import detect_template

_PIECES = 100_000
_TOKENS_AT_ONCE = 16
_REST_SECONDS = 3.0
# No token of these models spans two runs. An underscore is a sign to them, as in `._`.
_RUN = re.compile(r" ?[A-Za-z]+| ?(?:[^\s\w]|_){1,4}|\s+(?= \S)|\s+|.", re.DOTALL)
_WORD = re.compile(rb" ?[A-Z]?[a-z]+| ?[A-Z]+(?![a-z])|.+", re.DOTALL)
_MARKER = re.compile(r"<(?=\|\w+\|>|/?s>|fim_|file_sep>|filename>|repo_name>)")
_CHAT = ("<|im_start|>", "<|im_end|>")
# By a part of the model's name: a server does not say how its model spells its markers.
_SPELLINGS = {
    r"qwen.*coder": ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>", "<|file_sep|>", *_CHAT),
    r"starcoder2": ("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<repo_name>", "<file_sep>"),
    r"mellum": ("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<filename>"),
    r"qwen|smollm.*instruct": _CHAT,
}


class _GrowingVocabulary(Tokenizer):
    least_probability = 3e-4  # about what a token just past the stated ones has

    def __init__(self, controls: int) -> None:
        self._pieces = [b""] * controls
        self.pieces = self._pieces
        self.lengths = np.full(_PIECES, 99, np.float32)
        self._numbers: dict[bytes, int] = {b"": 0}
        self._served: set[bytes] = set()

    def number(self, piece: bytes, *, is_served: bool = False) -> int:
        if is_served:
            self._served.add(piece)
        if piece not in self._numbers and len(self._pieces) < _PIECES:
            self.lengths[len(self._pieces)] = len(piece)
            self._numbers[piece] = len(self._pieces)
            self._pieces.append(piece)
        return self._numbers.get(piece, 0)

    def encode(self, text: str) -> Tokens:
        """By words. A run starts with the longest piece that the server is known to have."""
        tokens: list[int] = []
        for run in map(str.encode, _RUN.findall(text)):
            sizes = range(len(run), run.startswith(b" ") + run[-1:].isalpha(), -1) if run.isascii() else ()
            known = next((size for size in sizes if run[:size] in self._served), 0)
            for piece in filter(None, (run[:known], *_WORD.findall(run[known:]))):
                number = self.number(piece)
                tokens += [number] if number else [self._numbers[bytes([byte])] for byte in piece]
        return tuple(tokens)

    def starting_with(self, prefix: bytes) -> NDArray[np.int64]:
        self.number(prefix)
        return np.array([number for number, piece in enumerate(self._pieces) if piece.startswith(prefix)], np.int64)


class RemoteBackend:
    context_size = 1_536
    checks_drafts = False

    def __init__(self, url: str, name: str) -> None:
        self.trouble = ""
        self._service = Service(url)
        served = self._service.models()
        self._model = served[0] if len(served) == 1 or (served and not name) else name
        self.name = posixpath.basename(name or self._model) or url
        family = (it for pattern, it in _SPELLINGS.items() if re.search(pattern, f"{self._model} {name}".lower()))
        self.spellings = dict(enumerate(next(family, ()), 1))
        self._vocabulary = _GrowingVocabulary(1 + len(self.spellings))
        self.tokenizer: Tokenizer = self._vocabulary
        for byte in range(256):
            self._vocabulary.number(bytes([byte]))
        self.template = detect_template(
            self.name, {spelling: token for token, spelling in self.spellings.items()}, None, ()
        )
        self._stream: Stream | None = None
        self._streamed: Tokens = ()  # what the stream's next step follows
        self._failed_at = -_REST_SECONDS

    def measure_speed(self) -> float:
        """Tokens read in a second, on a text that no cache holds."""
        sample = self.tokenizer.encode(
            f"# {secrets.token_hex(2)}\n" + "def area(width, height):\n    return width * height\n" * 16
        )
        started = time.perf_counter()
        self.predict(sample, 1, Stop())
        self._hang_up()
        return len(sample) / (time.perf_counter() - started)

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        if self.trouble and time.monotonic() - self._failed_at < _REST_SECONDS:
            raise MoorlineError(self.trouble)
        try:
            steps = [self._step(tokens[:length], stop) for length in range(len(tokens) - rows + 1, len(tokens) + 1)]
        except BaseException as error:
            self._hang_up()
            if isinstance(error, MoorlineError):
                self.trouble, self._failed_at = str(error), time.monotonic()
            raise
        self.trouble = ""
        # Where no stated piece fits what was typed, the shortest one that does comes first.
        logits = np.tile(-25 - 2 * self._vocabulary.lengths, (rows, 1))
        for row, step in zip(logits, steps, strict=True):
            for piece, value in reversed(step):
                row[self._number(piece)] = value
        return logits

    def prefill(self, tokens: Tokens, limit: int, stop: Stop) -> None:
        """The server keeps its own cache of prompts, which needs only that a prompt's start stays the same."""

    def uncached(self, tokens: Tokens) -> int:
        return 0

    def close(self) -> None:
        self._hang_up()
        self._service.close()

    def _step(self, tokens: Tokens, stop: Stop) -> Step:
        step = self._stream.next(stop) if self._stream and tokens == self._streamed else None
        if step is None:
            self._hang_up()
            self._stream = self._service.complete(self._model, self._text_of(tokens), _TOKENS_AT_ONCE)
            step = self._stream.next(stop) or [(b"", 0.0)]
        self._streamed = (*tokens, *[self._number(piece) for piece, _ in step][:1])
        return step

    def _number(self, piece: bytes) -> int:
        return 0 if _MARKER.match(piece.decode(errors="ignore")) else self._vocabulary.number(piece, is_served=True)

    def _text_of(self, tokens: Tokens) -> str:
        """Secrets are masked, one that is half typed too. A marker's spelling in the user's text is broken up."""
        parts = (self.tokenizer.pieces[token] or b"\0%d\0" % token for token in tokens)
        text = b"".join(parts).decode(errors="ignore")
        for quote in "\"'":
            text = mask_secrets(text + quote)[:-1]
        return re.sub(r"\0(\d+)\0", lambda it: self.spellings.get(int(it[1]), ""), _MARKER.sub("<\u200b", text))

    def _hang_up(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None
