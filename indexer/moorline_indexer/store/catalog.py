"""Read the catalog, from any process.

A catalog that is missing or being rebuilt reads as empty. Any other failure raises, and is never "no rows".
"""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorline_indexer.documents.commits import COMMITS
from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.store.schema import NOT_TEXT, SET_ASIDE, TABLES, marks_for
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol

# Pieces of SQL that several queries share. The columns are in the order of the fields that they fill.
_COLUMNS = "path, start_line, end_line, symbol, text, key, page"
_CHUNKS = "chunks JOIN files ON files.id = chunks.file"
_IS_FILE = f"problem = '' AND path NOT LIKE '{COMMITS}%'"
_SYMBOL = (
    "SELECT path, name, qualified, kind, line, name_column, start_line, end_line, signature, bases, is_local "
    "FROM symbols JOIN files ON files.id = symbols.file"
)


@dataclass(frozen=True)
class StoredChunk:
    """A stretch of a file, as it is searched and embedded."""

    path: str
    start_line: int
    end_line: int
    symbol: str
    text: str
    key: str = ""  # the hash under which its vector is kept
    page: int = 0  # of a PDF, counting from 1


@dataclass(frozen=True)
class StoredSymbol:
    """A definition, with the file that it is in."""

    path: str
    symbol: Symbol


class CatalogError(MoorlineError):
    """A query failed on a catalog that is there."""


