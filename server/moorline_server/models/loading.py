"""Load the model that the settings name, with what is known of its speed and its probabilities."""

import contextlib
import faulthandler
import hashlib
import os
import platform
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import cache_home
from moorline_server.models.backend import Backend
from moorline_server.models.download import ModelFile, OnStep, acquire
from moorline_server.models.profile import ModelProfile, profile_of
from moorline_server.models.speed import Pace, pace_of
from moorline_server.settings import Settings

# More threads than this gain nothing on a small model, and take cores from the editor.
_MAX_DEFAULT_THREADS = 6
# One crash may be chance. The count starts afresh after a day, by when an update may have mended it.
_TOLERATED_CRASHES = 1
# How faulthandler starts a record. On Windows it also notes exceptions that a library goes on to handle.
_FATAL = re.compile(rb"Fatal Python error|Windows fatal exception: (?!code 0x(?!c0))")
_CRASH_MEMORY_SECONDS = 24 * 3_600


@dataclass(frozen=True)
class LoadedModel:
    """A model that is ready to run, with what the user should be told about it."""

    name: str
    model: Backend
    pace: Pace
    profile: ModelProfile
    notices: tuple[str, ...] = ()


def load_model(
    settings: Settings, on_step: OnStep, role: str = "completion", on_opening: OnStep | None = None
) -> LoadedModel:
    """`on_step` hears of the download, and of opening the file too unless `on_opening` is given."""
    name = settings.ask_model if role == "ask" else settings.model
    if settings.model_url:
        from moorline_server.models.backends.remote import RemoteBackend

        remote = RemoteBackend(settings.model_url, name or settings.model)
        notice = f"Your code now leaves this machine: prompts go to {settings.model_url}, with secrets masked."
        pace = Pace(remote.measure_speed())
        return LoadedModel(remote.name, remote, pace, _fitted_profile(remote, remote.name, pace), (notice,))
    loaded = open_model(acquire(name, on_step, role), settings, on_opening or on_step)
    return replace(loaded, notices=loaded.notices[:-1]) if role == "ask" and loaded.pace.is_too_slow else loaded


def open_model(file: ModelFile, settings: Settings, on_step: OnStep) -> LoadedModel:
    on_step(f"Loading {file.name}", 0, 0)
    threads = threads_for(settings)
    status = file.path.stat()
    identity = (str(file.path), status.st_size, status.st_mtime_ns, threads, settings.gpu_layers, platform.node())
    record = cache_home() / "records" / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    _guard_against_crashes(file, record.with_suffix(".crashes"))
    try:
        from moorline_server.models.backends.llama import LlamaBackend
    except (ImportError, OSError, RuntimeError) as error:
        raise MoorlineError(
            f"llama.cpp could not be loaded ({first_line(error)}). Reinstall llama-cpp-python."
        ) from error
    model = LlamaBackend(file.path, threads, settings.gpu_layers)
    pace = pace_of(model, record.with_suffix(".speed"), 0 if model.uses_a_gpu else threads)
    notices = [file.notice] if file.notice else []
    if pace.is_too_slow:
        remedy = "Close other programs" if file.name == "smollm2-135m" else "Set `model` to smollm2-135m"
        notices.append(f"{file.name} is slow here: it reads {pace.tokens_per_second:.0f} tokens a second. {remedy}.")
    return LoadedModel(file.name, model, pace, _fitted_profile(model, model.name, pace), tuple(notices))


def _fitted_profile(model: Backend, name: str, pace: Pace) -> ModelProfile:
    """Give the model as much context as its speed can use, and the profile as much as the model could give."""
    profile = profile_of(name, model.template, pace.tokens_per_second)
    model.tokenizer.starting_with(b" ")  # sorts the vocabulary now, rather than at the first key
    model.widen(profile.wanted_context)
    return replace(profile, context_size=model.context_size)


def threads_for(settings: Settings) -> int:
    """Never more than there are CPUs to run on: llama.cpp's threads wait for each other by spinning."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = max(2, psutil.cpu_count(logical=False) or usable)
    return min(usable, settings.threads or min(cores, _MAX_DEFAULT_THREADS))


def _guard_against_crashes(file: ModelFile, log: Path) -> None:
    """An editor restarts a server that dies. Python notes a fatal signal in `log`, and the second one ends the loop."""
    with contextlib.suppress(OSError):
        if log.exists() and time.time() - log.stat().st_mtime > _CRASH_MEMORY_SECONDS:
            log.unlink()
        crashes = _FATAL.split(log.read_bytes())[1:] if log.exists() else []
        if sum(b"moorline_indexer" not in trace for trace in crashes) > _TOLERATED_CRASHES:  # not the parser's
            raise MoorlineError(
                f"The model {file.name} crashed twice, so it is not loaded again today. "
                f"Choose another model, or delete {log} to try it again."
            )
        log.parent.mkdir(parents=True, exist_ok=True)
        faulthandler.enable(log.open("ab"), all_threads=False)
