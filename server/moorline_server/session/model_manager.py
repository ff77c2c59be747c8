"""Holds one model: loads it in the background when it is first wanted, and lets it go when it is idle."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.models.backend import Stop
from moorline_server.models.download import OnStep
from moorline_server.models.loading import LoadedModel

IDLE_SECONDS = 20 * 60.0
_RETRY_SECONDS = 10.0


@dataclass(frozen=True)
class ModelStatus:
    name: str
    state: str = "unloaded"  # or downloading, loading, ready, failed
    message: str = ""
    percent: int | None = None
    notices: tuple[str, ...] = ()


class ModelManager:
    def __init__(self, name: str, load: Callable[[OnStep], LoadedModel], on_change: Callable[[], None]) -> None:
        self.status = ModelStatus(name)
        self._load, self._on_change = load, on_change
        self._loaded: LoadedModel | None = None
        self._starting, self._in_use = threading.Lock(), threading.Lock()
        self._used = time.monotonic()
        self._is_closed = False

    @property
    def trouble(self) -> str:
        """Why a model that is loaded does not answer at present."""
        loaded = self._loaded
        return loaded.model.trouble if loaded else ""

    def start(self) -> None:
        """Begin to load. A model that failed gets another try after a while."""
        with self._starting:
            may_retry = self.status.state == "failed" and time.monotonic() - self._used > _RETRY_SECONDS
            if (self.status.state == "unloaded" or may_retry) and not self._is_closed:
                self._used = time.monotonic()
                self._set(ModelStatus(self.status.name, "loading", f"Loading {self.status.name}"))
                threading.Thread(target=self._run, name="load", daemon=True).start()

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
            if self._is_closed:
                raise MoorlineError("The model was changed meanwhile. Ask again.")
            time.sleep(0.01)

    def unload_if_idle(self) -> bool:
        is_idle = self._loaded is not None and time.monotonic() - self._used > IDLE_SECONDS
        if is_idle:
            self._unload()
        return is_idle

    def close(self) -> None:
        self._is_closed = True
        self._unload()

    def _unload(self) -> None:
        with self._in_use:
            if self._loaded:
                self._loaded.model.close()
                self._loaded = None
                self._set(ModelStatus(self.status.name))

    def _run(self) -> None:
        try:
            loaded = self._load(self._on_step)
        except Exception as error:
            if not isinstance(error, MoorlineError):
                logging.getLogger(__name__).exception("The model could not be loaded")
                error = MoorlineError(f"The model could not be loaded ({first_line(error)}). Run `moorline doctor`.")
            self._used = time.monotonic()
            self._set(ModelStatus(self.status.name, "failed", str(error)))
            return
        self._loaded, self._used = loaded, time.monotonic()
        self._set(ModelStatus(loaded.name, "ready", notices=loaded.notices))
        if self._is_closed:
            self._unload()

    def _on_step(self, text: str, done: int, size: int) -> None:
        state = "loading" if text.startswith("Loading") else "downloading"
        message = f"{text}: {done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else text
        self._set(ModelStatus(self.status.name, state, message, 100 * done // size if size else None))

    def _set(self, status: ModelStatus) -> None:
        has_changed, self.status = status != self.status, status
        if has_changed:
            self._on_change()
