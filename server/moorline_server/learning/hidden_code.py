"""Samples that cost no typing: the rest of a function, hidden from the buffer and from the index."""

import random
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path

from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.store.catalog import StoredSymbol
from moorline_indexer.store.hiding import HidingCatalog
from moorline_indexer.syntax.lexer import indentation, lex
from moorline_indexer.workspace.secrets.gate import MASK
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.languages.workspace import Workspace
from moorline_server.learning.teacher_forcing import Sample

# A sample's prompt costs as much as ten of its lines, so several are scored.
_LINES = 8
# A longer line is data, and a file this long is mostly generated, and slow to parse for each sample.
_MAX_LINE_CHARACTERS = 160
_MAX_FILE_CHARACTERS = 200_000
# Of the samples, those that start inside their first line, as most requests do.
_BEGUN_SHARE = 0.5
_WORD_START = re.compile(r"\b\w")


class HiddenCode:
    """The functions of one workspace, in a seeded order. It has its own way into the index, for one thread."""

    def __init__(self, catalog_path: Path, root: Path, environment: Path | None) -> None:
        self._catalog = HidingCatalog(catalog_path)
        self.lines = LineStates(Retriever(Workspace(Resolver(self._catalog, root, environment))))
        self._chance = random.Random(0)

    def functions(self, most: int) -> list[StoredSymbol]:
        """Some of those that have a body of several lines."""
        found = self._catalog.long_functions()
        return self._chance.sample(found, min(most, len(found)))

    def hide(self, function: StoredSymbol) -> Sample | None:
        """Cut the function short. The sample holds only until the next call. None if it has no line fit to start at."""
        text = self._catalog.text_of(function.path)
        if len(text) > _MAX_FILE_CHARACTERS:
            return None
        lines = text.split("\n")
        end = function.symbol.end_line
        runs = list(_runs_of_code(function, text))
        if not runs:
            return None
        run = self._chance.choices(runs, [len(it) for it in runs])[0]
        self._catalog.hide(function.path, run.start + 1, end)
        first = lines[run.start]
        starts = [word.start() for word in _WORD_START.finditer(first, 0, (len(first) + len(indentation(first))) // 2)]
        is_begun = starts and self._chance.random() < _BEGUN_SHARE
        column = self._chance.choice(starts) if is_begun else len(indentation(first))
        closers = lines[end - 1 : end] if not re.search(r"\w", lines[end - 1]) and "}" in lines[end - 1] else []
        context = CursorContext(
            function.path, "\n".join([*lines[: run.start], first[:column]]), "\n".join(["", *closers, *lines[end:]])
        )
        length = len("\n".join(lines[run.start : run.stop])) - column
        return Sample("\n".join([*lines[run.start : end], ""])[column:], length, partial(_request_after, context))

    def close(self) -> None:
        """The catalog opens again when it is next needed."""
        self._catalog.close()


def _request_after(context: CursorContext, typed: str) -> Request:
    """It counts as asked for, which the rescorer knows to mean that the rest of a function may be missing."""
    context = context.after_typing(typed)
    return Request(context, True, Snapshot({context.path: context.prefix + context.suffix}))


def _runs_of_code(function: StoredSymbol, text: str) -> Iterator[range]:
    """For each statement of the body, its row and those below it that hold neither prose nor a secret."""
    symbol = function.symbol
    language = CursorContext(function.path, text, "").language
    lines = text.split("\n")[symbol.line - 1 : symbol.end_line]
    blanked = lex("\n".join(lines), language).code
    is_code = []
    depths = []
    offset = 0
    for line in lines:
        code = blanked[offset : offset + len(line)]
        is_in_a_string = offset > 0 and blanked[offset - 1] != "\n"
        is_prose = is_in_a_string or 2 * len(code.replace(" ", "")) < len(line.replace(" ", ""))
        is_code.append(
            bool(line.strip()) and not is_prose and 3 * MASK not in line and len(line) <= _MAX_LINE_CHARACTERS
        )
        depths.append(sum(map(blanked[:offset].count, "([")) - sum(map(blanked[:offset].count, ")]")))
        offset += len(line) + 1
    for row in range(1, len(lines)):
        if is_code[row] and not depths[row] and re.match(r"\s*\w", lines[row]):
            size = len(list(takewhile(bool, is_code[row : row + _LINES])))
            yield range(symbol.line - 1 + row, symbol.line - 1 + row + size)
