"""Load the model that the settings name, with what is known of its speed and its probabilities."""

import os
import platform
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import psutil

from moorline_indexer.errors import MoorlineError
from moorline_server.models.backend import Backend
from moorline_server.models.crashes import CrashGuard
from moorline_server.models.download import ModelFile, OnStep, acquire
from moorline_server.models.profile import ModelProfile, profile_of
from moorline_server.models.proof.causes import build_problem, cause_of_error
from moorline_server.models.proof.verdicts import Verdict, digest, prove_build, prove_model, records_home
from moorline_server.models.speed import TOO_SLOW, speed_of
from moorline_server.settings import Settings

# More threads than this gain nothing on a small model, and take cores from the editor.
_MAX_DEFAULT_THREADS = 6
# Two models differ in nearly every weight, so a few stretches tell their files apart. Hashing all takes seconds.
_SAMPLES = 16
_SAMPLE_BYTES = 4_096

# A process keeps the library that it has loaded, and so the verdict on it, even if another is installed meanwhile.
_prove_build_once = cache(prove_build)


@dataclass(frozen=True)
class LoadedModel:
    """A model that is ready to run, with what the user should be told about it."""

    name: str
    model: Backend
    profile: ModelProfile
    notices: tuple[str, ...] = ()
    retry_at: float | None = None  # if it stands in for the default, the time after which that is tried again
    identity: str = ""  # under which what is learned of it is kept


def load_model(
    settings: Settings, on_step: OnStep, role: str = "completion", on_opening: OnStep | None = None
) -> LoadedModel:
    """`on_step` hears of the download, and of the other steps too unless `on_opening` is given."""
    name = settings.ask_model if role == "ask" else settings.model
    if settings.model_url:
        from moorline_server.models.backends.remote import RemoteBackend

        remote = RemoteBackend(settings.model_url, name or settings.model)
        notice = f"Your code now leaves this machine: prompts go to {settings.model_url}, with secrets masked."
        profile = _fitted_profile(remote, remote.measure_speed())
        return LoadedModel(remote.name, remote, profile, (notice,), identity=digest(settings.model_url, remote.name))
    on_opening = on_opening or on_step
    on_opening("Checking llama.cpp", 0, 0)
    threads = threads_for(settings)
    if "llama_cpp" not in sys.modules:
        _prove_build_once.cache_clear()
    build = _passed(_prove_build_once(threads, settings.gpu_layers))  # before a download that would be of no use
    file = acquire(name, on_step, role)
    on_opening(f"Loading {file.name}", 0, 0)
    loaded = _open(file, _passed(prove_model(build, file.path, threads), file.name), threads)
    speed = loaded.profile.tokens_per_second
    if speed < TOO_SLOW and role == "completion":
        remedy = "Close other programs" if file.name == "smollm2-135m" else "Set `model` to smollm2-135m"
        slow = f"{file.name} is slow here: it reads {speed:.0f} tokens a second. {remedy}."
        return replace(loaded, notices=(*loaded.notices, slow))
    return loaded


def threads_for(settings: Settings) -> int:
    """Never more than there are CPUs to run on: llama.cpp's threads wait for each other by spinning."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = max(2, psutil.cpu_count(logical=False) or usable)
    return min(usable, settings.threads or min(cores, _MAX_DEFAULT_THREADS))


def _passed(verdict: Verdict, model_name: str = "") -> Verdict:
    if problem := verdict.problem(model_name):
        raise MoorlineError(problem)
    return verdict


def _open(file: ModelFile, verdict: Verdict, threads: int) -> LoadedModel:
    trial = verdict.trial
    speed_record = records_home() / f"{digest(verdict.identity, trial, threads, platform.node())}.speed"
    with CrashGuard(file.name, file.path, verdict.identity) as guard:
        try:
            from moorline_server.models.backends.llama import LlamaBackend
        except (ImportError, OSError, RuntimeError) as error:
            raise MoorlineError(build_problem(cause_of_error(error))) from error
        model = LlamaBackend(file.path, threads, trial.gpu_layers, trial.extra_buffers, guard)
        speed = speed_of(model, speed_record, 0 if model.uses_a_gpu else threads)
        profile = _fitted_profile(model, speed)
    notices = tuple(filter(None, (file.notice, verdict.notice)))
    return LoadedModel(file.name, model, profile, notices, file.retry_at, _identity_of(file.path))


def _identity_of(path: Path) -> str:
    """By its content, so that a file may be moved or fetched again, and another of the same name is another model."""
    size = path.stat().st_size
    with path.open("rb") as file:
        samples = []
        for part in range(_SAMPLES):
            file.seek(size * part // _SAMPLES)
            samples.append(file.read(_SAMPLE_BYTES))
    return digest(size, samples)


def _fitted_profile(model: Backend, tokens_per_second: float) -> ModelProfile:
    """Give the model as much context as its speed can use, and the profile as much as the model could give."""
    profile = profile_of(model.template, tokens_per_second)
    model.tokenizer.starting_with(b" ")  # sorts the vocabulary now, rather than at the first key
    model.widen(profile.wanted_context)
    return replace(profile, context_size=model.context_size)
