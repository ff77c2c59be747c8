"""Snippets by meaning, from Chroma. The keeper answers on another thread, so no key has to wait for it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace

from moorline_indexer.store.catalog import Catalog
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.lookups import QUERY_LINES
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.models.backend import Stop

# The keys of chunks, each with its cosine distance.
Neighbours = Sequence[tuple[str, float]]
# Starts a search for this many neighbours of a text, and returns at once.
VectorSearch = Callable[[str, int], Future[Neighbours]]

_CHUNKS = 12
# Chroma's own filters are slow, so more are fetched, and those in other languages are dropped here.
_OVER_FETCH = 3
# The function's header and the start of its docstring say best what it is about.
_HEADER_LINES = 2
# A keeper in good health answers within this time. A later answer is taken in when it comes.
_GRACE_SECONDS = 0.1
# How often in that time a wait looks whether a key has ended it.
_LOOKS = 20


class VectorQuery:
    """One question to Chroma, whose answer serves the lines that are typed near the place where it was asked."""

    def __init__(self, context: CursorContext, search: VectorSearch) -> None:
        self._path = context.path
        self._row = context.row
        self._answer = search(_query(context), _OVER_FETCH * _CHUNKS)

    def wait_briefly(self, stop: Stop) -> None:
        for _ in range(_LOOKS):
            stop.check()
            wait([self._answer], _GRACE_SECONDS / _LOOKS)

    def neighbours_for(self, context: CursorContext) -> Neighbours:
        """Empty while the answer has not come."""
        is_near = context.path == self._path and abs(context.row - self._row) <= QUERY_LINES
        return self._answer.result() if is_near and self._answer.done() else ()


def by_meaning(context: CursorContext, catalog: Catalog, neighbours: Neighbours) -> Iterator[Snippet]:
    distances = dict(neighbours)
    rank = 0
    for chunk in catalog.chunks_with_keys(list(distances)) if distances else ():
        snippet = Snippet.of(chunk, Source.VECTOR, "near in meaning to the code being written", rank)
        if rank < _CHUNKS and snippet.usable_in(context.path):
            yield replace(snippet, distance=distances[chunk.key])
            rank += 1


def _query(context: CursorContext) -> str:
    masked = context.masked
    header = context.function
    start = header.row if header else max(0, context.row - QUERY_LINES)
    recent = max(start + _HEADER_LINES, context.row - QUERY_LINES)
    lines = [*masked.lines_above[start : start + _HEADER_LINES], *masked.lines_above[recent:], masked.line_prefix]
    return "\n".join([".".join(it.name for it in context.headers), *lines])
