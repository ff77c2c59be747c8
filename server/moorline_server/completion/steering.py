"""Turn the model's logits into a few options for the next token, corrected by what the workspace holds.

A token that leads to an invented name is dropped. The others are rescored by a small fitted network, from
the model's own probability, from how similar lines go on, and from the names that the place offers.
"""

import keyword
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moorline_server.completion.echoes import ORDERS, Echo, Echoes
from moorline_server.completion.grounds import Grounds
from moorline_server.completion.lexing import lex
from moorline_server.completion.names import Judge, Verdict
from moorline_server.completion.network import Matrix, load_network
from moorline_server.completion.offers import CALLED_FOR, GROUPS, STATES, Offers
from moorline_server.completion.options import Distribution, Option, best_first, key_of, opens_a_comment
from moorline_server.completion.site import Site
from moorline_server.completion.slots import cut_last_name
from moorline_server.models.backend import Logits, Tokenizer

_SOURCES = (*(f"ranked {order or 'line'}" for order in ORDERS), "workspace")
_KINDS = ("ends line", "starts name", "extends name", "ends name", "in string", "after dot", "at line start", "call")
_SIGNS = ("return", "self", "(", ")", ",", ".", "=", "[", '"', ":")
_LAST_SIGNS = {"after opener": ("(", "[", "{"), "after comma": (",",), "after equals": ("=",)}
_FIRST_SIGN = re.compile(r"\s*(\w+|\S|)")
FEATURES = (
    "log probability", "probability", "best probability", "is remainder", "workspace order", *_KINDS,
    *STATES, *(f"starts {sign}" for sign in _SIGNS),
    *(f"{source} {measure}" for source in _SOURCES for measure in ("share", "weight", "total")),
    *(f"{group} {measure}" for group in GROUPS for measure in ("share", "offered")),
    "column", *_LAST_SIGNS, "is keyword", "is digit",
    *(verdict.name.lower() for verdict in Verdict if verdict is not Verdict.INVENTED),
)  # fmt: skip
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
_ECHO_OPTIONS = 3
_NAME_OPTIONS = 10
# A name that nothing in sight confirms must be this much more likely, in nats, than one that is confirmed.
_UNVERIFIED_PENALTY = 3.0
_PARTIAL_NAME = re.compile(r"\w*")


@dataclass(frozen=True)
class Evidence:
    """One row for each key, and a last one for all other tokens together."""

    keys: Sequence[bytes]
    tokens: Sequence[int]
    log_probabilities: Matrix
    features: Matrix
    dropped: float  # the model's probability of the tokens that were ruled out


