"""N-gram lookup: how existing code goes on after the text that has just been written. It costs the model no prefill."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from moorline_indexer.memo import memoised, memoised_method
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import IDENTIFIER, is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import LEXEME, Snippet, Source, code_lines

# How many words and signs of the line's end are matched; None is the whole line, and 0 the begun word alone.
ORDERS = (None, 5, 3, 2, 1, 0)
POOLS = ("workspace", "recent lines", "deleted lines", "analogy")
# A lookup is made at every token, so these bound its time: lines searched, matches kept, and chunks fetched.
_POOL_LINES = 1_500
_MAX_MATCHES = 40
_WORKSPACE_CHUNKS = 12
# The names that a hundred pools were found by. The pools weigh ten times as much.
_POOLS_BYTES = 56_000
# A drafted token costs 40% of a decoded one, right or wrong. A draft from a match of under three lexemes, or with
# less agreement than this, is wrong too often to pay.
_DRAFT_ORDERS = 3
_AGREEMENT = 0.8
# Raising scores to this power lets a few good lines outvote many poor ones.
_SHARPNESS = 1.5
# An analogy shares at least two lexemes before the name in which it differs.
_ANALOGY_ORDERS = 4
_LAST_NAME = re.compile(r"(?<!\w)(\w+)(\W{0,4})\Z")
_NAME = re.compile(r" ?\w+")
_NEXT_WORD = re.compile(r" *[^\sA-Za-z]{0,6}[A-Za-z]{0,24}\n?")


@dataclass(frozen=True)
class Continuation:
    """What follows one match."""

    next_word: str
    rest: str  # of the line
    weight: float

    @classmethod
    def of(cls, rest: str, weight: float, lead: str = "") -> Self:
        word = _NEXT_WORD.match(rest + "\n")
        return cls(lead + ((word and word[0]) or rest[:1]), rest, weight)


class NgramLookup:
    """Searches the retrieved lines, the user's recent ones and the whole workspace.

    `line` runs up to the next token, and `begun` is as much of that token as the user has typed.
    """

    def __init__(self, ranking: Ranking, catalog: Catalog, context: CursorContext) -> None:
        weights: defaultdict[str, float] = defaultdict(float)
        scores = ranking.scores.tolist()
        for index in ranking.best_first[:_POOL_LINES]:
            weights[ranking.lines[index].text] += scores[index] ** _SHARPNESS
        self._ranked = _Pool(list(weights.items()))
        self._written = _Pool([(line.text, ranking.work.lines[line.text]) for line in ranking.just_written])
        self._deleted = _Pool([(line.text, 1.0) for line in ranking.deleted])
        self._catalog = catalog
        self._path = context.path
        self._language = context.language

    def ranked(self, line: str, begun: str) -> list[list[Continuation]]:
        """For each of `ORDERS`."""
        return [self._ranked.matches(line, ending, begun) for ending in _endings(line)]

    def longest(self, line: str, begun: str) -> list[tuple[int, list[Continuation]]]:
        """For each of `POOLS`, the matches of the longest ending that has any, with its place in `ORDERS`."""
        recent = (pool.longest(line, begun) for pool in (self._written, self._deleted))
        return [self._in_workspace(line, begun), *recent, self._by_analogy(line, begun)]

    def draft(self, line: str) -> str:
        """A speculative draft of the rest of the line, if the longest matches nearly all agree on its start."""
        for ending in _endings(line)[:_DRAFT_ORDERS]:
            if ending and ending.strip() and (found := self._ranked.matches(line, ending, "")):
                agreeing = sum(it.weight for it in found if it.next_word == found[0].next_word)
                return found[0].rest + "\n" if agreeing > _AGREEMENT * sum(it.weight for it in found) else ""
        return ""

    def _by_analogy(self, line: str, begun: str) -> tuple[int, list[Continuation]]:
        """Lines that differ in the last name written, as `options.get("port", 0)` goes on `options.get("retries`."""
        if last := _LAST_NAME.search(line):
            stem = line[: last.start()].rstrip()
            signs = last[2]
            for order, ending in enumerate(_endings(stem)[:_ANALOGY_ORDERS] if stem else ()):
                named = ((it, _NAME.match(it.rest)) for it in self._ranked.matches(stem, ending, ""))
                rests = ((it.rest[name.end() :], it.weight) for it, name in named if name)
                found = [
                    Continuation.of(it[len(signs) :], weight) for it, weight in rests if it.startswith(signs + begun)
                ]
                if found:
                    return order, found
        return len(ORDERS), []

    def _in_workspace(self, line: str, begun: str) -> tuple[int, list[Continuation]]:
        names = [match[0] for match in IDENTIFIER.finditer(line) if match.end() < len(line)]
        for run in dict.fromkeys([tuple(names[-2:]), tuple(names[-1:])]) if names else ():
            if (found := self._pool_of(run).longest(line, begun, through=run[-1]))[1]:
                return found
        return len(ORDERS), []

    @memoised_method(_POOLS_BYTES)
    def _pool_of(self, run: tuple[str, ...]) -> "_Pool":
        chunks = self._catalog.chunks_with_run(run, _WORKSPACE_CHUNKS)
        others = (Snippet.of(chunk, Source.WORDS, "") for chunk in chunks if chunk.path != self._path)
        usable = filter(None, (snippet.usable_in(self._path) for snippet in others))
        lines = (line for snippet in usable for line in code_lines(snippet.text, snippet.symbol, self._language))
        return _Pool([(line.text, 1.0) for line in lines if run[-1] in line.names])


class _Pool:
    """Weighted lines in one string, best first, so that the first matches found are those that matter."""

    def __init__(self, weighted: Sequence[tuple[str, float]]) -> None:
        self._text = "".join(f"\n {line}" for line, _ in weighted) + "\n"
        self._weights = [weight for _, weight in weighted]
        self._starts = [match.start() for match in re.finditer("\n", self._text)]

    def longest(self, line: str, begun: str, through: str = "") -> tuple[int, list[Continuation]]:
        """Only an ending that holds `through` counts."""
        for order, ending in enumerate(_endings(line) if self._weights else ()):
            if through in (ending or "") and (found := self.matches(line, ending, begun)):
                return order, found
        return len(ORDERS), []

    def matches(self, line: str, ending: str | None, begun: str) -> list[Continuation]:
        """What follows one of the line's endings, wherever that starts with `begun`."""
        word = begun.lstrip()
        space = begun.removesuffix(word)
        if ending == "\n":  # the lines here have one space in place of their indentation
            return self._after("\n", " " + word)
        if ending == "":
            starts_a_word = is_word_character(word[:1] or " ") and (space or not is_word_character(line[-1:] or " "))
            return self._after("", word, space) if starts_a_word else []
        return self._after(ending, begun) if ending else []

    def _after(self, ending: str, begun: str, lead: str = "") -> list[Continuation]:
        text = self._text
        wanted = ending + begun
        found = list[Continuation]()
        starts_a_word = is_word_character(wanted[0])
        offset = -1
        for _ in range(4 * _MAX_MATCHES):
            offset = text.find(wanted, offset + 1, len(text) - 1)
            if offset < 0 or len(found) == _MAX_MATCHES:
                break
            if not (starts_a_word and is_word_character(text[offset - 1])):
                end = offset + len(ending)
                weight = self._weights[bisect_right(self._starts, offset) - 1]
                found.append(Continuation.of(text[end : text.index("\n", end)], weight, lead))
        return found


@memoised(100_000, growth=len(ORDERS))  # each pool is searched for the same line
def _endings(line: str) -> tuple[str | None, ...]:
    """For each of `ORDERS`; None where the line is too short."""
    line = line.lstrip()
    starts = [*(match.start() for match in LEXEME.finditer(line)), len(line)]
    parts = (line[starts[-order - 1] :] if len(starts) > order else None for order in ORDERS if order is not None)
    return f"\n {line}" if line else "\n", *parts
