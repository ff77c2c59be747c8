"""Snippets by meaning, from Chroma. The keeper answers on another thread, while the other sources are searched."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace

from moorline_indexer.store.catalog import Catalog
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.completion.retrieval.words import QUERY_LINES

# The keys of chunks, each with its cosine distance.
Neighbours = Sequence[tuple[str, float]]
# Starts a search for this many neighbours of a text, and returns at once.
VectorSearch = Callable[[str, int], Future[Neighbours]]

_CHUNKS = 12
# Chroma's own filters are slow, so more are fetched, and those in other languages are dropped here.
_OVER_FETCH = 3
# The function's header and the start of its docstring say best what it is about.
_HEADER_LINES = 2


def start_search(context: CursorContext, search: VectorSearch) -> Future[Neighbours]:
    masked, header = context.masked, context.function
    start = header.row if header else max(0, context.row - QUERY_LINES)
    recent = max(start + _HEADER_LINES, context.row - QUERY_LINES)
    lines = [*masked.lines_above[start : start + _HEADER_LINES], *masked.lines_above[recent:], masked.line_prefix]
    return search("\n".join([".".join(it.name for it in context.headers), *lines]), _OVER_FETCH * _CHUNKS)


def by_meaning(context: CursorContext, catalog: Catalog, neighbours: Neighbours) -> Iterator[Snippet]:
    distances, rank = dict(neighbours), 0
    for chunk in catalog.chunks_with_keys(list(distances)) if distances else ():
        snippet = Snippet.of(chunk, Source.VECTOR, "near in meaning to the code being written", rank)
        if rank < _CHUNKS and snippet.usable_in(context.path):
            yield replace(snippet, distance=distances[chunk.key])
            rank += 1
