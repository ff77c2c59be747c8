"""Gather the sources for a question, or none if the workspace says too little about it."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from moorline_indexer.documents.kinds import is_document
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.queries import names_spelled_as_code, rewrite, stems
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.search import Search
from moorline_indexer.lookup.structure import Relation, Structure
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers.routing import files_named_in
from moorline_server.answers.support import coverage

_SMALL_FILE_CHARACTERS = 3_500
_HITS, _HOPS, _COMMITS = 5, 2, 3
# A hit is evidence if the reranker believes in it, or if it is near in meaning and holds most of the question's words.
_RELEVANT, _IRRELEVANT, _NEAR, _COVERED = 0.0, -7.0, 0.62, 0.6
_LINK_COVERAGE = 0.2
_EXCERPT_CHARACTERS = 900


class Evidence:
    def __init__(self, resolver: Resolver, search: Search) -> None:
        self._sources, self._search, self._structure = resolver.sources, search, Structure(resolver)

    def small_file(self, question: str) -> list[Hit]:
        """The whole of the one file that the question names, if it fits."""
        paths = {path for name in files_named_in(question) for path in self._structure.files_named(name)}
        if len(paths) != 1:
            return []
        chunks, path = self._sources.catalog.chunks_of(min(paths)), min(paths)
        if is_document(path):
            hits = [Hit.of(chunk, ("file",)) for chunk in chunks]
        else:
            text = mask_secrets(self._sources.text_of(path)).rstrip()
            hits = [Hit(path, 1, text.count("\n") + 1, "", text, ("file",))] if text else []
        return hits if sum(len(hit.excerpt) for hit in hits) <= _SMALL_FILE_CHARACTERS else []

    def commits(self, question: str) -> list[Hit]:
        """Those whose message fits the question, or that touch the file of a name in it."""
        names = [*files_named_in(question), *names_spelled_as_code(question)]
        files = {place.path for name in names for place in self._structure.locate(name)}
        topic = " ".join(stems(question) - stems("changed added removed introduced last commit history switched"))

        def fit(hit: Hit) -> float:
            touched = hit.excerpt.rpartition("Files: ")[2].split(", ")
            return coverage(topic, hit) + 0.5 * bool(files.intersection(touched))

        hits = [Hit.of(chunk, ("history",)) for chunk in self._sources.catalog.commits()]
        hits.sort(key=lambda hit: (round(fit(hit), 2), hit.excerpt.rpartition("Committed on ")[2][:10]), reverse=True)
        return [hit for hit in hits[:_COMMITS] if fit(hit) >= max(0.5, fit(hits[0]) - 0.25)]

    def retrieved(self, question: str) -> list[Hit]:
        hits = self._search.find(question, _HITS)
        parts = [" ".join(query.words) for query in rewrite(question)]
        names = [name for name in names_spelled_as_code(question) if len(name) > 3]
        is_unknown = bool(names) and not any(
            self.exists(name) or any(name in it.excerpt for it in hits) for name in names
        )
        if is_unknown or not any(_is_evidence(part, hit) for hit in hits for part in parts):
            return []
        hits = [hit for hit in hits if hit is hits[0] or hit.relevance is None or hit.relevance > _IRRELEVANT - 2]
        return [_trimmed(question, hit) for hit in (*hits[:2], *self._linked(question, hits), *hits[2:])]

    def exists(self, name: str) -> bool:
        is_spelled = name.isidentifier() and any(
            name in it.text for it in self._sources.catalog.chunks_naming([name], 3)
        )
        return is_spelled or bool(self._structure.files_named(name) or self._structure.locate(name))

    def _linked(self, question: str, hits: Sequence[Hit]) -> list[Hit]:
        """From the best definition, hop by hop to the callee or the caller that holds most of the question."""
        chain, seen = list[Hit](), {(hit.path, hit.symbol) for hit in hits}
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
            here = max(options, key=lambda hit: coverage(question, hit), default=None)
            here = here if here and (len(options) == 1 or coverage(question, here) >= _LINK_COVERAGE) else None
            if here:
                seen.add((here.path, here.symbol))
                chain.append(here)
        return chain


def _is_evidence(question: str, hit: Hit) -> bool:
    share, is_near = coverage(question, hit), hit.distance is not None and hit.distance < _NEAR
    if hit.relevance is not None and not _IRRELEVANT < hit.relevance < _RELEVANT:
        return hit.relevance >= _RELEVANT or (share == 1 and is_near)
    return share >= (_COVERED if is_near else 0.75)


def _trimmed(question: str, hit: Hit) -> Hit:
    """The run of a long hit's lines that holds most of the question."""
    lines = hit.excerpt.split("\n")
    if len(hit.excerpt) <= _EXCERPT_CHARACTERS or len(lines) != hit.end_line - hit.start_line + 1:
        return hit
    wanted, held = stems(question), [stems(line) for line in lines]
    windows = []
    for start in range(len(lines)):
        end, size = start, 0
        while end < len(lines) and (end == start or size + len(lines[end].strip()) <= _EXCERPT_CHARACTERS):
            end, size = end + 1, size + len(lines[end].strip()) + 1
        windows.append((len(wanted & set().union(*held[start:end])), -start, end))
    _, back, end = max(windows)
    return replace(
        hit, start_line=hit.start_line - back, end_line=hit.start_line + end - 1, excerpt="\n".join(lines[-back:end])
    )
