"""The narrow seam between a language model and the code that uses it."""

import ctypes
import threading
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from moorline_server.models.templates import PromptTemplate
from moorline_server.models.tokenizer import Tokenizer, Tokens

Logits = NDArray[np.float32]

# Room for the longest prompt of a model whose speed is not known yet, and for what it writes.
DEFAULT_CONTEXT_TOKENS = 1_536


class StoppedError(Exception):
    """The work was asked to stop."""


class Stop:
    """A flag that one thread sets to stop another's work. It is a C string, so llama.cpp can read it too."""

    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)
        self._event = threading.Event()

    @property
    def is_set(self) -> bool:
        return bool(self.flag.value)

    def set(self) -> None:
        self.flag.value = b"1"
        self._event.set()

    def wait(self, seconds: float) -> None:
        """Sleep, unless the flag is set or until it is."""
        self._event.wait(seconds)

    def check(self) -> None:
        if self.is_set:
            raise StoppedError


class Backend(Protocol):
    """Runs a model. It keeps the KV cache of a few token sequences, and prefills only what is new. For one thread."""

    tokenizer: Tokenizer
    template: PromptTemplate
    spellings: dict[int, str]  # of its control tokens
    context_size: int
    is_remote: bool  # prompts leave this process, and a speculative draft cannot be checked in one batch
    trouble: str  # why it does not answer at present

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        """The logits that follow each of the last `rows` tokens."""

    def prefill(self, tokens: Tokens, limit: int, stop: Stop) -> None:
        """Take at most `limit` more of `tokens` into the KV cache."""

    def uncached(self, tokens: Tokens) -> int:
        """How many of `tokens` would have to be prefilled."""

    def protect(self, tokens: Tokens) -> None:
        """Keep this start of a prompt in the KV cache, whatever else is prefilled, until another is named."""

    def widen(self, context_size: int) -> None:
        """Make the context this long, or as near to it as the model allows. The KV cache may be lost."""

    def close(self) -> None: ...
