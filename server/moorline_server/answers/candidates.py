"""Gather the chunks among which a question's answer is looked for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from moorline_indexer.languages.sources import Sources
from moorline_indexer.search.file_roles import FileRole, role_of_path
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import names_spelled_as_code, rewrite
from moorline_indexer.search.ranked import Search
from moorline_indexer.store.catalog import StoredChunk
from moorline_server.answers.matching import Compare, WordMatcher
from moorline_server.answers.question import Question
from moorline_server.answers.statements import Statement, statements_of, text_of
from moorline_server.languages.words import INITIALISERS

# The line that states a fact often stands in a chunk that is mostly about something else, and so ranks low. A manual
# can crowd the code out, and each kind gets its own room. More found no further answers.
_SEARCHED = 80
_OF_CODE = 20
_OF_THE_REST = 15
_BESIDE_A_PLACE = 4
# The catalog counts names in code alone. One in prose would be among this many hits.
_READ_FOR_A_NAME = 5
# The best chunks of code bring along those that set what they speak of.
_FOLLOWED = 4
_MAX_CONSTANTS = 4
_CONSTANT = re.compile(r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b")
# What holds now is in the code, the settings and the manual. These count in full only if they are asked for.
_ASIDE = {
    FileRole.TEST: re.compile(r"(?i)\b(?:tests?|tested|fixtures?)\b"),
    FileRole.EXAMPLE: re.compile(r"(?i)\b(?:example|sample|demo)"),
    FileRole.HISTORY: re.compile(r"(?i)\bchangelog|\b(?:was|were|did) .*\b(?:add|introduc|remov|drop|deprecat|releas)"),
    FileRole.INERT: re.compile(r"(?i)\b(?:deprecated|vendored|migrations?)\b"),
}


@dataclass(frozen=True)
class RetrievedChunk:
    """A chunk that may answer a question, with what the search knows of it."""

    hit: Hit
    similarity: float  # to the question, by cosine; 0 while there are no vectors
    bm25: float  # as a share of the best
    role: FileRole
    is_aside: bool  # a test, an example, a changelog or dead code, none of which was asked for

    @property
    def text(self) -> str:
        return text_of(self.hit)

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return statements_of(self.hit)

    @property
    def is_code(self) -> bool:
        return self.role is not FileRole.DOCUMENT and not self.is_aside

    @property
    def owner(self) -> tuple[str, str]:
        """Its file, and its outermost class or function."""
        return self.hit.path, self.hit.symbol.partition(".")[0]


@dataclass(frozen=True)
class ChunkPool:
    """The chunks retrieved for one question, and the means to compare them with it."""

    question: Question
    chunks: Sequence[RetrievedChunk]
    matcher: WordMatcher
    compare: Compare
    chunks_searched: int

    def similarities(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """All are 0 while there is no embedder."""
        return next(iter(self.compare([query], texts)), [0.0] * len(texts))


def pools_for(questions: Sequence[Question], search: Search, sources: Sources, compare: Compare) -> list[ChunkPool]:
    """One for each question for which anything is retrieved."""
    known = (it for it in questions if it.weights.shares and _knows_a_name(it, search, sources))
    pools = (_pool_for(it, search, sources, compare) for it in known)
    return [pool for pool in pools if pool.chunks]


def _knows_a_name(question: Question, search: Search, sources: Sources) -> bool:
    """False if the question is about names that no indexed text spells. What is near them is something else."""
    names = [name.rpartition(".")[2].lower() for name in names_spelled_as_code(question.text)]
    if not names or any(map(sources.catalog.chunks_spelling, names)):
        return True
    hits = search.candidates(question.text, _READ_FOR_A_NAME)
    return any(name in f"{hit.path} {hit.excerpt}".lower() for hit in hits for name in names)


def _pool_for(question: Question, search: Search, sources: Sources, compare: Compare) -> ChunkPool:
    hits = search.candidates(question.text, _SEARCHED)
    words = [word for query in rewrite(question.text) for word in query.words]
    matches = sources.catalog.chunks_with_words(words, 4 * _SEARCHED)
    bm25 = {(it.path, it.page, it.start_line): score / (matches[0][1] or 1) for it, score in matches}
    # What only its words brought up is at best as near in meaning as the furthest of the others.
    furthest = min((hit.similarity for hit in hits if hit.distance is not None), default=0.0)

    def retrieved(hit: Hit) -> RetrievedChunk:
        role = role_of_path(hit.path)
        is_aside = role in _ASIDE and not _ASIDE[role].search(question.text)
        strength = bm25.get((hit.path, hit.page, hit.start_line), 0)
        return RetrievedChunk(hit, hit.similarity or furthest, strength, role, is_aside)

    found = [retrieved(hit) for hit in hits if hit.is_in_a_file or not question.wants_a_place]
    code = [it for it in found if it.is_code][:_OF_CODE]
    rest = [it for it in found if not it.is_code][: _BESIDE_A_PLACE if question.wants_a_place else _OF_THE_REST]
    kept = {it.hit.place + it.hit.excerpt: it for it in code + rest}
    for best in () if question.wants_a_place else code[:_FOLLOWED]:
        for chunk in _setting_for(best.hit, sources):
            if chunk and chunk.path not in sources.buffers:
                hit = Hit.of(chunk, ("graph",))
                kept.setdefault(hit.place + hit.excerpt, retrieved(hit))
    matcher = WordMatcher(question, (it.text for it in kept.values() if not it.is_aside), compare)
    return ChunkPool(question, list(kept.values()), matcher, compare, sources.catalog.chunk_count())


def _setting_for(hit: Hit, sources: Sources) -> Iterator[StoredChunk | None]:
    """Where a chunk's values stand: in its own signature, in its class's constructor, and in the constants it names."""
    catalog = sources.catalog
    owner = hit.symbol.partition(".")[0]
    for stored in catalog.symbols_of(hit.path):
        if stored.symbol.qualified in (hit.symbol, *(f"{owner}.{it}" for it in INITIALISERS)):
            yield catalog.chunk_at(hit.path, stored.symbol.line)
    for name in list(dict.fromkeys(_CONSTANT.findall(hit.excerpt)))[:_MAX_CONSTANTS]:
        if len(found := catalog.symbols_named(name, 2)) == 1:
            yield catalog.chunk_at(found[0].path, found[0].symbol.line)
