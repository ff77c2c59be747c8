"""Repeat a change within a line, at the next place that is like those where the user has made it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from moorline_server.analysis.edits import line_around
from moorline_server.languages.references import Reach
from moorline_server.next_edit.evidence import FAR_ROWS, LEAST_LOG_ODDS, Evidence
from moorline_server.next_edit.habit import Closeness, Habit
from moorline_server.next_edit.habits import Habits, Standing
from moorline_server.next_edit.offer import MAX_REFUSALS, Offer, Rule
from moorline_server.next_edit.place import Place, shared_words
from moorline_server.next_edit.rename import RenameRule
from moorline_server.next_edit.rewrite import Rewrite
from moorline_server.next_edit.scene import MAX_CHANGED_LINES, Scene

# Only the next few places of each habit are weighed. The others get their turn as the user goes on.
_PLACES_WEIGHED = 12
# What a change must not make of the line that defines its new name.
_ASSIGNS_ITSELF = re.compile(r"\s*(?:(?:const|let|var) )?([\w.]+) = \1;?")


@dataclass(frozen=True)
class Fit:
    """A place that a habit fits, and what it would put there."""

    habit: Habit
    place: Place
    text: str
    evidence: Evidence

    @property
    def offer(self) -> Offer:
        place = self.place
        last = self.habit.places[-1]
        count = len(self.habit.examples)
        times = "once" if count == 1 else f"{count} times"
        line = last.source.count("\n", 0, last.start) + 1
        reason = f"You made this change {times}, last at {last.path}:{line}, and this place is like that one."
        span = (place.path, place.source, place.start, place.end)
        rewrite = self.habit.rewrite
        return Offer(Rule.REPEAT, rewrite, *span, self.text, str(rewrite), reason)


@dataclass
class RepeatRule:
    """Any recent change is repeated further down the open file. The latest also goes back up, and to other files."""

    renames: RenameRule
    _habits: Habits = field(default_factory=Habits)

    def offers(self, scene: Scene) -> Iterator[Offer]:
        return (fit.offer for fit in self.fits(scene, LEAST_LOG_ODDS))

    def fits(self, scene: Scene, least_log_odds: float) -> Iterator[Fit]:
        """In the order of their places. What takes a parse is looked at last, for those that the text speaks for."""
        habits = [it for it in self._habits.standing(scene) if it.refusals < MAX_REFUSALS]
        latest = [it for it in habits if not it.changes_since]
        for path in scene.files_naming(names for it in latest for names in it.habit.words):
            fits = _fits_in(scene, path, habits if path == scene.request.path else latest)
            likely = [fit for fit in fits if fit.evidence.log_odds >= least_log_odds]
            for fit in sorted(likely, key=lambda it: (_order(scene, it.place), -it.evidence.log_odds)):
                scene.check()
                if _is_sound(fit) and not self._is_one_rename(scene, fit.habit):
                    differs = all(fit.place.syntax != it.syntax for it in reversed(fit.habit.places))
                    evidence = replace(fit.evidence, differs_in_syntax=differs)
                    if evidence.log_odds >= least_log_odds:
                        yield replace(fit, evidence=evidence)

    def _is_one_rename(self, scene: Scene, habit: Habit) -> bool:
        """One rename says nothing of namesakes. The same rename at a second definition is a habit."""
        if not all(piece.isidentifier() for piece in (*habit.rewrite.old, *habit.rewrite.new)):
            return False
        serials = {example.serial for example in habit.examples}
        edits = (edit for edit in reversed(scene.request.edits) if edit.serial in serials and not edit.rule)
        renames = (it for edit in edits for it in self.renames.renames_in(scene, edit))
        reaches = [it.definition.reach for it in renames if Rewrite((it.definition.name,), (it.new,)) == habit.rewrite]
        return len([it for it in reaches if it is not Reach.IMPORT] or reaches) == 1  # its imports only follow it


def _fits_in(scene: Scene, path: str, habits: list[Standing]) -> Iterator[Fit]:
    source = scene.text_of(path)
    is_elsewhere = path != scene.request.path
    cursor_line = -1 if is_elsewhere else line_around(source, scene.request.cursor)[0]
    changes = (edit.diff.lines for edit in scene.request.edits if edit.path == path)
    written = {it.new for lines in changes if len(lines) <= MAX_CHANGED_LINES for it in lines}
    for standing in habits:
        scene.check()
        habit = standing.habit
        passed = Counter[Closeness]()
        ahead = []
        for line, match in habit.matches_in(source):
            if scene.is_passed(path, line) or (standing.changes_since and line < cursor_line):
                passed[match.closeness] += 1
            else:
                ahead.append((line, match))
        left = standing.left_outside(path) if ahead else Counter[Closeness]()
        for line, match in sorted(ahead, key=lambda it: it[0] < cursor_line)[:_PLACES_WEIGHED]:
            place = Place(path, source, line + match.start, line + match.end)
            evidence = Evidence(
                files=len(habit.paths),
                changes_since=standing.changes_since,
                only_inserts=not "".join(habit.rewrite.old).strip(),
                respells=habit.respells,
                was_part_of_more=standing.was_part_of_more,
                refusals=standing.refusals,
                agreeing=match.agreeing,
                has_shared_context=match.has_shared_context,
                like_line=match.like_line,
                like_line_above=max(shared_words(place.line_above, it.line_above) for it in habit.places),
                rows_away=_rows_away(scene, place),
                is_elsewhere=is_elsewhere,
                places_ahead=len(ahead),
                left_here=match.count_as_close(passed),
                left_elsewhere=match.count_as_close(left),
                was_edited=place.line in written,
                brings_unseen_name=not all(map(place.may_see, habit.brought_variables)),
                is_in_import=place.is_in_import,
                is_in_annotation=place.is_in_annotation,
            )
            yield Fit(habit, place, match.text, evidence)


def _rows_away(scene: Scene, place: Place) -> int:
    """The line that the user has just typed counts as far, since they have seen it and left it so."""
    request = scene.request
    if place.path != request.path:
        return FAR_ROWS
    rows = place.source.count("\n", *sorted((request.cursor, place.start)))
    return rows if rows or request.edits[-1].rule else FAR_ROWS


def _order(scene: Scene, place: Place) -> tuple[bool, bool, int]:
    """The cursor's line is finished before another is begun."""
    is_on_another_line = place.path != scene.request.path or _rows_away(scene, place) > 0
    return is_on_another_line, *scene.place_order(place.path, place.start)


def _is_sound(fit: Fit) -> bool:
    """A change to code is not one to comments, nor the other way round. And code that parsed must still parse."""
    is_like = any(fit.place.is_prose == it.is_prose for it in reversed(fit.habit.places))
    is_idle = _ASSIGNS_ITSELF.fullmatch(fit.text.join(fit.place.around))
    return is_like and not is_idle and not fit.place.is_broken_by(fit.text)
