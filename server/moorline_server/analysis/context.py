"""Where the cursor is, read from the buffer's text alone."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from moorline_indexer.syntax.languages import PYTHON, Blocks, Language, language_of
from moorline_indexer.syntax.lexer import Lexed, indentation, lex
from moorline_indexer.workspace.secrets import mask_secrets

# A statement longer than this is a table of data, and its start tells nothing about the cursor.
_MAX_STATEMENT_CHARACTERS = 4_000
# A longer line is not a definition's header, and matching it would be slow.
_MAX_HEADER_CHARACTERS = 300
# This much text on each side of the cursor shows the file's indentation.
_NEARBY_CHARACTERS = 4_000
_PYTHON_DEFINITION = re.compile(r"[ \t]*(?:async +)?(def|class) +(\w+)")
_BRACED_DEFINITION = re.compile(
    r"(?!\s*(?:if|for|while|switch|catch|else|do|try|match|return)\b|\s*[})])"
    r"(?:.*?\b(class|struct|interface|impl|trait|enum) +(\w+)"
    r"|\s*(?:func *\([^)]*\))?[^(]*?(\w+) *(?:= *(?:async *)?|<[^(]*>)?\()"
)
_BEFORE_A_BLOCK = re.compile(r'[:{](?:\s+""" *""")?\Z')
_ONLY_CLOSERS = re.compile(r"""[\s)\]}"'`:,;]*""")
_STEP_IN = re.compile(r"^([ \t]*)\S[^\n]*[:{](?=\n\1([ \t]+)\S)", re.MULTILINE)
_FIRST_INDENTED = re.compile(r"^()\S[^\n]*\n(\t|  +)[^\s*]", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    """The opening statement of a function or a class that holds the cursor."""

    kind: str  # "def" or "class", in any language
    name: str
    row: int
    end_row: int  # one past its last row


@dataclass(frozen=True)
class CursorContext:
    """A buffer split at the cursor, and what follows from that text. Rows count from 0, and lines end in LF."""

    path: str
    prefix: str
    suffix: str

    @classmethod
    def at(cls, path: str, text: str, row: int, column: int) -> CursorContext:
        lines = text.split("\n", row + 1)
        row = min(row, len(lines) - 1)
        offset = sum(map(len, lines[:row])) + row + min(column, len(lines[row]))
        return cls(path, text[:offset], text[offset:])

    def after_typing(self, text: str, over: int = 0) -> CursorContext:
        """`over` is how many characters after the cursor the text replaces."""
        return CursorContext(self.path, self.prefix + text, self.suffix[over:])

    @cached_property
    def masked(self) -> CursorContext:
        """The same place with secrets starred out. The file is masked whole, as a cut would hide a secret's shape."""
        text = mask_secrets(self.prefix + self.suffix, self.path)
        return CursorContext(self.path, text[: len(self.prefix)], text[len(self.prefix) :])

    @cached_property
    def language(self) -> Language:
        return language_of(self.path, self.prefix or self.suffix)

    @property
    def is_python(self) -> bool:
        return self.language is PYTHON

    def lex(self, text: str) -> Lexed:
        return lex(text, self.language)

    @cached_property
    def lines_above(self) -> list[str]:
        return self.prefix.split("\n")[:-1]

    @cached_property
    def lines_below(self) -> list[str]:
        return self.suffix.split("\n")[1:]

    @cached_property
    def row(self) -> int:
        return self.prefix.count("\n")

    @cached_property
    def line_prefix(self) -> str:
        """The cursor's line, up to the cursor."""
        return self.prefix[self.prefix.rfind("\n") + 1 :]

    @cached_property
    def line_suffix(self) -> str:
        """The cursor's line, from the cursor on."""
        return self.suffix[:end] if (end := self.suffix.find("\n")) >= 0 else self.suffix

    @cached_property
    def text_above(self) -> str:
        """The whole lines above the cursor."""
        return self.prefix[: len(self.prefix) - len(self.line_prefix)]

    @property
    def only_closers_follow(self) -> bool:
        """Whether the rest of the line is nothing but closing brackets, quotes and punctuation."""
        return _ONLY_CLOSERS.fullmatch(self.line_suffix) is not None

    @cached_property
    def next_line(self) -> str:
        """The first line below that is not blank."""
        found = re.search(r"\n([ \t]*\S[^\n]*)", self.suffix)
        return found[1] if found else ""

    @cached_property
    def statement(self) -> str:
        """The statement being written, from its indentation up to the cursor."""
        statement = self.prefix[self._lexed_above.statement :]
        if len(statement) < _MAX_STATEMENT_CHARACTERS:
            return statement
        still_open = self._lexed_above.inside
        return (still_open.opener if still_open else "") + self.line_prefix[-_MAX_STATEMENT_CHARACTERS:]

    @property
    def lexed(self) -> Lexed:
        """Of the statement."""
        return self.lex(self.statement)

    @cached_property
    def open_closers(self) -> str:
        """What would close all that is open at the cursor, innermost first: the statement's, then the blocks'."""
        above = self._lexed_above
        outer = (it.closer for it in reversed(above.opened) if it.offset < len(self.prefix) - len(self.statement))
        return self.lexed.closers + "".join(it for it in outer if it in (")", "]", "}"))

    @cached_property
    def closers_below(self) -> int:
        """How many of the brackets that are open at the end of the cursor's line are closed on later lines."""
        through = self.statement + self.line_suffix
        below = self.suffix[len(self.line_suffix) :]
        if self.language.blocks is Blocks.BRACED:
            still_open = self.lex(through).inside
            return _unmatched_closers(
                self.lex((still_open.opener if still_open and still_open.closer else "") + below).code
            )
        if not self.language.statement_starts:  # further down, a lone closer is as likely to be prose
            return _unmatched_closers("".join(re.findall(r"^[\s)\]}]*", self.next_line)))
        if not self.lex(through).brackets:
            return 0
        code = self.lex(through + below[:_MAX_STATEMENT_CHARACTERS]).code[len(through) :]
        return _unmatched_closers(re.split(rf"\n[ \t]*{self.language.statement_starts}", code, maxsplit=1)[0])

    def opens_a_block(self, statement: str) -> bool:
        """Whether a body must follow this text."""
        lexed = self.lex(statement)
        code = (lexed.code[: lexed.opened[-1].offset] if lexed.is_in_comment else lexed.code).rstrip()
        if self.language.blocks is Blocks.INDENTED:
            return code.endswith(":") and not lexed.brackets and not (lexed.inside and not lexed.is_in_comment)
        return code.endswith("{")

    @cached_property
    def starts_a_block(self) -> bool:
        """Whether this is the first line of a block that holds nothing yet, or nothing but a docstring."""
        if "\n" in self.statement or len(indentation(self.next_line)) >= max(1, len(indentation(self.line_prefix))):
            return False
        above = self._lexed_above.code[-_MAX_STATEMENT_CHARACTERS:]
        return _BEFORE_A_BLOCK.search(above.rstrip()) is not None and not self.lexed.inside

    @property
    def headers(self) -> tuple[Header, ...]:
        """Outermost first."""
        return _headers(self.text_above, len(indentation(self.statement)), self.language)

    @property
    def function(self) -> Header | None:
        """The outermost function that holds the cursor."""
        return next((header for header in self.headers if header.kind == "def"), None)

    @cached_property
    def indent_unit(self) -> str:
        """One level of this file's indentation."""
        if self.language.name == "make":  # only a tab starts a recipe, however the rest is indented
            return self.language.indent
        typed_here = "_" * self.line_prefix.isspace()  # so that the indentation of an empty line counts
        near = self.prefix[-_NEARBY_CHARACTERS:] + typed_here + self.suffix[:_NEARBY_CHARACTERS]
        steps = Counter(step for _, step in _STEP_IN.findall(near) or _FIRST_INDENTED.findall(near))
        return steps.most_common(1)[0][0] if steps else self.language.indent

    @cached_property
    def _lexed_above(self) -> Lexed:
        return self.lex(self.text_above)


def _unmatched_closers(code: str) -> int:
    count = 0
    depth = 0
    for bracket in re.findall(r"[()\[\]{}]", code):
        depth += 1 if bracket in "([{" else -1
        count = max(count, -depth)
    return count


@lru_cache(maxsize=8)
def _headers(above: str, depth: int, language: Language) -> tuple[Header, ...]:
    """Walk up from the cursor, through each line that is indented less than all below it."""
    headers: list[Header] = []
    code = lex(above, language).code  # a string of many lines is one line here
    end = len(code) - 1
    while depth and end > 0:
        start = code.rfind("\n", 0, end) + 1
        line = code[start:end]
        end = start - 1
        width = len(indentation(line))
        is_comment = bool(language.comment) and line.startswith(language.comment, width)
        if width < depth and line[width : width + 1] not in ("", ")", "]", "}", "#") and not is_comment:
            depth = width
            row = above.count("\n", 0, start)
            if language is PYTHON and (found := _PYTHON_DEFINITION.match(line)):
                rows = above.count("\n", start, _end_of_statement(code, start))
                headers.insert(0, Header(found[1], found[2], row, row + max(1, rows)))
            elif line.rstrip().endswith("{") and (found := _BRACED_DEFINITION.match(line[:_MAX_HEADER_CHARACTERS])):
                if language.blocks is Blocks.BRACED:
                    headers.insert(0, Header("class" if found[1] else "def", found[2] or found[3], row, row + 1))
    return tuple(headers)


def _end_of_statement(code: str, start: int) -> int:
    """The offset after the first line end that stands outside brackets."""
    depth = 0
    for sign in re.compile(r"[()\[\]{}\n]").finditer(code, start):
        if sign[0] == "\n" and depth <= 0:
            return sign.end()
        depth += (sign[0] in "([{") - (sign[0] in ")]}")
    return len(code)
