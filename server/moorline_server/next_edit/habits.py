"""What the edit history says of the user's habits: which changes they have made, how lately, and what they left."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from weakref import WeakKeyDictionary

from moorline_server.analysis.edits import Edit
from moorline_server.next_edit.habit import Closeness, Example, Habit
from moorline_server.next_edit.offer import Rule
from moorline_server.next_edit.place import Place
from moorline_server.next_edit.rewrite import Rewrite, rewrites_of
from moorline_server.next_edit.scene import MAX_CHANGED_LINES, Scene

# Each habit costs a search of the open file at every request.
_MAX_HABITS = 64
# A change that was made only once is forgotten after this many others.
_CHANGES_FOR_ONE_EXAMPLE = 16
# What a habit left alone is counted in this many of the files where it was made.
_MAX_EARLIER_FILES = 4


@dataclass(frozen=True)
class Standing:
    """A habit, and what has happened since the user made it."""

    habit: Habit
    changes_since: int
    was_part_of_more: bool
    refusals: int  # of it, and of the other parts of the same change
    texts_left: dict[str, str]  # the files where it was made, as the user last had them

    @cached_property
    def _left(self) -> dict[str, Counter[Closeness]]:
        matches = ((path, self.habit.matches_in(text)) for path, text in self.texts_left.items())
        return {path: Counter(it.closeness for _, it in found) for path, found in matches}

    def left_outside(self, path: str) -> Counter[Closeness]:
        """The places that it fits, and that the user left as they were, in the other files where they made it."""
        return sum((counts for other, counts in self._left.items() if other != path), Counter[Closeness]())


@dataclass
class Habits:
    """Reads each edit once, and keeps a habit for as long as its examples stay the same."""

    _examples: WeakKeyDictionary[Edit, list[tuple[Rewrite, Example]]] = field(default_factory=WeakKeyDictionary)
    _known: dict[Rewrite, Habit] = field(default_factory=dict)

    def standing(self, scene: Scene) -> list[Standing]:
        """The most recent first. Accepted repeats are examples, like the user's own changes."""
        edits = scene.request.edits
        examples = defaultdict[Rewrite, list[Example]](list)
        last_made = dict[Rewrite, int]()
        changes = 0
        for edit in (it for it in edits if it.rule in ("", Rule.REPEAT)):
            if edit not in self._examples:
                scene.check()
                self._examples[edit] = list(_examples_in(edit))
            changes += bool(self._examples[edit])
            for rewrite, example in self._examples[edit]:
                examples[rewrite].append(example)
                last_made[rewrite] = changes
        recent = sorted(examples, key=lambda it: -last_made[it])
        recent = [it for it in recent if len(examples[it]) > 1 or changes - last_made[it] <= _CHANGES_FOR_ONE_EXAMPLE]
        self._known = {rewrite: self._habit(rewrite, examples[rewrite]) for rewrite in recent[:_MAX_HABITS]}
        parts = groupby(recent, last_made.get)
        refusals = {change: scene.refusals_of(*rewrites) for change, rewrites in parts}
        following = {one.serial: other for one, other in pairwise(edits)}
        texts = {it.path: it.after for it in edits}
        return [
            Standing(
                habit, changes - last_made[rewrite],
                was_part_of_more=all(_goes_on(it.place, following.get(it.serial)) for it in habit.examples),
                refusals=refusals[last_made[rewrite]],
                texts_left={path: texts[path] for path in habit.paths[:_MAX_EARLIER_FILES]},
            )
            for rewrite, habit in self._known.items()
        ]  # fmt: skip

    def _habit(self, rewrite: Rewrite, examples: list[Example]) -> Habit:
        known = self._known.get(rewrite)
        return known if known and known.examples == examples else Habit(rewrite, examples)


def _examples_in(edit: Edit) -> Iterator[tuple[Rewrite, Example]]:
    for line in edit.diff.lines if len(edit.diff.lines) <= MAX_CHANGED_LINES else ():
        for rewrite, start, end in rewrites_of(line.old, line.new) if line.old and line.new else ():
            place = Place(edit.path, edit.before, line.old_start + start, line.old_start + end)
            yield rewrite, Example(edit.serial, place)


def _goes_on(place: Place, following: Edit | None) -> bool:
    """Whether the next edit added or removed lines right below the place."""
    if following is None or following.path != place.path or not following.diff.hunks:
        return False
    hunk = following.diff.hunks[0]
    is_below = hunk.old_start >= place.start and following.before.count("\n", place.start, hunk.old_start) <= 1
    return is_below and hunk.old.count("\n") != hunk.new.count("\n")
