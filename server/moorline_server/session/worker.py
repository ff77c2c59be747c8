"""Work that one newer job may overtake, such as the answer to a question."""

import contextlib
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from threading import Lock
from typing import TypeVar

from moorline_server.models.backend import Stop
from moorline_server.session.background import in_background

_Result = TypeVar("_Result")


class Worker:
    """Runs one job at a time. The newest wins, and stops whatever came before it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._turn = Lock()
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
