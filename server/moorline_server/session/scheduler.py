"""The model's thread. It answers each request with what is ready, goes on writing, and says when there is more."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field

from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.models.backend import StoppedError

# How long an answer waits for a suggestion that is still growing. In a run of keys the next comes after about 150 ms,
# and after Tab, Enter or a jump about twice as late.
_AFTER_A_KEY_SECONDS = 0.1
_AFTER_A_MOVE_SECONDS = 0.24
# An editor that asks again when told to loses nothing by an early answer, so it gets one before a delay can be felt.
_BEFORE_A_REFRESH_SECONDS = 0.08
# After a long prefill the answer is late anyway, so decoding gets this share of the wait, to finish its line.
_DECODING_SHARE = 0.7
# A request this few rows from the last one shares its prompt, so the batch that is under way is still of use.
_NEARBY_ROWS = 3

Work = Callable[[Interrupts], Generator[Suggestion]]


@dataclass
class _Job:
    """One request, from its arrival until the next one takes its place."""

    request: Request
    work: Work
    on_growth: Callable[[], None]  # called when the answer has grown and no key has come since
    future: Future[Suggestion] = field(default_factory=Future)
    interrupts: Interrupts = field(default_factory=Interrupts)
    patience: float = 0.0  # in seconds
    due: float = 0.0  # when it runs out
    ready: Suggestion | None = None  # what it would be answered with now
    timer: threading.Timer | None = None
    latest: Suggestion | None = None  # once it has been answered, what the editor has or is about to ask for
    has_grown: bool = False  # since it was answered


class Scheduler:
    """The newest request wins, but only between two runs of the model, so that no token is thrown away."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: _Job | None = None
        self._running: _Job | None = None
        self._last: Request | None = None
        self._editor_asks_again = False  # it has been seen to
        threading.Thread(target=self._run, name="complete", daemon=True).start()

    def submit(self, request: Request, work: Work, on_growth: Callable[[], None]) -> Future[Suggestion]:
        """A request that is overtaken before its answer raises `StoppedError`. Never blocks."""
        job = _Job(request, work, on_growth)
        with self._changed:
            running = self._running
            if running and running.latest and not running.interrupts.key.is_set and _repeats(request, running.request):
                self._editor_asks_again |= running.has_grown
                job.future.set_result(running.latest)
                return job.future
            self.stop(everything=not running or not _is_near(request, running.request))
            if request.is_explicit:
                job.future.add_done_callback(lambda future: job.interrupts.key.set() if future.cancelled() else None)
            job.patience = self._patience_for(request)
            job.due = time.monotonic() + job.patience
            self._waiting = job
            self._last = request
            self._changed.notify()
        return job.future

    def stop(self, *, everything: bool) -> None:
        """Unless it is everything, the suggestion is written on in silence, since the key may well agree with it."""
        with self._changed:
            for job in filter(None, (self._waiting, self._running)):
                job.interrupts.key.set()
                if everything:
                    job.interrupts.jump.set()
                _settle(job.future.set_exception, StoppedError())
            self._waiting = None

    def _patience_for(self, request: Request) -> float:
        if self._editor_asks_again:
            return _BEFORE_A_REFRESH_SECONDS
        return _AFTER_A_KEY_SECONDS if _is_one_key_on(request, self._last) else _AFTER_A_MOVE_SECONDS

    def _run(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.wait_for(lambda: self._waiting)
                job = self._running = self._waiting
                self._waiting = None
            try:
                if job:
                    self._carry_out(job)
            except Exception as error:  # the thread must outlive any one job
                if job and job.future.done() and not isinstance(error, StoppedError):
                    logging.getLogger(__name__).exception("The work after a suggestion failed")
                if job:
                    _settle(job.future.set_exception, error)

    def _carry_out(self, job: _Job) -> None:
        with contextlib.closing(job.work(job.interrupts)) as suggestions:
            for suggestion in suggestions:
                with self._changed:
                    if self._waiting or job.interrupts.jump.is_set:
                        return
                    has_grown = not job.interrupts.key.is_set and self._publish(job, suggestion)
                if has_grown:
                    job.on_growth()

    def _publish(self, job: _Job, suggestion: Suggestion) -> bool:
        """Answer the request if it is time. Returns whether the editor should ask again."""
        if job.latest:
            has_grown = suggestion.text != job.latest.text
            job.latest = suggestion
            job.has_grown |= has_grown
            return has_grown and not job.request.is_explicit
        if suggestion.trace.written and not (job.ready and job.ready.trace.written):
            job.due = max(job.due, time.monotonic() + _DECODING_SHARE * job.patience)
        job.ready, left = suggestion, job.due - time.monotonic()
        if not suggestion.is_growing or (suggestion.text and (suggestion.is_on_screen or left <= 0)):
            self._answer(job)
        elif suggestion.text and not job.timer:  # the next token may take long, above all from a server
            job.timer = threading.Timer(left, self._answer, [job])
            job.timer.daemon = True
            job.timer.start()
        return False

    def _answer(self, job: _Job) -> None:
        with self._changed:
            if job.timer:
                job.timer.cancel()
            job.latest = job.latest or job.ready
            _settle(job.future.set_result, job.latest)


def _repeats(request: Request, earlier: Request) -> bool:
    return not request.is_explicit and request == earlier


def _is_one_key_on(request: Request, earlier: Request | None) -> bool:
    new = request.context
    old = earlier.context if earlier else None
    return bool(old and (new.path, new.row) == (old.path, old.row) and abs(len(new.prefix) - len(old.prefix)) == 1)


def _is_near(request: Request, earlier: Request) -> bool:
    new = request.context
    old = earlier.context
    return not request.is_explicit and new.path == old.path and abs(new.row - old.row) <= _NEARBY_ROWS


def _settle(setter: Callable[..., None], outcome: object) -> None:
    """The future may have been cancelled or answered meanwhile."""
    with contextlib.suppress(InvalidStateError):
        setter(outcome)
