"""Decide whether a workspace speaks of what a question asks, or only of things near it."""

import math

from moorline_server.answers.candidates import ChunkPool
from moorline_server.weights import load_weights, weighted_sum

# With no vectors, one chunk must hold this much of the question's own words.
_COVERED = 0.6
# The fewest chunks that any workspace had when the weights were fitted.
_SMALLEST = 24
_WEIGHTS = load_weights("moorline_server.answers", "sufficiency")


def is_sufficient(pool: ChunkPool) -> bool:
    if any(it.similarity for it in pool.chunks):
        return weighted_sum(_WEIGHTS, sufficiency_features(pool)) > 0
    return any(pool.matcher.coverage(it.text) >= _COVERED for it in pool.chunks)


def sufficiency_features(pool: ChunkPool) -> dict[str, float]:
    """What speaks for the pool holding an answer. Tests and changelogs count only where there is nothing else."""
    question = pool.question
    coverage = pool.matcher.coverage
    living = [it for it in pool.chunks if not it.is_aside] or pool.chunks
    statements = (it for chunk in living for it in chunk.statements)
    answers = (it for it in statements if not question.form or question.candidates_in(it.text))
    return {
        "similarity": max(it.similarity for it in living),
        "fit": max(it.similarity + coverage(it.text) for it in living),
        "in_statement": max((coverage(f"{it.heading} {it.meant}") for it in answers), default=0),
        "names_a_stranger": question.names_a_stranger,
        "size": math.log10(max(pool.chunks_searched, _SMALLEST) / 100),  # among more, one comes nearer by chance
        "bias": 1,
    }
