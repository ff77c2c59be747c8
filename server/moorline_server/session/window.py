"""Everything that one editor window holds, and its status."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from moorline_server.models.loading import load_model
from moorline_server.models.presets import DEFAULTS
from moorline_server.session.completer import Completer
from moorline_server.session.model_manager import ModelManager
from moorline_server.session.project import Project
from moorline_server.session.worker import Worker
from moorline_server.settings import Settings, read_settings


@dataclass(frozen=True)
class Summary:
    """What a status bar shows."""

    state: str  # downloading, loading, indexing, ready or failed
    message: str
    percent: int | None = None


class Window:
    def __init__(self, roots: Sequence[Path], given: object) -> None:
        self.changed = threading.Event()  # set when the status may have
        self.projects: list[Project] = []  # never empty once configured
        self._roots, self._given = list(roots), given
        self._complaints: list[str] = []
        self._configuring = threading.Lock()
        self._read_settings()
        self.completer = Completer(self.settings, self.changed.set)
        self.answering = Worker("answer")
        self.ask_host = self._new_ask_host()

    @property
    def settings(self) -> Settings:
        """The first folder's, which decide what the folders share: the models."""
        return self.projects[0].settings

    def configure(self, *, roots: Sequence[Path] | None = None, given: object = None) -> None:
        """Read the settings again, and restart only what they change."""
        with self._configuring:
            self._roots = self._roots if roots is None else list(roots)
            self._given = self._given if given is None else given
            old, old_settings = self.projects, self.settings
            self._read_settings()
            retired: list[Project | ModelManager] = [project for project in old if project not in self.projects]
            if self.settings.ask_choice != old_settings.ask_choice:
                self.answering.stop()
                retired.append(self.ask_host)
                self.ask_host = self._new_ask_host()
            self.completer.configure(self.settings, self.projects)
        for each in retired:
            threading.Thread(target=each.close, daemon=True).start()
        self.changed.set()

    def project_of(self, file: Path | None) -> Project:
        """The innermost folder that holds the file, or else the first."""
        holders = [project for project in self.projects if file and file.is_relative_to(project.root)]
        return max(holders, key=lambda project: len(project.root.parts), default=self.projects[0])

    def notices(self) -> list[str]:
        """Everything that the user should be told once."""
        found = list(self._complaints)
        for model in (self.completer.host.status, self.ask_host.status):
            found += [*model.notices, model.message if model.state == "failed" else ""]
        found.append(self.completer.host.trouble)
        for project in self.projects:
            progress = project.progress
            found += [project.refusal, progress.notice, progress.failure]
            found += [progress.embedder_failure, progress.sharing_failure]
        return list(dict.fromkeys(filter(None, found)))

    def summary(self) -> Summary:
        model, progresses = self.completer.host.status, [project.progress for project in self.projects]
        failures = [model.message * (model.state == "failed"), *(progress.failure for progress in progresses)]
        if failure := next(filter(None, [*failures, self.completer.host.trouble]), ""):
            return Summary("failed", failure)
        for busy in (model, self.ask_host.status):
            if busy.state in ("downloading", "loading"):
                return Summary(busy.state, busy.message, busy.percent)
        if behind := next((progress for progress in progresses if not progress.has_vectors), None):
            text, done, size = behind.step
            return Summary("indexing", f"{text}: {done:,} of {size:,}" if size else text, 100 * done // max(1, size))
        files, url = sum(progress.files for progress in progresses), self.settings.model_url
        return Summary("ready", f"{model.name}, {files:,} files" + (f"; code is sent to {url}" if url else ""))

    def status(self) -> dict[str, object]:
        model, summary = self.completer.host.status, self.summary()
        is_current = all(project.progress.has_vectors and not project.progress.failure for project in self.projects)
        return self.report() | {
            "ready": is_current and model.state == "ready",
            "model": model.name,
            "model_state": model.state,
            "state": summary.state,
            "message": summary.message,
            "notices": self.notices(),
            "retrieval": self.settings.retrieval,
            "code_leaves_this_machine": bool(self.settings.model_url),
        }

    def report(self) -> dict[str, object]:
        """What `moorline index --json` gives, for all folders together."""
        total: dict[str, object] = {}
        for project in self.projects:
            for key, value in project.report().items():
                total[key] = total[key] + value if key in total else value  # type: ignore[operator]
        return total

    def close(self) -> None:
        self.completer.close()
        self.answering.stop()
        for project in self.projects:
            project.close()

    def _read_settings(self) -> None:
        projects, complaints = [], []
        roots: list[Path | None] = [*dict.fromkeys(self._roots)] or [None]
        for root in roots:
            reading = read_settings(root, self._given)
            complaints += [*reading.errors, *reading.warnings]
            fresh = Project(root, reading.settings)
            same = (old for old in self.projects if old.spec == fresh.spec)
            project = next((old for old in same if old.settings.environment == fresh.settings.environment), fresh)
            project.settings = reading.settings
            projects.append(project)
        self.projects, self._complaints = projects, complaints

    def _new_ask_host(self) -> ModelManager:
        settings = self.settings
        name = settings.ask_model or settings.model_url or DEFAULTS["ask"][0].name
        return ModelManager(name, lambda on_step: load_model(settings, on_step, "ask"), self.changed.set)
