"""Completions for a window: one model and one thread, with an engine for each project."""

import contextlib
import logging
import os
import posixpath
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.power import is_on_battery
from moorline_indexer.store.schema import SET_ASIDE
from moorline_indexer.workspace.rules import is_ignored_where_it_lies
from moorline_indexer.workspace.secrets import is_secret_file
from moorline_server.completion.engine import Engine, Publish
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.prefetch import Prefetch
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.completion.without_model import suggest_without_model
from moorline_server.languages.workspace import Workspace
from moorline_server.learning.tuning import weights_for
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel
from moorline_server.session.learner import Learner
from moorline_server.session.model_manager import ModelManager, manager_for
from moorline_server.session.project import Project
from moorline_server.session.scheduler import Scheduler
from moorline_server.session.vector_search import InBackground, at_once
from moorline_server.settings import Settings

# Longer than a pause to think. After it, the model's thread may tune.
_AWAY_SECONDS = 30.0


def new_engine(loaded: LoadedModel, project: Project, *, retrieval: bool, for_an_editor: bool = False) -> Engine:
    """A project's engine. So that it can be repeated, a command's waits for the keeper, and uses nothing learned."""
    search = InBackground(project.nearest) if for_an_editor else partial(at_once, project.nearest)
    retriever = Retriever(Workspace(project.new_resolver(), is_hurried=for_an_editor), search) if retrieval else None
    weights = weights_for(loaded, uses_learned=for_an_editor and project.settings.calibrate)
    return Engine(loaded, retriever, project.root.name, weights)


def refusal_for(project: Project, path: str, *, is_sent_away: bool) -> Suggestion | None:
    """Why no model may see this file, if so."""
    if project.catalog.is_set_aside(path):
        return Suggestion(reason=f"This file {SET_ASIDE}.")
    if is_secret_file(posixpath.basename(path)):
        return Suggestion(reason="This kind of file holds secrets, so no model sees it.")
    if is_sent_away and _is_ignored(project, path):
        return Suggestion(reason="This file is ignored or excluded, so none of it is sent to `model_url`.")
    return None


def _is_ignored(project: Project, path: str) -> bool:
    if project.keeper and not os.path.isabs(path):
        return not project.would_index(path)
    return is_ignored_where_it_lies(project.file_of(path), project.settings.exclude)


