"""A model on a server, behind the same seam as a local one, so that context, constraints and filters are the same.

Prompts go as text. The logits are the few that the server states, with every other piece far below them.
"""

import hashlib
import math
import posixpath
import re
import secrets
import time

import numpy as np
from cachetools import LRUCache

from moorline_indexer.errors import MoorlineError
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.models.backend import DEFAULT_CONTEXT_TOKENS, Logits, Stop
from moorline_server.models.backends.dialects import Step
from moorline_server.models.backends.server_tokenizer import ServerTokenizer
from moorline_server.models.backends.service import LOAD_SECONDS, ServedModel, Service, Stream
from moorline_server.models.speed import SAMPLE
from moorline_server.models.templates import detect_template
from moorline_server.models.tokenizer import Tokenizer, Tokens

# About two lines. A longer stream would keep a shared server writing what nobody reads.
_TOKENS_AT_ONCE = 32
# About 250 steps of 20 rivals each, which is a few lines of typing.
_STEP_CACHE_BYTES = 600_000
# A tuple, a float and an empty `bytes`.
_RIVAL_BYTES = 112
# After a failure, requests fail at once for this long, rather than each waiting for the server.
_REST_SECONDS = 3.0
# Repeats of the sample. The second size is for a server so quick that the first measures only the network.
_SAMPLE_SIZES = (16, 64)
_TOO_QUICK_TO_MEASURE = 0.2
# Stands for all the tokens that the server did not state. It is not UTF-8, so it is never written.
_THE_OTHERS = b"\xff"
_MARKER = re.compile(r"<(?=\|\w+\|>|/?s>|fim_|file_sep>|filename>|repo_name>)")
_CHAT = ("<|im_start|>", "<|im_end|>")
# By a part of the model's name: a server does not say how its model spells its markers.
_SPELLINGS = {
    r"qwen.*coder": ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>", "<|file_sep|>", *_CHAT),
    r"starcoder2": ("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<repo_name>", "<file_sep>"),
    r"mellum": ("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<filename>"),
    r"qwen|smollm.*instruct": _CHAT,
}


class RemoteBackend:
    """A `Backend` over llama-server, vLLM or Ollama."""

    is_remote = True

    def __init__(self, url: str, name: str) -> None:
        self.trouble = ""
        self.context_size = DEFAULT_CONTEXT_TOKENS
        self._service = Service(url)
        served = self._service.models()
        self._model = _choose(served, name, url)
        self._stated_context = served[self._model].context_size if self._model in served else None
        self.name = posixpath.basename(name or self._model) or url
        family = (it for pattern, it in _SPELLINGS.items() if re.search(pattern, f"{self._model} {name}".lower()))
        self.spellings = dict(enumerate(next(family, ()), 1))
        self._tokenizer = ServerTokenizer(1 + len(self.spellings))
        self.tokenizer: Tokenizer = self._tokenizer
        self.template = detect_template(self.name, {text: token for token, text in self.spellings.items()}, None, ())
        self._steps: LRUCache[bytes, Step] = LRUCache(_STEP_CACHE_BYTES, _size_of)  # by a digest of the text before
        self._stream: Stream | None = None
        self._streamed = b""  # what the stream's next step follows
        self._failed_at = -_REST_SECONDS

    def measure_speed(self) -> float:
        """Tokens prefilled in a second, on a text that no cache holds."""
        # Ollama loads its model at the first request, and gives the load up if the client does not wait for it.
        self._first_token(SAMPLE, LOAD_SECONDS)
        for repeats in _SAMPLE_SIZES:
            sample = f"# {secrets.token_hex(2)}\n{SAMPLE * repeats}"
            started = time.perf_counter()
            self._first_token(sample, None)
            if (seconds := time.perf_counter() - started) > _TOO_QUICK_TO_MEASURE:
                break
        return len(self.tokenizer.encode(sample)) / seconds

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        if self.trouble and time.monotonic() - self._failed_at < _REST_SECONDS:
            raise MoorlineError(self.trouble)
        try:
            steps = [self._step(tokens[:length], stop) for length in range(len(tokens) - rows + 1, len(tokens) + 1)]
        except BaseException as error:
            self._hang_up()
            if isinstance(error, MoorlineError):
                self.trouble = str(error)
                self._failed_at = time.monotonic()
            raise
        self.trouble = ""
        # Where no stated piece fits what was typed, the shortest one that does comes first.
        logits = np.tile(-25 - 2 * self._tokenizer.lengths, (rows, 1))
        for row, step in zip(logits, steps, strict=True):
            stated = dict(reversed(step))
            row[self._tokenizer.number(_THE_OTHERS)] = math.log(max(1e-9, 1 - sum(map(math.exp, stated.values()))))
            for piece, value in sorted(stated.items(), key=lambda pair: pair[1]):
                row[self._number(piece)] = value
        return logits

    def prefill(self, tokens: Tokens, limit: int, stop: Stop) -> None:
        """The server keeps its own cache of prompts, which needs only that a prompt's start stays the same."""

    def uncached(self, tokens: Tokens) -> int:
        return 0

    def protect(self, tokens: Tokens) -> None:
        """What a server keeps in its cache is its own choice."""

    def widen(self, context_size: int) -> None:
        """Only as far as the server says that it goes, since it would refuse or cut a longer prompt."""
        if context_size > self.context_size:
            most = self._stated_context or self._service.context_size(self._model)
            self.context_size = max(self.context_size, min(context_size, most))

    def close(self) -> None:
        self._hang_up()
        self._service.close()

    def _first_token(self, prompt: str, patience: float | None) -> None:
        stream = self._service.complete(self._model, prompt, 1, patience)
        try:
            stream.next(Stop())
        finally:
            stream.close()

    def _step(self, tokens: Tokens, stop: Stop) -> Step:
        pieces = self.tokenizer.pieces
        text = b"".join([pieces[token] or b"\0%d\0" % token for token in tokens])
        key = hashlib.sha256(text).digest()
        if (step := self._steps.get(key)) is not None:
            return step
        step = self._stream.next(stop) if self._stream and text == self._streamed else None
        if step is None:
            self._hang_up()
            self._stream = self._service.complete(self._model, self._prompt_of(text), _TOKENS_AT_ONCE)
            step = self._stream.next(stop) or [(b"", 0.0)]
        self._steps[key] = step
        self._streamed = text + step[0][0]
        return step

    def _number(self, piece: bytes) -> int:
        return 0 if _MARKER.match(piece.decode(errors="ignore")) else self._tokenizer.number(piece, is_served=True)

    def _prompt_of(self, data: bytes) -> str:
        """Secrets are masked, one that is half typed too. A marker's spelling in the user's text is broken up."""
        text = mask_secrets(data.decode(errors="ignore"))
        return re.sub(r"\0(\d+)\0", lambda it: self.spellings.get(int(it[1]), ""), _MARKER.sub("<\u200b", text))

    def _hang_up(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None


def _choose(served: dict[str, ServedModel], name: str, url: str) -> str:
    """A model whose prompts the server forwards is used only if the user has named it."""
    own = [it for it, model in served.items() if not model.is_forwarded]
    if name:
        return own[0] if len(own) == len(served) == 1 else name
    if served and not own:
        raise MoorlineError(
            f"{url} has only cloud models, which would send your code on to another server. "
            "Pull a model that runs there, such as qwen2.5-coder:7b-base."
        )
    return own[0] if own else ""


def _size_of(step: Step) -> int:
    return sum(_RIVAL_BYTES + len(piece) for piece, _ in step)
