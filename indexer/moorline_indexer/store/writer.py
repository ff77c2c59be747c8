"""Write the catalog. Only the keeper does, with one writer for each of its threads."""

import contextlib
import posixpath
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from moorline_indexer.documents.commits import COMMITS
from moorline_indexer.documents.kinds import is_document
from moorline_indexer.documents.markup import code_in
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.schema import TABLES, digest_of, embedded_text, marks_for
from moorline_indexer.store.seals import break_seal
from moorline_indexer.syntax.analysis import Analysis
from moorline_indexer.words import names_in, words_in

# Vectors of vanished chunks are kept, so that going back to a branch embeds nothing: this many, or a
# third as many as are in use if that is more.
MIN_SPARE_VECTORS = 1_000
# Long enough for every window to notice that its keeper has gone, and to close the catalog.
_LET_GO_SECONDS = 10.0
# One thread's write waits for the other's, which can be a scrub of the largest catalog.
_LOCK_SECONDS = 600.0
_NOTE_LEFTOVER = "INSERT OR IGNORE INTO leftovers VALUES (?)"


class Leftover(StrEnum):
    """What the catalog's files may still hold traces of, though no query finds it."""

    EDITED = auto()  # words that were deleted from a file
    DELETED = auto()  # a file that is gone
    EXCLUDED = auto()  # a file that is there, but may no longer be read


@dataclass(frozen=True)
class FileRecord:
    """A file's row in the catalog. The stamp tells whether to read it again, and the digest whether its text is new."""

    path: str
    stamp: str
    digest: str
    problem: str = ""


def prepare_catalog(spec: IndexSpec, others: Iterable[Path] = ()) -> bool:
    """Make sure that a sound catalog of this shape is on disk. Returns whether a damaged one was dropped.

    A new catalog starts with the vectors of the `others`.
    """
    path = spec.catalog_path
    has_changed = break_seal(path)
    is_damaged = path.exists() and (has_changed or not _is_sound(spec))
    if is_damaged or not path.exists():
        remove_catalog(spec)
        draft = path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(draft)) as database:
            database.executescript(f"BEGIN; {TABLES}")
            database.executemany("INSERT INTO meta VALUES (?, ?)", spec.shape.items())
            database.commit()
            database.execute("PRAGMA journal_mode = WAL")
        for other in others:
            adopt_vectors(draft, other)
        draft.replace(path)
    return is_damaged


def adopt_vectors(catalog: Path, other: Path) -> None:
    """Copy another catalog's vectors, if the same embedder made them. The other is only read."""
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(catalog.as_uri(), uri=True)) as database,
    ):
        is_in_use = Path(f"{other}-wal").exists()  # if it is not, even a reader must be kept from starting a log
        database.execute("ATTACH ? AS other", [f"{other.as_uri()}?mode=ro&immutable={int(not is_in_use)}"])
        if database.execute("SELECT 1 FROM meta JOIN other.meta USING (key, value) WHERE key = 'embedder'").fetchall():
            with database:
                database.execute("INSERT OR IGNORE INTO vectors SELECT key, vector FROM other.vectors")
                database.execute(_NOTE_LEFTOVER, [Leftover.EXCLUDED])  # the other may have read more


def remove_catalog(spec: IndexSpec) -> None:
    """Windows deletes no file that is open, so this waits for the readers to let go."""
    deadline = time.monotonic() + _LET_GO_SECONDS
    for file in (Path(f"{spec.catalog_path}{ending}") for ending in ("", "-wal", "-shm")):
        while file.exists():
            try:
                file.unlink(missing_ok=True)
            except PermissionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def _is_sound(spec: IndexSpec) -> bool:
    """A seal that holds says nothing of damage done before it was made."""
    try:
        with contextlib.closing(sqlite3.connect(spec.catalog_path)) as database:
            shape = dict(database.execute("SELECT key, value FROM meta"))
            return shape == spec.shape and database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except (sqlite3.DatabaseError, UnicodeError):
        return False