class Catalog:
    """A read-only connection to one index's SQLite file, opened when first needed. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._database: sqlite3.Connection | None = None
        self._inode: int | None = None  # of the file that was last opened
        self._openings = 0  # SQLite counts writes for each connection afresh
        self._failed: tuple[str, tuple[object, ...]] | None = None  # the last query that the file is to blame for

    def exists(self) -> bool:
        return inode_of(self._path) is not None

    def version(self) -> tuple[int, int]:
        """Differs after any write. Asking also follows the file if the keeper has replaced it."""
        with self._lock:
            if inode_of(self._path) != self._inode:
                self.close()
            writes = self._number("PRAGMA data_version")
            return self._openings, writes

    def retry_failed_query(self) -> None:
        """Raise for as long as a fault in the file, met on whatever thread, is still there."""
        with self._lock:
            failed = self._failed
            self._failed = None
            if failed:
                self.rows(failed[0], *failed[1])

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def digests(self) -> dict[str, str]:
        """Each indexed file's path, with the hash of its text."""
        return dict(self.rows(f"SELECT path, digest FROM files WHERE {_IS_FILE}"))

    def file_count(self) -> int:
        return self._number(f"SELECT count(*) FROM files WHERE {_IS_FILE}")

    def chunk_count(self) -> int:
        return self._number("SELECT count(*) FROM chunks")

    def problems(self) -> list[str]:
        rows = self.rows("SELECT path, problem FROM files WHERE problem NOT IN ('', ?) ORDER BY path", NOT_TEXT)
        return [f"{path} {problem}" for path, problem in rows]

    def skipped_paths(self) -> list[str]:
        return [path for (path,) in self.rows("SELECT path FROM files WHERE problem != '' ORDER BY path")]

    def is_set_aside(self, path: str) -> bool:
        return bool(self._number("SELECT 1 FROM files WHERE path = ? AND problem = ?", path, SET_ASIDE))

    def text_of(self, path: str) -> str:
        """Exact for source code. A document's chunks overlap."""
        return "".join(chunk.text for chunk in self.chunks_of(path))

    def chunks_of(self, path: str) -> list[StoredChunk]:
        return self._chunks("WHERE path = ? ORDER BY page, start_line, chunks.id", path)

    def chunk_at(self, path: str, line: int) -> StoredChunk | None:
        found = self._chunks("WHERE path = ? AND start_line <= ? ORDER BY start_line DESC LIMIT 1", path, line)
        return found[0] if found else None

    def chunks_with_keys(self, keys: Sequence[str], *, every: bool = False) -> list[StoredChunk]:
        """One chunk for each key that is still in use, in the order of `keys`; or `every` one, in any order."""
        found = self._chunks(f"WHERE key IN ({marks_for(keys)}) ORDER BY path DESC", *keys)
        by_key = {chunk.key: chunk for chunk in found}
        return found if every else [by_key[key] for key in keys if key in by_key]

    def vectors_of(self, keys: Sequence[str]) -> dict[str, bytes]:
        return dict(self.rows(f"SELECT key, vector FROM vectors WHERE key IN ({marks_for(keys)})", *keys))

    def chunks_naming(self, any_of: Iterable[str], limit: int, *, all_of: Iterable[str] = ()) -> list[StoredChunk]:
        """Chunks that spell these identifiers whole, best first by BM25. Letter case is not compared."""
        terms = [_quoted(name) for name in all_of]
        if alternatives := " OR ".join(map(_quoted, any_of)):
            terms.append(f"({alternatives})")
        return [chunk for chunk, _ in self._matching("chunk_names", " AND ".join(terms), limit)]

    def paths_naming(self, name: str) -> list[str]:
        some = "SELECT rowid FROM chunk_names WHERE chunk_names MATCH ?"
        rows = self.rows(f"SELECT DISTINCT path FROM {_CHUNKS} WHERE chunks.id IN ({some})", _quoted(name))
        return [path for (path,) in rows]

    def prose_with(self, words: Sequence[str]) -> list[str]:
        """The paths of the files in which these words follow one another, and of web pages, whose tags are not kept."""
        some = "SELECT file FROM chunks WHERE id IN (SELECT rowid FROM chunk_words WHERE chunk_words MATCH ?)"
        query = f"SELECT path FROM files WHERE {_IS_FILE} AND (id IN ({some}) OR path GLOB '*.htm*') ORDER BY path"
        return [path for (path,) in self.rows(query, _quoted(" ".join(words)))]

    def commits(self) -> list[StoredChunk]:
        return self._chunks("WHERE path > ?1 AND path < ?1 || '~'", COMMITS)

    def imports_naming(self, name: str) -> list[tuple[str, Import]]:
        """The imports that take this name, or whose module's name holds it, each with its file's path."""
        return self._imports("name = ?1 OR instr(module, ?1) OR module GLOB '*.'", name)

    def imports_binding(self, name: str) -> list[tuple[str, Import]]:
        """The imports that bring this name into scope, each with its file's path."""
        return self._imports("alias = ?1 OR (name = ?1 AND alias = '')", name)

    def imported_modules(self) -> list[str]:
        """Every module that some file imports, as it is written there."""
        return [module for (module,) in self.rows("SELECT DISTINCT module FROM imports")]

    def chunks_with_run(self, names: Sequence[str], limit: int) -> list[StoredChunk]:
        """Some chunks in which these identifiers follow one another. Unranked, so common ones are as quick."""
        some = "SELECT rowid FROM chunk_names WHERE chunk_names MATCH ? LIMIT ?"
        return self._chunks(f"WHERE chunks.id IN ({some})", _quoted(" ".join(names)), limit)

    def chunks_with_words(self, words: Iterable[str], limit: int) -> list[tuple[StoredChunk, float]]:
        """With their BM25 scores, best first."""
        return self._matching("chunk_words", " OR ".join(map(_quoted, words)), limit)

    def chunks_holding(self, word: str) -> int:
        """In how many chunks the word stands, in any of its forms."""
        return self._number("SELECT count(*) FROM chunk_words WHERE chunk_words MATCH ?", _quoted(word))

    def chunks_spelling(self, name: str) -> int:
        """In how many chunks the identifier stands, in any letter case."""
        return self._number("SELECT doc FROM name_counts WHERE term = ?", name.lower())

    def spells_prefix(self, prefix: str) -> bool:
        """Whether any identifier starts so, in any letter case."""
        query = "SELECT 1 FROM name_counts WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT 1"
        return bool(self._number(query, prefix.lower()))

    def exports_starting(self, prefix: str, limit: int) -> list[str]:
        """Names that start so, and that some module defines."""
        query = "SELECT name FROM symbols WHERE name >= ?1 AND name < ?1 || char(1114111) AND name = qualified LIMIT ?2"
        return [name for (name,) in self.rows(query, prefix, limit)]

    def symbols_named(self, name: str, limit: int = 50) -> list[StoredSymbol]:
        return self._symbols("WHERE name = ? ORDER BY path, line LIMIT ?", name, limit)

    def coroutines_named(self, names: Sequence[str]) -> set[str]:
        query = f"SELECT name FROM symbols WHERE name IN ({marks_for(names)}) AND signature LIKE 'async %'"
        return {name for (name,) in self.rows(query, *names)}

    def symbols_of(self, path: str) -> list[StoredSymbol]:
        return self._symbols("WHERE path = ? ORDER BY line", path)

    def symbols_like(self, letters: str, limit: int) -> list[StoredSymbol]:
        """Symbols whose name has these letters in this order. Those that have them side by side come first."""
        escaped = ["\\" + letter if letter in "\\%_" else letter for letter in letters]
        return self._symbols(
            "WHERE name LIKE ? ESCAPE '\\' ORDER BY name LIKE ? ESCAPE '\\' DESC, length(name), path, line LIMIT ?",
            f"%{'%'.join(escaped)}%",
            f"%{''.join(escaped)}%",
            limit,
        )

    def rows(self, query: str, *values: object) -> list[Any]:
        """The result of a query, for the other readers in this package."""
        with self._lock:
            try:
                with contextlib.suppress(sqlite3.DatabaseError):
                    return self._execute(query, values)
                self.close()  # the keeper may have removed or replaced the file under this connection
                return self._execute(query, values)
            except UnicodeEncodeError:
                return []  # nothing stored can equal text that UTF-8 cannot hold
            except sqlite3.DatabaseError as error:
                self.close()
                if inode_of(self._path) != self._inode:
                    return []
                if not _runs_on_a_new_catalog(query, values):
                    raise CatalogError(
                        f"A query of the index failed ({first_line(error)}). Please report it."
                    ) from error
                self._failed = query, values
                raise CatalogError(
                    f"The index in {self._path.parent} cannot be read ({first_line(error)}). "
                    "Run `moorline index --rebuild`."
                ) from error

    def _matching(self, table: str, expression: str, limit: int) -> list[tuple[StoredChunk, float]]:
        best = f"SELECT rowid, rank FROM {table} WHERE {table} MATCH ? ORDER BY rank LIMIT ?"
        clause = f"JOIN ({best}) AS best ON best.rowid = chunks.id ORDER BY best.rank, path, start_line"
        rows = (
            self.rows(f"SELECT {_COLUMNS}, -best.rank FROM {_CHUNKS} {clause}", expression, limit) if expression else []
        )
        return [(StoredChunk(*row[:-1]), row[-1]) for row in rows]

    def _chunks(self, clause: str, *values: object) -> list[StoredChunk]:
        return [StoredChunk(*row) for row in self.rows(f"SELECT {_COLUMNS} FROM {_CHUNKS} {clause}", *values)]

    def _symbols(self, clause: str, *values: object) -> list[StoredSymbol]:
        return [StoredSymbol(row[0], Symbol(*row[1:])) for row in self.rows(f"{_SYMBOL} {clause}", *values)]

    def _imports(self, condition: str, name: str) -> list[tuple[str, Import]]:
        query = "SELECT path, module, name, alias, line FROM imports JOIN files ON files.id = file"
        return [(row[0], Import(*row[1:])) for row in self.rows(f"{query} WHERE {condition} ORDER BY path, line", name)]

    def _number(self, query: str, *values: object) -> int:
        rows = self.rows(query, *values)
        return int(rows[0][0]) if rows else 0

    def _execute(self, query: str, values: Sequence[object]) -> list[Any]:
        if self._database is None:
            self._inode = inode_of(self._path)
            if self._inode is None:
                return []
            self._database = sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            self._openings += 1
        return self._database.execute(query, values).fetchall()


def inode_of(path: Path) -> int | None:
    """What tells a file from another that has taken its name. None if there is no such file."""
    with contextlib.suppress(OSError):
        return os.stat(path).st_ino
    return None


def _runs_on_a_new_catalog(query: str, values: Sequence[object]) -> bool:
    """If not, the query itself is wrong, and rebuilding the index would not help."""
    with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.executescript(TABLES).execute(query, values).fetchall()
        return True
    return False


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""').replace("\0", "") + '"'
