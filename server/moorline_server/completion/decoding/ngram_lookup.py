"""How existing code goes on after the text that has just been written. It costs the model no prefill."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import IDENTIFIER, is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.lines import LEXEME, code_lines
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import Snippet, Source

# How many words and signs of the line's end are matched; None is the whole line.
ORDERS = (None, 5, 3, 2, 1)
# A lookup is made at every token, so these bound its time: lines searched, matches kept, and chunks fetched.
_POOL_LINES, _MAX_MATCHES, _WORKSPACE_CHUNKS = 1_500, 40, 12
_POOLS_KEPT = 64
# A drafted token costs 40% of a decoded one, right or wrong. A draft from a match of under three lexemes, or with
# less agreement than this, is wrong too often to pay.
_DRAFT_ORDERS, _AGREEMENT = 3, 0.8
# Raising scores to this power lets a few good lines outvote many poor ones.
_SHARPNESS = 1.5
_NEXT_WORD = re.compile(r" *[^\sA-Za-z]{0,6}[A-Za-z]{0,24}\n?")


@dataclass(frozen=True)
class Continuation:
    """What follows one match."""

    next_word: str
    rest: str  # of the line
    weight: float


class NgramLookup:
    """Searches the retrieved lines and, with a catalog, the names just written in the whole workspace."""

    def __init__(self, ranking: Ranking, catalog: Catalog | None, context: CursorContext) -> None:
        weights: defaultdict[str, float] = defaultdict(float)
        scores = ranking.scores.tolist()
        for index in ranking.best_first[:_POOL_LINES]:
            weights[ranking.lines[index].text] += scores[index] ** _SHARPNESS
        self._ranked = _Pool(list(weights.items()))
        self._catalog, self._path, self._language = catalog, context.path, context.language
        self._by_names: LRUCache[tuple[str, ...], _Pool] = LRUCache(_POOLS_KEPT)

    def ranked(self, line: str) -> list[list[Continuation]]:
        """For each of `ORDERS`."""
        return [self._ranked.after(ending) if ending else [] for ending in _endings(line)]

    def in_workspace(self, line: str) -> tuple[int, list[Continuation]]:
        """The matches of the longest ending that has any, with its place in `ORDERS`."""
        names = [match[0] for match in IDENTIFIER.finditer(line) if match.end() < len(line)]
        for run in dict.fromkeys([tuple(names[-2:]), tuple(names[-1:])]) if names and self._catalog else ():
            pool = self._pool_of(run)
            for order, ending in enumerate(_endings(line)):
                if run[-1] in ending and (found := pool.after(ending)):
                    return order, found
        return len(ORDERS), []

    def draft(self, line: str) -> str:
        """A speculative draft of the rest of the line, if the longest matches nearly all agree on its start."""
        for ending in list(_endings(line))[:_DRAFT_ORDERS]:
            if ending.strip() and (found := self._ranked.after(ending)):
                agreeing = sum(it.weight for it in found if it.next_word == found[0].next_word)
                return found[0].rest + "\n" if agreeing > _AGREEMENT * sum(it.weight for it in found) else ""
        return ""

    def _pool_of(self, run: tuple[str, ...]) -> "_Pool":
        if (pool := self._by_names.get(run)) is None:
            chunks = self._catalog.chunks_with_run(run, _WORKSPACE_CHUNKS) if self._catalog else []
            others = (Snippet.of(chunk, Source.WORDS, "") for chunk in chunks if chunk.path != self._path)
            usable = filter(None, (snippet.usable_in(self._path) for snippet in others))
            lines = (line for snippet in usable for line in code_lines(snippet.text, snippet.symbol, self._language))
            pool = self._by_names[run] = _Pool([(line.text, 1.0) for line in lines if run[-1] in line.names])
        return pool


class _Pool:
    """Weighted lines in one string, best first, so that the first matches found are those that matter."""

    def __init__(self, weighted: Sequence[tuple[str, float]]) -> None:
        self._text = "".join(f"\n {line}" for line, _ in weighted) + "\n"
        self._weights = [weight for _, weight in weighted]
        self._starts = [match.start() for match in re.finditer("\n", self._text)]

    def after(self, ending: str) -> list[Continuation]:
        text, found = self._text, list[Continuation]()
        starts_a_word, offset = is_word_character(ending[0]), -1
        for _ in range(4 * _MAX_MATCHES):
            offset = text.find(ending, offset + 1, len(text) - 1)
            if offset < 0 or len(found) == _MAX_MATCHES:
                break
            if not (starts_a_word and is_word_character(text[offset - 1])):
                end, word = offset + len(ending), _NEXT_WORD.match(text, offset + len(ending))
                rest = text[end : text.index("\n", end)]
                weight = self._weights[bisect_right(self._starts, offset) - 1]
                found.append(Continuation((word and word[0]) or rest[:1], rest, weight))
        return found


def _endings(line: str) -> Iterator[str]:
    """For each of `ORDERS`; empty where the line is too short."""
    line = line.lstrip()
    starts = [match.start() for match in LEXEME.finditer(line)]
    for order in ORDERS:
        if order is None:
            yield f"\n {line}" if line else "\n"
        else:
            yield line[starts[-order] :] if len(starts) >= order else ""
