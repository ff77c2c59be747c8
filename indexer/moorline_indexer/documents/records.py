"""JSON Lines, CSV and SQLite files: one chunk for each record, with its code in a fence."""

import contextlib
import csv
import io
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from moorline_indexer.documents.blocks import Block, fenced
from moorline_indexer.errors import first_line
from moorline_indexer.workspace.reading import UnreadableError, decode, normalize
from moorline_indexer.workspace.secrets import mask_secrets

# Each record is a chunk, and this many take over half an hour to embed.
MAX_RECORDS = 100_000
# A field of one of these names is fenced as code, if it looks like code too.
_CODE_FIELD = re.compile(r"(?:.*[_ ])?(?:code|snippet|solution|example|completion|script|source)")
_LOOKS_LIKE_CODE = re.compile(
    r"^\s*(?:def|class|import|from|return|function|func|fn|const)\b.*[(:=;{]|\w\(.*\)|\w = ", re.M
)
# The first of these that a record has is what it is cited by.
_TITLE_FIELDS = ("title", "name", "id", "question")
# What spreadsheets and databases export, in every locale.
_SEPARATORS = ",;\t|"
# Enough rows to outweigh a title or a note above the header.
_SAMPLE_ROWS = 50


def json_lines_blocks(data: bytes) -> list[Block]:
    blocks = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UnreadableError(f"is not JSON Lines: line {number} is not one JSON value") from error
            blocks += _record(record if isinstance(record, dict) else {"text": record}, number, number)
    return _limited(blocks)


def csv_blocks(data: bytes) -> list[Block]:
    """The separator is the one that gives most rows the same width. The header is the first full row of that width."""
    text = decode(data)
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))  # the limit is the whole process's
    try:
        separator = max(_SEPARATORS, key=lambda separator: _usual_width(text, separator)[::-1])
        width = _usual_width(text, separator)[0]
        header = list[str]()
        blocks = []
        for row, start, end in _rows(text, separator):
            if header:
                names = header + [f"column {place}" for place in range(len(header) + 1, len(row) + 1)]
                blocks += _record(dict(zip(names, row, strict=False)), start, end)
            elif len(row) >= width and sum(bool(cell.strip()) for cell in row) >= min(2, width):
                names = [name.strip().lower() for name in row]
                header = [it if it and it not in names[:n] else f"column {n + 1}" for n, it in enumerate(names)]
    except csv.Error as error:
        raise UnreadableError(f"is not valid CSV ({first_line(error)})") from error
    return _limited(blocks)


def sqlite_blocks(file: Path) -> list[Block]:
    """Ordinary tables only: a view or a virtual table would run the file's own SQL. "Lines" count the records."""
    blocks: list[Block] = []
    has_log = Path(f"{file}-wal").exists()
    try:
        with contextlib.closing(
            sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable={int(not has_log)}", uri=True)
        ) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite%'"
            for (table,) in database.execute(tables).fetchall():
                rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                names = [column[0] for column in rows.description]
                for row in islice(rows, MAX_RECORDS + 1 - len(blocks)):
                    blocks += _record(dict(zip(names, row, strict=True)), len(blocks) + 1, len(blocks) + 1, table)
    except (sqlite3.Error, UnicodeError) as error:
        raise UnreadableError(f"is not a readable SQLite file ({first_line(error)})") from error
    return _limited(blocks)


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], int, int]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = 1
    for row in reader:
        if any(cell.strip() for cell in row) and not (start == 1 and row[0].startswith("sep=")):
            yield row, start, reader.line_num
        start = reader.line_num + 1


def _usual_width(text: str, separator: str) -> tuple[int, float]:
    """With the share of rows that have it. A width of one counts for nothing."""
    widths = Counter(len(row) for row, _, _ in islice(_rows(text, separator), _SAMPLE_ROWS))
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
    return width, count / widths.total() if width > 1 else 0


def _record(fields: Mapping[str, object], start: int, end: int, table: str = "") -> list[Block]:
    values = {normalize(name).strip().lower(): text for name, value in fields.items() if (text := _text_of(value))}
    title = mask_secrets(next((values[name] for name in _TITLE_FIELDS if name in values), "")).partition("\n")[0]
    parts = [_field(name, value) for name, value in values.items()]
    heading = " > ".join(filter(None, (table, title))) or "record"
    return [Block("".join(parts), start, end, heading, 1)] if parts else []


def _field(name: str, value: str) -> str:
    """A field of one line is masked as a setting is: in a column named `password`, even a plain word is one."""
    if _is_code(name, value):
        return f"{name}:\n{fenced(value)}"
    return f"{name}: {value}\n" if "\n" in value else mask_secrets(f"{name}: {value}\n", "record.yaml")


def _text_of(value: object) -> str:
    if value is None or isinstance(value, bytes):
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return normalize(text).replace("\0", "").strip("\n").rstrip()


def _is_code(name: str, value: str) -> bool:
    is_called_so = _CODE_FIELD.fullmatch(name) is not None or "\n" in value
    return is_called_so and "```" not in value and _LOOKS_LIKE_CODE.search(value[:2_000]) is not None


def _limited(blocks: Iterable[Block]) -> list[Block]:
    if len(kept := list(islice(blocks, MAX_RECORDS + 1))) > MAX_RECORDS:
        raise UnreadableError(f"holds more than {MAX_RECORDS:,} records")
    return kept
