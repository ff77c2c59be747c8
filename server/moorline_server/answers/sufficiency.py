"""Decide whether a workspace speaks of what a question asks, or only of things near it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from moorline_indexer.search.hits import Hit
from moorline_server.answers.candidates import ChunkPool
from moorline_server.weights import load_weights, weighted_sum

# With no vectors, one chunk must hold this much of the question's own words.
_COVERED = 0.6
# The fewest chunks that any workspace had when the weights were fitted.
_SMALLEST = 24
# Log-odds below which the workspace is said to have no answer.
_SURELY_NONE = -3.0
WEIGHTS = load_weights("moorline_server.answers", "sufficiency")


class SufficiencyFeatures(NamedTuple):
    """What speaks for a pool holding an answer."""

    similarity: float  # of the nearest chunk
    fit: float  # the best sum of one chunk's similarity and the share of the question that it holds
    in_statement: float  # the most of the question that one statement holds, if it has the form of an answer
    names_a_stranger: float  # a product that the workspace never mentions
    size: float  # powers of ten above a hundred chunks: the more there are, the nearer one comes by chance
    bias: float = 1


def is_sufficient(pool: ChunkPool) -> bool:
    if any(it.similarity for it in pool.chunks):
        return weighted_sum(WEIGHTS, sufficiency_features(pool)._asdict()) > 0
    return any(pool.matcher.coverage(it.text) >= _COVERED for it in pool.chunks)


def possible_answer(pools: Sequence[ChunkPool]) -> Hit | None:
    """For pools that are not sufficient: what the search ranks first, unless it is surely no answer."""
    for pool in pools:
        first = max((it.hit for it in pool.chunks), key=lambda hit: hit.score)
        if not first.is_weak or weighted_sum(WEIGHTS, sufficiency_features(pool)._asdict()) > _SURELY_NONE:
            return first
    return None


def sufficiency_features(pool: ChunkPool) -> SufficiencyFeatures:
    """Tests and changelogs count only where there is nothing else."""
    question = pool.question
    matcher = pool.matcher
    living = [it for it in pool.chunks if not it.is_aside] or pool.chunks
    statements = (it for chunk in living for it in chunk.statements)
    answers = (it for it in statements if not question.form or question.candidates_in(it.text))
    return SufficiencyFeatures(
        similarity=max(it.similarity for it in living),
        fit=max(it.similarity + matcher.coverage(it.text) for it in living),
        in_statement=max((matcher.coverage(f"{it.heading} {it.meant}") for it in answers), default=0),
        names_a_stranger=question.names_a_stranger,
        size=math.log10(max(pool.chunks_searched, _SMALLEST) / 100),
    )
