"""From a library's declaration to its source, where the package ships that and a declaration map."""

import json
import os
import posixpath
import string
from collections.abc import Iterator
from pathlib import Path

from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.libraries import library_text
from moorline_indexer.languages.sources import joined

_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def in_source(declared: Location) -> Location:
    """The declaration itself, if it has no source inside `node_modules`."""
    try:
        fields = json.loads(library_text(declared.path + ".map"))
        source, row, column = _mapped(fields["mappings"], declared.line - 1, declared.column)
        path = joined(posixpath.dirname(declared.path), fields.get("sourceRoot") or "", fields["sources"][source])
        line = library_text(path).split("\n")[row]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):  # there is no map, or a broken one
        return declared
    if not line or "node_modules" not in Path(os.path.realpath(path)).parts:
        return declared
    start = line.find(declared.name, column)
    return Location(path, row + 1, start, declared.name) if start >= 0 else Location(path, row + 1, column)


def _mapped(mappings: str, row: int, column: int) -> list[int]:
    """The index of the source, the row and the column, of the first segment that starts at or after a place."""
    origin = [0, 0, 0]
    for number, line in enumerate(mappings.split(";", row + 1)[: row + 1]):
        start = 0
        for step, *steps in map(_numbers_in, filter(None, line.split(","))):
            start += step
            origin = [old + new for old, new in zip(origin, steps, strict=False)] if steps else origin
            if number == row and start >= column:
                return origin
    raise LookupError(row, column)


def _numbers_in(segment: str) -> Iterator[int]:
    """Base64 VLQ: five bits to a digit, the lowest first, and the sign in the lowest bit."""
    value = 0
    shift = 0
    for digit in map(_DIGITS.index, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = 0
            shift = 0
