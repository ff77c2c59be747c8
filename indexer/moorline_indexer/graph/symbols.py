"""Find symbols by name, with unsaved buffers in place of their files."""

import contextlib
import re
import threading
from collections.abc import Mapping

from cachetools import LRUCache, cached

from moorline_indexer.store.catalog import Catalog, StoredSymbol
from moorline_indexer.syntax.analysis import Analysis, analyse
from moorline_indexer.syntax.languages import Language, language_of, may_be_script, parsed_language_of
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import UnparsableError
from moorline_indexer.workspace.secrets import mask_secrets

# No name is longer, and each letter of a query is a wildcard for SQLite to try.
_MAX_QUERY_CHARACTERS = 200
# Only generated code defines one name more often.
_MAX_NAMESAKES = 5_000
# Every open buffer is looked at for each key, so all of them must fit: this is several hundred ordinary files.
_MAX_ANALYSED_CHARACTERS = 8_000_000
# What an analysis weighs besides its text, so that empty ones are dropped too.
_ENTRY_CHARACTERS = 1_000


def find_symbols(catalog: Catalog, buffers: Mapping[str, str], query: str, limit: int) -> list[StoredSymbol]:
    """Symbols whose name has the query's letters in order, best first. `Class.name` narrows by the owner."""
    owner, _, letters = "".join(query.lower().split())[:_MAX_QUERY_CHARACTERS].rpartition(".")
    pattern = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in letters))
    catalog.version()
    found = [stored for stored in catalog.symbols_like(letters, 10 * limit) if stored.path not in buffers]
    for path, text in buffers.items():
        symbols = analyse_buffer(path, text).outline.symbols
        found += [StoredSymbol(path, symbol) for symbol in symbols if pattern.match(symbol.name.lower())]

    def rank(stored: StoredSymbol) -> tuple[object, ...]:
        symbol = stored.symbol
        name = stored.symbol.name.lower()
        is_value = symbol.kind in ("attribute", "variable")
        return name != letters, not name.startswith(letters), letters not in name, is_value, len(name), stored.path

    owned = (
        stored for stored in found if owner in f"{stored.path.replace('/', '.')}.{stored.symbol.qualified}".lower()
    )
    return sorted(owned, key=rank)[:limit]


def stored_language_of(catalog: Catalog, buffers: Mapping[str, str], path: str) -> Language:
    """The language of a file whose text is not at hand. Only a script's first line is read."""
    if path in buffers or not may_be_script(path):
        return language_of(path, buffers.get(path, ""))
    first = catalog.chunk_at(path, 1)
    return language_of(path, first.text if first else "")


def _weight(analysis: Analysis) -> int:
    return _ENTRY_CHARACTERS + sum(len(chunk.text) for chunk in analysis.chunks)


@cached(LRUCache(_MAX_ANALYSED_CHARACTERS, _weight), lock=threading.Lock())
def analyse_buffer(path: str, text: str) -> Analysis:
    """The symbols, imports and chunks of unsaved text. Empty if it is not source code, or cannot be parsed."""
    if language := parsed_language_of(path, text):
        with contextlib.suppress(UnparsableError):
            return analyse(text, language, masked=mask_secrets(text, path), being_edited=True)
    return Analysis()


def symbols_named(catalog: Catalog, buffers: Mapping[str, str], name: str) -> list[StoredSymbol]:
    found = [stored for stored in catalog.symbols_named(name, _MAX_NAMESAKES) if stored.path not in buffers]
    for path, text in buffers.items():
        symbols = analyse_buffer(path, text).outline.symbols if name in text else ()
        found += [StoredSymbol(path, symbol) for symbol in symbols if symbol.name == name]
    return found


def symbols_of(catalog: Catalog, buffers: Mapping[str, str], path: str) -> list[Symbol]:
    if path in buffers:
        return list(analyse_buffer(path, buffers[path]).outline.symbols)
    return [stored.symbol for stored in catalog.symbols_of(path)]
