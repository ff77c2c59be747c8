"""The few tokens that may come next, as the model alone sees them."""

import math
from dataclasses import dataclass

import numpy as np

from moorline_server.analysis.semantics import Verdict
from moorline_server.models.backend import Logits
from moorline_server.models.tokenizer import Tokenizer

# Each candidate costs a check of its name. Those past the tenth, or a thousand times less likely than the best,
# are not worth one.
_TOP_K = 10
_LEAST_SHARE = 1e-3
# Keeps the logarithm finite for a token that the model all but excludes.
_LEAST_PROBABILITY = 1e-13


@dataclass(frozen=True)
class Candidate:
    """A next token. It stands for all that differ from it only after a line end, such as `)\\n` and `)\\n\\n`."""

    token: int
    piece: bytes
    probability: float  # of all that it stands for
    own_share: float = 1.0  # of that probability


@dataclass(frozen=True)
class Step:
    """The choice at one place in the text."""

    candidates: tuple[Candidate, ...]  # best first
    obstacle: str = ""  # why the model's own first choice is not among them
    expectedness: float = 1.0  # of what the user has typed of the token

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return 200 * (2 + len(self.candidates))


@dataclass(frozen=True)
class NameUse:
    """What one token does to one name."""

    before: str  # the statement up to the name
    known: str  # the part of the name that earlier tokens wrote
    name: str  # with this token's part
    after: str | None  # the rest of the token; None if the name may go on
    verdict: Verdict


def key_of(piece: bytes, typed: int) -> bytes:
    """A token's bytes up to the first line end after the `typed` ones. A control token ends the line too."""
    head, line_end, _ = piece[typed:].partition(b"\n")
    return piece[:typed] + head.rstrip() + line_end if line_end else piece or b"\n"


class TopK:
    """The likeliest tokens that start with `pending`, by their `key_of`. Their probabilities are given that start."""

    def __init__(self, tokenizer: Tokenizer, logits: Logits, pending: bytes) -> None:
        self.tokenizer = tokenizer
        self._logits = logits
        self.pending = pending
        allowed = tokenizer.starting_with(pending) if pending else None
        values = logits if allowed is None else logits[allowed]
        weights = np.exp(values - (best := values.max()))
        self._shift = float(best) + math.log(weights.sum())
        # How likely the model found what the user has typed of the token.
        self.expectedness = 1.0 if allowed is None else max(_LEAST_PROBABILITY, math.exp(self._shift - _total(logits)))
        likely = np.flatnonzero(weights > _LEAST_SHARE)
        likely = likely[np.argsort(-weights[likely], kind="stable")][: 3 * _TOP_K]
        self.tokens: dict[bytes, int] = {}
        self.probabilities: dict[bytes, float] = {}
        for token in (likely if allowed is None else allowed[likely]).tolist():
            if (key := self.key_of(token)) in self.tokens:
                self.probabilities[key] += self._probability_of(token)
            elif len(self.tokens) < _TOP_K:
                self.add(token)

    def add(self, token: int, least: float = 0.0) -> None:
        """Make a candidate of a token, however unlikely the model finds it. `least` is added to its probability."""
        if (key := self.key_of(token)) not in self.tokens and self.tokenizer.pieces[token].startswith(self.pending):
            self.tokens[key] = token
            self.probabilities[key] = self._probability_of(token) + least

    @property
    def begun(self) -> str:
        """What the user has typed of the token, on the token's own line."""
        return "" if b"\n" in self.pending else self.pending.decode(errors="ignore")

    def fused_with(self, sign: bytes) -> float:
        """The probability of all tokens, listed or not, in which a name or a line end follows `sign`."""
        return max(_LEAST_PROBABILITY, float(np.exp(self._logits[self.tokenizer.fused_with(sign)] - self._shift).sum()))

    def key_of(self, token: int) -> bytes:
        return key_of(self.tokenizer.pieces[token], len(self.pending))

    def candidate(self, key: bytes, probability: float) -> Candidate:
        token = self.tokens[key]
        share = self._probability_of(token) / self.probabilities[key] if key.endswith(b"\n") else 1.0
        return Candidate(token, self.tokenizer.pieces[token], probability, share)

    def _probability_of(self, token: int) -> float:
        return max(_LEAST_PROBABILITY, math.exp(min(0.0, self._logits[token] - self._shift)))


def _total(logits: Logits) -> float:
    """The logarithm of the sum of their weights."""
    best = logits.max()
    return float(best) + math.log(np.exp(logits - best).sum())
