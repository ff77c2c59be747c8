"""The patterns in the edit history: which changes the user has made, how lately, and what they left alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from weakref import WeakKeyDictionary

from moorline_server.analysis.edits import Edit
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Rule
from moorline_server.next_edit.patterns.pattern import Example, Pattern
from moorline_server.next_edit.patterns.rewrite import Rewrite, rewrites_of
from moorline_server.next_edit.patterns.span import LineSpan

# Each pattern costs a search of the open file at every request.
_MAX_PATTERNS = 64
# A change that was made only once is forgotten after this many others.
_CHANGES_FOR_ONE_EXAMPLE = 16
# What a pattern left alone is counted in this many of the files where it was made.
_MAX_EARLIER_FILES = 4


@dataclass(frozen=True)
class RecentPattern:
    """A pattern, and what has happened since the user made it."""

    pattern: Pattern
    changes_since: int
    was_part_of_more: bool  # each time, the user went on to add or remove lines right there
    refusals: int  # of it, and of the other parts of the same change
    texts_left: dict[str, str]  # the files where it was made, as the user last had them


class PatternHistory:
    """Reads each edit once, and keeps a pattern for as long as its examples stay the same."""

    def __init__(self) -> None:
        self._examples = WeakKeyDictionary[Edit, list[tuple[Rewrite, Example]]]()
        self._known = dict[Rewrite, Pattern]()

    def recent(self, context: RuleContext) -> list[RecentPattern]:
        """The most recent first. Accepted repeats are examples, like the user's own changes."""
        edits = context.state.edits
        examples = defaultdict[Rewrite, list[Example]](list)
        last_made = dict[Rewrite, int]()
        changes = 0
        for edit in (it for it in edits if it.rule in ("", Rule.REPEAT)):
            if edit not in self._examples:
                context.check()
                self._examples[edit] = list(_examples_in(edit))
            changes += bool(self._examples[edit])
            for rewrite, example in self._examples[edit]:
                examples[rewrite].append(example)
                last_made[rewrite] = changes
        recent = sorted(examples, key=lambda it: -last_made[it])
        recent = [it for it in recent if len(examples[it]) > 1 or changes - last_made[it] <= _CHANGES_FOR_ONE_EXAMPLE]
        self._known = {rewrite: self._pattern(rewrite, examples[rewrite]) for rewrite in recent[:_MAX_PATTERNS]}
        parts = groupby(recent, last_made.get)
        refusals = {change: context.refusals_of(*rewrites) for change, rewrites in parts}
        following = {one.serial: other for one, other in pairwise(edits)}
        texts = {it.path: it.after for it in edits}
        return [
            RecentPattern(
                pattern, changes - last_made[rewrite],
                was_part_of_more=all(_goes_on(it.span, following.get(it.serial)) for it in pattern.examples),
                refusals=refusals[last_made[rewrite]],
                texts_left={path: texts[path] for path in pattern.paths[:_MAX_EARLIER_FILES]},
            )
            for rewrite, pattern in self._known.items()
        ]  # fmt: skip

    def _pattern(self, rewrite: Rewrite, examples: list[Example]) -> Pattern:
        known = self._known.get(rewrite)
        return known if known and known.examples == examples else Pattern(rewrite, examples)


def _examples_in(edit: Edit) -> Iterator[tuple[Rewrite, Example]]:
    for line in edit.few_lines:
        for rewrite, start, end in rewrites_of(line.old, line.new) if line.old and line.new else ():
            span = LineSpan(edit.path, edit.before, line.old_start + start, line.old_start + end)
            if not edit.writes_a_secret:
                yield rewrite, Example(edit.serial, span)


def _goes_on(span: LineSpan, following: Edit | None) -> bool:
    """Whether the next edit added or removed lines right below the place."""
    if following is None or following.path != span.path or not following.diff.hunks:
        return False
    hunk = following.diff.hunks[0]
    is_below = hunk.old_start >= span.start and following.before.count("\n", span.start, hunk.old_start) <= 1
    return is_below and hunk.old.count("\n") != hunk.new.count("\n")
