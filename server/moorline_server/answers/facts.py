"""Rank the statements that may hold the fact which a question asks for, and cut a snippet around each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from moorline_indexer.search.file_roles import FileRole
from moorline_indexer.search.hits import Hit
from moorline_indexer.words import names_in
from moorline_server.answers.candidates import ChunkPool, RetrievedChunk
from moorline_server.answers.question import spells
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
_STATES_A_DEFAULT = re.compile(r"""(?i)\bdefaults?\b(?: value)?(?: to| is| of|:| ?=).{0,12}?(?:[\d`"']|true|false)""")
_NAMES_A_LIBRARY = re.compile(r"\bimport |\brequire\(|\binstall")
_CALL = re.compile(r"(?:\w+ = )?[\w.]+\(")
_LITERAL = re.compile(r"""(?<![\w.])\d+|``?[^`\s]+``?|"[^"\s]+"|'[^'\s]+'|\b[A-Z][A-Z\d_]{2,}\b|\b(?:True|False)\b""")
_WANTS_A_LIBRARY = re.compile(r"(?i)\b(?:what|which) (?:[\w-]+ )?(?:librar(?:y|ies)|packages?|dependenc(?:y|ies))\b")
_WEIGHTS = load_weights("moorline_server.answers", "facts")


@dataclass(frozen=True)
class FactCandidate:
    """A statement in its chunk, with what speaks for it."""

    hit: Hit
    statement: Statement
    features: dict[str, float]  # each is about 1 at its strongest
    is_past: bool  # in a changelog that was not asked for

    @property
    def score(self) -> float:
        return weighted_sum(_WEIGHTS, self.features) + _PAST * self.is_past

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


def best_snippets(pool: ChunkPool) -> list[Hit]:
    """The best first, and each chunk once."""
    best = dict[Hit, FactCandidate]()
    for fact in sorted(facts_in(pool), key=lambda it: -it.score):
        best.setdefault(fact.hit, fact)
    return [it.trimmed() for it in best.values()]


def facts_in(pool: ChunkPool) -> list[FactCandidate]:
    """The statements that are best by their words. The similarity of each to the question is then added."""
    facts = sorted(_every_fact(pool), key=lambda it: -it.score)[:_EMBEDDED]
    texts = [f"{it.hit.symbol.rpartition(' > ')[2]}: {it.statement.text}"[:_EMBEDDED_CHARACTERS] for it in facts]
    meanings = zip(facts, pool.similarities(pool.question.text, texts), strict=True)
    return [replace(fact, features=fact.features | {"meaning": meaning}) for fact, meaning in meanings]


def _every_fact(pool: ChunkPool) -> Iterator[FactCandidate]:
    question = pool.question
    coverage = pool.matcher.coverage
    mentions = _mentions_of_names(pool)
    wants_a_fact = not question.wants_explanation
    wants_a_library = bool(_WANTS_A_LIBRARY.search(question.text))
    for chunk in pool.chunks:
        for statement in chunk.statements:
            text = statement.text
            own = (statement.meant, statement.heading)
            name = statement.names_set[0] if chunk.is_code and statement.names_set else ""
            description = max(mentions.get(_scoped(name, chunk), [""]), key=lambda it: coverage(*own, it))
            new_literals = (it for it in _LITERAL.findall(text) if not spells(question.text, it.strip("`\"'")))
            features = {
                "similarity": chunk.similarity,
                "bm25": chunk.bm25,
                "in_chunk": coverage(chunk.text),
                "with_heading": coverage(*own, description),
                "with_neighbours": coverage(*own, description, statement.neighbours),
                "has_the_form": bool(question.candidates_in(text)),  # a number for "how many", and so on
                "has_a_literal": wants_a_fact and not question.form and any(new_literals),
                "sets_a_value": wants_a_fact and bool(name),  # in the project's own code, and not in an example
                "in_name_set": max(map(coverage, statement.names_set), default=0),
                "sets_a_constant": name.isupper(),
                "states_a_default": wants_a_fact and bool(_STATES_A_DEFAULT.search(text)),
                "names_a_library": wants_a_library and bool(_NAMES_A_LIBRARY.search(text)),
                # At a prompt, or with literals. Its arguments are one caller's choice, or an example's.
                "is_a_call": text.startswith((">>>", "...", "$")) or bool(statement.names_set and _CALL.match(text)),
                "is_aside": chunk.is_aside,
            }
            yield FactCandidate(chunk.hit, statement, features, chunk.is_aside and chunk.role is FileRole.HISTORY)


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
