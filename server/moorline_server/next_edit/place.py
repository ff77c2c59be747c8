"""A span of one line in which a change was made or could be, and what lies around it."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from textwrap import dedent

from moorline_indexer.syntax.languages import language_of, parsed_language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import is_well_formed, last_row
from moorline_indexer.words import WORD_CHARACTER, names_in
from moorline_server.analysis.edits import line_around
from moorline_server.languages.references import ancestors, node_at

# The tokens on each side of a span, nearest first. A line end stands for the line's start or end.
Context = tuple[list[str], list[str]]

_TOKEN = re.compile(rf"{WORD_CHARACTER}+|\S")
_STATEMENT = re.compile(r"(?:statement|(?:function|class)_definition|declaration)$")  # in any grammar's node types
_BEFORE_A_TYPE = re.compile(r"""[^"#]*(?:->|[\w)?]:) [^=()"#]*""")
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
# About forty lines. A local name that is not spelled so far above is most likely another function's.
_SCOPE_CHARACTERS = 1_500


@dataclass(frozen=True)
class Place:
    """A span, by its offsets in the whole text of its file."""

    path: str
    source: str
    start: int
    end: int

    @cached_property
    def line(self) -> str:
        return line_around(self.source, self.start)[1]

    @cached_property
    def around(self) -> tuple[str, str]:
        """The line before the span, and after it."""
        start, line = line_around(self.source, self.start)
        return line[: self.start - start], line[self.end - start :]

    @cached_property
    def line_above(self) -> str:
        start = self.start - len(self.around[0])
        return line_around(self.source, start - 1)[1] if start else ""

    @cached_property
    def context(self) -> Context:
        return context_of(*self.around)

    @cached_property
    def is_prose(self) -> bool:
        """Whether it lies in a string or a comment."""
        return lex(self.source[: self.start], language_of(self.path)).inside is not None

    @property
    def is_in_import(self) -> bool:
        return self.line.lstrip().startswith(("import ", "from "))

    @cached_property
    def syntax(self) -> tuple[str, ...]:
        """The kinds of the nodes that hold it, innermost first. Empty without a grammar."""
        node = node_at(
            self.path, self.source, self.start - (self.start == self.end and bool(self.around[0][-1:].strip()))
        )
        return tuple(it.type for it in [node, *ancestors(node)][:2]) if node else ()

    @property
    def is_in_annotation(self) -> bool:
        """A guess that needs no parse."""
        return bool(_BEFORE_A_TYPE.fullmatch(self.around[0]))

    def is_broken_by(self, text: str) -> bool:
        """Whether its statement parses now, and would not with `text` in the span. Only the statement is parsed."""
        node = node_at(self.path, self.source, self.start)
        language = parsed_language_of(self.path)
        if node is None or language is None:
            return False
        first = last = row = self.source.count("\n", 0, self.start)
        for holder in (node, *ancestors(node)):
            if holder.parent and _STATEMENT.search(holder.type):
                first, last = min(row, holder.start_point.row), max(row, last_row(holder))
                break
        lines = self.source.split("\n", last + 1)[first : last + 1]
        changed = [*lines[: row - first], text.join(self.around), *lines[row - first + 1 :]]
        before, after = (is_well_formed(dedent("\n".join(it)) + "\n", language) for it in (lines, changed))
        return before and not after

    def may_see(self, name: str) -> bool:
        """Whether the name is spelled a little above, or at the file's top level. A guess that needs no parse."""
        above = self.source[max(0, self.start - _SCOPE_CHARACTERS) : self.end] + self.around[1]
        return name in above or (name in self.source and name in _top_level_names(self.source))


def context_of(left: str, right: str) -> Context:
    return [*_TOKEN.findall(left)[::-1], "\n"], [*_TOKEN.findall(right), "\n"]


def shared_context(one: Context, other: Context) -> Context:
    return _shared_start(one[0], other[0]), _shared_start(one[1], other[1])


def shared_words(one: str, other: str) -> float:
    """From 0 to 1: the Jaccard index of two lines' names."""
    ours = _names(one)
    theirs = _names(other)
    return len(ours & theirs) / max(1, len(ours | theirs))


def _shared_start(one: list[str], other: list[str]) -> list[str]:
    for place, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return one[:place]
    return one[: len(other)]


@lru_cache(maxsize=4_096)
def _names(line: str) -> frozenset[str]:
    return frozenset(names_in(line))


@lru_cache(maxsize=4)
def _top_level_names(source: str) -> frozenset[str]:
    return frozenset(names_in("\n".join(_UNINDENTED.findall(source))))
