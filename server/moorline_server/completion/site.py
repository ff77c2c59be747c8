"""Where the cursor is, read from the buffer's text alone."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from moorline_indexer.syntax.languages import PYTHON, parsed_language_of
from moorline_server.completion.lexing import STARTS_AFRESH, Lexed, indentation, lex

# A statement longer than this is a table of data, and its start tells nothing about the cursor.
_MAX_STATEMENT_CHARACTERS = 4_000
_DEFINITION = re.compile(r"[ \t]*(?:async +)?(def|class) +(\w+)")
_BRACED_DEFINITION = re.compile(
    r"(?!\s*(?:if|for|while|switch|catch|else|do|try|match|return)\b|\s*[})])"
    r"(?:.*?\b(class|struct|interface|impl|trait|enum) +(\w+)"
    r"|\s*(?:func *\([^)]*\))?[^(]*?(\w+) *(?:= *(?:async *)?|<[^(]*>)?\()"
)
_BEFORE_A_BLOCK = re.compile(r'[:{](?:\s+""" *""")?\Z')
_ONLY_CLOSERS = re.compile(r"""[\s)\]}"':,;]*""")


@dataclass(frozen=True)
class Header:
    """The `def` or `class` statement of a definition that holds the cursor."""

    kind: str
    name: str
    row: int
    end_row: int  # one past its last row


@dataclass(frozen=True)
class Site:
    path: str
    before: str  # with LF line ends, as is `after`
    after: str

    @classmethod
    def at(cls, path: str, text: str, row: int, column: int) -> Site:
        lines = text.split("\n")
        row = min(row, len(lines) - 1)
        offset = sum(map(len, lines[:row])) + row + min(column, len(lines[row]))
        return cls(path, text[:offset], text[offset:])

    def after_typing(self, text: str) -> Site:
        return Site(self.path, self.before + text, self.after)

    @cached_property
    def is_python(self) -> bool:
        return parsed_language_of(self.path) is PYTHON

    @cached_property
    def comment(self) -> str:
        """The sign that starts a comment; nothing in a file of no known language."""
        language = parsed_language_of(self.path)
        return language.comment if language else ""

    def lex(self, text: str) -> Lexed:
        return lex(text, self.comment)

    @cached_property
    def lines_above(self) -> list[str]:
        return self.before.split("\n")[:-1]

    @cached_property
    def lines_below(self) -> list[str]:
        return self.after.split("\n")[1:]

    @property
    def row(self) -> int:
        return len(self.lines_above)

    @cached_property
    def typed(self) -> str:
        """The cursor's line, up to the cursor."""
        return self.before[self.before.rfind("\n") + 1 :]

    @cached_property
    def rest(self) -> str:
        """The cursor's line, from the cursor on."""
        return self.after.partition("\n")[0]

    @property
    def ends_its_line(self) -> bool:
        """Whether nothing follows but what an editor closes by itself."""
        return _ONLY_CLOSERS.fullmatch(self.rest) is not None

    @cached_property
    def next_line(self) -> str:
        return next((line for line in self.lines_below if line.strip()), "")

    @cached_property
    def statement(self) -> str:
        """The statement being written, from its indentation up to the cursor."""
        statement = self.before[self.lex(self.before[: len(self.before) - len(self.typed)]).statement :]
        return statement if len(statement) < _MAX_STATEMENT_CHARACTERS else self.typed[-_MAX_STATEMENT_CHARACTERS:]

    @property
    def lexed(self) -> Lexed:
        return self.lex(self.statement)

    @property
    def opening(self) -> str:
        """Text up to the cursor that holds every bracket that is open there."""
        return self.before if self.comment == "//" else self.statement

    @cached_property
    def string_is_closed_after(self) -> bool:
        quotes = "" if self.lexed.is_in_comment else self.lexed.inside
        if len(quotes) == 3 or quotes == "`":
            return self.after.count(quotes) % 2 == 1
        return bool(quotes) and len(re.findall(rf"(?<!\\){quotes}", self.rest)) % 2 == 1

    @cached_property
    def closers_after(self) -> str:
        """The brackets after the cursor that close ones before it, innermost first."""
        quotes = self.lexed.inside if self.string_is_closed_after else ""
        after = self.after if self.comment == "//" else self.after[:_MAX_STATEMENT_CHARACTERS]
        code, closers, depth = self.lex(quotes + after).code, "", 0
        for match in re.finditer(r"[\n()\[\]{}]", code):
            if match[0] == "\n":
                if not self.comment or (self.is_python and STARTS_AFRESH.match(code, match.end())):
                    break
            elif match[0] in "([{":
                depth += 1
            elif depth:
                depth -= 1
            else:
                closers += match[0]
        return closers

    def opens_a_block(self, statement: str) -> bool:
        lexed = self.lex(statement)
        code = (lexed.code[: lexed.inside_from] if lexed.is_in_comment else lexed.code).rstrip()
        return code.endswith(":") and not lexed.brackets if self.is_python else code.endswith("{")

    @cached_property
    def starts_a_block(self) -> bool:
        """Whether this is the first line of a block that holds nothing yet, or nothing but a docstring."""
        if "\n" in self.statement or len(indentation(self.next_line)) >= max(1, len(indentation(self.typed))):
            return False
        above = self.lex(self.before[: len(self.before) - len(self.typed)]).code[-_MAX_STATEMENT_CHARACTERS:]
        return _BEFORE_A_BLOCK.search(above.rstrip()) is not None and not self.lexed.inside

    @cached_property
    def headers(self) -> tuple[Header, ...]:
        """Outermost first."""
        headers: list[Header] = []
        depth = len(indentation(self.statement))
        code = self.lex(self.before[: len(self.before) - len(self.typed)]).code
        row, offset = self.row, len(code)
        for line in reversed(code.split("\n")[:-1]):  # a string of many lines is one line here
            row -= self.before.count("\n", offset - len(line) - 1, offset)
            offset -= len(line) + 1
            if not depth:
                break
            if (width := len(indentation(line))) < depth and line[width : width + 1] not in ("", ")", "]", "}", "#"):
                depth = width
                if self.is_python and (definition := _DEFINITION.match(line)):
                    headers.insert(0, Header(definition[1], definition[2], row, self._end_of_header(row)))
                elif (
                    self.comment == "//"
                    and line.rstrip().endswith("{")
                    and (it := _BRACED_DEFINITION.match(line[:300]))
                ):
                    headers.insert(0, Header("class" if it[1] else "def", it[2] or it[3], row, row + 1))
        return tuple(headers)

    @property
    def function(self) -> Header | None:
        """The outermost function that holds the cursor."""
        return next((header for header in self.headers if header.kind == "def"), None)

    @cached_property
    def indent_unit(self) -> str:
        """One level of this file's indentation."""
        opened = re.search(r"^([ \t]*)\S[^\n]*[:{]\n\1([ \t]+)(?:\S|\Z)", self.before, re.MULTILINE)
        opened = opened or re.search(r"^([ \t]*)\S[^\n]*[:{]\n\1([ \t]+)\S", self.after, re.MULTILINE)
        return opened[2] if opened else "    "

    def _end_of_header(self, row: int) -> int:
        depth = 0
        for end in range(row, self.row):
            code = self.lex(self.lines_above[end]).code
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            if depth <= 0:
                return end + 1
        return self.row
