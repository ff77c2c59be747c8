"""The catalog's tables. A change here needs a new `FORMAT_VERSION`."""

import hashlib
from collections.abc import Sized

# The problem of a file that is passed over in silence.
NOT_TEXT = "is not text"
# The problem of a file that no process may parse.
SET_ASIDE = "crashed the parser, and is set aside until it changes"

TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE,
    stamp TEXT NOT NULL, digest TEXT NOT NULL, problem TEXT NOT NULL
);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    start_line INTEGER NOT NULL, end_line INTEGER NOT NULL, symbol TEXT NOT NULL, key TEXT NOT NULL,
    text TEXT NOT NULL, page INTEGER NOT NULL
);
CREATE INDEX chunks_by_file ON chunks (file, start_line);
CREATE INDEX chunks_by_key ON chunks (key);

-- Whole identifiers, for exact uses; and their words, for search.
CREATE VIRTUAL TABLE chunk_names USING fts5 (names, tokenize = "unicode61 remove_diacritics 0 tokenchars '_'");
CREATE VIRTUAL TABLE chunk_words USING fts5 (words, tokenize = "porter unicode61");
CREATE VIRTUAL TABLE name_counts USING fts5vocab (chunk_names, 'row');
CREATE TRIGGER chunk_deleted AFTER DELETE ON chunks BEGIN
    DELETE FROM chunk_names WHERE rowid = old.id;
    DELETE FROM chunk_words WHERE rowid = old.id;
END;

CREATE TABLE symbols (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    name TEXT NOT NULL, qualified TEXT NOT NULL, kind TEXT NOT NULL, line INTEGER NOT NULL,
    name_column INTEGER NOT NULL, start_line INTEGER NOT NULL, end_line INTEGER NOT NULL,
    signature TEXT NOT NULL, bases TEXT NOT NULL, is_local INTEGER NOT NULL
);
CREATE INDEX symbols_by_file ON symbols (file);
CREATE INDEX symbols_by_name ON symbols (name);
CREATE TABLE imports (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    module TEXT NOT NULL, name TEXT NOT NULL, alias TEXT NOT NULL, line INTEGER NOT NULL
);
CREATE INDEX imports_by_file ON imports (file);
CREATE INDEX imports_by_name ON imports (name);

-- Under the hash of what was embedded, so that a vector outlives its chunk.
CREATE TABLE vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL);
-- The vectors that no chunk uses, in the order in which they fell out of use.
CREATE TABLE spare (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
-- What has been deleted since the last scrub. It is kept here so that a kill does not leave it for ever.
CREATE TABLE leftovers (kind TEXT PRIMARY KEY);
"""


def embedded_text(symbol: str, text: str) -> str:
    """What stands for a chunk. The path is left out, so that moving a file embeds nothing."""
    return text.strip() if symbol in text else f"{symbol}\n{text.strip()}"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def marks_for(values: Sized) -> str:
    """The placeholders of SQL's `IN (…)`."""
    return ", ".join("?" * len(values))
