"""Retrieve the sources from which a question is answered."""

import posixpath
from collections.abc import Sequence
from itertools import zip_longest

from moorline_indexer.documents.kinds import is_document
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import names_spelled_as_code, parts_of, stems
from moorline_indexer.search.ranked import Search
from moorline_indexer.search.structure import Relation, Structure
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers.candidates import ChunkPool, pool_for
from moorline_server.answers.facts import best_snippets, facts_in
from moorline_server.answers.matching import Compare
from moorline_server.answers.places import best_places, places_in
from moorline_server.answers.question import Question
from moorline_server.answers.routing import files_named_in

# About what fits in the prompt.
_SMALL_FILE_CHARACTERS = 3_500
# A small model is misled by more sources than these, and a person does not read more places or commits.
_SNIPPETS = 4
_HOPS = 2
_PLACES = 5
_COMMITS = 3
# Of several callees, one is followed only if it has something to do with the question.
_LINK_COVERAGE = 0.2
# A commit fits if it holds half of the question, or touches a file that the question names.
_COMMIT_FIT = 0.5
_ABOUT_CHANGE = stems("change added removed introduced last commit history switched")


class SourceFinder:
    """Finds the files, commits, places and snippets that bear on a question."""

    def __init__(self, resolver: Resolver, search: Search, compare: Compare) -> None:
        self._sources = resolver.sources
        self._search = search
        self._structure = Structure(resolver)
        self._compare = compare

    def questions_in(self, text: str) -> list[Question]:
        return [Question.of(part, self._sources.catalog) for part in parts_of(text)]

    def small_file(self, question: str) -> list[Hit]:
        """The whole of the one file that the question names, if it fits."""
        paths = {path for name in files_named_in(question) for path in self._structure.files_named(name)}
        if len(paths) != 1:
            return []
        path = min(paths)
        if is_document(path):
            hits = [Hit.of(chunk, ("file",)) for chunk in self._sources.catalog.chunks_of(path)]
        else:
            text = mask_secrets(self._sources.text_of(path), path).rstrip()
            hits = [Hit(path, 1, text.count("\n") + 1, "", text, ("file",))] if text else []
        return hits if sum(len(hit.excerpt) for hit in hits) <= _SMALL_FILE_CHARACTERS else []

    def commits(self, question: str) -> list[Hit]:
        """Those whose message fits the question, or that touch the file of a name in it. The latest come first."""
        names = [*files_named_in(question), *names_spelled_as_code(question)]
        files = {place.path for name in names for place in self._structure.locate(name)}
        topic = stems(question) - _ABOUT_CHANGE

        def fit(hit: Hit) -> float:
            touched = hit.excerpt.rpartition("Files: ")[2].split(", ")
            share = len(topic & stems(hit.excerpt)) / max(1, len(topic))
            return share + _COMMIT_FIT * bool(files.intersection(touched))

        hits = [Hit.of(chunk, ("history",)) for chunk in self._sources.catalog.commits()]
        hits.sort(key=lambda hit: (round(fit(hit), 2), hit.excerpt.rpartition("Committed on ")[2][:10]), reverse=True)
        return [hit for hit in hits[:_COMMITS] if fit(hit) >= max(_COMMIT_FIT, fit(hits[0]) - _COMMIT_FIT / 2)]

    def pools(self, questions: Sequence[Question]) -> list[ChunkPool]:
        """One for each question for which anything is retrieved."""
        known = (it for it in questions if it.weights.shares and self._knows_a_name(it))
        pools = (pool_for(it, self._search, self._sources, self._compare) for it in known)
        return [pool for pool in pools if pool.chunks]

    def places(self, pools: Sequence[ChunkPool]) -> list[Hit]:
        return _in_turn([best_places(places_in(pool)) for pool in pools])[:_PLACES]

    def snippets(self, pools: Sequence[ChunkPool]) -> list[Hit]:
        """An explanation also gets what the best definition leads to."""
        hits = _in_turn([best_snippets(facts_in(pool)) for pool in pools])[:_SNIPPETS]
        question = pools[0].question
        linked = self._linked(question, hits) if question.wants_explanation else []
        return [*hits[:2], *linked, *hits[2:]]

    def _knows_a_name(self, question: Question) -> bool:
        """False if the question is about names that no indexed text spells. What is near them is something else."""
        names = [name.rpartition(".")[2].lower() for name in names_spelled_as_code(question.text)]
        if not names or any(map(self._sources.catalog.chunks_spelling, names)):
            return True
        hits = self._search.candidates(question.text, _PLACES)  # the catalog counts names in code, and not in prose
        return any(name in f"{hit.path} {hit.excerpt}".lower() for hit in hits for name in names)

    def _linked(self, question: Question, hits: Sequence[Hit]) -> list[Hit]:
        """From the best definition, hop by hop to the callee or the caller that holds most of the question."""

        def coverage(hit: Hit) -> float:
            return question.weights.coverage(stems(f"{hit.symbol} {hit.excerpt}"))

        chain = list[Hit]()
        seen = {(hit.path, hit.symbol) for hit in hits}
        here = next((hit for hit in hits[:2] if hit.symbol and not is_document(hit.path) and hit.is_in_a_file), None)
        while here and len(chain) < _HOPS:
            name = f"{posixpath.splitext(here.path)[0]}.{here.symbol}"
            relations = [Relation.CALLEES, *([] if chain or "." in here.symbol else [Relation.CALLERS])]
            links = [hit for relation in relations for hit in self._structure.find(name, relation) if hit.is_exact]
            chunks = filter(None, (self._sources.catalog.chunk_at(hit.path, hit.line) for hit in links))
            options = [
                Hit.of(it, ("graph",))
                for it in chunks
                if (it.path, it.symbol) not in seen and it.path not in self._sources.buffers
            ]
            here = max(options, key=coverage, default=None)
            here = here if here and (len(options) == 1 or coverage(here) >= _LINK_COVERAGE) else None
            if here:
                seen.add((here.path, here.symbol))
                chain.append(here)
        return chain


def _in_turn(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """The parts of a compound question take turns, and what answers two of them stands once."""
    hits = (hit for row in zip_longest(*rankings) for hit in row if hit)
    return list({(hit.path, hit.page, hit.start_line): hit for hit in hits}.values())
