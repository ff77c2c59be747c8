"""One change that the user has made, once or more, and the other places in a file that it fits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, reduce

from moorline_indexer.memo import memoised_method
from moorline_indexer.words import names_in
from moorline_server.analysis.edits import line_around
from moorline_server.languages.words import NOT_VARIABLES, VARIABLE
from moorline_server.next_edit.patterns.rewrite import MAX_LINE_CHARACTERS, Rewrite
from moorline_server.next_edit.patterns.span import Context, LineSpan, context_of, shared_context, shared_words

# How many tokens agree with an example's, on the left and on the right.
Closeness = tuple[int, int]

# The latest examples of a change show its context as well as all of them do.
_MAX_EXAMPLES = 6
# What fits more places in one file than this is a sign or a keyword, and tells nothing.
_MAX_PLACES = 200
# Context counts as the same once this many tokens on each side agree.
_CLOSE_CONTEXT = 2
# New text is a respelling of the old if this share of their letters agrees.
_RESPELLING = 0.6
_WORD = re.compile(r"\w+")
_LAST_WORD = re.compile(r"\b\w+\W*\Z")
_FIRST_WORD = re.compile(r"\W*\w+")


@dataclass(frozen=True, eq=False)
class Example:
    """A place where the user made a change, in the text before the edit."""

    serial: int  # of the edit
    span: LineSpan


@dataclass(frozen=True)
class Match:
    """A span of a line that a pattern fits, what it would put there, and how like the examples the line is."""

    start: int
    end: int
    text: str
    left: int  # tokens before the span that agree with one example's
    right: int
    agreeing: int  # characters in those tokens, and letters in the span
    has_shared_context: bool  # there are several examples, and it has all that they share on each side
    like_line: float  # the share of names in common

    @property
    def closeness(self) -> Closeness:
        return min(self.left, _CLOSE_CONTEXT), min(self.right, _CLOSE_CONTEXT)

    def count_as_close(self, others: Counter[Closeness]) -> int:
        """How many of the others have a context that agrees with the examples' as well as this one's does."""
        left, right = self.closeness
        return sum(count for sides, count in others.items() if sides[0] >= left and sides[1] >= right)


class Pattern:
    """A rewrite with the places where it was made, oldest first. It remembers what it has found in each line."""

    def __init__(self, rewrite: Rewrite, examples: Sequence[Example]) -> None:
        self.rewrite = rewrite
        self.examples = examples
        self.spans = [example.span for example in examples[-_MAX_EXAMPLES:]]
        self.paths = list(dict.fromkeys(example.span.path for example in reversed(examples)))  # the latest first
        self._old = " ".join(rewrite.old)
        self._new = " ".join(rewrite.new)

    @cached_property
    def words(self) -> list[list[str]]:
        """Another file is worth reading if it spells all the names of one of these lists."""
        if len(self.spans) == 1:  # one example speaks only for its twins there
            return [names_in(self.spans[0].line)]
        choices = (names_in(" ".join([anchor, *self.rewrite.old[1:]])) for anchor, _ in sorted(self._anchors))
        return [names for names in choices if names]

    @cached_property
    def respells(self) -> bool:
        old, new = ("".join(_WORD.findall(text)).lower() for text in (self._old, self._new))
        return bool(old and new) and SequenceMatcher(None, old, new).ratio() > _RESPELLING

    @cached_property
    def brought_variables(self) -> set[str]:
        """Those that the new text reads, and the old did not."""
        last = self.spans[-1]
        found = set(VARIABLE.findall("." * last.around[0].endswith(".") + self._new))
        found -= {"", *names_in(self._old), *NOT_VARIABLES}
        return set() if found and last.is_prose else found

    def matches_in(self, source: str) -> list[tuple[int, Match]]:
        """Each with the offset of its line, from the top down."""
        found = [at for text, _ in self._anchors for at in _occurrences(text, source)]
        lines = sorted({line_around(source, at) for at in found}) if len(found) <= _MAX_PLACES else []
        return [(start, it) for start, line in lines if len(line) <= MAX_LINE_CHARACTERS for it in self._in_line(line)]

    @cached_property
    def _anchors(self) -> set[tuple[str, int]]:
        """Text that a place must hold, each with the offset in it at which the place starts."""
        first = self.rewrite.old[0]
        has_holes = len(self.rewrite.old) > 1
        if _WORD.search(first) or (first.strip() and has_holes):
            return {(first, 0)}
        anchors = set()
        for left, right in (span.around for span in self.spans):
            if word := _LAST_WORD.search(left):
                anchors.add((word[0] + first, len(word[0])))
            if not has_holes and (word := _FIRST_WORD.match(right)):
                anchors.add((first + word[0], 0))
        if len(self.spans) > 1 and all(self._shared) and not has_holes:  # signs alone, if every example has them
            left = self.spans[-1].around[0][-1:]
            right = self.spans[-1].around[1][:1]
            anchors |= {(left + first + right, len(left))} if (left + first + right).strip() else set()
        return anchors

    @cached_property
    def _shared(self) -> Context:
        return reduce(shared_context, (span.context for span in self.spans))

    @memoised_method()
    def _in_line(self, line: str) -> list[Match]:
        matches = []
        for start in sorted({at + lead for text, lead in self._anchors for at in _occurrences(text, line)}):
            if (fit := self.rewrite.apply(line, start)) and not self.rewrite.is_made_at(line, start):
                context = context_of(line[:start], line[fit[0] :])
                agreements = (shared_context(context, span.context) for span in self.spans)
                left, right = max(agreements, key=lambda sides: len("".join(sides[0] + sides[1])))
                match = Match(
                    start, *fit, len(left), len(right),
                    agreeing=len("".join(left + right + _WORD.findall(self._old))),
                    has_shared_context=len(self.spans) > 1 and shared_context(context, self._shared) == self._shared,
                    like_line=max(shared_words(line, span.line) for span in self.spans),
                )  # fmt: skip
                matches.append(match)
        return matches


def _occurrences(piece: str, text: str) -> Iterator[int]:
    at = text.find(piece)
    while at >= 0:
        yield at
        at = text.find(piece, at + len(piece))
