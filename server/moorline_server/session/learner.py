"""A window's learning, on the model's thread: from each line that is typed, and from the workspace in idle time."""

import contextlib
import logging
from dataclasses import replace
from functools import partial

from filelock import FileLock

from moorline_indexer.errors import MoorlineError
from moorline_server import stats
from moorline_server.completion.suggestion import Request, Suggestion
from moorline_server.learning import store
from moorline_server.learning.feedback import Feedback, SettledLine, correction_of, learn
from moorline_server.learning.hidden_code import HiddenCode
from moorline_server.learning.store import TuningRecord, TypingRecord
from moorline_server.learning.tuning import LEAST, Tuner
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel
from moorline_server.session.background import in_background
from moorline_server.session.project import Project


def hidden_code_of(project: Project) -> HiddenCode:
    return HiddenCode(project.spec.catalog_path, project.root, project.environment)


class Learner:
    """Learns one model. All that it knows is in the store, so another window's learning and a reset count at once."""

    def __init__(self, loaded: LoadedModel) -> None:
        self.loaded = loaded
        self._feedback = Feedback()
        self._tuner: Tuner | None = None
        self._project: Project | None = None  # that is being tuned on
        self._held = contextlib.ExitStack()  # while it is
        self._given_up: list[object] = []  # the indexes that were too small, or on which tuning failed

    def before(self, request: Request) -> Request:
        """The request with what has been learned. It may show that the user has finished a line."""
        if line := self._feedback.move_to(request.context):
            in_background("learn", partial(self._learn, line))
        return replace(request, correction=correction_of(store.read(TypingRecord, self.loaded.identity)))

    def after(self, request: Request, suggestion: Suggestion) -> None:
        self._feedback.note(request, suggestion.forecasts())

    def wants_to_tune(self, project: Project) -> bool:
        """Once for each model, and never for a server's, to which the workspace's code would have to be sent."""
        settings = project.settings
        if not (settings.calibrate and settings.retrieval and project.keeper and project.progress.has_vectors):
            return False
        is_tuned = store.read(TuningRecord, self.loaded.identity) is not None
        return not (is_tuned or self.loaded.model.is_remote or project.spec in self._given_up)

    def tune_a_little(self, project: Project, stop: Stop) -> None:
        """Score one function, or after the last one fit the weights. Of several windows, only one does."""
        if project is not self._project:
            self.stop_tuning()
            try:
                store.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                self._held.enter_context(FileLock(store.folder() / "tuning.lock", timeout=0, thread_local=False))
            except OSError:
                return
            self._project = project
        try:
            if self._tuner is None:
                self._tuner = Tuner(self.loaded, self._held.enter_context(contextlib.closing(hidden_code_of(project))))
            if self._tuner.has_more:
                self._tuner.gather(stop)
                return
            if len(self._tuner.scored) >= LEAST:
                self._tuner.finish(stop)
            else:
                self._given_up.append(project.spec)
        except (MoorlineError, ArithmeticError, LookupError, RecursionError, ValueError):
            logging.getLogger(__name__).exception("Tuning failed")
            self._given_up.append(project.spec)
        self.stop_tuning()

    def stop_tuning(self) -> None:
        """Let go of the examples, and let another window tune."""
        self._held.close()
        self._tuner = None
        self._project = None

    def _learn(self, line: SettledLine) -> None:
        fresh = TypingRecord(model=stats.name_of(self.loaded.name))
        try:
            store.update(TypingRecord, self.loaded.identity, lambda old: learn(old or fresh, line))
        except MoorlineError as error:
            logging.getLogger(__name__).warning("%s", error)
