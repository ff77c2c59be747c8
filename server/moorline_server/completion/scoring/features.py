"""The features from which the rescorer scores a piece of text: how similar lines go on, and the names in reach.

The scales in this file only bring each feature near the range 0 to 1. The weights were fitted to them, so a change
to any of them calls for `python -m training --only tokens`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from moorline_indexer.syntax.lexer import indentation
from moorline_indexer.words import names_in, words_in
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, cut_last_name
from moorline_server.completion.network import Matrix
from moorline_server.completion.retrieval.ngram_lookup import ORDERS, POOLS
from moorline_server.completion.scoring.candidates import NameUse
from moorline_server.completion.scoring.name_groups import GROUPS, NameGroups
from moorline_server.completion.suggestion import Request
from moorline_server.languages.registry import support_for
from moorline_server.languages.words import KEYWORDS, NO_RESULT, SAME_SIGNS

_STATES = (
    "in brackets", "owes arguments", "has all arguments", "after callable", "after value", "locals unused",
    "globals unused", "code follows", "returns nothing", "returns something", "is nested",
    "resolves bare names", "code on the line", "closers on the line", "is asked",
)  # fmt: skip
_CALLABLE = frozenset({"function", "class"})
_LOOKUPS = (*(f"ranked {'line' if order is None else order}" for order in ORDERS), *POOLS)
_KINDS = ("ends line", "starts name", "extends name", "ends name", "in string", "after dot", "at line start", "call")
_SIGNS = ("return", "self", "(", ")", ",", ".", "=", "[", '"', ":", "]", "{", "}", ";", "_", "if")
_LAST_SIGNS = {"after opener": ("(", "[", "{"), "after comma": (",",), "after equals": ("=",)}
_FIRST_SIGN = re.compile(r"\s*(\w+|\S|)")
FEATURES = (
    "log probability", "probability", "best probability", "is remainder", *(f"{pool} order" for pool in POOLS), *_KINDS,
    *_STATES, *(f"starts {sign}" for sign in _SIGNS),
    *(f"{lookup} {measure}" for lookup in _LOOKUPS for measure in ("share", "weight", "total")),
    *(f"{group} {measure}" for group in GROUPS for measure in ("share", "offered")),
    "column", *_LAST_SIGNS, "is keyword", "is digit", "exists", "importable", "elsewhere", "undecided", "unverified",
    "letters begun", "is only begun", "name so far", "token length", "repeats rest of line",
    "word in statement", "word in last line", "word in headers", "surprise",
)  # fmt: skip
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
# The line above the cursor lies within this many characters.
_LAST_LINE = 400
# In nats, the unit of the features that are logarithms.
_NATS = 8
# The pieces that are not listed are never ruled out altogether.
_LEAST_REMAINDER = 1e-4


@dataclass(frozen=True)
class Fork:
    """One choice among pieces of text, as the model alone sees it. A piece is a token, or a part of a fused one."""

    text: str  # the statement up to the choice
    sign: bytes  # the end of `text` that belongs to the same token
    begun: str  # what the user has typed of the piece
    probabilities: Mapping[bytes, float]  # given `begun`
    expectedness: float  # the probability of `begun`

    @property
    def line(self) -> str:
        return self.text[self.text.rfind("\n") + 1 :]

    @property
    def remainder(self) -> float:
        return max(_LEAST_REMAINDER, 1 - sum(self.probabilities.values()))


@dataclass(frozen=True)
class Votes:
    """For each of `_LOOKUPS`, the weight of its matches behind each piece."""

    weights: Sequence[Mapping[bytes, float]]
    orders: Sequence[int]  # of the longest match in each of `POOLS`


class TokenFeatures:
    """Describes the candidates for each token of one line, and of what the model writes after it."""

    def __init__(self, semantics: Semantics, groups: NameGroups, request: Request) -> None:
        context = request.context
        self._semantics = semantics
        self._groups = groups
        self._lex = context.lex
        self._rest = context.line_suffix.strip()
        self._words_above = {
            "word in last line": frozenset(words_in(context.text_above[-_LAST_LINE:].rstrip().rpartition("\n")[2])),
            "word in headers": frozenset(words_in(" ".join(header.name for header in context.headers))),
        }
        function = context.function
        depth = len(indentation(context.statement))
        header = context.lines_above[function.row : function.end_row] if function else [""]
        returned = re.search(r"-> *(.+):", header[-1])
        self._of_the_line: dict[str, float] = {
            "is asked": request.is_explicit,
            "code follows": len(indentation(context.next_line)) >= max(1, depth),
            "resolves bare names": support_for(context.language).resolves_bare_names,
            "code on the line": not context.only_closers_follow,
            "closers on the line": context.only_closers_follow and bool(context.line_suffix.strip()),
            "returns nothing": bool(returned and returned[1] == NO_RESULT),
            "returns something": bool(returned and returned[1] != NO_RESULT),
            "is nested": depth > len(indentation(header[0])) + len(context.indent_unit),
        }

    def describe(self, fork: Fork, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> Matrix:
        """A row of `FEATURES` for each piece of `uses`, and a last one for all other pieces together."""
        text = fork.text
        line = fork.line
        totals = [sum(weights.values()) for weights in votes.weights]
        shared = self._statement_state(text)
        shared |= {feature: line.rstrip().endswith(it) for feature, it in _LAST_SIGNS.items()}
        shared |= {f"{lookup} total": _squash(total) for lookup, total in zip(_LOOKUPS, totals, strict=True)}
        shared |= {f"{pool} order": 1 - it / len(ORDERS) for pool, it in zip(POOLS, votes.orders, strict=True)}
        begun = fork.begun
        words = self._words_above | {"word in statement": frozenset(words_in(text))}
        shared |= {
            "letters begun": min(1, sum(map(str.isalpha, begun)) / 4),
            "name so far": min(1.5, len(cut_last_name(text)[1]) / 12),
            "best probability": max(fork.probabilities.values(), default=0),
            "surprise": min(2, -math.log(fork.expectedness) / _NATS),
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
                if weight := weights.get(key):
                    row[_COLUMN[f"{lookup} share"]] = weight / total
                    row[_COLUMN[f"{lookup} weight"]] = _squash(weight)
            self._describe_piece(key.decode(errors="replace"), begun, words, row)
        probabilities = [*(fork.probabilities[key] for key in uses), fork.remainder]
        features[-1, _COLUMN["is remainder"]] = 1
        features[:, _COLUMN["probability"]] = probabilities
        features[:, _COLUMN["log probability"]] = np.log(probabilities) / _NATS
        return features

    def _statement_state(self, text: str) -> dict[str, float]:
        """Some of `_STATES`: what the statement as a whole still owes, and what stands around it."""
        semantics = self._semantics
        lexed = self._lex(text)
        written = names_in(text)
        state = self._of_the_line | {
            "in brackets": bool(lexed.brackets),
            "locals unused": math.log1p(len(semantics.scope.unused_locals.difference(written))) / 2,
            "globals unused": math.log1p(len(semantics.scope.unused_globals.difference(written))) / 2,
        }
        before, name = cut_last_name(text)
        if name and not lexed.inside and (slot := semantics.slot_after(before)).role in (Role.BARE, Role.ATTRIBUTE):
            kinds = semantics.kinds(f"{slot.owner}.{name}" if slot.owner else name)
            state |= {"after callable": bool(kinds & _CALLABLE), "after value": bool(kinds - _CALLABLE)}
        if lexed.brackets and not lexed.inside:
            slot = semantics.slot_after(text if text.rstrip().endswith(("(", ",")) else text + ",")
            if (signature := semantics.signature(slot.callee)).keywords or signature.is_closed:
                state["owes arguments"] = slot.position < signature.required
                state["has all arguments"] = slot.position >= len(signature.keywords)
        return state

    def _describe_piece(self, piece: str, begun: str, words: Mapping[str, frozenset[str]], row: Matrix) -> None:
        sign = _FIRST_SIGN.findall(piece)[0]
        bare = piece.strip()
        if (alike := SAME_SIGNS.get(sign, sign)) in _SIGNS:
            row[_COLUMN[f"starts {alike}"]] = 1
        row[_COLUMN["ends line"]] = piece.endswith("\n")
        row[_COLUMN["is only begun"]] = piece == begun
        row[_COLUMN["is keyword"]] = sign in KEYWORDS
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


def log_priors(features: Matrix) -> Matrix:
    """The model's own log probability of each row."""
    return features[:, _COLUMN["log probability"]] * np.float32(_NATS)


def _squash(weight: float) -> float:
    return math.log1p(300 * weight) / 6
