"""Rank the statements that may hold the fact which a question asks for, and cut a snippet around each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from moorline_indexer.search.hits import Hit
from moorline_indexer.words import names_in
from moorline_server.answers.candidates import ChunkPool, RetrievedChunk
from moorline_server.answers.statements import Statement
from moorline_server.weights import load_weights, weighted_sum

# So many of the best statements are embedded, which takes a tenth of a second, and only so much of each.
_EMBEDDED = 24
_EMBEDDED_CHARACTERS = 300
# What a reader takes in at a glance, and what leaves room for several sources in a small model's prompt.
_EXCERPT_CHARACTERS = 900
# A changelog words a fact just as a question does, and may be out of date. No fit can learn that from the few questions
# whose answer has changed, so it starts as far behind as a statement that lacks the form of an answer.
_PAST = -4.0
WEIGHTS = load_weights("moorline_server.answers", "facts")


class FactFeatures(NamedTuple):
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


@dataclass(frozen=True)
class FactCandidate:
    """A statement in its chunk, with what speaks for it."""

    hit: Hit
    statement: Statement
    features: FactFeatures
    is_past: bool

    @property
    def score(self) -> float:
        return weighted_sum(WEIGHTS, self.features._asdict()) + _PAST * self.is_past

    def trimmed(self) -> Hit:
        """A long chunk is cut to the lines around the statement: one below and one above at a time."""
        hit = replace(self.hit, score=self.score)
        lines = hit.excerpt.split("\n")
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


def best_snippets(facts: Sequence[FactCandidate]) -> list[Hit]:
    """The best first, and each chunk once."""
    best = dict[Hit, FactCandidate]()
    for fact in sorted(facts, key=lambda it: -it.score):
        best.setdefault(fact.hit, fact)
    return [it.trimmed() for it in best.values()]


def facts_in(pool: ChunkPool) -> list[FactCandidate]:
    """The statements that are best by their words, with their meaning added."""
    facts = sorted(_every_fact(pool), key=lambda it: -it.score)[:_EMBEDDED]
    texts = [f"{it.hit.symbol.rpartition(' > ')[2]}: {it.statement.text}"[:_EMBEDDED_CHARACTERS] for it in facts]
    if not (rows := pool.compare([pool.question.text], texts)):
        return facts
    return [replace(it, features=it.features._replace(meaning=value)) for it, value in zip(facts, rows[0], strict=True)]


def _every_fact(pool: ChunkPool) -> Iterator[FactCandidate]:
    question = pool.question
    coverage = pool.matcher.coverage
    mentions = _mentions_of_names(pool)
    for chunk in pool.chunks:
        for statement in chunk.statements:
            own = (statement.meant, statement.heading)
            name = statement.name_set if chunk.is_code else ""
            description = max(mentions.get(_scoped(name, chunk), [""]), key=lambda it: coverage(*own, it))
            features = FactFeatures(
                similarity=chunk.similarity,
                bm25=chunk.bm25,
                in_chunk=coverage(chunk.text),
                with_heading=coverage(*own, description),
                with_neighbours=coverage(*own, description, statement.neighbours),
                has_the_form=bool(question.candidates_in(statement.text)),
                has_a_literal=not (question.form or question.wants_explanation) and question.adds_a_literal(statement),
                sets_a_value=bool(name) and not question.wants_explanation,
                in_name_set=max(map(coverage, statement.names_set), default=0),
                sets_a_constant=name.isupper(),
                states_a_default=statement.states_a_default and not question.wants_explanation,
                names_a_library=question.wants_a_library and statement.names_a_library,
                is_a_call=statement.is_a_call,
                is_aside=chunk.is_aside,
            )
            yield FactCandidate(chunk.hit, statement, features, chunk.is_past)


def _mentions_of_names(pool: ChunkPool) -> dict[tuple[str, ...], list[str]]:
    """For each name in code, the statements that spell it. A value and its description often stand apart."""
    mentions = defaultdict[tuple[str, ...], list[str]](list)
    for chunk in pool.chunks:
        for statement in chunk.statements if chunk.is_code else ():
            for name in names_in(statement.text):
                mentions[_scoped(name, chunk)].append(f"{chunk.hit.symbol} {statement.text}")
    return mentions


def _scoped(name: str, chunk: RetrievedChunk) -> tuple[str, ...]:
    """A constant means the same everywhere, and any other name only within its class or function."""
    return (name,) if name.isupper() else (name, *chunk.owner)
