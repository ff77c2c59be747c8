"""The model's thread. It answers each request with what is ready, goes on decoding, and says when there is more.

Many editors never ask again. Until this one has been seen to, it gets a finished suggestion, or whole lines of one.
"""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from functools import partial

from moorline_server.completion.engine import Publish
from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.models.backend import Stop, StoppedError

# How long a suggestion that is still growing is held back: no longer than until a delay can be felt.
_PATIENCE_SECONDS = 0.08
# Once the model has had a doubt, its text will soon end, so the start of it is given after this share of that time.
_SHARE_IN_DOUBT = 0.3
_NO_DOUBT = 0.99
# After a long prefill the answer is late anyway, so decoding gets this share of that time, to finish its line.
_DECODING_SHARE = 0.7
# Once a whole line is ready, an editor that never asks again waits only this much longer for the lines after it.
_BLOCK_SECONDS = 0.6
# A request this few rows from the last one shares its prompt, so the batch that is under way is still of use.
_NEARBY_ROWS = 3
# An editor asks within this time of a key. If it does not, the user has left, and what is decoded is never shown.
_ASKING_SECONDS = 0.4

Work = Callable[[Interrupts, Publish], object]


@dataclass
class _Job:
    """One request, from its arrival until the next one takes its place."""

    request: Request
    work: Work
    on_growth: Callable[[], None] | None  # called when there is more than the editor has, and no key has come since
    waits_from: float = field(default_factory=time.monotonic)
    future: Future[Suggestion] = field(default_factory=Future)
    interrupts: Interrupts = field(default_factory=Interrupts)
    timer: threading.Timer | None = None
    latest: Suggestion = field(default_factory=Suggestion)
    announced: str | None = None  # the text that the editor was last given or told of
    is_answered: bool = False
    has_refreshed: bool = False
    abandoned_at: float = math.inf


class Scheduler:
    """The newest request wins, but only between two runs of the model, so that no token is thrown away."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: _Job | None = None
        self._running: _Job | None = None
        self._idle_work: Callable[[], object] | None = None
        self._idle_stop = Stop()
        self._editor_asks_again = False  # it has been seen to
        threading.Thread(target=self._run, name="complete", daemon=True).start()

    def submit(self, request: Request, work: Work, on_growth: Callable[[], None] | None) -> Future[Suggestion]:
        """A request that is overtaken before its answer raises `StoppedError`. Never blocks."""
        job = _Job(request, work, on_growth)
        with self._changed:
            running = self._running
            if running and _repeats(request, running):
                self._editor_asks_again |= running.has_refreshed
                self._announce(running)
                job.future.set_result(running.latest)
                return job.future
            self.stop(everything=not running or not _is_near(request, running.request))
            if request.is_explicit:
                job.future.add_done_callback(lambda future: job.interrupts.key.set() if future.cancelled() else None)
            self._waiting = job
            self._changed.notify()
        return job.future

    def fill_idle_time(self, work: Callable[[Stop], object]) -> None:
        """Run `work` unless the thread has something to do. Any key or request stops it. Never blocks."""
        with self._changed:
            if not (self._waiting or self._running or self._idle_work):
                self._idle_stop = Stop()
                self._idle_work = partial(work, self._idle_stop)
                self._changed.notify()

    def stop(self, *, everything: bool) -> None:
        """Unless it is everything, the suggestion is decoded on in silence, since the key may well agree with it."""
        with self._changed:
            self._idle_stop.set()
            for job in filter(None, (self._waiting, self._running)):
                job.interrupts.key.set()
                job.abandoned_at = min(job.abandoned_at, time.monotonic() + _ASKING_SECONDS)
                if everything:
                    job.interrupts.jump.set()
                _settle(job.future.set_exception, StoppedError())
            self._waiting = None

    def _run(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.wait_for(lambda: self._waiting or self._idle_work)
                job = self._running = self._waiting
                idle_work = self._idle_work
                self._waiting = None
            try:
                if job:
                    job.work(job.interrupts, partial(self._publish, job))
                elif idle_work:
                    idle_work()
            except Exception as error:  # the thread must outlive any one job
                if (not job or job.future.done()) and not isinstance(error, StoppedError):
                    logging.getLogger(__name__).exception("The work between suggestions failed")
                if job:
                    _settle(job.future.set_exception, error)
            if idle_work:
                self._idle_work = None

    def _publish(self, job: _Job, suggestion: Suggestion) -> None:
        """Give way to a newer request, or else announce the suggestion if it is time."""
        with self._changed:
            if self._waiting or job.interrupts.jump.is_set or time.monotonic() >= job.abandoned_at:
                raise StoppedError
            if suggestion.trace.written and not job.latest.trace.written:
                job.waits_from = max(job.waits_from, time.monotonic() - (1 - _DECODING_SHARE) * _PATIENCE_SECONDS)
            if suggestion.ends_line and suggestion.is_growing and not job.latest.ends_line:
                _call_later(_BLOCK_SECONDS, partial(self._answer, job))
            job.latest = suggestion
            share = 1 if (suggestion.trace.confidence or 1) >= _NO_DOUBT else _SHARE_IN_DOUBT
            left = job.waits_from + share * _PATIENCE_SECONDS - time.monotonic()
            if not suggestion.is_growing or (suggestion.text and (suggestion.is_on_screen or left <= 0)):
                self._announce(job)
            elif suggestion.text and not job.timer:  # the next token may take long, above all from a server
                job.timer = _call_later(left, partial(self._announce, job))

    def _announce(self, job: _Job) -> None:
        """Answer the request. If it has been answered, or must wait for the end, say that there is more."""
        with self._changed:
            if job.timer:
                job.timer.cancel()
            if job.interrupts.key.is_set:
                return
            suggestion = job.latest
            is_new = suggestion.text != job.announced
            job.announced = suggestion.text
            if not job.is_answered and (self._editor_asks_again or not suggestion.is_growing):
                self._answer(job)
            elif is_new and job.on_growth and not job.request.is_explicit:
                job.has_refreshed = True
                job.on_growth()

    def _answer(self, job: _Job) -> None:
        with self._changed:
            job.is_answered = True
            _settle(job.future.set_result, job.latest)


def _repeats(request: Request, job: _Job) -> bool:
    """Whether the request only asks again for what the job has announced."""
    is_current = job.announced is not None and not job.interrupts.key.is_set
    return is_current and not request.is_explicit and request == job.request


def _is_near(request: Request, earlier: Request) -> bool:
    new = request.context
    old = earlier.context
    return not request.is_explicit and new.path == old.path and abs(new.row - old.row) <= _NEARBY_ROWS


def _call_later(seconds: float, function: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    return timer


def _settle(setter: Callable[..., None], outcome: object) -> None:
    """The future may have been cancelled or answered meanwhile."""
    with contextlib.suppress(InvalidStateError):
        setter(outcome)
