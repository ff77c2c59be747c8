"""Keep the editor told: the status, progress and notices. Also ends the server when its editor is gone."""

import asyncio
import contextlib
import itertools
import threading
import time
from collections.abc import Callable

import psutil
from lsprotocol import types

from moorline_server.lsp.editor import Editor
from moorline_server.session.window import Summary

STATUS = "moorline/status"
_BUSY_SECONDS, _IDLE_SECONDS = 0.25, 1.5
# A save keeps the index busy for a moment, which is not worth a progress bar.
_PATIENCE_SECONDS = 0.6
_FIRST_SUGGESTION_SECONDS = 2.5


class Monitor:
    def __init__(self, editor: Editor, on_orphaned: Callable[[], None]) -> None:
        self._editor, self._on_orphaned = editor, on_orphaned
        self._told: set[str] = set()
        self._status: dict[str, object] = {}
        self._tokens = (f"moorline-{number}" for number in itertools.count())
        self._token = ""
        self._busy_since: float | None = None
        self._is_announced = False

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._watch_status, args=[loop], name="status", daemon=True).start()
        if (process_id := self._editor.server.process_id) and psutil.pid_exists(process_id):
            threading.Thread(target=self._watch_editor, args=[process_id], name="editor", daemon=True).start()

    def announce(self, title: str) -> None:
        """Show progress at once, for work that the user asked for."""
        self._is_announced = True
        self._show(Summary("indexing", title))

    def conclude(self) -> None:
        self._is_announced = False
        self._show(self._editor.window.summary())

    def _watch_status(self, loop: asyncio.AbstractEventLoop) -> None:
        window = self._editor.window
        # A keeper that is starting takes a core from the first suggestion, which can use the index as it is.
        if all(project.spec.catalog_path.exists() for project in window.projects) and window.changed.wait(
            _BUSY_SECONDS
        ):
            window.completer.has_answered.wait(_FIRST_SUGGESTION_SECONDS)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            while True:
                window.changed.clear()
                for project in window.projects:
                    project.poll()
                window.completer.unload_if_idle()
                window.ask_host.unload_if_idle()
                summary = window.summary()
                loop.call_soon_threadsafe(self._tell, window.status(), summary, window.notices())
                time.sleep(_BUSY_SECONDS)
                if summary.state in ("ready", "failed"):
                    window.changed.wait(_IDLE_SECONDS)

    def _watch_editor(self, process_id: int) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(process_id)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        self._on_orphaned()

    def _tell(self, status: dict[str, object], summary: Summary, notices: list[str]) -> None:
        server = self._editor.server
        for notice in notices:
            if notice not in self._told:
                self._told.add(notice)
                server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"Moorline: {notice}"))
        if status != self._status:
            self._status = status
            server.protocol.notify(STATUS, status)
        self._show(summary)

    def _show(self, summary: Summary) -> None:
        server = self._editor.server
        abilities, progress = server.client_capabilities.window, server.work_done_progress
        is_busy = self._is_announced or summary.state not in ("ready", "failed")
        self._busy_since = (self._busy_since or time.monotonic()) if is_busy else None
        if self._token and is_busy:
            progress.report(
                self._token, types.WorkDoneProgressReport(message=summary.message, percentage=summary.percent)
            )
        elif self._token:
            progress.end(self._token, types.WorkDoneProgressEnd(message=summary.message))
            self._token = ""
        elif self._busy_since and abilities and abilities.work_done_progress:
            if self._is_announced or time.monotonic() - self._busy_since > _PATIENCE_SECONDS:
                self._token = next(self._tokens)
                server.window_work_done_progress_create(types.WorkDoneProgressCreateParams(self._token))
                progress.begin(
                    self._token, types.WorkDoneProgressBegin("Moorline", message=summary.message, percentage=0)
                )
