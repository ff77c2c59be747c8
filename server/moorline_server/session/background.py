"""Run one piece of work that may wait for ever, such as a call to the disk or the keeper, on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from moorline_indexer.errors import MoorlineError

_Result = TypeVar("_Result")


def in_background(name: str, work: Callable[[], _Result]) -> Future[_Result]:
    """Unlike a pool's, this thread holds up neither other work nor the program's exit. It cannot be cancelled."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            if not isinstance(error, MoorlineError):  # nobody may be waiting for the result
                logging.getLogger(__name__).exception("Background work failed (%s)", name)
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return future
