"""Ranked search: meaning from Chroma, words from the catalog, and the definitions that the best hits lead to."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest

import numpy as np

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.file_roles import FileRole, is_deprecated, role_of_file
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import Query, rewrite, stems
from moorline_indexer.search.rarity import WordWeights
from moorline_indexer.search.scoring import FoundChunk, scores_of
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.words import words_in

Nearest = Callable[[str, int], Sequence[tuple[str, float]]]
Rerank = Callable[[str, list[str]], list[float]]

# Twice as many are asked of Chroma, and the keeper gives no more than a thousand.
MAX_HITS = 500
# From each route. Twice as many found nothing more.
_CANDIDATES = 60
# The reranker takes about a second for this many. Its logits run from -10 to 10, and are scaled to stir, not to rule.
_RERANKED = 16
_RERANK = 0.01
# A chunk that is near many of the others is near many queries too, and so says less about this one.
_CROWDING = 0.35
_CROWD = 10
# What Chroma did not return is taken to be this much less similar than the last thing that it did.
_UNSEEN = 0.03
# Each further hit in a file counts this much of the one before, so that ten hits show several files.
_SAME_FILE = 0.8
# Calls are followed from the few hits that are likely to be right, and only so far down each.
_LINKED_FROM = 3
_MAX_CALLS = 20
# A name with more definitions points at none of them, unless its owner picks some out of the first so many.
_MAX_NAMESAKES = 8
_MAX_OWNED = 200
# Two hits that share this much of their words are copies.
_ALIKE = 0.9
# Cosine distances. Beyond the first a chunk is noise. Beyond the second it is a weak hit, unless it holds most of the
# query's words: on flask, that is where the nearest chunks to things that are not there begin.
_UNRELATED = 0.9
_WEAK = 0.62
_MOST = 0.6


class Search:
    """Searches one workspace as it stands, unsaved edits included. Make a new one after any change."""

    def __init__(self, resolver: Resolver, nearest: Nearest, rerank: Rerank | None = None) -> None:
        self._catalog = resolver.sources.catalog
        self._buffers = resolver.sources.buffers
        self._nearest = nearest
        self._rerank = rerank
        self._role_of = cache(partial(role_of_file, catalog=self._catalog))

    def find(self, text: str, limit: int) -> list[Hit]:
        """A list for a person to read. The parts of a compound question take turns."""
        rankings = [
            self._reranked(query, _distinct(_spread(self._ranked(query, limit)), max(limit, _RERANKED)))
            for query in rewrite(text)
        ]
        hits = _distinct([hit for row in zip_longest(*rankings) for hit in row if hit], limit)
        is_weak = all(hit.is_weak for hit in hits)
        return [replace(hit, is_weak=is_weak) for hit in hits]

    def candidates(self, text: str, limit: int) -> list[Hit]:
        """For a caller that ranks them again: neither spread over files nor reranked."""
        return _distinct([hit for query in rewrite(text) for hit in self._ranked(query, limit)], limit)

    def _ranked(self, query: Query, limit: int) -> list[Hit]:
        pool: dict[StoredChunk, FoundChunk] = {}
        # `LaTeX` is split at its capitals, but the workspace may spell it `latex`.
        whole = [it.lower() for it in query.names if it.isalpha() and self._catalog.chunks_holding(it)]
        query = replace(query, words=tuple(dict.fromkeys([*query.words, *whole])))
        count = max(_CANDIDATES, 2 * limit)
        weights = WordWeights.of(query.words, self._catalog)
        distances = dict(self._nearest(query.meaning, count))
        floor = max(0.0, 1 - _UNSEEN - max(distances.values(), default=1.0))

        def offer(stored: StoredChunk, route: str, strength: float) -> None:
            if stored not in pool and (chunk := self._current(stored)):
                role = FileRole.INERT if is_deprecated(chunk) else self._role_of(chunk.path)
                pool[stored] = FoundChunk(chunk, role, {}, distances.get(chunk.key))
            if candidate := pool.get(stored):
                candidate.strengths[route] = max(strength, candidate.strengths.get(route, -1))

        def ranked() -> list[Hit]:
            found = [it for it in pool.values() if list(it.strengths) != ["vector"] or (it.distance or 0) <= _UNRELATED]
            scores = scores_of(found, query, weights, floor)
            hits = (_hit(candidate, score, weights) for candidate, score in zip(found, scores, strict=True))
            return sorted(hits, key=lambda hit: (-hit.score, hit.path, hit.start_line))

        crowding = self._crowding(list(distances))
        for chunk in self._catalog.chunks_with_keys(list(distances), every=True):
            offer(chunk, "vector", 1 - distances[chunk.key] - _CROWDING * crowding.get(chunk.key, 0))
        for chunk, score in (matches := self._catalog.chunks_with_words(query.words, count)):
            offer(chunk, "words", score / max(matches[0][1], sys.float_info.min))
        for name in query.names:
            for chunk, strength in self._named(name):
                offer(chunk, "name", strength)
        for hit in ranked()[:_LINKED_FROM]:
            for chunk in self._callees(hit):
                offer(chunk, "graph", 1)
        return ranked()

    def _callees(self, hit: Hit) -> Iterator[StoredChunk]:
        """The definitions that a hit calls, where their file or their name leaves no doubt."""
        names = re.findall(r"(\w{4,})\(", hit.excerpt) if parsed_language_of(hit.path) else []
        for name in list(dict.fromkeys(names))[:_MAX_CALLS]:
            found = [it for it in self._catalog.symbols_named(name, _MAX_NAMESAKES) if not it.symbol.is_local]
            found = [it for it in found if it.path == hit.path] or found
            if len(found) == 1 and (chunk := self._catalog.chunk_at(found[0].path, found[0].symbol.line)):
                if (chunk.path, chunk.symbol) != (hit.path, hit.symbol):
                    yield chunk

    def _crowding(self, keys: list[str]) -> dict[str, float]:
        """How much nearer each vector is to its nearest fellows than is usual among these."""
        vectors = self._catalog.vectors_of(keys)
        if len(vectors) < _CANDIDATES // 2:
            return {}
        rows = np.stack([np.frombuffer(vector, np.float32) for vector in vectors.values()])
        nearness = np.sort(rows @ rows.T)[:, -_CROWD - 1 : -1].mean(axis=1)
        return dict(zip(vectors, (nearness - nearness.mean()).tolist(), strict=True))

    def _named(self, name: str) -> Iterator[tuple[StoredChunk, float]]:
        """A name that many things have says less about each, and the owner in `Owner.name` half as much."""
        parts = name.split(".")
        for place in range(len(parts) - 1, -1, -1):
            found = [it for it in self._catalog.symbols_named(parts[place], _MAX_OWNED) if not it.symbol.is_local]
            owned = [it for it in found if place and parts[place - 1] in f"{it.path}.{it.symbol.qualified}"]
            found = owned or found
            for stored in found if len(found) <= _MAX_NAMESAKES else ():
                if chunk := self._catalog.chunk_at(stored.path, stored.symbol.line):
                    yield chunk, (1 if place == len(parts) - 1 else 0.5) / math.sqrt(len(found))

    def _current(self, chunk: StoredChunk) -> StoredChunk | None:
        """In a file with unsaved edits, the chunk as it now stands."""
        if chunk.path not in self._buffers:
            return chunk
        fresh = analyse_buffer(chunk.path, self._buffers[chunk.path]).chunks
        same = [it for it in fresh if it.text == chunk.text] or [it for it in fresh if it.symbol == chunk.symbol]
        if not same:
            return None
        return replace(chunk, start_line=same[0].start_line, end_line=same[0].end_line, text=same[0].text)

    def _reranked(self, query: Query, hits: list[Hit]) -> list[Hit]:
        best = hits[:_RERANKED]
        logits = self._rerank(query.meaning, [f"{hit.symbol}\n{hit.excerpt}" for hit in best]) if self._rerank else []
        if len(logits) != len(best):
            return hits
        judged = [replace(hit, score=hit.score + _RERANK * it) for hit, it in zip(best, logits, strict=True)]
        return sorted(judged, key=lambda hit: -hit.score) + hits[_RERANKED:]


def _hit(candidate: FoundChunk, score: float, weights: WordWeights) -> Hit:
    chunk = candidate.chunk
    distance = candidate.distance
    is_near = "name" in candidate.strengths or (distance is not None and distance <= _WEAK)
    is_weak = not is_near and weights.coverage(stems(chunk.text) | stems(chunk.path)) < _MOST
    return replace(Hit.of(chunk, tuple(candidate.strengths)), distance=distance, score=score, is_weak=is_weak)


def _spread(hits: list[Hit]) -> list[Hit]:
    earlier = Counter[str]()
    spread = []
    for hit in hits:
        spread.append(replace(hit, score=hit.score * _SAME_FILE ** earlier[hit.path]))
        earlier[hit.path] += 1
    return sorted(spread, key=lambda hit: -hit.score)


def _distinct(hits: list[Hit], limit: int) -> list[Hit]:
    """Of hits that say nearly the same, the best."""
    kept: list[Hit] = []
    by_size: defaultdict[int, list[frozenset[str]]] = defaultdict(list)
    for hit in hits:
        words = frozenset(words_in(hit.excerpt)) or frozenset([hit.excerpt])
        sizes = range(int(len(words) * _ALIKE), int(len(words) / _ALIKE) + 1)
        if not any(len(words & other) >= _ALIKE * len(words | other) for size in sizes for other in by_size[size]):
            by_size[len(words)].append(words)
            kept.append(hit)
            if len(kept) == limit:
                break
    return kept
