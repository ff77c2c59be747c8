"""Keep the editor told: the status, progress bars and notices."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Iterator

from lsprotocol import types

from moorline_server.lsp.protocol import Server
from moorline_server.session.status import State, Status, Summary
from moorline_server.session.watches import watch_status
from moorline_server.session.window import Window

# The notification that carries what the command `moorline.status` gives.
STATUS = "moorline/status"
# A save keeps the index busy for a moment, which is not worth a progress bar.
_PATIENCE_SECONDS = 0.6


class Reporter:
    """Passes on each change of the window's status, and each notice once."""

    def __init__(self, server: Server, window: Window) -> None:
        self._server = server
        self._window = window
        self._told: set[str] = set()
        self._status: dict[str, object] = {}
        self._tokens = (f"moorline-{number}" for number in itertools.count())
        self._token = ""  # of the bar that is showing
        self._bar_state: State = "ready"
        self._percent = 0
        self._busy_since: float | None = None
        self._announced = 0  # how many pieces of work that the user asked for are under way

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        watch_status(self._window, lambda status: loop.call_soon_threadsafe(self._tell, status))

    @contextlib.contextmanager
    def announcing(self, title: str) -> Iterator[None]:
        """Show progress at once, for work that the user asked for."""
        self._announced += 1
        self._show(Summary("indexing", title))
        try:
            yield
        finally:
            self._announced -= 1
            self._show(self._window.status().summary)

    def cancel(self, token: object) -> None:
        """The user has cancelled a progress bar."""
        if token == self._token:
            self._window.completer.host.cancel_download()
            self._window.ask_host.cancel_download()

    def _tell(self, status: Status) -> None:
        server = self._server
        for notice in status.notices:
            if notice not in self._told:
                self._told.add(notice)
                server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"Moorline: {notice}"))
        if (as_json := status.to_json()) != self._status:
            self._status = as_json
            server.notify_plugin(STATUS, as_json)
        self._show(status.summary)

    def _show(self, summary: Summary) -> None:
        """A bar's percentage may only rise, so each kind of work gets a bar of its own."""
        server = self._server
        abilities = server.client_capabilities.window
        bars = server.work_done_progress
        is_busy = self._announced > 0 or summary.is_busy
        self._busy_since = (self._busy_since or time.monotonic()) if is_busy else None
        if self._token and (not is_busy or (summary.is_busy and summary.state != self._bar_state)):
            bars.end(self._token, types.WorkDoneProgressEnd(message=None if is_busy else summary.message))
            self._token = ""
        if self._token:
            self._percent = max(self._percent, summary.percent or 0)
            bars.report(self._token, types.WorkDoneProgressReport(message=summary.message, percentage=self._percent))
        elif self._busy_since and abilities and abilities.work_done_progress:
            if self._announced or time.monotonic() - self._busy_since > _PATIENCE_SECONDS:
                self._token = next(self._tokens)
                self._bar_state = summary.state
                self._percent = 0
                server.window_work_done_progress_create(types.WorkDoneProgressCreateParams(self._token))
                begin = types.WorkDoneProgressBegin("Moorline", message=summary.message, percentage=0)
                begin.cancellable = summary.state == "downloading"
                bars.begin(self._token, begin)
