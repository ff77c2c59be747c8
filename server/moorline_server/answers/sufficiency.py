"""Decide whether a workspace speaks of what a question asks, or only of things near it."""

import math
from typing import NamedTuple

import numpy as np

from moorline_server.answers.candidates import Pool
from moorline_server.answers.statements import statements_of

# With no vectors, one chunk must hold this much of the question's own words.
_COVERED = 0.6
# The fewest chunks that any workspace had when the weights were fitted.
_SMALLEST = 24


class EvidenceSignals(NamedTuple):
    """What speaks for a pool holding an answer."""

    similarity: float  # of the nearest chunk
    fit: float  # the best sum of one chunk's similarity and the share of the question that it holds
    in_statement: float  # the most of the question that one statement holds, if it has the form of an answer
    names_a_stranger: float  # a product that the workspace never mentions
    size: float  # powers of ten above a hundred chunks: the more there are, the nearer one comes by chance
    bias: float = 1


# Log-odds that there is an answer, fitted by benchmarks/question_weights.py.
WEIGHTS = EvidenceSignals(12.0, 2.1, 4.9, -4.8, -2.3, -7.3)


def is_sufficient(pool: Pool) -> bool:
    if any(it.similarity for it in pool.candidates):
        return bool(np.dot(evidence_signals(pool), WEIGHTS) > 0)
    return any(pool.matcher.coverage(pool.matcher.held_by(it.text)) >= _COVERED for it in pool.candidates)


def evidence_signals(pool: Pool) -> EvidenceSignals:
    """Tests and changelogs count only where there is nothing else."""
    question = pool.question
    matcher = pool.matcher
    living = [it for it in pool.candidates if not it.is_aside] or pool.candidates
    statements = (it for candidate in living for it in statements_of(candidate.hit))
    answers = (it for it in statements if not question.form or question.candidates_in(it.text))
    return EvidenceSignals(
        similarity=max(it.similarity for it in living),
        fit=max(it.similarity + matcher.coverage(matcher.held_by(it.text)) for it in living),
        in_statement=max((matcher.coverage(matcher.held_by(f"{it.heading} {it.meant}")) for it in answers), default=0),
        names_a_stranger=question.names_a_stranger,
        size=math.log10(max(pool.chunks_searched, _SMALLEST) / 100),
    )
