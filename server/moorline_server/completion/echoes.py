"""How existing code goes on after the text that has just been written. It costs the model no reading."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import IDENTIFIER
from moorline_server.completion.candidates import usable_at
from moorline_server.completion.ranking import LEXEME, Ranking, code_lines

_POOL_LINES = 1_500
_MAX_HITS = 40
_RUN_CHUNKS = 12
# How many words and signs of the line's end are matched; None is the whole line.
ORDERS = (None, 5, 3, 2, 1)
_NEXT_WORD = re.compile(r" *[^\sA-Za-z]{0,6}[A-Za-z]{0,24}\n?")


@dataclass(frozen=True)
class Echo:
    next_word: str
    rest: str  # of the line
    weight: float


class Pool:
    """Lines in one string, best first, so that the first matches found are those that matter."""

    def __init__(self, weighted: Sequence[tuple[str, float]]) -> None:
        self._text = "".join(f"\n {line}" for line, _ in weighted) + "\n"
        self._weights = [weight for _, weight in weighted]
        self._starts = [match.start() for match in re.finditer("\n", self._text)]

    def after(self, ending: str) -> list[Echo]:
        text, echoes = self._text, list[Echo]()
        starts_a_word, offset = ending[0].isalnum() or ending[0] == "_", -1
        for _ in range(4 * _MAX_HITS):
            offset = text.find(ending, offset + 1, len(text) - 1)
            if offset < 0 or len(echoes) == _MAX_HITS:
                break
            if not (starts_a_word and (text[offset - 1].isalnum() or text[offset - 1] == "_")):
                end, word = offset + len(ending), _NEXT_WORD.match(text, offset + len(ending))
                rest = text[end : text.index("\n", end)]
                weight = self._weights[bisect_right(self._starts, offset) - 1]
                echoes.append(Echo((word and word[0]) or rest[:1], rest, weight))
        return echoes


class Echoes:
    def __init__(self, ranking: Ranking, catalog: Catalog | None, stale_path: str) -> None:
        """With a catalog, the names just written are also looked up in the whole workspace."""
        weights: defaultdict[str, float] = defaultdict(float)
        scores = ranking.scores.tolist()
        for index in ranking.best_first[:_POOL_LINES]:
            weights[ranking.lines[index].text] += scores[index] ** 1.5
        self._ranked = Pool(list(weights.items()))
        self._catalog, self._stale_path = catalog, stale_path
        self._runs: dict[tuple[str, ...], Pool] = {}

    def ranked(self, line: str) -> list[list[Echo]]:
        """For each of `ORDERS`."""
        return [self._ranked.after(ending) if ending else [] for ending in _endings(line)]

    def in_workspace(self, line: str) -> tuple[int, list[Echo]]:
        """The matches of the longest ending that has any, with its place in `ORDERS`."""
        names = [match[0] for match in IDENTIFIER.finditer(line) if match.end() < len(line)]
        for run in dict.fromkeys([tuple(names[-2:]), tuple(names[-1:])]) if names and self._catalog else ():
            pool = self._pool_of(run)
            for order, ending in enumerate(_endings(line)):
                if run[-1] in ending and (echoes := pool.after(ending)):
                    return order, echoes
        return len(ORDERS), []

    def draft(self, line: str) -> str:
        """A guess at the rest of the line that is good enough to be worth checking in one batch."""
        for ending in list(_endings(line))[:4]:
            if ending.strip() and (echoes := self._ranked.after(ending)):
                agreeing = sum(echo.weight for echo in echoes if echo.next_word == echoes[0].next_word)
                return echoes[0].rest if agreeing > 0.5 * sum(echo.weight for echo in echoes) else ""
        return ""

    def _pool_of(self, run: tuple[str, ...]) -> Pool:
        if run not in self._runs:
            chunks = self._catalog.chunks_with_run(run, _RUN_CHUNKS) if self._catalog else []
            usable = filter(
                None, (usable_at(self._stale_path, chunk) for chunk in chunks if chunk.path != self._stale_path)
            )
            lines = (line for chunk in usable for line in code_lines(chunk.text, chunk.symbol))
            self._runs[run] = Pool([(line.text, 1.0) for line in lines if run[-1] in line.names])
        return self._runs[run]


def _endings(line: str) -> Iterator[str]:
    """For each of `ORDERS`; empty where the line is too short."""
    line = line.lstrip()
    starts = [match.start() for match in LEXEME.finditer(line)]
    for order in ORDERS:
        if order is None:
            yield f"\n {line}" if line else "\n"
        else:
            yield line[starts[-order] :] if len(starts) >= order else ""
