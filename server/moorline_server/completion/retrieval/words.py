"""Snippets by word search: chunks that share rare names with the lines above the cursor."""

import keyword
import math
from collections.abc import Iterator, Sequence

from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.snippet import Snippet, Source

# A query is made of this many lines above the cursor. Further up, the code is usually about something else.
QUERY_LINES = 8
# Ranking costs time for each line retrieved, and BM25 for each name in the query.
_CHUNKS = 24
_QUERY_NAMES = 12
# A name in more chunks than this says little, and ranking its matches is what makes a query slow.
_COMMON_NAME_CHUNKS = 400
# A name that was written this many names earlier must be e times as rare to count as much.
_NAMES_PER_NAT = 8


def by_words(context: CursorContext, catalog: Catalog) -> Iterator[Snippet]:
    code = [line for line in context.lines_above[-3 * QUERY_LINES :] if line.strip()][-QUERY_LINES:]
    names = rarest(catalog, names_in(" ".join([*code, context.line_prefix])))
    names += [header.name for header in context.headers[-1:] if header.name not in names]
    for rank, chunk in enumerate(catalog.chunks_naming(names, _CHUNKS)):
        yield Snippet.of(chunk, Source.WORDS, "shares rare names with the lines above", rank)


def rarest(catalog: Catalog, names: Sequence[str]) -> list[str]:
    """Those that stand in some chunk, but in few. The latest written are preferred."""
    latest_first = [name for name in dict.fromkeys(reversed(names)) if not keyword.iskeyword(name)][: 4 * _QUERY_NAMES]
    counts = {name: catalog.chunks_spelling(name) for name in latest_first}
    useful = [name for name in latest_first if 0 < counts[name] <= _COMMON_NAME_CHUNKS]
    cost = {name: math.log(max(2, counts[name])) + age / _NAMES_PER_NAT for age, name in enumerate(useful)}
    return sorted(useful, key=cost.__getitem__)[:_QUERY_NAMES]
