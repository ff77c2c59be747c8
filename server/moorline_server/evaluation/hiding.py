"""Make a private copy of a workspace with some lines taken out. The workspace itself is only read."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from moorline_indexer.documents.kinds import is_wanted
from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.syntax.languages import Language, language_of, parsed_language_of
from moorline_indexer.syntax.lexer import CLOSER_OF, indentation, lex
from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_indexer.workspace.rules import Rules
from moorline_indexer.workspace.scan import Scanner
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.languages.registry import support_of_file

# In characters. A shorter line is not worth a suggestion, and a longer one is data or prose.
_SHORTEST = 12
_LONGEST = 110
# Files are read until a language has this many times as many places as there are lines to hide.
_CHOICE = 20


@dataclass(frozen=True)
class Case:
    """One hidden line: where it is asked for, and what the author wrote."""

    context: CursorContext  # holds the start of the line, and nothing else of any hidden line
    truth: str  # the rest of that line


@dataclass(frozen=True)
class Copy:
    """A copy of the workspace from which the lines of its cases are missing."""

    cases: list[Case]
    names: frozenset[str]  # all that the whole workspace spells


def hide_lines(root: Path, exclude: tuple[str, ...], copy: Path, count: int, seed: int) -> Copy:
    """Languages take turns, and a function loses at most one line. Only source files are copied."""
    scanner = Scanner(
        root,
        Rules(root, exclude),
        lambda path: bool(parsed_language_of(path)) and is_wanted(path, with_records=False),
        lambda _: None,
    )
    texts: dict[str, str] = {}
    for found in scanner.scan(""):
        try:
            if not found.problem:
                texts[found.path] = mask_secrets(read_source(root / found.path), found.path)
        except UnreadableError:
            continue
    chance = random.Random(seed)
    hidden = defaultdict[str, list[int]](list)
    for path, row in _choose(texts, count, chance):
        hidden[path].append(row)
    cases = []
    for path, text in texts.items():
        lines = text.split("\n")
        kept = [*lines]
        filler = support_of_file(path).empty_statement
        for row in hidden[path]:
            kept[row] = filler and indentation(lines[row]) + filler
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_text("\n".join(kept), encoding="utf-8-sig")
        for row in sorted(hidden[path]):
            starts = [word.start() for word in re.finditer(r"\w+|\S", lines[row])]
            column = chance.choice(starts[: len(starts) // 2 + 1])
            prefix = "\n".join([*kept[:row], lines[row][:column]])
            context = CursorContext(path, prefix, "\n".join(["", *kept[row + 1 :]]))
            cases.append(Case(context, lines[row][column:].rstrip()))
    return Copy(cases, frozenset(name for text in texts.values() for name in re.findall(r"\w+", text)))


def _choose(texts: dict[str, str], count: int, chance: random.Random) -> list[tuple[str, int]]:
    by_language = defaultdict[Language, list[tuple[str, int]]](list)
    for path in chance.sample(sorted(texts), len(texts)):
        places = by_language[language_of(path)]
        if len(places) < _CHOICE * count:
            places += [(path, chance.choice(rows)) for rows in _rows_by_function(path, texts[path]) if rows]
    queues = [chance.sample(places, len(places)) for places in by_language.values()]
    return [place for turn in zip_longest(*queues) for place in turn if place][:count]


def _rows_by_function(path: str, text: str) -> list[list[int]]:
    """Rows that hold one whole statement, neither tiny nor huge."""
    lines = text.split("\n")
    blanked = lex(text, language_of(path)).code
    offsets = [0, *(match.end() for match in re.finditer("\n", text))]

    def is_a_statement(row: int) -> bool:
        line = lines[row].strip()
        code = blanked[offsets[row] : offsets[row] + len(lines[row])].strip()
        is_whole = all(code.count(opener) == code.count(closer) for opener, closer in CLOSER_OF.items())
        is_code = len(code) == len(line) and "***" not in line and not line.startswith(tuple("\"'#/*@)]}."))
        goes_on = line.endswith((",", ":", "\\")) or lines[row - 1].rstrip().endswith((",", "(", "[", "\\"))
        return _SHORTEST <= len(line) <= _LONGEST and is_whole and is_code and not goes_on

    symbols = analyse_buffer(path, text).outline.symbols
    functions = (it for it in symbols if it.kind in ("function", "method") and not it.is_local)
    return [[row for row in range(it.line, min(it.end_line, len(lines))) if is_a_statement(row)] for it in functions]
