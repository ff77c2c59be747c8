"""Choose the sources from which a question is answered: a whole file, commits, places or snippets."""

import posixpath
from collections.abc import Sequence
from itertools import zip_longest

from moorline_indexer.documents.kinds import is_document
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import names_spelled_as_code, stems
from moorline_indexer.search.structure import Relation, Structure
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers.candidates import ChunkPool
from moorline_server.answers.facts import best_snippets
from moorline_server.answers.places import best_places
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


def small_file(question: str, resolver: Resolver) -> list[Hit]:
    """The whole of the one file that the question names, if it fits."""
    paths = {path for name in files_named_in(question) for path in Structure(resolver).files_named(name)}
    if len(paths) != 1:
        return []
    path = min(paths)
    if is_document(path):
        hits = [Hit.of(chunk, ("file",)) for chunk in resolver.sources.catalog.chunks_of(path)]
    else:
        text = mask_secrets(resolver.sources.text_of(path), path).rstrip()
        hits = [Hit(path, 1, text.count("\n") + 1, "", text, ("file",))] if text else []
    return hits if sum(len(hit.excerpt) for hit in hits) <= _SMALL_FILE_CHARACTERS else []


def commits(question: str, resolver: Resolver) -> list[Hit]:
    """Those whose message fits the question, or that touch the file of a name in it. The latest come first."""
    names = [*files_named_in(question), *names_spelled_as_code(question)]
    files = {place.path for name in names for place in Structure(resolver).locate(name)}
    topic = stems(question) - _ABOUT_CHANGE

    def fit(hit: Hit) -> float:
        touched = hit.excerpt.rpartition("Files: ")[2].split(", ")
        share = len(topic & stems(hit.excerpt)) / max(1, len(topic))
        return share + _COMMIT_FIT * bool(files.intersection(touched))

    hits = [Hit.of(chunk, ("history",)) for chunk in resolver.sources.catalog.commits()]
    hits.sort(key=lambda hit: (round(fit(hit), 2), hit.excerpt.rpartition("Committed on ")[2][:10]), reverse=True)
    return [hit for hit in hits[:_COMMITS] if fit(hit) >= max(_COMMIT_FIT, fit(hits[0]) - _COMMIT_FIT / 2)]


def places(pools: Sequence[ChunkPool]) -> list[Hit]:
    return _in_turn([best_places(pool) for pool in pools])[:_PLACES]


def nearest(pool: ChunkPool) -> list[Hit]:
    """What search ranks first, and what is nearest in meaning, since one shared word can outrank that."""
    hits = sorted((it.hit for it in pool.chunks), key=lambda hit: -hit.score)
    return [hits[0], max(hits, key=lambda hit: hit.similarity)]


def snippets(pools: Sequence[ChunkPool], resolver: Resolver) -> list[Hit]:
    """An explanation also gets what the best definition leads to."""
    hits = _in_turn([best_snippets(pool) for pool in pools])[:_SNIPPETS]
    question = pools[0].question
    linked = _linked(question, hits, resolver) if question.wants_explanation else []
    return [*hits[:2], *linked, *hits[2:]]


def _linked(question: Question, hits: Sequence[Hit], resolver: Resolver) -> list[Hit]:
    """From the best definition, hop by hop to the callee or the caller that holds most of the question."""

    def coverage(hit: Hit) -> float:
        return question.weights.coverage(stems(f"{hit.symbol} {hit.excerpt}"))

    structure = Structure(resolver)
    chain = list[Hit]()
    seen = {(hit.path, hit.symbol) for hit in hits}
    here = next((hit for hit in hits[:2] if hit.symbol and not is_document(hit.path) and hit.is_in_a_file), None)
    while here and len(chain) < _HOPS:
        name = f"{posixpath.splitext(here.path)[0]}.{here.symbol}"
        relations = [Relation.CALLEES, *([] if chain or "." in here.symbol else [Relation.CALLERS])]
        links = [hit for relation in relations for hit in structure.find(name, relation) if hit.is_exact]
        chunks = filter(None, (resolver.sources.catalog.chunk_at(hit.path, hit.line) for hit in links))
        unseen = (it for it in chunks if (it.path, it.symbol) not in seen and it.path not in resolver.sources.buffers)
        options = [Hit.of(it, ("graph",)) for it in unseen]
        here = max(options, key=coverage, default=None)
        if here is None or (len(options) > 1 and coverage(here) < _LINK_COVERAGE):
            break
        seen.add((here.path, here.symbol))
        chain.append(here)
    return chain


def _in_turn(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """The parts of a compound question take turns, and what answers two of them stands once."""
    hits = (hit for row in zip_longest(*rankings) for hit in row if hit)
    return list({(hit.path, hit.page, hit.start_line): hit for hit in hits}.values())
