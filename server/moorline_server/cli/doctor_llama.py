"""`doctor`'s checks of llama.cpp and the model. Both are run afresh, in child processes that a wrong build can kill."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import psutil

from moorline_indexer.errors import MoorlineError
from moorline_server.cli import terminal
from moorline_server.models.crashes import forget_crashes
from moorline_server.models.download import acquire
from moorline_server.models.loading import load_model, threads_for
from moorline_server.models.presets import PRESETS, Preset
from moorline_server.models.proof.causes import ILLEGAL_INSTRUCTION, REBUILD, build_problem
from moorline_server.models.proof.trial import run_trial
from moorline_server.models.proof.verdicts import Verdict, cpu_description, forget_verdicts, prove_build, prove_model
from moorline_server.models.speed import TOO_SLOW
from moorline_server.settings import Settings

# llama.cpp's name for each feature that decides its speed, with Linux's.
_FEATURES = {"AVX2": "avx2", "FMA": "fma", "AVX512": "avx512f", "NEON": "asimd", "DOTPROD": "asimddp"}
# At this prefill speed, the shortest prompt at a new place takes about a second and a half.
_LEAST_TOKENS_PER_SECOND = 100
# The rest is for the editor, a browser and the project itself.
_SHARE_OF_MEMORY = 0.5
# A preset that is converted goes from 16 bits for each weight to Q8_0's 8.5.
_CONVERTED_SHARE = 8.5 / 16


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`'s report."""

    check: str
    state: str  # ok, note or problem
    message: str


def examine_llama(settings: Settings) -> list[Finding]:
    """The build on the tiny model, then the user's model, which may show the build to be wrong after all."""
    forget_verdicts()
    build = prove_build(threads_for(settings), settings.gpu_layers)
    try:
        findings = list(_remote_model(settings) if settings.model_url else _local_model(build, settings))
    except MoorlineError as error:
        findings = [Finding("model", "problem", str(error))]
    return findings if findings[0].check == "build" else [_build(build), *findings]


def _build(verdict: Verdict) -> Finding:
    if problem := verdict.problem():
        return Finding("build", "problem", problem)
    if verdict.notice:
        return Finding("build", "note", verdict.notice)
    built = re.findall(r"(\w+) = 1", verdict.outcome.features or "")
    offered = cpu_description().split()
    if unused := [name for name, flag in _FEATURES.items() if flag in offered and name not in built]:
        state = "note" if unused == ["AVX512"] else "problem"
        return Finding("build", state, f"llama.cpp does not use this CPU's {', '.join(unused)}. Run: {REBUILD}")
    gpu = " and a GPU" if verdict.uses_a_gpu else ""
    return Finding("build", "ok", f"llama.cpp gives right results on a test model. It uses {', '.join(built)}{gpu}.")


def _local_model(build: Verdict, settings: Settings) -> Iterator[Finding]:
    if build.problem():
        yield Finding("model", "note", "It cannot be tried until llama.cpp runs.")
        return
    with terminal.progress() as on_step:
        file = acquire(settings.model, on_step)
    threads = threads_for(settings)
    verdict = prove_model(build, file.path, threads)
    if not verdict.problem():
        verdict = replace(verdict, outcome=run_trial(replace(verdict.trial, measures_speed=True)))
    outcome = verdict.outcome
    if ILLEGAL_INSTRUCTION in outcome.failure:
        yield Finding("build", "problem", build_problem(outcome.failure))
        yield Finding("model", "note", "It cannot be tried until llama.cpp runs.")
        return
    if outcome.failure:
        fault = f"llama.cpp runs a test model, but {outcome.failure} on {file.path}."
        remedy = "Delete the file and fetch it again, free some memory, or choose another `model`."
        raise MoorlineError(outcome.error or f"{fault} {remedy}")
    if crash := forget_crashes(file.path):
        if ILLEGAL_INSTRUCTION in crash:
            yield Finding("build", "note", build_problem(f"{crash} earlier, though not in this test"))
        yield Finding("model", "note", f"llama.cpp {crash} on {file.name} earlier. It will now be loaded again.")
    where = "on the GPU" if verdict.uses_a_gpu else f"on {threads} threads"
    yield _speed(f"{file.name} ({outcome.template})", outcome.tokens_per_second, where)
    yield from (Finding("model", "note", it) for it in (file.notice, verdict.notice) if it not in ("", build.notice))
    advice = preset_advice(outcome.tokens_per_second, file.path.stat().st_size, psutil.virtual_memory().total)
    yield Finding("presets", "note", advice)


def _remote_model(settings: Settings) -> Iterator[Finding]:
    loaded = load_model(settings, lambda *_: None)
    loaded.model.close()
    name = f"{loaded.name} ({loaded.model.template.name})"
    yield _speed(name, loaded.profile.tokens_per_second, f"at {settings.model_url}")
    yield from (Finding("model", "note", notice) for notice in loaded.notices)


def _speed(name: str, tokens_per_second: float, where: str) -> Finding:
    speed = f"{name} reads {tokens_per_second:,.0f} tokens a second {where}."
    if tokens_per_second < TOO_SLOW:
        return Finding("model", "problem", f"{speed} That is too slow: close other programs, or choose a smaller one.")
    return Finding("model", "ok", speed)


def preset_advice(tokens_per_second: float, model_bytes: int, memory_bytes: int) -> str:
    """The largest preset that this machine can drive. Prefill is taken to slow down in step with a model's size."""
    presets = sorted((it for it in PRESETS.values() if it.role == "completion"), key=_bytes_of, reverse=True)
    for preset in presets:
        speed = tokens_per_second * model_bytes / _bytes_of(preset)
        if speed >= _LEAST_TOKENS_PER_SECOND and _bytes_of(preset) <= _SHARE_OF_MEMORY * memory_bytes:
            return f"The largest that this machine can drive is {preset.name}, at about {speed:,.0f} tokens a second."
    return f"Even the smallest, {presets[-1].name}, is slow here. Close other programs, or set `model_url`."


def _bytes_of(preset: Preset) -> float:
    return preset.megabytes * 1e6 * (1 if preset.file else _CONVERTED_SHARE)
