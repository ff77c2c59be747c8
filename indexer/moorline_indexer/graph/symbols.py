"""Find symbols by name, with unsaved buffers in place of their files."""

import re
from collections.abc import Mapping

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.store.catalog import Catalog, StoredSymbol

# No name is longer, and each letter of a query is a wildcard for SQLite to try.
_MAX_QUERY_CHARACTERS = 200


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
        name = stored.symbol.name.lower()
        is_value = stored.symbol.kind in ("attribute", "variable")
        return name != letters, not name.startswith(letters), letters not in name, is_value, len(name), stored.path

    owned = (it for it in found if owner in f"{it.path.replace('/', '.')}.{it.symbol.qualified}".lower())
    return sorted(owned, key=rank)[:limit]
