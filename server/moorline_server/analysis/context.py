"""The cursor context: where the cursor is, read from the buffer's text alone. It names no language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from moorline_indexer.syntax.components import script_at_end_of
from moorline_indexer.syntax.languages import TEMPLATE, Blocks, Language, language_of
from moorline_indexer.syntax.lexer import Lexed, indentation, lex
from moorline_indexer.workspace.secrets import mask_secrets

# A statement longer than this is a table of data, and its start tells nothing about the cursor.
_MAX_STATEMENT_CHARACTERS = 4_000
# A longer line is not a definition's header, and matching it would be slow.
_MAX_HEADER_CHARACTERS = 300
# This much text on each side of the cursor shows the file's indentation.
_NEARBY_CHARACTERS = 4_000
# Deeper than any code is indented, in characters.
_MAX_INDENTATION = 200
_LINE = re.compile(r".+")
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
        """The context once `text` is inserted, in the place of `over` characters after the cursor."""
        return CursorContext(self.path, self.prefix + text, self.suffix[over:])

    @cached_property
    def masked(self) -> CursorContext:
        """The same place with secrets starred out. The file is masked whole, as a cut would hide a secret's shape."""
        text = mask_secrets(self.prefix + self.suffix, self.path)
        return CursorContext(self.path, text[: len(self.prefix)], text[len(self.prefix) :])

    @cached_property
    def language(self) -> Language:
        """At the cursor: in a component, that of the script or the template which holds it."""
        language = language_of(self.path, self.prefix or self.suffix)
        if not language.template:
            return language
        return script.language if (script := script_at_end_of(self.prefix)) else TEMPLATE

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
        return self.suffix.partition("\n")[0]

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
        """The lexer's view of the statement."""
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
            reopened = still_open.opener if still_open and still_open.closer else ""
            return _unmatched_closers(self.lex(reopened + below).code)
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

    @cached_property
    def headers(self) -> tuple[Header, ...]:
        """The definitions that hold the cursor, outermost first."""
        if not self.language.header:
            return ()
        lines = self._outer_lines(len(indentation(self.statement)), skipping=")]}")
        return tuple(filter(None, map(self._header_in, lines)))[::-1]

    @property
    def function(self) -> Header | None:
        """The outermost function that holds the cursor."""
        return next((header for header in self.headers if header.kind == "def"), None)

    @cached_property
    def indentation_levels(self) -> list[str]:
        """The indentations that the lines above allow on the cursor's line, shallowest first."""
        lines = [line[0] for line in self._outer_lines(_MAX_INDENTATION)]
        levels = set(map(indentation, lines))
        if lines and (self.opens_a_block(lines[0]) or lines[0].rstrip().endswith(tuple(":([{"))):
            is_only_typed = not _FIRST_INDENTED.search(self._nearby(""))
            units = {self.indent_unit, self.language.indent} if is_only_typed else {self.indent_unit}
            levels |= {level + unit for level in levels for unit in units}
        return sorted(levels, key=len)

    @cached_property
    def indent_unit(self) -> str:
        """One level of this file's indentation."""
        if self.language.is_indent_fixed:
            return self.language.indent
        near = self._nearby("_" * self.line_prefix.isspace())  # so that the indentation of an empty line counts
        steps = Counter(step for _, step in _STEP_IN.findall(near) or _FIRST_INDENTED.findall(near))
        return steps.most_common(1)[0][0] if steps else self.language.indent

    @cached_property
    def _lexed_above(self) -> Lexed:
        of_file = language_of(self.path)
        is_in_script = of_file.template and self.language is not TEMPLATE
        return lex(self.text_above, of_file if is_in_script else self.language)

    def _nearby(self, at_the_cursor: str) -> str:
        return self.prefix[-_NEARBY_CHARACTERS:] + at_the_cursor + self.suffix[:_NEARBY_CHARACTERS]

    def _outer_lines(self, depth: int, skipping: str = "") -> Iterator[re.Match[str]]:
        """Upwards from the cursor, each line of code that is indented less than `depth` and than all below it."""
        code = self._lexed_above.code  # a string of many lines is one line here
        comment = re.escape(self.language.comment or "#")
        start = rf"(?!{comment})[^\s#{re.escape(skipping)}]"
        end = len(code)
        while depth and (found := re.compile(rf"(?ms).*^([ \t]{{0,{depth - 1}}}){start}").match(code, 0, end)):
            depth = len(found[1])
            end = found.start(1)
            yield next(_LINE.finditer(code, end))

    def _header_in(self, line: re.Match[str]) -> Header | None:
        if not (found := re.match(self.language.header, line[0][:_MAX_HEADER_CHARACTERS])):
            return None
        kind = "class" if found["class"] else "def"
        row = self.text_above.count("\n", 0, line.start())
        if self.language.blocks is Blocks.BRACED:
            return Header(kind, found[kind], row, row + 1)
        rows = self.text_above.count("\n", line.start(), _end_of_statement(line.string, line.start()))
        return Header(kind, found[kind], row, row + max(1, rows))


def _unmatched_closers(code: str) -> int:
    """How many closers in `code` have no opener in it."""
    steps = (-1 if bracket in "([{" else 1 for bracket in re.findall(r"[()\[\]{}]", code))
    return max(accumulate(steps, initial=0))


def _end_of_statement(code: str, start: int) -> int:
    """The offset after the first line end that stands outside brackets."""
    depth = 0
    for sign in re.compile(r"[()\[\]{}\n]").finditer(code, start):
        if sign[0] == "\n" and depth <= 0:
            return sign.end()
        depth += (sign[0] in "([{") - (sign[0] in ")]}")
    return len(code)