class WorkspaceSteering:
    def __init__(
        self, vocabulary: Tokenizer, grounds: Grounds, judge: Judge, echoes: Echoes, site: Site, trust: float
    ) -> None:
        """The names in the user's own part of the statement are not ruled out, but a half-typed real one must go on."""
        self._vocabulary, self._judge, self._echoes = vocabulary, judge, echoes
        self._typed, self._comment, self._trust = len(site.statement), site.comment, trust
        self._offers = Offers(grounds, site)

    def options(self, text: str, logits: Logits, pending: bytes) -> list[Option]:
        evidence = self.weigh(text, logits, pending)
        scores = evidence.log_probabilities + self._trust * load_network("tokens", FEATURES)(evidence.features)
        weights = np.exp(scores - scores.max())
        doubts = np.exp(-_UNVERIFIED_PENALTY * evidence.features[:, _COLUMN["unverified"]])
        # A line on which the model mostly wanted an invented name is less likely to be right, whatever is left.
        probabilities = doubts * weights / weights.sum() * max(0.01, 1 - evidence.dropped) ** 0.5
        return best_first(map(Option, evidence.tokens, probabilities.tolist()))

    def draft(self, text: str) -> str:
        return self._echoes.draft(text[text.rfind("\n") + 1 :])

    def weigh(self, text: str, logits: Logits, pending: bytes) -> Evidence:
        found = Distribution(self._vocabulary, logits, pending)
        line = text[text.rfind("\n") + 1 :]
        order, in_workspace = self._echoes.in_workspace(line)
        votes = [self._votes(echoes, line, found) for echoes in (*self._echoes.ranked(line), in_workspace)]
        self._propose_names(text, pending, found)
        shared = np.zeros(len(FEATURES), np.float32)
        totals = [sum(weights.values()) for weights in votes]
        for source, total in zip(_SOURCES, totals, strict=True):
            shared[_COLUMN[f"{source} total"]] = _squash(total)
        shared[_COLUMN["best probability"]] = max(found.probabilities.values())
        shared[_COLUMN["workspace order"]] = 1 - order / len(ORDERS)
        shared[_COLUMN["in string"]] = bool(lex(text, self._comment).inside)
        shared[_COLUMN["at line start"]] = not line.strip()
        shared[_COLUMN["column"]] = min(2, len(line) / 80)
        for feature, signs in _LAST_SIGNS.items():
            shared[_COLUMN[feature]] = line.rstrip().endswith(signs)
        for state, value in self._offers.state_after(text).items():
            shared[_COLUMN[state]] = value

        keys, rows, dropped = [], [], 0.0
        for key, probability in found.probabilities.items():
            row, piece = shared.copy(), key.decode(errors="replace")
            if opens_a_comment(text, piece, self._comment):
                continue
            if not self._describe_names(text, piece, row):
                dropped += probability
                continue
            for source, weights, total in zip(_SOURCES, votes, totals, strict=True):
                if weight := weights.get(key if line.strip() else key.lstrip()):
                    row[_COLUMN[f"{source} share"]], row[_COLUMN[f"{source} weight"]] = weight / total, _squash(weight)
            if (sign := _FIRST_SIGN.findall(piece)[0].replace("'", '"')) in _SIGNS:
                row[_COLUMN[f"starts {sign}"]] = 1
            row[_COLUMN["ends line"]] = piece.endswith("\n")
            row[_COLUMN["is keyword"]], row[_COLUMN["is digit"]] = keyword.iskeyword(sign), sign.isdigit()
            keys.append(key)
            rows.append(row)
        shared[_COLUMN["is remainder"]] = 1
        features = np.stack([*rows, shared])
        remainder = max(1e-4, 1 - sum(found.probabilities.values()))
        probabilities = np.array([*(found.probabilities[key] for key in keys), remainder], np.float32)
        features[:, _COLUMN["probability"]] = probabilities
        features[:, _COLUMN["log probability"]] = np.log(probabilities) / 8
        return Evidence(keys, [found.tokens[key] for key in keys], np.log(probabilities), features, dropped)

    def _votes(self, echoes: list[Echo], line: str, found: Distribution) -> dict[bytes, float]:
        """The echoes' weight behind each next token. The strongest become options."""
        by_token: defaultdict[int, float] = defaultdict(float)
        for echo in echoes:
            word = echo.next_word if line.strip() or found.starts_with_space else echo.next_word.lstrip()
            for token in self._vocabulary.encode(word)[:1]:
                by_token[token] += echo.weight
        for token in sorted(by_token, key=by_token.__getitem__)[-_ECHO_OPTIONS:]:
            found.add(token)
        keys = ((key_of(self._vocabulary.pieces[token]), weight) for token, weight in by_token.items())
        return {key if line.strip() else key.lstrip(): weight for key, weight in keys}

    def _propose_names(self, text: str, pending: bytes, found: Distribution) -> None:
        """Make options of the names that the place calls for, however unlikely the model finds them."""
        before, partial = cut_last_name(text)
        lead = pending.decode(errors="replace") if pending in (b" ", b"\t") else ""
        starts = [(before, partial, "")] if not lead and (partial or text[-1:] in ".([{=") else []
        starts += [(text + (lead or " "), "", lead or " ")] if lead or (text[-1:] not in ".([{" and not pending) else []
        for before, partial, lead in starts:
            offers = self._offers.names_after(before)
            groups = [offers[group].starting(partial) for group in CALLED_FOR if group in offers]
            for names in (*groups, self._judge.importable(before, partial, _NAME_OPTIONS)):
                for name in names[:_NAME_OPTIONS] if len(names) <= 3 * _NAME_OPTIONS or partial else ():
                    for token in self._vocabulary.encode(lead + name[len(partial) :])[:1]:
                        found.add(token)

    def _describe_names(self, text: str, piece: str, row: Matrix) -> bool:
        """Fill in what the piece does to the name being written. False if that name is then an invented one."""
        before, partial = cut_last_name(text)
        added = _PARTIAL_NAME.match(piece)
        name, after = partial + (added[0] if added else ""), piece[added.end() if added else 0 :]
        if not after:
            row[_COLUMN["extends name" if partial else "starts name"]] = 1
            return self._describe(before, partial, name, None, row)
        if name:
            row[_COLUMN["ends name"]], row[_COLUMN["call"]] = 1, after[0] == "("
            if not self._describe(before, partial, name, after, row):
                return False
        elif text.endswith(" ") and (earlier := cut_last_name(text.rstrip(" ")))[1] and len(text) > self._typed:
            return self._judge.whole(*earlier, " " + after) is not Verdict.INVENTED
        following, start = cut_last_name(text + piece)
        row[_COLUMN["starts name"]] = bool(start)
        return not start or self._describe(following, "", start, None, row)

    def _describe(self, before: str, known: str, name: str, after: str | None, row: Matrix) -> bool:
        """`known` is the part of `name` that was written before. With no `after`, the name may go on."""
        verdict = self._judge.beginning(before, name) if after is None else self._judge.whole(before, name, after)
        if len(before) + len(name) <= self._typed and verdict in (Verdict.INVENTED, Verdict.UNVERIFIED):
            may_be_unfinished = verdict is Verdict.INVENTED and len(before) + len(name) == self._typed
            if not (may_be_unfinished and self._judge.beginning(before, name) in (Verdict.EXISTS, Verdict.IMPORTABLE)):
                verdict = Verdict.ELSEWHERE
        if verdict is Verdict.INVENTED:
            return False
        is_old_doubt = verdict is Verdict.UNVERIFIED and known and self._judge.beginning(before, known) is verdict
        row[_COLUMN["elsewhere" if is_old_doubt else verdict.name.lower()]] = 1
        row[_COLUMN["after dot"]] = before.endswith(".")
        for group, names in self._offers.names_after(before).items():
            if offered := len(names.starting(known)):
                matching = len(names.starting(name)) if after is None else name in names
                row[_COLUMN[f"{group} share"]] = (matching / offered) ** 0.5
                row[_COLUMN[f"{group} offered"]] = 1 / offered**0.5
        return True


def _squash(weight: float) -> float:
    return math.log1p(300 * weight) / 6
