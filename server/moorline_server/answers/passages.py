"""Rank the passages that may state a fact, each by its best statement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from moorline_indexer.search.hits import Hit
from moorline_indexer.words import names_in
from moorline_server.answers.candidates import Candidate, Pool
from moorline_server.answers.matching import Held
from moorline_server.answers.statements import Statement, statements_of

# So many of the best statements are embedded, which takes a tenth of a second, and only so much of each.
_EMBEDDED = 24
_EMBEDDED_CHARACTERS = 300
# What a reader takes in at a glance, and what leaves room for several sources in a small model's prompt.
_EXCERPT_CHARACTERS = 900
# A changelog words a fact just as a question does, and may be out of date. No fit can learn that from the few questions
# whose answer has changed, so it starts as far behind as a statement that lacks the form of an answer.
_PAST = -4.0


class FactSignals(NamedTuple):
    """What speaks for a statement as the answer. Each is about 1 at its strongest."""

    similarity: float  # of its chunk
    bm25: float
    in_chunk: float  # the share of the question that its chunk holds
    with_heading: float  # that it holds with its heading, and with what is said elsewhere of the name that it sets
    with_neighbours: float
    has_the_form: float  # a number for "how many", and so on
    has_a_literal: float  # for a question that wants a fact of no known form
    sets_a_value: float  # in the project's own code, and not in an example
    in_name_set: float  # the share of the question in the name to which it gives a value
    sets_a_constant: float
    states_a_default: float
    names_a_library: float  # for a question that asks for one
    is_a_call: float  # whose arguments are one caller's choice, or an example's
    is_aside: float
    meaning: float = 0  # the similarity of the statement itself


# Fitted by benchmarks/question_weights.py.
WEIGHTS = FactSignals(1.7, 3.2, 1.3, 0.6, 5.7, 4.7, 1.8, 1.2, 3.5, 1.4, 2.6, 4.4, -1.3, -1.3, 4.4)


@dataclass(frozen=True)
class Passage:
    """A statement in its chunk, with what speaks for it."""

    hit: Hit
    statement: Statement
    signals: FactSignals
    is_past: bool

    @property
    def score(self) -> float:
        return float(np.dot(self.signals, WEIGHTS)) + _PAST * self.is_past

    def trimmed(self) -> Hit:
        """A long chunk is cut to the lines around the statement: one below and one above at a time."""
        hit = replace(self.hit, score=self.score)
        lines = self.hit.excerpt.split("\n")
        is_verbatim = len(lines) == hit.end_line - hit.start_line + 1
        if len(hit.excerpt) <= _EXCERPT_CHARACTERS or not is_verbatim:
            return hit
        best = self.statement.row
        start = best
        end = best + 1
        size = 0
        for row in sorted(range(len(lines)), key=lambda row: abs(row - best - 0.75)):
            if (size := size + len(lines[row].strip())) > _EXCERPT_CHARACTERS:
                break
            start, end = min(start, row), max(end, row + 1)
        first = hit.start_line
        return replace(hit, start_line=first + start, end_line=first + end - 1, excerpt="\n".join(lines[start:end]))


def best_passages(passages: Sequence[Passage]) -> list[Hit]:
    """The best first, and each chunk once."""
    best = dict[Hit, Passage]()
    for passage in sorted(passages, key=lambda it: -it.score):
        best.setdefault(passage.hit, passage)
    return [it.trimmed() for it in best.values()]


def passages_in(pool: Pool) -> list[Passage]:
    """The statements that are best by their words, with their meaning added."""
    passages = sorted(_every_passage(pool), key=lambda it: -it.score)[:_EMBEDDED]
    texts = [f"{it.hit.symbol.rpartition(' > ')[2]}: {it.statement.text}"[:_EMBEDDED_CHARACTERS] for it in passages]
    if not (rows := pool.compare([pool.question.text], texts)):
        return passages
    return [
        replace(it, signals=it.signals._replace(meaning=value)) for it, value in zip(passages, rows[0], strict=True)
    ]


def _every_passage(pool: Pool) -> Iterator[Passage]:
    question = pool.question
    matcher = pool.matcher
    statements = [(it, statements_of(it.hit)) for it in pool.candidates]
    said = _said_of_names(pool, statements)
    for candidate, found in statements:
        in_chunk = matcher.coverage(matcher.held_by(candidate.text))
        for statement in found:
            own = matcher.held_by(statement.meant)
            heading = matcher.held_by(statement.heading)
            name = statement.name_set if candidate.is_code else ""
            described = max(
                said.get(_scoped(name, candidate), [own]), key=lambda it: matcher.coverage(own, heading, it)
            )
            signals = FactSignals(
                similarity=candidate.similarity,
                bm25=candidate.bm25,
                in_chunk=in_chunk,
                with_heading=matcher.coverage(own, heading, described),
                with_neighbours=matcher.coverage(own, heading, described, matcher.held_by(statement.neighbours)),
                has_the_form=bool(question.candidates_in(statement.text)),
                has_a_literal=not (question.form or question.wants_explanation) and question.adds_a_literal(statement),
                sets_a_value=bool(name) and not question.wants_explanation,
                in_name_set=max((matcher.coverage(matcher.held_by(it)) for it in statement.names_set), default=0),
                sets_a_constant=name.isupper(),
                states_a_default=statement.states_a_default and not question.wants_explanation,
                names_a_library=question.wants_a_library and statement.names_a_library,
                is_a_call=statement.is_a_call,
                is_aside=candidate.is_aside,
            )
            yield Passage(candidate.hit, statement, signals, candidate.is_past)


def _said_of_names(
    pool: Pool, statements: list[tuple[Candidate, tuple[Statement, ...]]]
) -> dict[tuple[str, ...], list[Held]]:
    """For each name that code sets, the statements that spell it. A value and its description often stand apart."""
    code = [(candidate, it) for candidate, found in statements if candidate.is_code for it in found]
    wanted = {_scoped(it.name_set, candidate) for candidate, it in code if it.name_set}
    said = defaultdict[tuple[str, ...], list[Held]](list)
    for candidate, statement in code:
        for key in wanted.intersection(_scoped(name, candidate) for name in names_in(statement.text)):
            said[key].append(pool.matcher.held_by(f"{candidate.hit.symbol} {statement.text}"))
    return said


def _scoped(name: str, candidate: Candidate) -> tuple[str, ...]:
    """A constant means the same everywhere, and any other name only within its class or function."""
    return (name,) if name.isupper() else (name, *candidate.owner)
