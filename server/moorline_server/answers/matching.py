"""Tell how much of a question a text holds, in the question's own words or in others that mean the same."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from moorline_indexer.search.queries import content_words, stem, stems
from moorline_server.answers.question import Question

# The cosine similarity of each of the first texts to each of the second. Empty while there is no embedder.
Compare = Callable[[Sequence[str], Sequence[str]], Sequence[Sequence[float]]]
# For each word of a question, how far a text holds it, from 0 to 1.
WordMatches = NDArray[np.float64]

# Where a word begins to stand for another, and where it does so in full, on the way from the similarity of any two
# words to that of a word with itself. `directory` is most of `folder`, and `removed` a little of `stripped`.
_RELATED = 0.2
_SAME = 0.85
# Even a word that is far from its question's meaning counts for something.
_LEAST_CENTRAL = 0.05


class WordMatcher:
    """Matches a question's words with the words of the given texts. In any other text, only with their own forms."""

    def __init__(self, question: Question, texts: Iterable[str], compare: Compare) -> None:
        words = {stem(it): it for it in content_words(question.text) if stem(it) in question.weights.shares}
        known = sorted({word for text in texts for word in content_words(text) if word.isalpha() and len(word) > 2})
        self._stems = list(words)
        self._likeness = dict[str, WordMatches]()
        self._matches = dict[str, WordMatches]()
        self._shares = np.array([question.weights.shares[it] for it in words])
        if known and len(rows := np.array(compare(list(words.values()), [question.text, *known]))):
            # Rarity alone would favour `gives` and `chosen`, which code seldom spells and which say little.
            self._shares *= np.maximum(rows[:, 0], _LEAST_CENTRAL)
            self._shares /= self._shares.sum()
            usual = np.median(rows[:, 1:])
            above = (rows[:, 1:] - usual) / max(1 - usual, np.finfo(float).eps)
            self._likeness = dict(zip(known, np.clip((above.T - _RELATED) / (_SAME - _RELATED), 0, 1), strict=True))

    def coverage(self, *texts: str) -> float:
        """The share of the question that the texts hold together."""
        return float(reduce(np.maximum, map(self._matches_in, texts)) @ self._shares)

    def _matches_in(self, text: str) -> WordMatches:
        if text not in self._matches:
            exact = np.array([it in stems(text) for it in self._stems], float)
            alike = (self._likeness[it] for it in content_words(text) if it in self._likeness)
            self._matches[text] = reduce(np.maximum, alike, exact)
        return self._matches[text]
