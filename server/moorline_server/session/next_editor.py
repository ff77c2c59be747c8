"""Next edits for a window: the history of each project, what became of each offer, and a thread for the rules."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache

from moorline_server.analysis.edits import changed_rows
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.interface import Check, SiteState
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from moorline_server.next_edit.change import Action, Change, Choices
from moorline_server.next_edit.context import EditorState
from moorline_server.next_edit.engine import NextEditEngine
from moorline_server.next_edit.offer import Offer, Refusal, with_refusal
from moorline_server.next_edit.plans import Plans
from moorline_server.session.background import Worker, in_background
from moorline_server.session.edit_history import EditHistory
from moorline_server.session.project import Project
from moorline_server.session.stats_recorder import StatsRecorder

_Result = TypeVar("_Result")
# Several times as many as there can be plans, since a plan's id changes with its definition.
_MAX_CHOICES = 100
# Applying all of a change may take a few rounds, and Undo takes back every one.
_MAX_LISTED = 4
# So many are what a save leaves waiting, and the index has them within a moment.
_FEW_FILES = 10


@dataclass
class Given:
    """An offer that an editor has been given."""

    id: str
    offer: Offer
    project: Project
    outcomes: set[str] = field(default_factory=set)
    is_standing: bool = True  # no buffer has changed since


@dataclass
class _ProjectState:
    """What the user has done in one project, and the rules that read it."""

    history: EditHistory = field(default_factory=EditHistory)
    refusals: tuple[Refusal, ...] = ()
    taken: Offer | None = None  # the last offer that was accepted, until the next change
    choices: LRUCache[str, Choices] = field(default_factory=lambda: LRUCache(_MAX_CHOICES))  # by the id of each plan
    listed: tuple[Change, ...] = ()  # as the editor was given them, to apply several sites at once or to undo that
    # These are for the thread that has the turn.
    plans: Plans = field(default_factory=Plans)
    engine: NextEditEngine | None = None
    project: Project | None = None  # the one that the engine reads


class NextEditor:
    """Its methods are for the event loop, and do no I/O. Editors need not report outcomes: most show in the buffers."""

    def __init__(self, stats: StatsRecorder) -> None:
        self.last: Given | None = None
        self._stats = stats
        self._states: dict[Path, _ProjectState] = {}  # by root, since new settings make a new project
        self._worker = Worker("next-edit")
        self._turn = threading.Lock()
        self._editor_reports = False  # if it does not, each offer is taken to have been shown
        self._ghost_requests = 0
        self._may_work = threading.Event()
        self._may_work.set()

    def keep_only(self, projects: Iterable[Project]) -> None:
        """Forget the folders that have been closed. Safe on any thread."""
        for root in set(self._states) - {it.root for it in projects}:
            self._states.pop(root, None)

    def history_of(self, project: Project) -> EditHistory:
        return self._state(project).history

    def record(self, project: Project, path: str, before: str, after: str) -> None:
        """A buffer has changed."""
        self._worker.stop()
        state = self._state(project)
        given = self.last if self.last and self.last.is_standing and self.last.project.root == project.root else None
        offer = given.offer if given else None
        taken = state.taken
        state.taken = None
        if given and offer and (path, after) == (offer.path, offer.result):
            state.history.record(path, before, after, offer.rule)
            state.taken = offer
            state.refusals = tuple(it.after_taking(offer) for it in state.refusals)
            if offer.site and (choices := state.choices.get(str(offer.cause))):
                state.choices[str(offer.cause)] = replace(choices, passed_over=())
            self._note(given, "taken")
        elif listed := next((it for it in state.listed if it.accounts_for(path, before, after)), None):
            state.history.record(path, before, after, listed.rule)
        elif state.history.record(path, before, after) and given and offer and self._was_shown(given):
            first, end, _ = changed_rows(before, after)
            if path != offer.path or not first <= offer.row < max(end, first + 1):  # or else it is made by hand
                self._refuse(project, offer, is_explicit=False)
        if taken and (path, after) == (taken.path, taken.source):
            self._refuse(project, taken, is_explicit=True)
        if given:
            given.is_standing = False

    def find(
        self, project: Project, path: str, text: str, cursor: int, snapshot: Snapshot
    ) -> Future[tuple[Change | None, Offer | None]]:
        """Fails with `StoppedError` if a buffer changes, or another request comes, before there is an answer."""
        work = self._work(project, EditorState(path, cursor, {path: text}), snapshot, NextEditEngine.next_edit)
        return self._worker.submit(lambda stop: work(stop) or (None, None))

    def change(self, project: Project, own: dict[str, str], snapshot: Snapshot) -> Future[Change | None]:
        """The change in progress. `own` is the user's present file, which counts even if the index leaves it out."""
        work = self._work(project, EditorState(next(iter(own), ""), 0, own), snapshot, NextEditEngine.change)
        return in_background("change", lambda: work(Stop()))

    def give_sites(self, project: Project, change: Change | None) -> None:
        """The change is going to the editor, with all of its sites."""
        state = self._state(project)
        if change and any(site.state is SiteState.SURE for site in change.sites) and change not in state.listed:
            state.listed = (change, *state.listed)[:_MAX_LISTED]

    def choose(self, project: Project, change_id: str, action: Action, sites: Iterable[str] = ()) -> None:
        choices = self._state(project).choices
        choices[change_id] = choices.get(change_id, Choices()).after(action, sites)

    def give(self, project: Project, offer: Offer) -> Given:
        """The offer is going to the editor. One that is asked for twice keeps its id."""
        if not (self.last and self.last.is_standing and self.last.offer == offer):
            self.last = Given(str(int(self.last.id) + 1 if self.last else 1), offer, project)
        return self.last

    def hear(self, offer_id: str, outcome: str) -> None:
        """The editor says that an offer was shown, accepted or dismissed."""
        self._editor_reports = True
        if (given := self.last) and given.id == offer_id:
            if outcome == "dismissed" and outcome not in given.outcomes:
                self._refuse(given.project, given.offer, is_explicit=True)
            self._note(given, "taken" if outcome == "accepted" else outcome)

    @contextlib.contextmanager
    def giving_way(self) -> Iterator[None]:
        """Hold the rules still while ghost text is worked out, since Python runs one thread at a time."""
        self._ghost_requests += 1
        self._may_work.clear()
        try:
            yield
        finally:
            self._ghost_requests -= 1
            if not self._ghost_requests:
                self._may_work.set()

    def _state(self, project: Project) -> _ProjectState:
        return self._states.setdefault(project.root, _ProjectState())

    def _was_shown(self, given: Given) -> bool:
        if not self._editor_reports:
            self._note(given, "shown")
        return given.outcomes == {"shown"}

    def _note(self, given: Given, outcome: str) -> None:
        """Whatever has an outcome was shown, and each outcome counts once."""
        for new in {"shown", outcome} - given.outcomes:
            given.outcomes.add(new)
            self._stats.next_edit(given.offer.rule, given.offer.path, new)

    def _refuse(self, project: Project, offer: Offer, *, is_explicit: bool) -> None:
        state = self._state(project)
        plan = str(offer.cause)
        if not offer.site:
            state.refusals = with_refusal(state.refusals, Refusal(offer, is_explicit))
        elif is_explicit:
            self.choose(project, plan, Action.SKIP, [offer.site])
        else:
            state.choices[plan] = state.choices.get(plan, Choices()).after_passing_over(offer.site)

    def _work(
        self,
        project: Project,
        place: EditorState,
        snapshot: Snapshot,
        ask: Callable[[NextEditEngine, EditorState, Check], _Result],
    ) -> Callable[[Stop], _Result | None]:
        """A job for another thread, which asks the project's engine about the project as it is now."""
        state = self._state(project)
        now = replace(place, edits=state.history.edits, refusals=state.refusals, choices=dict(state.choices))
        now = replace(now, is_indexing=project.progress.files_waiting > _FEW_FILES)

        def work(stop: Stop) -> _Result | None:
            def check() -> None:
                self._may_work.wait()
                stop.check()

            with self._turn:
                check()
                if not (now.edits or state.engine) or project.catalog.is_set_aside(now.path):
                    return None
                buffers = {**project.visible(snapshot).buffers, **now.buffers}
                known = tuple(edit for edit in now.edits if edit.path == now.path or project.would_index(edit.path))
                if state.engine is None or state.project is not project:
                    workspace = Workspace(project.new_resolver())
                    state.engine = NextEditEngine(workspace, project.root, project.would_index, state.plans)
                    state.project = project
                return ask(state.engine, replace(now, buffers=buffers, edits=known), check)

        return work
