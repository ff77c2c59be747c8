"""What Moorline has done for the user on this machine. Numbers only, never text, and they go nowhere else."""

import contextlib
import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import index_home

SUGGESTIONS = "suggestions"
NEXT_EDITS = "next_edits"
CALIBRATION = "calibration"  # the temperatures in a file from version 0.2, which nothing uses or changes any more
NOTHING_YET = "Nothing has been counted yet. Suggestions and next edits are counted as you work in an editor."
_WAIT = "wait "  # then milliseconds: a histogram, so that percentiles can be had from counts
# Another server holds the lock only to add a few rows.
_LOCK_SECONDS = 2.0
_TABLES = """
CREATE TABLE IF NOT EXISTS counts (
    feature TEXT, source TEXT, language TEXT, name TEXT, value INTEGER, PRIMARY KEY (feature, source, language, name)
);
CREATE TABLE IF NOT EXISTS calibration (
    model TEXT, language TEXT, temperature REAL, weight REAL, PRIMARY KEY (model, language)
);
"""
_HEADINGS = {
    SUGGESTIONS: {
        "model": "Model", "language": "Language", "shown": "Shown", "taken": "Taken", "keys_saved": "Keys saved",
        "wait_p50_ms": "Wait p50, ms", "wait_p95_ms": "p95, ms",
    },
    NEXT_EDITS: {"rule": "Rule", "language": "Language", "shown": "Shown", "taken": "Taken", "dismissed": "Dismissed"},
    CALIBRATION: {"model": "Model", "language": "Language", "temperature": "Temperature"},
}  # fmt: skip
_TITLES = {SUGGESTIONS: "Suggestions", NEXT_EDITS: "Next edits", CALIBRATION: "Temperatures, no longer used"}


class Count(NamedTuple):
    """The name of one count."""

    feature: str
    source: str  # a model's name, or a rule's
    language: str
    name: str


def wait_name(seconds: float) -> str:
    """The count that a wait adds to. Two significant figures keep the histogram small."""
    return f"{_WAIT}{float(f'{1_000 * seconds:.2g}'):.0f}"


def name_of(model: str) -> str:
    """Without its folder, which may tell who the user is."""
    return os.path.basename(model) if os.path.isabs(model) else model


def stats_file() -> Path:
    return index_home() / "stats.sqlite"


def add(counts: Mapping[Count, int]) -> None:
    """Safe while other processes add theirs."""
    with _database() as database:
        database.executemany(
            "INSERT INTO counts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value",
            [(*count, value) for count, value in counts.items()],
        )


def reset() -> None:
    """Removing the file, and not just its rows, also mends one that is damaged."""
    stats_file().unlink(missing_ok=True)


def report() -> dict[str, list[dict[str, Any]]]:
    """For each feature, a row for each model or rule and language, the most shown first."""
    groups: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    found: dict[str, list[dict[str, Any]]] = {feature: [] for feature in _HEADINGS}
    if stats_file().exists():
        with _database() as database:
            for feature, source, language, name, value in database.execute("SELECT * FROM counts"):
                groups[feature, source, language][name] = value
            rows = database.execute("SELECT model, language, round(temperature, 2) FROM calibration ORDER BY 1, 2")
            found[CALIBRATION] = [dict(zip(_HEADINGS[CALIBRATION], row, strict=True)) for row in rows]
    for (feature, source, language), counts in sorted(groups.items(), key=lambda group: -group[1]["shown"]):
        waits = {f"wait_p{share}_ms": _percentile(counts, share) for share in (50, 95)}
        known = {"model": source, "rule": source, "language": language, **waits}
        if feature in found:  # a newer Moorline may share this file
            found[feature].append({key: known.get(key, counts[key]) for key in _HEADINGS[feature]})
    return found


def tables_of(found: Mapping[str, list[dict[str, Any]]]) -> Iterator[tuple[str, list[list[str]]]]:
    """A report as text: each feature that has counts, with its title and its rows, the headings first."""
    for feature, rows in found.items():
        if rows:
            cells = [[f"{it:,}" if isinstance(it, int | float) else it or "" for it in row.values()] for row in rows]
            yield _TITLES[feature], [list(_HEADINGS[feature].values()), *cells]


def _percentile(counts: Counter[str], share: int) -> int | None:
    waits = sorted((int(name.removeprefix(_WAIT)), value) for name, value in counts.items() if name.startswith(_WAIT))
    rank = sum(value for _, value in waits) * share / 100
    for milliseconds, value in waits:
        if (rank := rank - value) <= 0:
            return milliseconds
    return None


@contextlib.contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    file = stats_file()
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as database, database:
            database.executescript(_TABLES)
            yield database
    except (OSError, sqlite3.Error) as error:
        remedy = "`moorline stats --reset` starts them afresh"
        raise MoorlineError(f"The statistics in {file} cannot be used ({first_line(error)}). {remedy}.") from error
