"""One change that the user has made, once or more, and the other places in a file that it fits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from moorline_indexer.words import names_in
from moorline_server.analysis.edits import line_around
from moorline_server.next_edit.evidence import Evidence, Place, agreement, shared_context
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.rewrite import MAX_LINE_CHARACTERS, Rewrite
from moorline_server.next_edit.scene import Scene

# The latest examples of a change show its context as well as all of them do.
_MAX_EXAMPLES = 6
# What fits more places in one file than this is a sign or a keyword, and tells nothing.
_MAX_PLACES = 200
# Context counts as the same once this many tokens on each side agree.
_CLOSE_CONTEXT = 2
# What a change must not make of the line that defines its new name.
_ASSIGNS_ITSELF = re.compile(r"\s*(?:(?:const|let|var) )?([\w.]+) = \1;?")
_WORD, _LAST_WORD, _FIRST_WORD = re.compile(r"\w+"), re.compile(r"\b\w+\W*\Z"), re.compile(r"\W*\w+")


@dataclass(frozen=True)
class Fit:
    """A place that a habit fits, and what it would put there."""

    place: Place
    text: str
    evidence: Evidence


class Habit:
    """A rewrite with the places where it was made, oldest first."""

    def __init__(self, rewrite: Rewrite, examples: list[Place]) -> None:
        self.rewrite, self._count, self._examples = rewrite, len(examples), examples[-_MAX_EXAMPLES:]
        self._is_in_one_file = len({example.path for example in examples}) == 1
        self._letters = len("".join(_WORD.findall(" ".join(rewrite.old))))

    @cached_property
    def words(self) -> list[list[str]]:
        """Another file is worth reading if it spells all the names of one of these lists."""
        if not any(self._weigh(example, None).is_enough for example in self._examples):
            return []  # not even an example's twin would be offered there
        choices = (names_in(" ".join([anchor, *self.rewrite.old[1:]])) for anchor, _ in sorted(self._anchors))
        return [names for names in choices if names]

    def fits_in(self, scene: Scene, path: str) -> list[Fit]:
        """Those that are likely by their text. `offer` looks at the syntax too, which takes a parse."""
        cursor = scene.request.cursor if path == scene.request.path else None
        if cursor is None and not self.words:
            return []
        ahead, passed = list[Fit](), list[Evidence]()
        for place, text in self._places(scene, path):
            evidence = self._weigh(place, cursor, is_typed=not scene.request.edits[-1].rule)
            if scene.is_passed(path, place.start):
                passed.append(evidence)
            elif evidence.is_enough:
                ahead.append(Fit(place, text, evidence))
        weighed = (replace(it, evidence=_with_left_alone(it.evidence, passed)) for it in ahead)
        return [fit for fit in weighed if fit.evidence.is_enough]

    def offer(self, fit: Fit) -> Offer | None:
        place, last = fit.place, self._examples[-1]
        if _ASSIGNS_ITSELF.fullmatch(fit.text.join(place.around)):
            return None
        if all(place.is_prose != it.is_prose for it in reversed(self._examples)):
            return None
        differs = all(place.syntax != it.syntax for it in reversed(self._examples))
        if not (evidence := replace(fit.evidence, differs_in_syntax=differs)).is_enough:
            return None
        span = place.path, place.source, place.start, place.end
        return Offer(Rule.REPEAT, self.rewrite, *span, fit.text, str(self.rewrite), _reason(evidence, last))

    @cached_property
    def _anchors(self) -> set[tuple[str, int]]:
        """Text that a place must hold, each with the offset in it at which the place starts."""
        first, has_holes = self.rewrite.old[0], len(self.rewrite.old) > 1
        if _WORD.search(first) or (first.strip() and has_holes):
            return {(first, 0)}
        anchors = set()
        for left, right in (example.around for example in self._examples):
            if word := _LAST_WORD.search(left):
                anchors.add((word[0] + first, len(word[0])))
            if not has_holes and (word := _FIRST_WORD.match(right)):
                anchors.add((first + word[0], 0))
        if self._count > 1 and all(self._shared_context) and not has_holes:  # signs alone, if every example has them
            left, right = self._examples[-1].around[0][-1:], self._examples[-1].around[1][:1]
            anchors |= {(left + first + right, len(left))} if (left + first + right).strip() else set()
        return anchors

    @cached_property
    def _shared_context(self) -> tuple[list[str], list[str]]:
        return shared_context(self._examples)

    def _places(self, scene: Scene, path: str) -> Iterator[tuple[Place, str]]:
        source = scene.text_of(path)
        starts = {it.start() + lead for text, lead in self._anchors for it in re.finditer(re.escape(text), source)}
        for start in sorted(starts) if len(starts) <= _MAX_PLACES else ():
            scene.check()
            line_start, line = line_around(source, start)
            fit = self.rewrite.apply(line, start - line_start) if len(line) <= MAX_LINE_CHARACTERS else None
            if fit and not self.rewrite.is_made_at(line, start - line_start):
                yield Place(path, source, start, line_start + fit[0]), fit[1]

    def _weigh(self, place: Place, cursor: int | None, *, is_typed: bool = False) -> Evidence:
        rows = None if cursor is None else place.source.count("\n", *sorted((cursor, place.start)))
        sides = zip(place.context, self._shared_context, strict=True)
        return Evidence(
            self._count,
            self._letters,
            *agreement(place, self._examples),
            has_shared_context=all(side[: len(shared)] == shared for side, shared in sides),
            has_holes=len(self.rewrite.old) > 1,
            rows_away=None if is_typed and not rows else rows,
            is_first_elsewhere=cursor is None and self._is_in_one_file,
            is_in_import=place.is_in_import,
        )


def _with_left_alone(evidence: Evidence, passed: list[Evidence]) -> Evidence:
    left, right = min(evidence.left, _CLOSE_CONTEXT), min(evidence.right, _CLOSE_CONTEXT)
    return replace(evidence, left_alone=sum(it.left >= left and it.right >= right for it in passed))


def _reason(evidence: Evidence, example: Place) -> str:
    times = "once" if evidence.examples == 1 else f"{evidence.examples} times"
    line = example.source.count("\n", 0, example.start) + 1
    return f"You made this change {times}, last at {example.path}:{line}, and this place is like that one."
