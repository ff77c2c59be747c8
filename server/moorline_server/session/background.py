"""Run work that may wait for ever, such as a call to the disk or the keeper, on a thread of its own."""

import contextlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import TypeVar

from moorline_indexer.errors import MoorlineError
from moorline_server.models.backend import Stop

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


class Worker:
    """Runs one job at a time, such as the answer to a question. The newest wins, and stops whatever came before it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._turn = threading.Lock()
        self._stop = Stop()

    def submit(self, work: Callable[[Stop], _Result]) -> Future[_Result]:
        """A job that is overtaken raises `StoppedError`. Cancelling the future stops the job too."""
        self.stop()
        stop = self._stop = Stop()
        future: Future[_Result] = Future()
        future.add_done_callback(lambda done: stop.set() if done.cancelled() else None)

        def run() -> None:
            with self._turn, contextlib.suppress(InvalidStateError):  # the future may have been cancelled meanwhile
                try:
                    stop.check()
                    result = work(stop)
                except Exception as error:
                    future.set_exception(error)
                else:
                    future.set_result(result)

        in_background(self._name, run)
        return future

    def stop(self) -> None:
        self._stop.set()
