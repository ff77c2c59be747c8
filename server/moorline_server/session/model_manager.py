"""Holds one model: loads it in the background when it is first wanted, and lets it go when it is idle."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.models.backend import Stop
from moorline_server.models.download import OnStep
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.models.presets import DEFAULTS
from moorline_server.session.background import in_background
from moorline_server.settings import Settings

# Longer than a break from typing. After it the model's memory is given back.
IDLE_SECONDS = 20 * 60.0
# A model that failed is not tried again at every key.
_RETRY_SECONDS = 10.0
# How often work that waits for the model looks whether it has been stopped.
_WAIT_SECONDS = 0.01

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
    return ModelManager(name, lambda on_fetch, on_open: load_model(settings, on_fetch, role, on_open), on_change)


class ModelManager:
    """Lends a model to one thread at a time. Only `lease` ever waits for the model."""

    def __init__(self, name: str, load: Callable[[OnStep, OnStep], LoadedModel], on_change: Callable[[], None]) -> None:
        """`load` tells its first argument of the steps that fetch the model, and its second of those that open it."""
        self.status = ModelStatus(name)
        self._load = load
        self._on_change = on_change
        self._loaded: LoadedModel | None = None
        self._starting = threading.Lock()
        self._in_use = threading.Lock()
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
            if self._is_closed:
                raise MoorlineError("The model was changed meanwhile. Ask again.")
            time.sleep(_WAIT_SECONDS)

    def unload_if_idle(self) -> bool:
        is_idle = self._loaded is not None and time.monotonic() - self._used > IDLE_SECONDS
        if is_idle := is_idle and not self._in_use.locked():
            self._unload()
        return is_idle

    def close(self) -> None:
        """Returns at once. The model goes when whoever has it is done."""
        self._is_closed = True
        in_background("unload", self._unload)

    def _unload(self) -> None:
        with self._in_use:
            if loaded := self._loaded:
                self._loaded = None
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
        if self._is_closed:
            self._unload()

    def _on_step(self, state: ModelState, text: str, done: int, size: int) -> None:
        message = f"{text}: {done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else text
        self._set(ModelStatus(self.status.name, state, message, 100 * done // size if size else None))

    def _set(self, status: ModelStatus) -> None:
        has_changed = status != self.status
        self.status = status
        if has_changed:
            self._on_change()
