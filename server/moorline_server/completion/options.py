"""The few tokens that may come next, as the model alone sees them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol
from weakref import ref

import numpy as np

from moorline_server.completion.lexing import lex
from moorline_server.models.backend import Logits, Tokenizer

_MODEL_OPTIONS = 10


@dataclass(frozen=True)
class Option:
    token: int
    probability: float


class Steering(Protocol):
    def options(self, text: str, logits: Logits, pending: bytes) -> list[Option]:
        """Best first. `text` runs from the start of the statement; the token must start with `pending`."""

    def draft(self, text: str) -> str:
        """A guess at how the line goes on, or nothing."""


class Distribution:
    """The model's next-token probabilities, with the tokens that differ only after a line end counted as one."""

    def __init__(self, vocabulary: Tokenizer, logits: Logits, pending: bytes) -> None:
        self._vocabulary, self._pending = vocabulary, pending
        self.starts_with_space = pending == b" "
        allowed = vocabulary.starting_with(pending) if pending else None
        values = logits if allowed is None else logits[allowed]
        weights = np.exp(values - values.max())
        self._logits, self._shift = logits, float(values.max()) + math.log(weights.sum())
        likely = np.flatnonzero(weights > 1e-3)
        likely = likely[np.argsort(-weights[likely], kind="stable")][: 3 * _MODEL_OPTIONS]
        self.tokens: dict[bytes, int] = {}
        self.probabilities: dict[bytes, float] = {}
        for token in (likely if allowed is None else allowed[likely]).tolist():
            key = key_of(vocabulary.pieces[token])
            if key in self.tokens:
                self.probabilities[key] += math.exp(logits[token] - self._shift)
            elif len(self.tokens) < _MODEL_OPTIONS:
                self.add(token)

    def add(self, token: int) -> None:
        piece = self._vocabulary.pieces[token]
        if (key := key_of(piece)) not in self.tokens and piece.startswith(self._pending):
            self.tokens[key] = token
            self.probabilities[key] = max(
                self._vocabulary.least_probability, math.exp(self._logits[token] - self._shift)
            )


def key_of(piece: bytes) -> bytes:
    """A control token has no text, and ends the line like any line end."""
    head, line_end, _ = piece.partition(b"\n")
    return head.rstrip() + line_end if line_end else piece or b"\n"


def opens_a_comment(text: str, piece: str, sign: str = "#") -> bool:
    """A small model's comments are rarely what the author would write, so it only continues the author's own."""
    if not sign or sign[0] not in piece or lex(text, sign).is_in_comment:
        return False
    return lex(text + piece.partition("\n")[0], sign).is_in_comment


class Unsteered:
    """The model alone."""

    def __init__(self, vocabulary: Tokenizer, comment: str) -> None:
        self._vocabulary, self._comment = vocabulary, comment

    def options(self, text: str, logits: Logits, pending: bytes) -> list[Option]:
        found = Distribution(self._vocabulary, logits, pending)
        keys = [key for key in found.tokens if not opens_a_comment(text, key.decode(errors="replace"), self._comment)]
        return best_first(Option(found.tokens[key], found.probabilities[key]) for key in keys)

    def draft(self, text: str) -> str:
        return ""


class Remembering:
    """Gives the same options again for the same logits, so that what was steered ahead is not steered twice."""

    def __init__(self, steering: Steering) -> None:
        self._steering = steering
        self._known: dict[tuple[str, bytes], tuple[ref[Logits], list[Option]]] = {}

    def options(self, text: str, logits: Logits, pending: bytes) -> list[Option]:
        known = self._known.get((text, pending))
        if known is None or known[0]() is not logits:
            known = self._known[text, pending] = ref(logits), self._steering.options(text, logits, pending)
        return known[1]

    def draft(self, text: str) -> str:
        return self._steering.draft(text)


def best_first(options: Iterable[Option]) -> list[Option]:
    return sorted(options, key=lambda option: -option.probability)
