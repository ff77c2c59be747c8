"""Weigh a query's words by how rare they are in the workspace, and say how much of that weight a text holds."""

import math
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Self

from moorline_indexer.search.queries import american, stem
from moorline_indexer.store.catalog import Catalog


@dataclass(frozen=True)
class WordWeights:
    """Each stem of a query, with its share of the query's inverse document frequency. The shares add up to 1."""

    shares: dict[str, float]

    @classmethod
    def of(cls, words: Iterable[str], catalog: Catalog) -> Self:
        size = catalog.chunk_count()
        counts = Counter[str]()
        for word in words:
            counts[stem(word)] = max(counts[stem(word)], *map(catalog.chunks_holding, {word, american(word)}))
        # BM25's own formula, in the form that is never negative.
        rarities = {word: math.log(1 + (max(0, size - count) + 0.5) / (count + 0.5)) for word, count in counts.items()}
        total = sum(rarities.values())
        return cls({word: rarity / total for word, rarity in rarities.items()})

    def coverage(self, held: Set[str]) -> float:
        """The share of the query that these stems make up."""
        return sum(share for word, share in self.shares.items() if word in held)
