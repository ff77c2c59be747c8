"""Rescore a small model's next tokens with a fitted network, from `features.py`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from moorline_server.completion.network import Network, load_network
from moorline_server.completion.retrieval.ngram_lookup import Continuation, NgramLookup
from moorline_server.completion.scoring.candidates import NameUse, TopK
from moorline_server.completion.scoring.features import FEATURES, TokenFeatures, Votes
from moorline_server.models.profile import ModelProfile
from moorline_server.models.tokenizer import Tokenizer

# Of each lookup's next tokens, this many become candidates.
_PROPOSALS = 3


def network_for(profile: ModelProfile, tokenizer: Tokenizer, *, is_explicit: bool = False) -> Network | None:
    """The profile's weights, if they were fitted to this very tokenizer."""
    network = load_network(profile.rescorer, FEATURES, is_explicit=is_explicit) if profile.rescorer else None
    return network if network and network.tokenizer == tokenizer.digest else None


@dataclass(frozen=True)
class Rescorer:
    """Weighs the candidates for each token of one line, and of what the model writes after it."""

    network: Network
    ngrams: NgramLookup
    features: TokenFeatures

    def vote(self, text: str, top: TopK) -> Votes:
        """Look up how similar lines go on. Their favourite tokens join `top`."""
        line = text[text.rfind("\n") + 1 :]
        orders, longest = zip(*self.ngrams.longest(line, top.begun), strict=True)
        lookups = [*self.ngrams.ranked(line, top.begun), *longest]
        return Votes([_count(found, line, top) for found in lookups], orders)

    def rescore(self, text: str, top: TopK, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> dict[bytes, float]:
        """A probability for each key of `uses`. What is missing from 1 belongs to all other tokens."""
        features = self.features.describe(text, top, votes, uses)
        scores = np.log(features[:, FEATURES.index("probability")]) + self.network(features)
        weights = np.exp(scores - scores.max())
        return dict(zip(uses, (weights / weights.sum()).tolist(), strict=False))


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
