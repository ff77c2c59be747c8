"""What a window is doing, put into words. Reads only what is already in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from moorline_server.session.model_manager import ModelManager, ModelStatus
from moorline_server.session.project import Project

# A keeper answers within milliseconds. After this long, what it last said is no longer passed off as true.
SILENT_SECONDS = 1.0
_ON_BATTERY = "on battery, so less is done in the background"

State = Literal["downloading", "loading", "indexing", "ready", "failed"]


@dataclass(frozen=True)
class Summary:
    """What a status bar shows."""

    state: State
    message: str
    percent: int | None = None

    @property
    def is_busy(self) -> bool:
        return self.state not in ("ready", "failed")


@dataclass(frozen=True)
class Status:
    """A window's state at one moment."""

    summary: Summary
    model: ModelStatus = field(default_factory=lambda: ModelStatus(""))
    is_ready: bool = False  # the index is current and the model is loaded
    notices: tuple[str, ...] = ()  # what the user should be told once
    report: dict[str, object] = field(default_factory=lambda: report_of([]))
    retrieval: bool = True
    code_leaves_this_machine: bool = False

    def to_json(self) -> dict[str, object]:
        return self.report | {
            "ready": self.is_ready,
            "model": self.model.name,
            "model_state": self.model.state,
            "state": self.summary.state,
            "message": self.summary.message,
            "notices": list(self.notices),
            "retrieval": self.retrieval,
            "code_leaves_this_machine": self.code_leaves_this_machine,
        }


def status_of(
    projects: Sequence[Project],
    completing: ModelManager,
    asking: ModelManager,
    complaints: Sequence[str],
    limit: str,
    *,
    on_battery: bool,
) -> Status:
    """`complaints` are about the settings. A window that is ready names the `limit` that the file in hand is past."""
    settings = projects[0].settings
    model = completing.status
    ask_model = asking.status
    failures = [model.failure, *(project.progress.failure for project in projects), completing.trouble]
    failed = next((Summary("failed", failure) for failure in failures if failure), None)
    indexing = next(filter(None, map(_indexing, projects)), None)
    files = sum(project.progress.files for project in projects)
    url = settings.model_url
    asides = [f"code is sent to {url}" if url else "", model.message, _ON_BATTERY * on_battery]
    ready = Summary("ready", limit or "; ".join(filter(None, [f"{model.name}, {files:,} files", *asides])))
    notices = [*complaints, *model.notices, *ask_model.notices, *failures, ask_model.failure]
    notices += [notice for project in projects for notice in project.notices]
    return Status(
        failed or _loading(model) or _loading(ask_model) or indexing or ready,
        model,
        is_ready=model.state == "ready" and not failed and not indexing,
        notices=tuple(dict.fromkeys(filter(None, notices))),
        report=report_of(projects),
        retrieval=settings.retrieval,
        code_leaves_this_machine=bool(url),
    )


def report_of(projects: Sequence[Project]) -> dict[str, object]:
    """What `moorline index --json` gives, for all folders together."""
    total: dict[str, object] = {"files": 0, "chunks": 0, "embedded": 0, "problems": []}
    for project in projects:
        for key, value in project.report().items():
            total[key] += value  # type: ignore[operator]
    return total


def _loading(model: ModelStatus) -> Summary | None:
    if model.state == "downloading" or model.state == "loading":
        return Summary(model.state, model.message, model.percent)
    return None


def _indexing(project: Project) -> Summary | None:
    progress = project.progress
    if project.silent_seconds > SILENT_SECONDS:
        return Summary("indexing", "Waiting for the indexer")
    if progress.has_vectors:
        return None
    text, done, size = progress.step
    return Summary("indexing", f"{text}: {done:,} of {size:,}" if size else text, progress.percent)
