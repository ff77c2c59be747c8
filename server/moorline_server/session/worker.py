"""One thread for a model's work. The newest job wins, and stops whatever came before it."""

import contextlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any, TypeVar

from moorline_server.models.backend import Stop, StoppedError

_Result = TypeVar("_Result")


@dataclass
class _Job:
    work: Callable[[Stop], Any]
    afterwards: Callable[[Stop], None] | None
    future: Future[Any] = field(default_factory=Future)
    stop: Stop = field(default_factory=Stop)


class Worker:
    def __init__(self, name: str) -> None:
        self._changed = threading.Condition()
        self._waiting: _Job | None = None
        self._running: _Job | None = None
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def submit(
        self, work: Callable[[Stop], _Result], afterwards: Callable[[Stop], None] | None = None
    ) -> Future[_Result]:
        """A job that is overtaken raises `StoppedError`. `afterwards` runs until it ends or the next job comes."""
        job = _Job(work, afterwards)
        job.future.add_done_callback(lambda future: job.stop.set() if future.cancelled() else None)
        with self._changed:
            self.stop()
            self._waiting = job
            self._changed.notify()
        return job.future

    def stop(self, *, background_too: bool = True) -> None:
        with self._changed:
            if self._waiting:
                _settle(self._waiting.future.set_exception, StoppedError())
            if self._running and (background_too or not self._running.future.done()):
                self._running.stop.set()
            self._waiting = None

    def _run(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.wait_for(lambda: self._waiting)
                self._running, self._waiting = self._waiting, None
            if self._running:
                _carry_out(self._running)


def _carry_out(job: _Job) -> None:
    try:
        job.stop.check()
        _settle(job.future.set_result, job.work(job.stop))
        if job.afterwards:
            job.afterwards(job.stop)
    except Exception as error:  # the thread must outlive any one job
        if job.future.done() and not isinstance(error, StoppedError):
            logging.getLogger(__name__).exception("Background work failed")
        _settle(job.future.set_exception, error)


def _settle(setter: Callable[[Any], None], outcome: object) -> None:
    """The future may have been cancelled meanwhile."""
    with contextlib.suppress(InvalidStateError):
        setter(outcome)