class Completer:
    """Hands a window's requests to the model's thread, and keeps the last suggestion for Explain."""

    def __init__(self, settings: Settings, on_change: Callable[[], None]) -> None:
        self.last = Suggestion(reason="No suggestion has been asked for yet.")
        self.last_project: Project | None = None
        self.has_answered = threading.Event()
        self.host = manager_for(settings, "completion", on_change)
        self._settings = settings
        self._on_change = on_change
        self._scheduler = Scheduler()
        self._ask_again: Callable[[], None] = lambda: None
        self._engines: dict[tuple[Project, bool], Engine] = {}
        self._lines_without_a_model: LineStates | None = None
        self._learner: Learner | None = None
        self._last_key = time.monotonic()

    def configure(self, settings: Settings, projects: list[Project]) -> None:
        self._engines = {key: engine for key, engine in list(self._engines.items()) if key[0] in projects}
        old = self._settings
        self._settings = settings
        if settings.model_choice != old.model_choice or self.host.status.state == "failed":
            retired = self.host
            self.host = manager_for(settings, "completion", self._on_change)
            self._scheduler.stop(everything=True)
            if retired.status.state != "unloaded":
                self.host.start()
            retired.close()
        elif settings != old:
            self._scheduler.stop(everything=False)
        if settings != old:
            self._ask_again()  # the request that was just dropped had no key after it to bring another

    def suggest(self, project: Project, request: Request, on_growth: Callable[[], None] | None) -> Future[Suggestion]:
        """Takes no I/O. `on_growth` is called on the model's thread whenever asking again would give more."""
        self._last_key = time.monotonic()
        self._ask_again = on_growth or (lambda: None)
        return self._scheduler.submit(request, partial(self._work, self.host, project, request), on_growth)

    def drop_stale_work(self) -> None:
        """A buffer has changed."""
        self._last_key = time.monotonic()
        self._scheduler.stop(everything=False)

    def unload_if_idle(self) -> None:
        if self.host.unload_if_idle():
            self._engines = {}
            self._scheduler.fill_idle_time(lambda _: self._drop_the_learner())

    def tune_if_idle(self, projects: list[Project]) -> None:
        """Do one short step, if the user is away and on mains power. The rests between the calls keep a fan quiet."""
        is_away = time.monotonic() - self._last_key > _AWAY_SECONDS
        if is_away and self.host.status.state == "ready" and not is_on_battery():
            self._scheduler.fill_idle_time(partial(self._tune, self.host, projects))

    def close(self) -> None:
        self._scheduler.stop(everything=True)

    def _work(
        self, host: ModelManager, project: Project, request: Request, interrupts: Interrupts, publish: Publish
    ) -> None:
        """A failure becomes the reason for no suggestion, unless it comes after the suggestion was finished."""
        keep = partial(self._keep, project, publish)
        finished = None
        try:
            if refusal := refusal_for(project, request.context.path, is_sent_away=bool(self._settings.model_url)):
                keep(refusal)
                return
            context = request.context
            listed = request.listed and project.visible_members(request.listed, context.prefix + context.suffix)
            request = replace(request, snapshot=project.visible(request.snapshot), listed=listed)
            if (stand_in := self._without_the_model(host, project, request, interrupts.key)).text:
                keep(stand_in)
                return
            with host.lease(interrupts.key, waits_for_download=request.is_explicit) as loaded:
                engine = self._engine(loaded, project)
                learner = self._learner_of(loaded) if project.settings.calibrate else None
                request = learner.before(request) if learner else request
                finished = engine.suggest(request, interrupts.key if request.is_explicit else interrupts.jump, keep)
                if learner:
                    learner.after(request, finished)
                Prefetch(engine, request, finished, interrupts, keep).run(sparingly=is_on_battery())
            return
        except MoorlineError as error:
            reason = str(error)
        except (ArithmeticError, AssertionError, LookupError, RecursionError, TypeError, ValueError) as error:
            logging.getLogger(__name__).exception("A completion failed")
            reason = f"Moorline failed here ({first_line(error)}). Please report it."
        if not finished:
            keep(Suggestion(reason=reason))

    def _without_the_model(self, host: ModelManager, project: Project, request: Request, stop: Stop) -> Suggestion:
        """Nothing once the model is ready. Someone who asks outright waits for it, unless it has failed."""
        host.start()
        state = host.status.state
        if state == "ready" or not project.settings.retrieval or (request.is_explicit and state != "failed"):
            self._lines_without_a_model = None
            return Suggestion()
        if self._lines_without_a_model is None or self._lines_without_a_model.workspace.catalog is not project.catalog:
            self._lines_without_a_model = LineStates(Retriever(Workspace(project.new_resolver(), is_hurried=True)))
        return suggest_without_model(request, self._lines_without_a_model, stop)

    def _tune(self, host: ModelManager, projects: list[Project], stop: Stop) -> None:
        with host.look_in() as loaded:
            if loaded is None:
                return
            learner = self._learner_of(loaded)
            if (project := next(filter(learner.wants_to_tune, projects), None)) is None:
                learner.stop_tuning()
                return
            engine = self._engines.get((self.last_project or project, True))
            with engine.keeping_its_prompt() if engine and engine.loaded is loaded else contextlib.nullcontext():
                learner.tune_a_little(project, stop)

    def _learner_of(self, loaded: LoadedModel) -> Learner:
        if self._learner and self._learner.loaded is not loaded:
            self._drop_the_learner()
        self._learner = self._learner or Learner(loaded)
        return self._learner

    def _drop_the_learner(self) -> None:
        if self._learner:
            self._learner.stop_tuning()
        self._learner = None

    def _keep(self, project: Project, publish: Publish, suggestion: Suggestion) -> None:
        self.last = suggestion
        self.last_project = project
        if suggestion.text or not suggestion.is_growing:
            self.has_answered.set()
        publish(suggestion)

    def _engine(self, loaded: LoadedModel, project: Project) -> Engine:
        key = project, project.settings.retrieval
        engine = self._engines.get(key)
        weights = weights_for(loaded, uses_learned=project.settings.calibrate)
        if engine is None or engine.loaded is not loaded or engine.weights is not weights:
            engine = self._engines[key] = new_engine(loaded, project, retrieval=key[1], for_an_editor=True)
        return engine
