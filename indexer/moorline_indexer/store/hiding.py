"""A way into the catalog that leaves out some lines of one file, as if they had not been written yet."""

from collections import Counter
from pathlib import Path

from moorline_indexer.store.catalog import Catalog, StoredChunk, StoredSymbol
from moorline_indexer.words import names_in

# A shorter function is mostly a stub, or hands its work on.
_LEAST_LINES = 3


class HidingCatalog(Catalog):
    """No search finds a chunk that holds a hidden line, and no count includes it. The file itself is not changed."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._hidden_path = ""
        self._hidden_lines = range(0)
        self._hidden_names = Counter[str]()  # in lower case, each with the number of hidden chunks that spell it

    def long_functions(self) -> list[StoredSymbol]:
        condition = "kind IN ('function', 'method') AND NOT is_local AND end_line - line >= ?"
        return super()._symbols(f"WHERE {condition} ORDER BY path, line", _LEAST_LINES)

    def hide(self, path: str, first_line: int, last_line: int) -> None:
        """In the place of what was hidden before. Lines count from 1."""
        self._hidden_path = path
        self._hidden_lines = range(first_line, last_line + 1)
        chunks = filter(self._is_hidden, super()._chunks("WHERE path = ?", path))
        self._hidden_names = Counter(name for chunk in chunks for name in set(names_in(chunk.text.lower())))

    def text_of(self, path: str) -> str:
        """The whole file, for the caller to cut. A resolver reads the hidden one from its buffer."""
        return "".join(it.text for it in super()._chunks("WHERE path = ? ORDER BY start_line, chunks.id", path))

    def chunks_spelling(self, name: str) -> int:
        return max(0, super().chunks_spelling(name) - self._hidden_names[name.lower()])

    def spells_prefix(self, prefix: str) -> bool:
        query = "SELECT term, doc FROM name_counts WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT ?2"
        most = 1 + sum(name.startswith(prefix.lower()) for name in self._hidden_names)
        return any(count > self._hidden_names[name] for name, count in self.rows(query, prefix.lower(), most))

    def _matching(self, table: str, expression: str, limit: int) -> list[tuple[StoredChunk, float]]:
        return [it for it in super()._matching(table, expression, limit) if not self._is_hidden(it[0])]

    def _chunks(self, clause: str, *values: object) -> list[StoredChunk]:
        return [it for it in super()._chunks(clause, *values) if not self._is_hidden(it)]

    def _symbols(self, clause: str, *values: object) -> list[StoredSymbol]:
        found = super()._symbols(clause, *values)
        return [it for it in found if it.path != self._hidden_path or it.symbol.line not in self._hidden_lines]

    def _is_hidden(self, chunk: StoredChunk) -> bool:
        lines = self._hidden_lines
        return chunk.path == self._hidden_path and chunk.start_line < lines.stop and chunk.end_line >= lines.start
