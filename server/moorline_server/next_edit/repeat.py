"""Repeat a change within a line, at the next place that is like those where the user has made it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from moorline_server.analysis.edits import Edit
from moorline_server.next_edit.evidence import Place
from moorline_server.next_edit.habit import Habit
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.rename import RenameRule
from moorline_server.next_edit.rewrite import Rewrite, rewrites_of
from moorline_server.next_edit.scene import MAX_CHANGED_LINES, Scene


@dataclass
class RepeatRule:
    """The change to repeat is the user's last. Every earlier one like it, typed or accepted, adds to the evidence."""

    renames: RenameRule
    _examples: WeakKeyDictionary[Edit, list[tuple[Rewrite, Place]]] = field(default_factory=WeakKeyDictionary)

    def offers(self, scene: Scene) -> Iterator[Offer]:
        habits = self._habits(scene)
        for path in scene.files_naming(names for habit in habits for names in habit.words):
            fits = [(fit, habit) for habit in habits for fit in habit.fits_in(scene, path)]
            fits.sort(key=lambda pair: scene.place_order(path, pair[0].place.start))
            yield from filter(None, (habit.offer(fit) for fit, habit in fits))

    def _habits(self, scene: Scene) -> list[Habit]:
        edits = [edit for edit in scene.request.edits if edit.rule in ("", Rule.REPEAT)]
        for edit in edits:
            if edit not in self._examples:
                scene.check()
                self._examples[edit] = list(_examples_in(edit))
        latest = [*edits[-1:], *scene.own_edits(1)]
        places: dict[Rewrite, list[Place]] = {rewrite: [] for edit in latest for rewrite, _ in self._examples[edit]}
        if not places:
            return []
        for rewrite, place in (example for edit in edits for example in self._examples[edit]):
            places.get(rewrite, []).append(place)
        # One rename says nothing of namesakes. The same rename at a second definition is a habit.
        renamed = [Rewrite((it.definition.name,), (it.new,)) for it in self.renames.renames(scene)]
        wanted = (rewrite for rewrite in places if renamed.count(rewrite) != 1 and not scene.is_dropped(rewrite))
        return [Habit(rewrite, places[rewrite]) for rewrite in wanted]


def _examples_in(edit: Edit) -> Iterator[tuple[Rewrite, Place]]:
    for line in edit.diff.lines if len(edit.diff.lines) <= MAX_CHANGED_LINES else ():
        for rewrite, start, end in rewrites_of(line.old, line.new) if line.old and line.new else ():
            yield rewrite, Place(edit.path, edit.before, line.old_start + start, line.old_start + end)
