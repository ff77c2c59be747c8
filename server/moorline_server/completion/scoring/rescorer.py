"""Rescore a model's next tokens with a fitted network, from `features.py`.

The network judges pieces of text, not tokens, so that one set of weights serves every tokenizer. Qwen's `.enqueue` is
two choices: `.` among the other signs, and then `enqueue` among the other names that could follow a dot.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from moorline_server.completion.network import Matrix, Network, load_network
from moorline_server.completion.retrieval.ngram_lookup import Continuation, NgramLookup
from moorline_server.completion.scoring.candidates import NameUse, TopK
from moorline_server.completion.scoring.features import FEATURES, Fork, TokenFeatures, Votes, log_priors
from moorline_server.models.tokenizer import split_fused

# Of each lookup's next words, this many give candidates.
_PROPOSALS = 3
# What follows a less likely sign than this is never suggested, so it is not worth a second round of lookups.
_WORTH_A_FORK = 0.1

# The names that a piece touches after a text, or else why it is ruled out.
Judge = Callable[[str, bytes], list[NameUse] | str]
# Hears of each choice that the network makes: the sign before it, its pieces, and their rows of features.
OnFork = Callable[[bytes, list[bytes], Matrix], object]


def starting_weights() -> Network:
    """Those that every model has until it is tuned."""
    return load_network("tokens", FEATURES)


@dataclass(frozen=True)
class _Matches:
    """How similar lines go on from one place: for each lookup, the weight behind each next word."""

    words: list[dict[bytes, float]]
    orders: tuple[int, ...]


@dataclass(frozen=True)
class Rescorer:
    """Weighs the candidates for each token of one line, and of what the model writes after it."""

    network: Network
    ngrams: NgramLookup
    features: TokenFeatures
    rest_of_line: str  # after the cursor
    sure: float  # a choice that the model makes with this probability stands
    on_fork: OnFork = lambda *_: None

    def rescore(self, text: str, top: TopK, judge: Judge) -> dict[bytes, float]:
        """A probability for each key of `top` that is not ruled out. The favourites of similar lines join `top` first.

        What is missing from 1 belongs to all other tokens.
        """
        typed_sign, typed_name = split_fused(top.pending)
        if typed_name:
            return self._after_a_sign(text, typed_sign, 1.0, top, judge)
        matches = self._look_up(text, b"", top)
        keys = defaultdict[bytes, list[bytes]](list)
        for key in top.tokens:
            keys[self._first_piece(key, top)].append(key)
        fused = {piece for piece, own in keys.items() if any(split_fused(key)[1] for key in own)}
        masses = {
            piece: sum(top.probabilities[key] for key in own if not split_fused(key)[1])
            + (top.fused_with(piece) if piece in fused else 0)
            for piece, own in keys.items()
        }
        probabilities: dict[bytes, float] = {}
        for piece, chance in self._choose(Fork(text, b"", top.begun, masses, top.expectedness), matches, judge).items():
            if piece in fused and chance >= _WORTH_A_FORK:
                shares = self._after_a_sign(text, piece, masses[piece], top, judge)
            else:
                shares = {key: top.probabilities[key] / masses[piece] for key in keys[piece]}
            probabilities |= {key: chance * min(1.0, share) for key, share in shares.items()}
        return probabilities

    def _first_piece(self, key: bytes, top: TopK) -> bytes:
        """A model that fills in the middle ends its text where another would write the rest of the line again."""
        tokenizer = top.tokenizer
        if self.rest_of_line.strip() and not tokenizer.pieces[top.tokens[key]]:
            key = top.key_of(tokenizer.first_token(self.rest_of_line.encode()))
        return split_fused(key)[0]

    def _after_a_sign(self, text: str, sign: bytes, mass: float, top: TopK, judge: Judge) -> dict[bytes, float]:
        """The share of each key that starts with `sign`, all of which together have the probability `mass`."""
        text += sign.decode()
        matches = self._look_up(text, sign, top)
        shares = {key: it / mass for key, it in top.probabilities.items() if self._first_piece(key, top) == sign}
        names = {split_fused(key)[1]: share for key, share in shares.items() if split_fused(key)[1]}
        begun = top.begun[len(sign) :]
        fork = Fork(text, sign, begun, names, top.expectedness if begun else 1.0)
        chances = self._choose(fork, matches, judge)
        # The sign as a token of its own leads to the names that are not listed, so it rises and falls with those.
        others = (1 - sum(chances.values())) / fork.remainder
        alone = {key: share * others for key, share in shares.items() if not split_fused(key)[1]}
        return alone | {sign + name: chance for name, chance in chances.items()}

    def _look_up(self, text: str, sign: bytes, top: TopK) -> _Matches:
        line = text[text.rfind("\n") + 1 :]
        begun = top.begun[len(sign) :]
        orders, longest = zip(*self.ngrams.longest(line, begun), strict=True)
        keeps_its_space = bool(line.strip()) or top.pending.startswith(b" ")
        lookups = [_by_word(found, keeps_its_space) for found in (*self.ngrams.ranked(line, begun), *longest)]
        favourites = (word for words in lookups for word in sorted(words, key=words.__getitem__)[-_PROPOSALS:])
        for word in dict.fromkeys(filter(None, favourites)):
            top.add(top.tokenizer.first_token(sign + word))
        return _Matches(lookups, orders)

    def _choose(self, fork: Fork, matches: _Matches, judge: Judge) -> dict[bytes, float]:
        judged = {piece: judge(fork.text, piece) for piece in fork.probabilities}
        uses = {piece: names for piece, names in judged.items() if isinstance(names, list)}
        if any(fork.probabilities[piece] * fork.expectedness >= self.sure for piece in uses):
            return {piece: fork.probabilities[piece] for piece in uses}
        features = self.features.describe(fork, _votes(fork, matches), uses)
        self.on_fork(fork.sign, list(uses), features)
        scores = self.network.prior * log_priors(features) + self.network(features)
        weights = np.exp(scores - scores.max())
        return dict(zip(uses, (weights / weights.sum()).tolist(), strict=False))


def _by_word(found: list[Continuation], keeps_its_space: bool) -> dict[bytes, float]:
    words = defaultdict[bytes, float](float)
    for continuation in found:
        word = continuation.next_word if keeps_its_space else continuation.next_word.lstrip()
        words[word.encode()] += continuation.weight
    return words


def _votes(fork: Fork, matches: _Matches) -> Votes:
    """Each word votes for the longest piece whose bytes it starts with. Indentation is not compared."""
    blanks = b"" if fork.line.strip() else b" \t"
    pieces = {piece.lstrip(blanks): piece for piece in fork.probabilities}
    chosen = {word: _longest_start(word.lstrip(blanks), pieces) for word in set[bytes]().union(*matches.words)}
    weights = []
    for words in matches.words:
        weights.append(votes := defaultdict[bytes, float](float))
        for word, weight in words.items():
            votes[chosen[word]] += weight
    return Votes(weights, matches.orders)


def _longest_start(word: bytes, pieces: Mapping[bytes, bytes]) -> bytes:
    return next((pieces[word[:size]] for size in range(len(word), 0, -1) if word[:size] in pieces), b"")
