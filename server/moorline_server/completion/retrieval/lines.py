"""Split a snippet into its lines of code, which are what is ranked and packed."""

import re
from functools import lru_cache
from typing import NamedTuple

from moorline_indexer.syntax.languages import Language
from moorline_indexer.syntax.lexer import multiline_strings
from moorline_indexer.words import names_in

# A word, or one sign.
LEXEME = re.compile(r"\w+|\S")
# A longer line is data or generated, and would take a prompt's whole budget.
_MAX_LINE_CHARACTERS = 200
_DEFINITION = re.compile(r"(?:async )?(def|class) (\w+)")
_BARE_NAME = re.compile(r"""(?<![\w."'])[^\W\d]\w*+(?![="'])""")


class Line(NamedTuple):
    """One line of code in a snippet."""

    row: int  # in its snippet
    text: str  # stripped
    indent: int
    names: frozenset[str]
    bare_names: frozenset[str]  # those that are looked up in scope, rather than after a dot
    function: str  # that holds it
    owner: str  # the class that holds it


@lru_cache(maxsize=1_024)
def code_lines(text: str, symbol: str, language: Language) -> tuple[Line, ...]:
    """Without blank lines, comments and the insides of long strings."""
    prose = {row for rows, is_alone in multiline_strings(text, language) for row in (rows if is_alone else rows[1:])}
    comments = (*filter(None, [language.comment]), *(language.block_comment or ()))
    comments += ("* ",) * ("/*" in comments)
    owner, _, function = symbol.rpartition(".")
    lines = []
    for row, raw in enumerate(text.split("\n")):
        stripped = raw.strip()
        if 0 < len(stripped) <= _MAX_LINE_CHARACTERS and not stripped.startswith(comments) and row not in prose:
            if stripped[0] in "adc" and (definition := _DEFINITION.match(stripped)):
                is_class = definition[1] == "class"
                owner, function = (definition[2], "") if is_class else (owner * raw[0].isspace(), definition[2])
            lines.append(Line(row, stripped, len(raw) - len(raw.lstrip()), *_names_of(stripped), function, owner))
    return tuple(lines)


@lru_cache(maxsize=30_000)
def _names_of(line: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(names_in(line)), frozenset(_BARE_NAME.findall(line))
