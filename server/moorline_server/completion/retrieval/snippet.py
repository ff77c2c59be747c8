"""Retrieved code, from retrieval to Explain, and its lines of code, which are what is ranked and packed."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from moorline_indexer.documents.kinds import family_of, is_document
from moorline_indexer.documents.markup import code_in
from moorline_indexer.memo import memoised
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import Language, parsed_language_of
from moorline_indexer.syntax.lexer import multiline_strings
from moorline_indexer.words import names_in
from moorline_server.languages.words import DEFINITION

# A word, or one sign.
LEXEME = re.compile(r"\w+|\S")
# A longer line is data or generated, and would take a prompt's whole budget.
_MAX_LINE_CHARACTERS = 200
_BARE_NAME = re.compile(r"""(?<![\w."'])[^\W\d]\w*+(?![="'])""")
# The snippets of the last few places, and their 7,000 lines. Split up, a text weighs many times as much.
_SNIPPETS_BYTES = 10_000_000
_NAMES_BYTES = 10_000_000


class Source(StrEnum):
    """Where a snippet was found. The values are public, as `route` in JSON."""

    EXACT = "exact"
    VECTOR = "vector"
    WORDS = "words"
    OPEN = "open"


@dataclass(frozen=True)
class Snippet:
    """Some lines of a file, with why they were retrieved. Packing narrows it, and adds its score and its cost."""

    path: str
    start_line: int  # from 1
    end_line: int
    symbol: str
    text: str
    source: Source
    reason: str
    rank: int = 0  # among what its query found
    distance: float | None = None  # the cosine distance, if Chroma found it
    is_definition: bool = False
    is_wanted: bool = False  # it defines the callee or a member of the receiver, so it is shown if there is room
    is_deleted: bool = False  # from the open file, whose rows now hold other text
    score: float = 0.0
    tokens: int = 0

    @classmethod
    def of(cls, chunk: StoredChunk, source: Source, reason: str, rank: int = 0) -> Self:
        return cls(chunk.path, chunk.start_line, chunk.end_line, chunk.symbol, chunk.text, source, reason, rank)

    def is_part_of(self, path: str) -> bool:
        """Whether it stands in that file as the file is now."""
        return self.path == path and not self.is_deleted

    def usable_in(self, path: str) -> Self | None:
        """Code of that file's family as it is; of prose and records, only the code in their fences."""
        if family_of(self.path) == family_of(path):
            return self
        language = parsed_language_of(path)
        code = code_in(self.text, (language.name, *language.aliases)) if language and is_document(self.path) else ""
        return replace(self, text=code, symbol="") if code.strip() else None


class Line(NamedTuple):
    """One line of code in a snippet."""

    row: int  # in its snippet
    text: str  # stripped
    indent: int
    names: frozenset[str]
    bare_names: frozenset[str]  # those that are looked up in scope, rather than after a dot
    function: str  # that holds it
    owner: str  # the class that holds it


@memoised(_SNIPPETS_BYTES, growth=6)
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
            if definition := DEFINITION.match(stripped):
                is_class = definition[1] == "class"
                owner = definition[2] if is_class else owner * raw[0].isspace()
                function = "" if is_class else definition[2]
            lines.append(Line(row, stripped, len(raw) - len(raw.lstrip()), *_names_of(stripped), function, owner))
    return tuple(lines)


@memoised(_NAMES_BYTES, growth=8)
def _names_of(line: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(names_in(line)), frozenset(_BARE_NAME.findall(line))
