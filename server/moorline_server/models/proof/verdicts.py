"""The fastest way in which a build runs a model on this CPU. It is found by trials, and remembered on disk."""

import contextlib
import hashlib
import json
import os
import platform
import sys
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from moorline_indexer.spec import cache_home
from moorline_server.models.proof.causes import build_files, build_problem, missing_from_system, model_problem
from moorline_server.models.proof.trial import Outcome, Trial, run_trial

# A trial may have failed for want of memory or time, so only a pass at the first try is remembered for good.
_FALLBACK_SECONDS = 24 * 3_600
_FAILURE_SECONDS = 600
# Variables that choose llama.cpp's libraries, devices and kernels.
_VARIABLES = ("GGML_", "LLAMA_", "CUDA_", "HIP_", "LD_", "DYLD_")


@dataclass(frozen=True)
class Verdict:
    """The last trial that was needed, and how it went."""

    trial: Trial
    outcome: Outcome
    notice: str  # what had to be given up, and why
    identity: str  # changes with the build, the CPU and the model's file

    @property
    def uses_a_gpu(self) -> bool:
        return self.outcome.has_gpu and self.trial.gpu_layers != 0

    def problem(self, model_name: str = "") -> str:
        """One line with the cause and the remedy, if it failed."""
        failure = self.outcome.failure
        if not failure:
            return ""
        if self.trial.model:
            return self.outcome.error or model_problem(failure, model_name)
        return missing_from_system(self.outcome.error) or build_problem(failure)


def prove_build(threads: int, gpu_layers: int) -> Verdict:
    """On the tiny model. On an Intel Mac the GPU is never tried, since Metal writes garbage there."""
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        gpu_layers = 0
    patches = [getattr(sys.modules.get(name), "__file__", "") for name in ("sitecustomize", "usercustomize")]
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    machine = cpu_description() or platform.node(), platform.release()
    return _verdict(Trial(threads, gpu_layers), digest(stamps([*build_files(), *patches]), variables, machine))


def prove_model(build: Verdict, file: Path, threads: int) -> Verdict:
    """A file may reach kernels that the tiny model does not, be damaged, or be too large for the GPU."""
    verdict = _verdict(replace(build.trial, model=str(file), threads=threads), digest(build.identity, stamps([file])))
    return replace(verdict, notice=verdict.notice or build.notice)


def forget_verdicts() -> None:
    for record in records_home().glob("*.verdict"):
        with contextlib.suppress(OSError):
            record.unlink()


def records_home() -> Path:
    return cache_home() / "records"


def cpu_description() -> str:
    """Its name and its features, where Linux tells them."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo", errors="replace") as file:
        first_core = file.read(8_192).partition("\n\n")[0].splitlines()
        return " ".join(it for it in first_core if it.startswith(("model name", "flags", "Features", "CPU part")))
    return ""


def stamps(files: Iterable[Path | str]) -> list[tuple[str, int, int]]:
    found = []
    for file in files:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            found.append((str(file), status.st_size, status.st_mtime_ns))
    return found


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def _verdict(trial: Trial, subject: str) -> Verdict:
    """Of two windows that start at once, the second waits for the first. Without a cache folder, each tries anew."""
    key = digest(subject, trial.gpu_layers, trial.extra_buffers)
    record = records_home() / f"{key}.verdict"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            stack.enter_context(FileLock(record.with_suffix(".lock")))
            fields = json.loads(record.read_bytes())
            kept = Verdict(**fields | {"trial": Trial(**fields["trial"]), "outcome": Outcome(**fields["outcome"])})
            lifetime = _FAILURE_SECONDS if kept.outcome.failure else _FALLBACK_SECONDS if kept.notice else float("inf")
            is_same_build = kept.identity == digest(key, stamps(kept.outcome.libraries))
            if is_same_build and time.time() - record.stat().st_mtime < lifetime:
                return kept
        trial, outcome, notice = _try_with_fallbacks(trial)
        verdict = Verdict(trial, outcome, notice, digest(key, stamps(outcome.libraries)))
        if not outcome.error:  # an error is quick to get again, and the user may mend its cause at any moment
            with contextlib.suppress(OSError):
                record.write_text(json.dumps(asdict(verdict)), encoding="ascii")
        return verdict


def _try_with_fallbacks(trial: Trial) -> tuple[Trial, Outcome, str]:
    first = outcome = run_trial(trial)
    given_up = []
    if outcome.failure and outcome.has_gpu and trial.gpu_layers:
        given_up.append("the GPU")
        trial = replace(trial, gpu_layers=0)
        outcome = run_trial(trial)
    if outcome.failure and outcome.features is not None and trial.extra_buffers:
        given_up.append("this CPU's fastest kernels")
        trial = replace(trial, gpu_layers=0, extra_buffers=False)
        outcome = run_trial(trial)
    if outcome.failure or not given_up:
        return trial, outcome, ""
    notice = f"llama.cpp {first.failure}, so it runs without {' or '.join(given_up)}. `moorline doctor` tries again."
    return trial, outcome, notice
