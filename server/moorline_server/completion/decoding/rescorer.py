"""Rescore a small model's next tokens with a fitted network: from how similar lines go on, and from the names in reach.

The scales in this file only bring each feature near the range 0 to 1. The weights were fitted to them and to one
tokenizer, so a change to any of them calls for `benchmarks/fit.py tokens`.
"""

import keyword
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from moorline_indexer.words import words_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.decoding.candidates import TopK
from moorline_server.completion.decoding.name_constraint import NameUse
from moorline_server.completion.decoding.name_groups import GROUPS, NameGroups
from moorline_server.completion.decoding.ngram_lookup import ORDERS, POOLS, Continuation, NgramLookup
from moorline_server.completion.decoding.statement_state import STATES, StatementState
from moorline_server.completion.network import Matrix, Network, load_network
from moorline_server.models.profile import ModelProfile
from moorline_server.models.tokenizer import Tokenizer

_LOOKUPS = (*(f"ranked {'line' if order is None else order}" for order in ORDERS), *POOLS)
_KINDS = ("ends line", "starts name", "extends name", "ends name", "in string", "after dot", "at line start", "call")
_SIGNS = ("return", "self", "(", ")", ",", ".", "=", "[", '"', ":", "]", "{", "}", ";", "_", "if")
_SAME_SIGNS = {"'": '"', "`": '"', "this": "self"}
_LAST_SIGNS = {"after opener": ("(", "[", "{"), "after comma": (",",), "after equals": ("=",)}
_FIRST_SIGN = re.compile(r"\s*(\w+|\S|)")
FEATURES = (
    "log probability", "probability", "best probability", "is remainder", *(f"{pool} order" for pool in POOLS), *_KINDS,
    *STATES, *(f"starts {sign}" for sign in _SIGNS),
    *(f"{lookup} {measure}" for lookup in _LOOKUPS for measure in ("share", "weight", "total")),
    *(f"{group} {measure}" for group in GROUPS for measure in ("share", "offered")),
    "column", *_LAST_SIGNS, "is keyword", "is digit", "exists", "importable", "elsewhere", "undecided", "unverified",
    "letters begun", "is only begun", "name so far", "token length", "repeats rest of line",
    "word in statement", "word in last line", "word in headers",
)  # fmt: skip
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
# Of each lookup's next tokens, this many become candidates.
_PROPOSALS = 3
# The line above the cursor lies within this many characters.
_LAST_LINE = 400


@dataclass(frozen=True)
class Votes:
    """For each of `_LOOKUPS`, the weight of its matches behind each next token's key."""

    weights: Sequence[Mapping[bytes, float]]
    orders: Sequence[int]  # of the longest match in each of `POOLS`


def network_for(profile: ModelProfile, tokenizer: Tokenizer, *, is_explicit: bool = False) -> Network | None:
    """The profile's weights, if they were fitted to this very tokenizer."""
    network = load_network(profile.rescorer, FEATURES, is_explicit=is_explicit) if profile.rescorer else None
    return network if network and network.tokenizer == tokenizer.digest else None


