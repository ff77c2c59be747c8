"""Snippets from the catalog: definitions and real uses of the statement's names, and chunks that share rare names."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from moorline_indexer.store.catalog import Catalog, StoredChunk
from moorline_indexer.words import names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, cut_last_name, enclosing_callee
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.languages.registry import support_for
from moorline_server.languages.words import KEYWORDS

# Each of these costs a lookup before the first token can be decoded, and a prompt has room for few of them.
_MEMBERS = 12
_UNUSED_NAMES = 10
_STATEMENT_NAMES = 3
_USES_OF_A_NAME = 8
_USES_OF_AN_IMPORT = 4
# A function with more namesakes than this, such as `__init__`, has little in common with them.
_MAX_NAMESAKES = 8
# A name at the cursor with fewer letters than this is only begun, even if the workspace has a variable of that name.
_LIKELY_WHOLE = 4
# A query is made of this many lines above the cursor. Further up, the code is usually about something else.
QUERY_LINES = 8
# Ranking costs time for each line retrieved, and BM25 for each name in the query.
_WORD_SEARCH_CHUNKS = 24
_QUERY_NAMES = 12
# A name in more chunks than this says little, and ranking its matches is what makes a query slow.
_COMMON_NAME_CHUNKS = 400
# A name that was written this many names earlier must be e times as rare to count as much.
_NAMES_PER_NAT = 8


def definitions(context: CursorContext, semantics: Semantics) -> Iterator[Snippet]:
    wanted: list[tuple[StoredChunk, str]] = []
    if callee := enclosing_callee(context.statement, context.language):
        wanted += [(it, f"defines `{callee}`, which is being called") for it in semantics.definitions(callee)]
    before, partial = cut_last_name(context.statement)
    if (slot := semantics.slot_after(before)).role is Role.ATTRIBUTE:
        members = semantics.member_definitions(slot.owner, partial, _MEMBERS)
        wanted += [(it, f"defines a member of `{slot.owner}`") for it in members]
    others: list[tuple[StoredChunk, str]] = []
    if not support_for(context.language).resolves_bare_names:
        for name in reversed(names_in(context.statement)[-_STATEMENT_NAMES:]):
            others += [(it, f"defines `{name}`") for it in semantics.definitions(name)]
    for name in sorted(semantics.scope.unused_globals)[:_UNUSED_NAMES]:
        others += [(it, f"defines `{name}`, imported and not used yet") for it in semantics.definitions(name)[:1]]
    for rank, (chunk, reason) in enumerate([*wanted, *others]):
        yield replace(Snippet.of(chunk, Source.EXACT, reason, rank), is_definition=True, is_wanted=rank < len(wanted))


def uses(context: CursorContext, semantics: Semantics, catalog: Catalog) -> Iterator[Snippet]:
    """Real uses of the names that the statement is about, and namesakes of the function being written."""
    nearby = _rarest(catalog, names_in("\n".join([*context.lines_above[-QUERY_LINES:], context.line_prefix])))
    before, begun = cut_last_name(context.statement)
    written = names_in(context.statement if len(begun) >= _LIKELY_WHOLE else before)
    for name in _rarest(catalog, written[-_STATEMENT_NAMES:]):
        for rank, chunk in enumerate(catalog.chunks_naming([name, *nearby], _USES_OF_A_NAME, all_of=[name])):
            yield Snippet.of(chunk, Source.EXACT, f"uses `{name}`", rank)
    for name in sorted(semantics.scope.unused_globals)[:_UNUSED_NAMES]:
        # A chunk that belongs to no symbol is most likely a file's imports, so more are fetched than are kept.
        found = catalog.chunks_naming([name, *nearby], 2 * _USES_OF_AN_IMPORT + 2, all_of=[name])
        for rank, chunk in enumerate([it for it in found if it.symbol][:_USES_OF_AN_IMPORT]):
            yield Snippet.of(chunk, Source.EXACT, f"uses `{name}`, imported and not used yet", rank)
    namesakes = catalog.symbols_named(context.function.name, _MAX_NAMESAKES + 1) if context.function else []
    for rank, stored in enumerate(namesakes if len(namesakes) <= _MAX_NAMESAKES else []):
        if namesake := catalog.chunk_at(stored.path, stored.symbol.line):
            yield Snippet.of(namesake, Source.EXACT, f"another `{stored.symbol.name}`", rank)


def by_words(context: CursorContext, catalog: Catalog) -> Iterator[Snippet]:
    code = [line for line in context.lines_above[-3 * QUERY_LINES :] if line.strip()][-QUERY_LINES:]
    names = _rarest(catalog, names_in(" ".join([*code, context.line_prefix])))
    names += [header.name for header in context.headers[-1:] if header.name not in names]
    for rank, chunk in enumerate(catalog.chunks_naming(names, _WORD_SEARCH_CHUNKS)):
        yield Snippet.of(chunk, Source.WORDS, "shares rare names with the lines above", rank)


def _rarest(catalog: Catalog, names: Sequence[str]) -> list[str]:
    """Those that stand in some chunk, but in few. The latest written are preferred."""
    latest_first = [name for name in dict.fromkeys(reversed(names)) if name not in KEYWORDS][: 4 * _QUERY_NAMES]
    counts = {name: catalog.chunks_spelling(name) for name in latest_first}
    useful = [name for name in latest_first if 0 < counts[name] <= _COMMON_NAME_CHUNKS]
    cost = {name: math.log(max(2, counts[name])) + age / _NAMES_PER_NAT for age, name in enumerate(useful)}
    return sorted(useful, key=cost.__getitem__)[:_QUERY_NAMES]
