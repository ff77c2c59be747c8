"""`doctor`'s checks of llama.cpp and the model. Each runs in a child process, which a wrong build can kill."""

import contextlib
import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.cli.doctor_presets import preset_advice
from moorline_server.cli.startup import loaded_model
from moorline_server.models.download import acquire
from moorline_server.models.loading import threads_for
from moorline_server.models.speed import measure
from moorline_server.settings import Settings

# With Moorline's own Python, since one that an editor installed is not the one on the PATH.
_REBUILD = (
    f'"{sys.executable}" -m pip install --force-reinstall --no-deps --no-cache-dir '
    "--no-binary llama-cpp-python llama-cpp-python==0.3.38"
)
# A virtual machine may claim features that it lacks, and then a build made on it fails too.
_PLAINEST_BUILD = "-DGGML_NATIVE=OFF -DGGML_AVX=OFF -DGGML_AVX2=OFF -DGGML_BMI2=OFF -DGGML_FMA=OFF -DGGML_F16C=OFF"
_TOO_NEW = (
    "llama.cpp was built for a newer CPU than this one, and died of an illegal instruction. "
    f'Build it on this machine: {_REBUILD} (if that dies too, first set CMAKE_ARGS to "{_PLAINEST_BUILD}").'
)
# How a process ends of an illegal instruction: on Unix, and on Windows.
_ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)
# llama.cpp's name for each feature that decides its speed, with Linux's.
_FEATURES = {"AVX2": "avx2", "FMA": "fma", "AVX512": "avx512f", "NEON": "asimd", "DOTPROD": "asimddp"}


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`'s report."""

    check: str
    state: str  # ok, note or problem
    message: str


_Check = Callable[[Settings], list[Finding]]


def examine_llama(settings: Settings) -> list[Finding]:
    """The build, then the model. A wrong build may load, and die only when it first multiplies."""
    build, build_exit = _in_a_child(_build, settings)
    model, model_exit = _in_a_child(_model, settings) if build or settings.model_url else ([], build_exit)
    if build_exit in _ILLEGAL_INSTRUCTION or model_exit in _ILLEGAL_INSTRUCTION:
        build = [Finding("build", "problem", _TOO_NEW)]
    elif not build:
        build = [
            Finding("build", "problem", f"llama.cpp crashed as it was loaded (exit {build_exit}). Run: {_REBUILD}")
        ]
    if not model and build[0].state == "problem":
        model = [Finding("model", "note", "It cannot be tried until llama.cpp runs.")]
    crash = f"llama.cpp crashed on this model (exit {model_exit}). Free some memory, or choose another `model`."
    return build + (model or [Finding("model", "problem", crash)])


def _in_a_child(check: _Check, settings: Settings) -> tuple[list[Finding], int]:
    """The findings, of which there are none if the child died, and its exit code."""
    # `-P` keeps the current folder, which is the user's project, off the module path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import _be_the_child; _be_the_child()"]
    done = subprocess.run(command, input=pickle.dumps((check, settings)), stdout=subprocess.PIPE, check=False)
    return pickle.loads(done.stdout) if done.returncode == 0 else [], done.returncode


def _be_the_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C is the parent's to report
    check, settings = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # whatever llama.cpp prints must not mix with the reply
        pickle.dump(check(settings), reply)


def _build(_settings: Settings) -> list[Finding]:
    try:
        from moorline_server.models.backends.llama import build_features

        text, has_gpu = build_features()
    except (ImportError, OSError, RuntimeError) as error:
        return [Finding("build", "problem", f"llama.cpp could not be loaded ({first_line(error)}). Run: {_REBUILD}")]
    built = re.findall(r"(\w+) = 1", text)
    offered = set[str]()
    with contextlib.suppress(OSError):
        offered = set(Path("/proc/cpuinfo").read_text(errors="replace").split())
    if unused := [name for name, flag in _FEATURES.items() if flag in offered and name not in built]:
        state = "note" if unused == ["AVX512"] else "problem"
        return [Finding("build", state, f"llama.cpp does not use this CPU's {', '.join(unused)}. Run: {_REBUILD}")]
    return [Finding("build", "ok", f"llama.cpp uses {', '.join(built)}{' and a GPU' if has_gpu else ''}.")]


def _model(settings: Settings) -> list[Finding]:
    try:
        with loaded_model(settings, tells=False) as loaded:
            pace = loaded.pace if settings.model_url else measure(loaded.model)
            where = f"at {settings.model_url}" if settings.model_url else f"on {threads_for(settings)} threads"
            name = f"{loaded.name} ({loaded.model.template.name})"
            speed = f"{name} reads {pace.tokens_per_second:,.0f} tokens a second {where}."
            remedy = " That is too slow: close other programs, or choose a smaller `model`." * pace.is_too_slow
            notes = [Finding("model", "note", notice) for notice in loaded.notices]
            if not settings.model_url:
                size = acquire(settings.model, lambda *_: None).path.stat().st_size
                advice = preset_advice(pace.tokens_per_second, size, psutil.virtual_memory().total)
                notes.append(Finding("presets", "ok", advice))
            return [Finding("model", "problem" if remedy else "ok", speed + remedy), *notes]
    except MoorlineError as error:
        return [Finding("model", "problem", str(error))]
