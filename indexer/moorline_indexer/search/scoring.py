"""Score the chunks that a search's routes have found. Reads nothing: it is given all that it weighs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from moorline_indexer.search.file_roles import FileRole
from moorline_indexer.search.queries import Query, stems
from moorline_indexer.search.rarity import WordWeights
from moorline_indexer.store.catalog import StoredChunk

# A score is a cosine similarity, plus these shares of what the other routes say, each from 0 to 1.
# A query that describes what code does seldom has the code's words, so they only break ties. One that names a thing
# in the workspace, as a bug's title does, has the project's own words, and they count about as much as meaning.
_WORDS_IF_DESCRIBING = 0.03
_WORDS_IF_NAMING = 0.3
# To be the definition of a name in the query is nearly as good. To be called by a good hit breaks a tie.
_NAME = 0.25
_GRAPH = 0.02
# BM25 can be won with one rare word. These reward holding all of the query, and having it in the file's path.
_COVERAGE = 0.08
_PATH = 0.15
# A file with several good chunks is likelier to be about the query. Only a few count, or the largest file would win.
_FELLOWS = 3
_FELLOW_SHARE = 0.3
# The chunk at this rank stands for a chance match, and a fellow counts by how far it exceeds that.
_CHANCE_RANK = 60
# People search for the code to read or change, unless their query asks for one of these.
_ASIDE = {
    FileRole.TEST: (0.75, re.compile(r"\b(?:test|spec|fixture|benchmark)")),
    FileRole.HISTORY: (0.75, re.compile(r"\b(?:chang|commit|releas|version|history)")),
    FileRole.INERT: (0.7, re.compile(r"migrat|deprecat|vendor|legacy|generated")),
}
# Shorter parts of a path, such as `io` or the `d` of `d01`, are in a query by chance.
_PATH_LETTERS = 3


@dataclass
class FoundChunk:
    """A chunk, with what each route says of it."""

    chunk: StoredChunk
    role: FileRole
    strengths: dict[str, float]  # by route. The vector's is a similarity, and the others go from 0 to 1
    distance: float | None = None


def scores_of(candidates: Sequence[FoundChunk], query: Query, weights: WordWeights, floor: float) -> list[float]:
    """`floor` is the similarity of what Chroma did not return, and 0 while there are no vectors."""
    in_paths = {it.chunk.path: weights.coverage(_path_stems(it.chunk.path)) for it in candidates}
    is_naming = query.is_literal or any(in_paths.values()) or not floor
    shares = {"words": _WORDS_IF_NAMING if is_naming else _WORDS_IF_DESCRIBING, "name": _NAME, "graph": _GRAPH}

    def own_score(candidate: FoundChunk) -> float:
        routes = sum(share * candidate.strengths.get(route, 0) for route, share in shares.items())
        coverage = len(weights.shares.keys() & stems(candidate.chunk.text)) / max(1, len(weights.shares))
        meaning = candidate.strengths.get("vector", floor)
        return meaning + routes + _COVERAGE * coverage + _PATH * in_paths[candidate.chunk.path]

    own = [own_score(it) for it in candidates]
    support = _support_by_file(candidates, own)
    words = " ".join(query.words)
    factors = {role: factor for role, (factor, asks) in _ASIDE.items() if not asks.search(words)}
    return [
        (score + support[it.chunk.path]) * factors.get(it.role, 1) for it, score in zip(candidates, own, strict=True)
    ]


def _support_by_file(candidates: Sequence[FoundChunk], scores: Sequence[float]) -> Mapping[str, float]:
    """What a file's chunks gain from the good ones that follow its best."""
    chance = min(sorted(scores, reverse=True)[:_CHANCE_RANK], default=0)
    excesses = defaultdict[str, list[float]](list)
    for candidate, score in zip(candidates, scores, strict=True):
        excesses[candidate.chunk.path].append(max(0, score - chance))
    return {path: _FELLOW_SHARE * sum(sorted(it, reverse=True)[1 : 1 + _FELLOWS]) for path, it in excesses.items()}


def _path_stems(path: str) -> set[str]:
    return {stem for stem in stems(posixpath.splitext(path)[0]) if len(stem) >= _PATH_LETTERS}
