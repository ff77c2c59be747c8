"""A span of one line in which a change was made or could be, and what lies around it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import WORD_CHARACTER, names_in
from moorline_server.analysis.edits import line_around, shared_ends
from moorline_server.languages.trees import nodes_at

# The tokens on each side of a span, nearest first. A line end stands for the line's start or end.
Context = tuple[list[str], list[str]]

_TOKEN = re.compile(rf"{WORD_CHARACTER}+|\S")
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
# About forty lines. A local name that is not spelled so far above is most likely another function's.
_SCOPE_CHARACTERS = 1_500


@dataclass(frozen=True)
class LineSpan:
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

    @cached_property
    def syntax(self) -> tuple[str, ...]:
        """The kinds of the nodes that hold it, innermost first. Empty without a grammar."""
        ends_a_token = self.start == self.end and bool(self.around[0][-1:].strip())
        return tuple(it.type for it in islice(nodes_at(self.path, self.source, self.start - ends_a_token), 2))

    def may_see(self, name: str) -> bool:
        """Whether the name is spelled a little above, or at the file's top level. A guess that needs no parse."""
        above = self.source[max(0, self.start - _SCOPE_CHARACTERS) : self.end] + self.around[1]
        return name in above or (name in self.source and name in _top_level_names(self.source))


def context_of(left: str, right: str) -> Context:
    return [*_TOKEN.findall(left)[::-1], "\n"], [*_TOKEN.findall(right), "\n"]


def shared_context(one: Context, other: Context) -> Context:
    left, right = (ours[: shared_ends(ours, theirs)[0]] for ours, theirs in zip(one, other, strict=True))
    return left, right


def shared_words(one: str, other: str) -> float:
    """From 0 to 1: the Jaccard index of two lines' names."""
    ours = _names(one)
    theirs = _names(other)
    return len(ours & theirs) / max(1, len(ours | theirs))


@memoised(1_000_000, growth=5)
def _names(line: str) -> frozenset[str]:
    return frozenset(names_in(line))


@memoised(1_000_000, growth=0)
def _top_level_names(source: str) -> frozenset[str]:
    return frozenset(names_in("\n".join(_UNINDENTED.findall(source))))
