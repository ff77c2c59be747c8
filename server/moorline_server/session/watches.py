"""The two threads that run as long as a window does: one follows its status, the other its editor's process."""

import contextlib
import logging
import time
from collections.abc import Callable

import psutil

from moorline_indexer.errors import first_line
from moorline_server.session.background import in_background
from moorline_server.session.status import Status, Summary
from moorline_server.session.window import Window

# The rest between two looks at the status: short enough for a progress bar, and longer when nothing goes on.
_BUSY_SECONDS = 0.25
_IDLE_SECONDS = 1.5
# The longest that a keeper's start is put off for the first suggestion.
_FIRST_SUGGESTION_SECONDS = 2.5
# A server whose editor was killed holds a model in memory for at most this long.
_EDITOR_SECONDS = 1.0


def watch_status(window: Window, tell: Callable[[Status], object]) -> None:
    """Call `tell`, on the watching thread, after every look. A look that fails is told as a failure."""

    def watch() -> None:
        last_failure = ""
        look = _first_look
        while not window.is_closed:
            window.changed.clear()
            try:
                status = look(window)
                last_failure = ""
            except Exception as error:  # whatever went wrong, the user must not be left with a stale status
                failure = f"The status cannot be worked out ({first_line(error)}). Please report it."
                if failure != last_failure:
                    logging.getLogger(__name__).exception("The status cannot be worked out")
                status = Status(Summary("failed", failure), notices=(failure,))
                last_failure = failure
            look = _look
            tell(status)
            time.sleep(_BUSY_SECONDS)
            if not status.summary.is_busy:
                window.changed.wait(_IDLE_SECONDS)

    in_background("status", watch)


def watch_editor(process_id: int, on_gone: Callable[[], object]) -> None:
    """An editor that is not there at first runs elsewhere, such as outside our container, and is not watched."""

    def watch() -> None:
        if psutil.pid_exists(process_id):
            with contextlib.suppress(psutil.NoSuchProcess):
                process = psutil.Process(process_id)
                while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(_EDITOR_SECONDS)
            on_gone()

    in_background("editor", watch)


def _first_look(window: Window) -> Status:
    """A keeper that is starting takes a core from the first suggestion, which can use the index as it is."""
    if all(project.catalog.exists() for project in window.projects) and window.changed.wait(_BUSY_SECONDS):
        window.completer.has_answered.wait(_FIRST_SUGGESTION_SECONDS)
    return _look(window)


def _look(window: Window) -> Status:
    window.follow_settings_files()
    window.completer.unload_if_idle()
    window.completer.tune_if_idle(window.projects)
    window.ask_host.unload_if_idle()
    return window.fresh_status()
