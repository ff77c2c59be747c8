"""Write the catalog. Only the keeper does, with one writer for each of its threads."""

import contextlib
import posixpath
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from moorline_indexer.documents.commits import COMMITS
from moorline_indexer.documents.kinds import is_document
from moorline_indexer.documents.markup import code_in
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.schema import TABLES, digest_of, embedded_text
from moorline_indexer.store.seals import break_seal
from moorline_indexer.syntax.analysis import Analysis
from moorline_indexer.words import names_in, words_in

# Vectors of vanished chunks are kept, so that going back to a branch embeds nothing: this many, or a
# third as many as are in use if that is more.
MIN_SPARE_VECTORS = 1_000
# Long enough for every window to notice that its keeper has gone, and to close the catalog.
_LET_GO_SECONDS = 10.0


@dataclass(frozen=True)
class FileRecord:
    """A file's row in the catalog. The stamp tells whether to read it again, and the digest whether its text is new."""

    path: str
    stamp: str
    digest: str
    problem: str = ""


def prepare_catalog(spec: IndexSpec) -> str:
    """Make sure that a sound catalog of this shape is on disk. Returns why the old one was dropped, if it was."""
    path = spec.catalog_path
    has_changed = break_seal(path)
    reason = _fault_of(path, spec.shape, has_changed=has_changed) if path.exists() else ""
    if reason or not path.exists():
        remove_catalog(spec)
        draft = path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(draft)) as database:
            database.executescript(TABLES)
            database.executemany("INSERT INTO meta VALUES (?, ?)", spec.shape.items())
            database.commit()
            database.execute("PRAGMA journal_mode = WAL")
        draft.replace(path)
    return reason


def adopt_vectors(catalog: Path, other: Path) -> None:
    """Copy another catalog's vectors, if the same embedder made them. The other is only read."""
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(catalog.as_uri(), uri=True)) as database,
    ):
        is_in_use = Path(f"{other}-wal").exists()  # if it is not, even a reader must be kept from starting a log
        database.execute("ATTACH ? AS other", [f"{other.as_uri()}?mode=ro&immutable={int(not is_in_use)}"])
        agreeing = "SELECT count(*) FROM meta JOIN other.meta USING (key, value) WHERE key IN ('format', 'embedder')"
        if database.execute(agreeing).fetchone()[0] == 2:
            with database:
                database.execute("INSERT OR IGNORE INTO vectors SELECT key, vector FROM other.vectors")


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


def _fault_of(path: Path, shape: dict[str, str], *, has_changed: bool) -> str:
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            stored = dict(database.execute("SELECT key, value FROM meta"))
            if changed := [key for key, value in shape.items() if stored.get(key) != value]:
                return f"it was made with another {changed[0]}"
            # A seal that holds says nothing of damage done before it was made.
            is_sound = not has_changed and database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
    except (sqlite3.DatabaseError, UnicodeError):
        is_sound = False
    return "" if is_sound else "its catalog was damaged"


class CatalogWriter:
    """One thread's connection for changing the catalog."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._database.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4000000;"
            "PRAGMA secure_delete = ON;"  # the text of a file that is now excluded must not linger in free pages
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

    def remove(self, path: str) -> None:
        self._database.execute("DELETE FROM files WHERE path = ?", [path])

    def put(self, record: FileRecord, analysis: Analysis) -> None:
        execute = self._database.execute
        self.remove(record.path)
        file = execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", [record.path, record.stamp, record.digest, record.problem]
        ).lastrowid
        for chunk in analysis.chunks:
            text = embedded_text(chunk.symbol, chunk.text)
            row = execute(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [file, chunk.start_line, chunk.end_line, chunk.symbol, digest_of(text), chunk.text, chunk.page],
            ).lastrowid
            is_commit = record.path.startswith(COMMITS)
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
            self._database.execute("DELETE FROM vectors")
            self._database.execute("DELETE FROM spare")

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
        rows = self._database.execute(f"SELECT key, symbol, text FROM chunks WHERE key IN ({_marks(keys)})", keys)
        return {key: embedded_text(symbol, text) for key, symbol, text in rows}

    def vectors_of(self, keys: Sequence[str]) -> dict[str, bytes]:
        return dict(self._database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({_marks(keys)})", keys))

    def put_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        with self.transaction():
            self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)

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


def _marks(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))
