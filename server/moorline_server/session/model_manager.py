"""Holds one model: loads it in the background when it is first wanted, and lets it go when it is idle."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.models.backend import Stop
from moorline_server.models.download import ModelFile, OnStep, acquire
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.models.presets import DEFAULTS
from moorline_server.session.background import in_background
from moorline_server.settings import Settings

# Longer than a break from typing. After it the model's memory is given back.
IDLE_SECONDS = 20 * 60.0
# A model that failed is not tried again at every key.
_RETRY_SECONDS = 10.0
# If fetching the default fails outright, and so names no time for the next try.
_REFETCH_SECONDS = 300.0
# How often work that waits for the model looks whether it has been stopped.
_WAIT_SECONDS = 0.01
_CHANGED = "The model was changed meanwhile. Ask again."

ModelState = Literal["unloaded", "downloading", "loading", "ready", "failed"]


@dataclass(frozen=True)
class ModelStatus:
    """Where a model is on its way from the hub into memory."""

    name: str
    state: ModelState = "unloaded"
    message: str = ""
    percent: int | None = None
    notices: tuple[str, ...] = ()

    @property
    def failure(self) -> str:
        return self.message if self.state == "failed" else ""


def manager_for(settings: Settings, role: str, on_change: Callable[[], None]) -> "ModelManager":
    """For the model that the settings name for `role`, which is "completion" or "ask"."""
    name = (settings.ask_model if role == "ask" else settings.model) or settings.model_url or DEFAULTS[role][0].name
    return ModelManager(
        name,
        lambda on_fetch, on_open: load_model(settings, on_fetch, role, on_open),
        on_change,
        partial(acquire, "", role=role),
    )


class ModelManager:
    """Lends a model to one thread at a time. Only `lease` ever waits for the model."""

    def __init__(
        self,
        name: str,
        load: Callable[[OnStep, OnStep], LoadedModel],
        on_change: Callable[[], None],
        fetch_default: Callable[[OnStep], ModelFile] | None = None,
    ) -> None:
        """`load` tells its first argument of the steps that fetch the model, and its second of those that open it."""
        self.status = ModelStatus(name)
        self._load = load
        self._on_change = on_change
        self._fetch_default = fetch_default
        self._loaded: LoadedModel | None = None
        self._starting = threading.Lock()
        self._in_use = threading.Lock()
        self._refetching = threading.Lock()
        self._used = time.monotonic()
        self._is_cancelled = False
        self._closed = threading.Event()

    @property
    def trouble(self) -> str:
        """Why a model that is loaded does not answer at present."""
        loaded = self._loaded
        return loaded.model.trouble if loaded else ""

    def start(self) -> None:
        """Begin to load. A model that failed gets another try after a while."""
        with self._starting:
            may_retry = self.status.state == "failed" and time.monotonic() - self._used > _RETRY_SECONDS
            if (self.status.state == "unloaded" or may_retry) and not self._closed.is_set():
                self._used = time.monotonic()
                self._set(ModelStatus(self.status.name, "loading", f"Loading {self.status.name}"))
                in_background("load", self._run)

    @contextlib.contextmanager
    def lease(self, stop: Stop, *, waits_for_download: bool) -> Iterator[LoadedModel]:
        """The model, which stays loaded meanwhile. Raises `MoorlineError` with the reason if there is none."""
        while True:
            stop.check()
            self.start()
            with self._in_use:
                if self._loaded:
                    self._used = time.monotonic()
                    yield self._loaded
                    return
            status = self.status
            if status.state == "failed" or (status.state == "downloading" and not waits_for_download):
                raise MoorlineError(status.message)
            if self._closed.is_set():
                raise MoorlineError(_CHANGED)
            time.sleep(_WAIT_SECONDS)

    @contextlib.contextmanager
    def look_in(self) -> Iterator[LoadedModel | None]:
        """The model if it is loaded, for work that nobody asked for. That neither loads it nor keeps it from idling."""
        with self._in_use:
            yield self._loaded

    def unload_if_idle(self) -> bool:
        is_idle = bool(self._loaded) and not self._in_use.locked() and time.monotonic() - self._used > IDLE_SECONDS
        if is_idle:
            self._unload()
        return is_idle

    def cancel_download(self) -> None:
        """It ends at its next step, and keeps what has arrived. From then on, only a whole file is loaded."""
        self._is_cancelled |= self.status.state == "downloading"

    def close(self) -> None:
        """Returns at once. A download ends, and the model goes when whoever has it is done."""
        self._closed.set()
        in_background("unload", self._unload)

    def _unload(self) -> None:
        with self._in_use:
            if loaded := self._loaded:
                self._loaded = None
                with self._starting:
                    self._set(ModelStatus(self.status.name))
                loaded.model.close()

    def _run(self) -> None:
        try:
            loaded = self._load(partial(self._on_step, "downloading"), partial(self._on_step, "loading"))
        except Exception as error:
            if not isinstance(error, MoorlineError):
                logging.getLogger(__name__).exception("The model could not be loaded")
                error = MoorlineError(f"The model could not be loaded ({first_line(error)}). Run `moorline doctor`.")
            self._used = time.monotonic()
            self._set(ModelStatus(self.status.name, "failed", str(error)))
            return
        self._loaded = loaded
        self._used = time.monotonic()
        self._set(ModelStatus(loaded.name, "ready", notices=loaded.notices))
        if self._closed.is_set():
            self._unload()
        elif self._fetch_default and loaded.retry_at is not None and self._refetching.acquire(blocking=False):
            try:
                self._replace_stand_in(self._fetch_default, loaded.retry_at)
            finally:
                self._refetching.release()

    def _replace_stand_in(self, fetch_default: Callable[[OnStep], ModelFile], retry_at: float | None) -> None:
        """Try for the default until it is on disk. The stand-in serves all that while."""
        while retry_at is not None:
            if self._closed.wait(retry_at - time.time()):
                return
            try:
                file = fetch_default(self._on_background_step)
                retry_at = max(file.retry_at or 0, time.time() + _RETRY_SECONDS) if file.notice else None
            except (MoorlineError, OSError):
                retry_at = time.time() + _REFETCH_SECONDS
            self._tell_while_ready("")
        if self._loaded and self._loaded.retry_at is not None:
            self._unload()
            self.start()

    def _on_step(self, state: ModelState, text: str, done: int, size: int) -> None:
        if state == "downloading":
            self._check_wanted()
        self._set(ModelStatus(self.status.name, state, _step(text, done, size), 100 * done // size if size else None))

    def _on_background_step(self, text: str, done: int, size: int) -> None:
        self._check_wanted()
        self._tell_while_ready(_step(text, done, size))

    def _check_wanted(self) -> None:
        if self._closed.is_set():
            raise MoorlineError(_CHANGED)
        if self._is_cancelled:
            remedy = f"To go on, run `moorline models fetch {self.status.name}`, or restart the server."
            raise MoorlineError(f"The download was cancelled. {remedy}")

    def _tell_while_ready(self, message: str) -> None:
        with self._starting:
            if self.status.state == "ready":
                self._set(replace(self.status, message=message))

    def _set(self, status: ModelStatus) -> None:
        has_changed = status != self.status
        self.status = status
        if has_changed:
            self._on_change()


def _step(text: str, done: int, size: int) -> str:
    return f"{text}: {done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else text