class CatalogWriter:
    """One thread's connection for changing the catalog."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)
        self._database.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4000000;"
            "PRAGMA secure_delete = ON;"
        )

    def close(self) -> None:
        self._database.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def files_under(self, top: str) -> dict[str, FileRecord]:
        # "0" is the character after "/".
        where = "WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')" if top else "WHERE ?1 = ''"
        rows = self._database.execute(f"SELECT path, stamp, digest, problem FROM files {where}", [top])
        return {row[0]: FileRecord(*row) for row in rows}

    def restamp(self, path: str, stamp: str) -> None:
        self._database.execute("UPDATE files SET stamp = ? WHERE path = ?", [stamp, path])

    def remove(self, path: str, leftover: Leftover) -> None:
        self._database.execute("DELETE FROM files WHERE path = ?", [path])
        self._database.execute(_NOTE_LEFTOVER, [leftover])

    def put(self, record: FileRecord, analysis: Analysis) -> None:
        execute = self._database.execute
        is_commit = record.path.startswith(COMMITS)
        old = execute("SELECT text FROM chunks JOIN files ON files.id = file WHERE path = ?", [record.path])
        lost = {word for (text,) in old for word in text.split()}
        if lost and lost.difference(*(chunk.text.split() for chunk in analysis.chunks)):
            execute(_NOTE_LEFTOVER, [Leftover.EXCLUDED if is_commit else Leftover.EDITED])
        execute("DELETE FROM files WHERE path = ?", [record.path])
        file = execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", [record.path, record.stamp, record.digest, record.problem]
        ).lastrowid
        for chunk in analysis.chunks:
            text = embedded_text(chunk.symbol, chunk.text)
            row = execute(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [file, chunk.start_line, chunk.end_line, chunk.symbol, digest_of(text), chunk.text, chunk.page],
            ).lastrowid
            words = words_in(text if is_commit else f"{posixpath.splitext(record.path)[0]}\n{text}")
            code = "" if is_commit else code_in(chunk.text) if is_document(record.path) else chunk.text
            execute("INSERT INTO chunk_names (rowid, names) VALUES (?, ?)", [row, " ".join(names_in(code))])
            execute("INSERT INTO chunk_words (rowid, words) VALUES (?, ?)", [row, " ".join(words)])
        self._database.executemany(
            "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(file, *vars(symbol).values()) for symbol in analysis.outline.symbols],
        )
        self._database.executemany(
            "INSERT INTO imports VALUES (?, ?, ?, ?, ?)",
            [(file, *vars(found).values()) for found in analysis.outline.imports],
        )

    def clear(self) -> None:
        with self.transaction():
            self._database.execute("DELETE FROM files")
            self._database.execute(_NOTE_LEFTOVER, [Leftover.DELETED])
        self.drop_unused_vectors()

    def leftovers(self) -> set[Leftover]:
        return {Leftover(kind) for (kind,) in self._database.execute("SELECT kind FROM leftovers")}

    def drop_unused_vectors(self) -> None:
        with self.transaction():
            self._database.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM chunks)")
            self._database.execute("DELETE FROM spare")

    def scrub(self) -> None:
        """Write every file of the catalog afresh, which takes time in proportion to its size.

        A deleted row's words stay in the segments of FTS5, and copies of the row in SQLite's pages and its log.
        """
        execute = self._database.execute
        for table in ("chunk_names", "chunk_words"):
            execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
        execute("VACUUM")
        is_busy = execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if not is_busy:
            execute("DELETE FROM leftovers")

    def chunk_count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM chunks").fetchone()[0])

    def live_keys(self) -> set[str]:
        return {key for (key,) in self._database.execute("SELECT key FROM chunks")}

    def unembedded(self) -> dict[str, str]:
        """The keys that have no vector, each with a path where it is used."""
        missing = "SELECT key FROM chunks EXCEPT SELECT key FROM vectors"
        query = (
            f"SELECT key, path FROM chunks JOIN files ON files.id = file WHERE key IN ({missing}) ORDER BY chunks.id"
        )
        return dict(self._database.execute(query))

    def texts_of(self, keys: Sequence[str]) -> dict[str, str]:
        rows = self._database.execute(f"SELECT key, symbol, text FROM chunks WHERE key IN ({marks_for(keys)})", keys)
        return {key: embedded_text(symbol, text) for key, symbol, text in rows}

    def vectors_of(self, keys: Sequence[str]) -> dict[str, bytes]:
        return dict(self._database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks_for(keys)})", keys))

    def put_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        """But for those whose chunks have gone while they were embedded: these may have been excluded."""
        query = "INSERT OR REPLACE INTO vectors SELECT ?1, ?2 WHERE EXISTS (SELECT 1 FROM chunks WHERE key = ?1)"
        with self.transaction():
            self._database.executemany(query, vectors)

    def drop_oldest_spare_vectors(self) -> None:
        execute = self._database.execute
        unused = execute(
            "SELECT key FROM vectors EXCEPT SELECT key FROM chunks EXCEPT SELECT key FROM spare"
        ).fetchall()
        kept = max(MIN_SPARE_VECTORS, execute("SELECT count(*) FROM chunks").fetchone()[0] // 3)
        oldest = f"SELECT key FROM spare ORDER BY id DESC LIMIT -1 OFFSET {kept}"
        with self.transaction():
            self._database.executemany("INSERT OR IGNORE INTO spare (key) VALUES (?)", unused)
            execute("DELETE FROM spare WHERE EXISTS (SELECT 1 FROM chunks WHERE chunks.key = spare.key)")
            execute(f"DELETE FROM vectors WHERE key IN ({oldest})")
            execute(f"DELETE FROM spare WHERE key IN ({oldest})")
