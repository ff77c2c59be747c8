"""Rank the definitions that may be where something is done."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import stems
from moorline_indexer.words import words_in
from moorline_server.answers.candidates import ChunkPool, RetrievedChunk
from moorline_server.weights import load_weights, weighted_sum

# So many of the best chunks of code show which class the question is about.
_FELLOWS = 8
_BRANCH = re.compile(r"(?m)^\s*(?:if|for|while|try|with|switch|match)\b.*[:{]$")
_CLASS = re.compile(r"(?m)^\s*(?:(?:export|public|abstract) )*(?:class|interface|struct)\s")
_CONSTRUCTOR = re.compile(r"\b(?:__init__|__new__|constructor)$")
# The first sentence of a docstring, or of the comment with which a chunk starts.
_SUMMARY = re.compile(r'(?s)(?:"""|\A\s*(?:/\*\*?|//+|#))[\s*]*(.{1,200}?)(?:\.\s|\n\s*\n|"""|\*/|\n(?=func |def ))')
_WHERE = re.compile(r"(?i)^\W*where (?:is|are|do we|does|do|can)(?: an?| the)? ")
WEIGHTS = load_weights("moorline_server.answers", "places")


class PlaceFeatures(NamedTuple):
    """What speaks for a chunk as a place. Each is about 1 at its strongest."""

    score: float  # in the search
    rank: float
    name: float  # the similarity of its name to what is asked for
    summary: float  # and of its name with the sentence that describes it
    in_chunk: float  # the share of the question that the chunk holds
    in_name: float
    in_statement: float  # in its best statement, with the lines under which that stands
    fellows: float  # other good chunks of its class
    size: float  # a stub is near any question that shares a word with it
    branches: float  # what does the work decides something
    is_a_head: float  # and not the rest of a long definition
    only_declares: float  # a class's head, or a constructor
    is_not_code: float


@dataclass(frozen=True)
class PlaceCandidate:
    """A chunk, with what speaks for it."""

    hit: Hit
    features: PlaceFeatures

    @property
    def score(self) -> float:
        return weighted_sum(WEIGHTS, self.features._asdict())


def best_places(places: Sequence[PlaceCandidate]) -> list[Hit]:
    """The best first, and each definition once."""
    best = dict[tuple[str, str], Hit]()
    for place in sorted(places, key=lambda it: -it.score):
        best.setdefault((place.hit.path, place.hit.symbol), replace(place.hit, score=place.score))
    return list(best.values())


def places_in(pool: ChunkPool) -> list[PlaceCandidate]:
    fellows = Counter(it.owner for it in pool.chunks[:_FELLOWS] if it.is_code and it.hit.symbol)
    meanings = _meanings(pool)
    coverage = pool.matcher.coverage

    def features(rank: int, chunk: RetrievedChunk) -> PlaceFeatures:
        hit = chunk.hit
        own_name = hit.symbol.rpartition(".")[2]
        return PlaceFeatures(
            score=hit.score,
            rank=chunk.is_code / rank,
            name=meanings[rank - 1][0],
            summary=meanings[rank - 1][1],
            in_chunk=coverage(chunk.text),
            in_name=coverage(hit.symbol),
            in_statement=max((coverage(it.heading, it.text) for it in chunk.statements), default=0),
            fellows=fellows[chunk.owner] / _FELLOWS,
            size=math.log1p(len(stems(hit.excerpt))) / 4,
            branches=math.log1p(len(_BRANCH.findall(hit.excerpt))) / 3,
            is_a_head=bool(own_name and re.search(rf"(?<![\w.]){re.escape(own_name)} ?[(:<{{=]", hit.excerpt)),
            only_declares=bool(_CLASS.search(hit.excerpt) or _CONSTRUCTOR.search(hit.symbol)),
            is_not_code=not chunk.is_code,
        )

    return [PlaceCandidate(it.hit, features(rank, it)) for rank, it in enumerate(pool.chunks, 1)]


def _meanings(pool: ChunkPool) -> list[tuple[float, float]]:
    """The similarity of each chunk's name, and of its summary. In a whole chunk's vector, they are drowned."""
    hits = [it.hit for it in pool.chunks]
    found = ((hit, _SUMMARY.search(hit.excerpt)) for hit in reversed(hits))
    described = {(hit.path, hit.symbol): " ".join(match[1].split()) for hit, match in found if match}
    names = [" ".join(words_in(hit.symbol or hit.path)) for hit in hits]
    summaries = [f"{name}: {described.get((it.path, it.symbol), '')}" for name, it in zip(names, hits, strict=True)]
    rows = pool.compare([_WHERE.sub("", pool.question.text).rstrip("?")], [*names, *summaries])
    row = rows[0] if rows else [0.0] * 2 * len(hits)
    return list(zip(row[: len(hits)], row[len(hits) :], strict=True))