class Rescorer:
    """For one line, and what the model writes after it."""

    def __init__(
        self, network: Network, semantics: Semantics, groups: NameGroups, ngrams: NgramLookup, context: CursorContext
    ) -> None:
        self._network = network
        self._groups = groups
        self._ngrams = ngrams
        self._lex = context.lex
        self._state = StatementState(semantics, context)
        self._rest = context.line_suffix.strip()
        self._words_above = {
            "word in last line": frozenset(words_in(context.text_above[-_LAST_LINE:].rstrip().rpartition("\n")[2])),
            "word in headers": frozenset(words_in(" ".join(header.name for header in context.headers))),
        }

    def vote(self, text: str, top: TopK) -> Votes:
        """Look up how similar lines go on. Their favourite tokens join `top`."""
        line = text[text.rfind("\n") + 1 :]
        begun = _begun(top)
        orders, longest = zip(*self._ngrams.longest(line, begun), strict=True)
        return Votes([_count(found, line, top) for found in (*self._ngrams.ranked(line, begun), *longest)], orders)

    def rescore(self, text: str, top: TopK, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> dict[bytes, float]:
        """A probability for each key of `uses`. What is missing from 1 belongs to all other tokens."""
        features = self.describe(text, top, votes, uses)
        scores = np.log(features[:, _COLUMN["probability"]]) + self._network(features)
        weights = np.exp(scores - scores.max())
        return dict(zip(uses, (weights / weights.sum()).tolist(), strict=False))

    def describe(self, text: str, top: TopK, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> Matrix:
        """A row of `FEATURES` for each key of `uses`, and a last one for all other tokens together."""
        line = text[text.rfind("\n") + 1 :]
        totals = [sum(weights.values()) for weights in votes.weights]
        shared = self._state.after(text) | {feature: line.rstrip().endswith(it) for feature, it in _LAST_SIGNS.items()}
        shared |= {f"{lookup} total": _squash(total) for lookup, total in zip(_LOOKUPS, totals, strict=True)}
        shared |= {f"{pool} order": 1 - it / len(ORDERS) for pool, it in zip(POOLS, votes.orders, strict=True)}
        begun = _begun(top)
        words = self._words_above | {"word in statement": frozenset(words_in(text))}
        shared |= {
            "letters begun": min(1, sum(map(str.isalpha, begun)) / 4),
            "name so far": min(1.5, len(cut_last_name(text)[1]) / 12),
            "best probability": max(top.probabilities.values()),
            "in string": bool(self._lex(text).inside),
            "at line start": not line.strip(),
            "column": min(2, len(line) / 80),
        }
        features = np.zeros((len(uses) + 1, len(FEATURES)), np.float32)
        features[:, [_COLUMN[name] for name in shared]] = list(shared.values())
        for row, (key, names) in zip(features, uses.items(), strict=False):
            for use in names:
                self._describe_name(use, len(text) + len(begun) - len(use.before), row)
            for lookup, weights, total in zip(_LOOKUPS, votes.weights, totals, strict=True):
                if weight := weights.get(key if line.strip() else key.lstrip()):
                    row[_COLUMN[f"{lookup} share"]] = weight / total
                    row[_COLUMN[f"{lookup} weight"]] = _squash(weight)
            self._describe_piece(key.decode(errors="replace"), begun, words, row)
        probabilities = [*(top.probabilities[key] for key in uses), max(1e-4, 1 - sum(top.probabilities.values()))]
        features[-1, _COLUMN["is remainder"]] = 1
        features[:, _COLUMN["probability"]] = probabilities
        features[:, _COLUMN["log probability"]] = np.log(probabilities) / 8
        return features

    def _describe_piece(self, piece: str, begun: str, words: Mapping[str, frozenset[str]], row: Matrix) -> None:
        sign = _FIRST_SIGN.findall(piece)[0]
        bare = piece.strip()
        if (alike := _SAME_SIGNS.get(sign, sign)) in _SIGNS:
            row[_COLUMN[f"starts {alike}"]] = 1
        row[_COLUMN["ends line"]] = piece.endswith("\n")
        row[_COLUMN["is only begun"]] = piece == begun
        row[_COLUMN["is keyword"]] = keyword.iskeyword(sign)
        row[_COLUMN["is digit"]] = sign.isdigit()
        row[_COLUMN["token length"]] = len(bare) / 8
        row[_COLUMN["repeats rest of line"]] = bool(bare) and self._rest.startswith(bare)
        for feature, known in words.items():
            row[_COLUMN[feature]] = bare.lower() in known

    def _describe_name(self, use: NameUse, typed: int, row: Matrix) -> None:
        """The first `typed` characters of the name were there before the model chose."""
        if use.after is None:
            row[_COLUMN["extends name" if use.known else "starts name"]] = 1
        else:
            row[_COLUMN["ends name"]] = 1
            row[_COLUMN["call"]] = use.after[0] == "("
        row[_COLUMN[use.verdict.name.lower()]] = 1
        row[_COLUMN["after dot"]] = use.before.endswith(".")
        for group, names in self._groups.after(use.before).items():
            if offered := len(names.starting(use.name[: max(0, typed)])):
                matching = len(names.starting(use.name)) if use.after is None else use.name in names
                row[_COLUMN[f"{group} share"]] = (matching / offered) ** 0.5
                row[_COLUMN[f"{group} offered"]] = 1 / offered**0.5


def _begun(top: TopK) -> str:
    """What the user has typed of the next token, on the token's own line."""
    return "" if b"\n" in top.pending else top.pending.decode(errors="ignore")


def _count(found: list[Continuation], line: str, top: TopK) -> dict[bytes, float]:
    by_token: defaultdict[int, float] = defaultdict(float)
    keeps_its_space = line.strip() or top.pending.startswith(b" ")
    for continuation in found:
        word = continuation.next_word if keeps_its_space else continuation.next_word.lstrip()
        for token in top.tokenizer.encode(word)[:1]:
            by_token[token] += continuation.weight
    for token in sorted(by_token, key=by_token.__getitem__)[-_PROPOSALS:]:
        top.add(token)
    return {top.key_of(token) if line.strip() else top.key_of(token).lstrip(): it for token, it in by_token.items()}


def _squash(weight: float) -> float:
    return math.log1p(300 * weight) / 6
