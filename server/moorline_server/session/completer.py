"""Completions for a window: one model and one thread, with an engine for each project."""

import contextlib
import logging
import posixpath
import threading
from collections.abc import Callable
from concurrent.futures import Future

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.power import is_on_battery
from moorline_indexer.store.schema import SET_ASIDE
from moorline_indexer.workspace.secrets import is_secret_file
from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Request, Suggestion
from moorline_server.completion.surroundings import Surveyor
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.models.presets import DEFAULTS
from moorline_server.session.model_manager import ModelManager
from moorline_server.session.project import Project
from moorline_server.session.worker import Worker
from moorline_server.settings import Settings


def new_engine(loaded: LoadedModel, project: Project, *, retrieval: bool) -> Engine:
    return Engine(loaded, Surveyor(project.new_resolver(), project.nearest) if retrieval else None, project.root.name)


def refusal_for(project: Project, path: str) -> Suggestion | None:
    if project.catalog.is_set_aside(path):
        return Suggestion(reason=f"This file {SET_ASIDE}.")
    is_secret = is_secret_file(posixpath.basename(path))
    return Suggestion(reason="This kind of file holds secrets, so no model sees it.") if is_secret else None


class Completer:
    def __init__(self, settings: Settings, on_change: Callable[[], None]) -> None:
        self.last = Suggestion(reason="No suggestion has been asked for yet.")
        self.last_project: Project | None = None
        self.has_answered = threading.Event()
        self._on_change = on_change
        self._worker = Worker("complete")
        self._engines: dict[tuple[Project, bool], Engine] = {}
        self._settings = settings
        self.host = self._new_host(settings)

    def configure(self, settings: Settings, projects: list[Project]) -> None:
        self._engines = {key: engine for key, engine in list(self._engines.items()) if key[0] in projects}
        if settings.model_choice != self._settings.model_choice or self.host.status.state == "failed":
            old, self.host = self.host, self._new_host(settings)
            self._worker.stop()
            if old.status.state != "unloaded":
                self.host.start()
            old.close()
        self._settings = settings

    def suggest(self, project: Project, request: Request) -> Future[Suggestion]:
        host = self.host

        def work(stop: Stop) -> Suggestion:
            try:
                suggestion = refusal_for(project, request.site.path)
                if suggestion is None:
                    with host.lease(stop, waits_for_download=request.is_explicit) as loaded:
                        suggestion = self._engine(loaded, project).suggest(request, stop)
            except MoorlineError as error:
                suggestion = Suggestion(reason=str(error))
            except (ArithmeticError, AssertionError, LookupError, RecursionError, TypeError, ValueError) as error:
                logging.getLogger(__name__).exception("A completion failed")
                suggestion = Suggestion(reason=f"Moorline failed here ({first_line(error)}). Please report it.")
            self.last, self.last_project = suggestion, project
            self.has_answered.set()
            return suggestion

        def afterwards(stop: Stop) -> None:
            if host.status.state == "ready":
                with contextlib.suppress(MoorlineError), host.lease(stop, waits_for_download=False) as loaded:
                    self._engine(loaded, project).prepare(stop, sparingly=is_on_battery())

        return self._worker.submit(work, afterwards)

    def drop_stale_work(self) -> None:
        self._worker.stop(background_too=False)

    def unload_if_idle(self) -> None:
        if self.host.unload_if_idle():
            self._engines = {}

    def close(self) -> None:
        self._worker.stop()

    def _new_host(self, settings: Settings) -> ModelManager:
        name = settings.model or settings.model_url or DEFAULTS["completion"][0].name
        return ModelManager(name, lambda on_step: load_model(settings, on_step), self._on_change)

    def _engine(self, loaded: LoadedModel, project: Project) -> Engine:
        key = project, project.settings.retrieval
        engine = self._engines.get(key)
        if engine is None or engine.loaded is not loaded:
            engine = self._engines[key] = new_engine(loaded, project, retrieval=project.settings.retrieval)
        return engine
