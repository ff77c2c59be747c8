"""What commands start with: a root, its settings, its index and a model."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from moorline_indexer.errors import MoorlineError
from moorline_indexer.workspace.paths import real_path
from moorline_server.cli import terminal
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.models.stand_in import StandIn
from moorline_server.session.project import Project
from moorline_server.settings import Settings, read_settings


def find_root(given: str | None, start: Path | None = None) -> Path:
    """The folder given; else the repository around `start` or around the current folder; else that folder."""
    if given is not None:
        if not os.path.isdir(root := real_path(os.path.expanduser(given))):
            raise MoorlineError(f"{given} is not a folder. Give the folder of a project.")
        return root
    here = real_path(Path.cwd())
    start = start if start and not start.is_relative_to(here) else here
    folders = (folder for folder in (start, *start.parents) if folder != Path.home().resolve())
    return next((it for it in folders if any(os.path.lexists(it / mark) for mark in (".git", ".hg", ".jj"))), start)


def settings_for(root: Path, **flags: object) -> Settings:
    """A model's path in a flag is relative to the current folder, like any other on a command line."""
    for name, value in flags.items():
        if isinstance(value, str) and (os.path.lexists(value) or value.lower().endswith(".gguf")):
            flags[name] = os.path.abspath(os.path.expanduser(value))
    reading = read_settings(root, flags, "the command line")
    if reading.errors:
        raise MoorlineError(reading.errors[0])
    for warning in reading.warnings:
        terminal.tell(warning)
    return reading.settings


@contextlib.contextmanager
def indexed(
    root: Path, settings: Settings, *, vectors: bool, scrub: bool = False, rebuild: bool = False
) -> Iterator[Project]:
    with Project(root, settings, vectors=vectors) as project:
        if project.keeper is None:
            raise MoorlineError(project.refusal)
        if scrub or rebuild:
            project.keeper.refresh(scrub=scrub, rebuild=rebuild)
        with terminal.progress() as on_step:
            progress = project.wait(vectors=vectors, on_progress=lambda now: on_step(*now.step))
        failures = (progress.embedder_failure, progress.sharing_failure) if vectors else ()
        for notice in filter(None, (progress.notice, progress.rules_failure, *failures)):
            terminal.tell(notice)
        yield project


@contextlib.contextmanager
def loaded_model(settings: Settings, role: str = "completion") -> Iterator[LoadedModel]:
    with terminal.progress() as on_step:
        loaded = load_model(settings, on_step, role)
    for notice in loaded.notices:
        if StandIn(role).is_news(notice):
            terminal.tell(notice)
    with contextlib.closing(loaded.model):
        yield loaded
