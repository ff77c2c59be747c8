"""How likely it is that a change which the user made in some places belongs in another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import log2

from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import WORD_CHARACTER
from moorline_server.analysis.edits import line_around
from moorline_server.analysis.references import ancestors, node_at

_TOKEN = re.compile(rf"{WORD_CHARACTER}+|\S")
# Stands for a line's start or end among its tokens.
_EDGE = "\n"
# Places that only just pass are right a little more often than not. Those above them make up for that.
_LEAST_LOG_ODDS = 0.5


@dataclass(frozen=True)
class Place:
    """The span of one line that a rewrite fits, or that it was made in."""

    path: str
    source: str
    start: int
    end: int

    @cached_property
    def around(self) -> tuple[str, str]:
        """The line before the span, and after it."""
        start, line = line_around(self.source, self.start)
        return line[: self.start - start], line[self.end - start :]

    @cached_property
    def context(self) -> tuple[list[str], list[str]]:
        """The tokens on each side, nearest first."""
        left, right = self.around
        return [*_TOKEN.findall(left)[::-1], _EDGE], [*_TOKEN.findall(right), _EDGE]

    @cached_property
    def is_prose(self) -> bool:
        """Whether it lies in a string or a comment."""
        return lex(self.source[: self.start], language_of(self.path)).inside is not None

    @property
    def is_in_import(self) -> bool:
        return self.around[0].lstrip().startswith(("import ", "from "))

    @cached_property
    def syntax(self) -> tuple[str, ...]:
        """The kinds of the nodes that hold it, innermost first. Empty without a grammar."""
        node = node_at(
            self.path, self.source, self.start - (self.start == self.end and bool(self.around[0][-1:].strip()))
        )
        return tuple(it.type for it in [node, *ancestors(node)][:2]) if node else ()


@dataclass(frozen=True)
class Evidence:
    """What speaks for and against a place."""

    examples: int
    replaced: int  # letters that the rewrite matches
    left: int  # tokens before the place that agree with one example's
    right: int
    agreeing: int  # characters in those tokens
    has_shared_context: bool  # it has all that every example has around it
    has_holes: bool
    rows_away: int | None  # from the cursor; None in another file, and on the line that the user has just finished
    is_first_elsewhere: bool  # in another file, when all the examples are in one
    left_alone: int = 0  # like places in its file that the user has passed without changing
    differs_in_syntax: bool = False
    is_in_import: bool = False  # what a file imports follows from the rest of it, and not from other files

    @property
    def is_enough(self) -> bool:
        return self.log_odds >= _LEAST_LOG_ODDS

    @property
    def log_odds(self) -> float:
        """The weights began as a logistic regression's, on the changes between releases of 21 public packages."""
        distance = 512 if self.rows_away is None else min(self.rows_away, 512)
        return (
            -1.4
            + 0.4 * log2(min(self.examples, 32))
            + 0.45 * log2(1 + min(self.replaced, 16))
            + 0.4 * log2(1 + min(self.replaced + self.agreeing, 64))
            + 0.2 * (min(self.left, 3) + min(self.right, 3))
            + 0.8 * self.has_holes
            - 0.55 * (not self.has_shared_context)
            - (0.3 if self.examples == 1 else 0.2) * log2(1 + distance)
            - 0.8 * self.is_first_elsewhere
            - 0.8 * log2(1 + min(self.left_alone, 7))
            - 0.7 * self.differs_in_syntax
            - 1.0 * self.is_in_import
        )


def agreement(place: Place, examples: Sequence[Place]) -> tuple[int, int, int]:
    """With the example that it is most like: the tokens that agree on each side, and their characters."""
    sides = ([_shared(*pair) for pair in zip(place.context, it.context, strict=True)] for it in examples)
    return max(((len(left), len(right), len("".join(left + right))) for left, right in sides), key=lambda it: it[2])


def shared_context(places: Sequence[Place]) -> tuple[list[str], list[str]]:
    left, right = (reduce(_shared, (place.context[side] for place in places)) for side in (0, 1))
    return left, right


def _shared(one: list[str], other: list[str]) -> list[str]:
    for place, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return one[:place]
    return one[: len(other)]
