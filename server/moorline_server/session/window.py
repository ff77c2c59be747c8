"""Everything that one editor window holds."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from moorline_indexer.languages.resolver import read_libraries
from moorline_indexer.power import is_on_battery
from moorline_indexer.workspace.paths import real_path
from moorline_server.analysis.keystrokes import Keystrokes
from moorline_server.session.background import Worker, in_background
from moorline_server.session.completer import Completer
from moorline_server.session.model_manager import manager_for
from moorline_server.session.next_editor import NextEditor
from moorline_server.session.project import Project
from moorline_server.session.stats_recorder import StatsRecorder
from moorline_server.session.status import SILENT_SECONDS, Status, report_of, status_of
from moorline_server.settings import Settings, read_settings, user_file, workspace_files

# Long enough that a poll which has not ended by then counts as silent.
_POLL_SECONDS = 1.5 * SILENT_SECONDS


class Window:
    """A project for each folder, and the models and threads that they share. Making one reads the settings."""

    def __init__(self, folders: Sequence[Path], given: object) -> None:
        self.changed = threading.Event()  # set when the status may have
        self.is_closed = False
        self.limit = ""  # the one that keeps suggestions from where the user last asked for them
        self.projects: list[Project] = []  # never empty once configured
        self.roots: dict[Path, Path] = {}  # each folder as the editor names it, and with its links followed
        self._given = given
        self._is_on_battery = False
        self._complaints: list[str] = []
        self._file_stamps: list[object] = []  # of the settings' files, as they were last read
        self._closing: list[Future[None]] = []  # of the projects that the last new settings replaced
        self._configuring = ThreadPoolExecutor(1, "configure")
        self._read_settings(folders)
        self.stats = StatsRecorder()
        self.keystrokes = Keystrokes()
        self.next_editor = NextEditor(self.stats)
        self.completer = Completer(self.settings, self.changed.set)
        self.lookups = ThreadPoolExecutor(1, "look up")  # a thread that never waits for a model
        self.answering = Worker("answer")
        self.ask_host = manager_for(self.settings, "ask", self.changed.set)

    @property
    def settings(self) -> Settings:
        """The first folder's, which decide what the folders share: the models."""
        return self.projects[0].settings

    def project_of(self, file: Path | None) -> Project:
        """The innermost folder that holds the file, or else the first."""
        projects = self.projects
        holders = [project for project in projects if file and file.is_relative_to(project.root)]
        return max(holders, key=lambda project: len(project.root.parts), default=projects[0])

    def note_a_change(self, path: str, before: str, after: str) -> None:
        """A buffer has changed. Takes no I/O."""
        self.stats.changed(path, before, after)
        self.keystrokes = self.keystrokes.after_change(path, before, after, time.monotonic())

    def configure(self, *, folders: Sequence[Path] | None = None, given: object = None) -> Future[None]:
        """Read the settings again, in the background and in the order of the calls. Restarts only what they change."""
        return self._configuring.submit(self._configure, folders, given)

    def follow_settings_files(self) -> None:
        """Read the settings again if a pull, or another editor, has changed their files."""
        if _stamps_of_files(self.roots.values()) != self._file_stamps:
            self.configure()

    def fresh_status(self) -> Status:
        """Asks every keeper, and waits only briefly: one that does not answer is reported as such."""
        self._is_on_battery = is_on_battery()
        answering = [project for project in self.projects if project.silent_seconds <= SILENT_SECONDS]
        for poll in futures.wait([in_background("poll", project.poll) for project in answering], _POLL_SECONDS).done:
            poll.result()
        return self.status()

    def status(self) -> Status:
        """As last seen, without I/O."""
        hosts = self.completer.host, self.ask_host
        return status_of(self.projects, *hosts, self._complaints, self.limit, on_battery=self._is_on_battery)

    def reindex(self, *, rebuild: bool) -> dict[str, object]:
        """Look at every file again, and wait until all is embedded. Returns what `moorline index --json` gives."""
        self.configure().result()
        futures.wait(self._closing)  # an index that is still in use cannot be removed
        projects = self.projects
        embedded = 0
        for project in projects:
            before = project.poll().embedded
            if project.keeper:
                project.keeper.refresh(scrub=True, rebuild=rebuild)
            self.changed.set()
            embedded += max(0, project.wait(vectors=True).embedded - before)
        return report_of(projects) | {"embedded": embedded}

    def close(self) -> None:
        self.is_closed = True
        self.stats.flush()
        self.completer.close()
        self.answering.stop()
        futures.wait([in_background("close", project.close) for project in self.projects])

    def _configure(self, folders: Sequence[Path] | None, given: object) -> None:
        self._given = self._given if given is None else given
        old_projects = self.projects
        old_settings = self.settings
        self._read_settings(list(self.roots) if folders is None else folders)
        if self.settings.ask_choice != old_settings.ask_choice:
            self.answering.stop()
            self.ask_host.close()
            self.ask_host = manager_for(self.settings, "ask", self.changed.set)
        self.completer.configure(self.settings, self.projects)
        self.next_editor.keep_only(self.projects)
        if replaced := [project for project in old_projects if project not in self.projects]:
            self._closing = [in_background("close", project.close) for project in replaced]
        self.changed.set()

    def _read_settings(self, folders: Sequence[Path]) -> None:
        real = {folder: real_path(folder) for folder in folders}
        self._file_stamps = _stamps_of_files(real.values())
        projects = []
        complaints = []
        roots: list[Path | None] = [*dict.fromkeys(real.values())] or [None]
        for root in roots:
            reading = read_settings(root, self._given)
            complaints += [*reading.errors, *reading.warnings]
            fresh = Project(root, reading.settings)
            same = (old for old in self.projects if (old.spec, old.environment) == (fresh.spec, fresh.environment))
            project = next(same, fresh)
            project.settings = reading.settings
            if project is fresh:  # ahead of the first key
                in_background("libraries", partial(read_libraries, project.root, project.environment))
            projects.append(project)
        self.roots = real
        self.projects = projects
        self._complaints = complaints


def _stamps_of_files(roots: Iterable[Path]) -> list[object]:
    stamps: list[object] = []
    for file in (user_file(), *(file for root in roots for file in workspace_files(root))):
        try:
            status = os.stat(file)
            stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps
