"""One run of llama.cpp in a child process: load a model, prefill, check a speculative draft, and decode."""

import contextlib
import faulthandler
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import psutil

from moorline_indexer.errors import MoorlineError
from moorline_server.models.backend import Stop
from moorline_server.models.proof.causes import cause_of_error, cause_of_exit
from moorline_server.models.speed import measure

# A virus scanner may read hundreds of MB of libraries first, and Metal compiles its shaders.
LOAD_SECONDS = 60.0
# The tiny model needs a tenth of a second of an idle CPU.
RUN_SECONDS = 20.0
# A GPU's driver may compile each kernel as it is first used.
_GPU_SECONDS = 120.0
# A model's file gets the time to come from a slow disk, and to run on a slow CPU.
_BYTES_PER_SECOND = 5e6
# Whole tiles of a prefill with some rows left over, a speculative draft, and one token: each has kernels of its own.
_BATCHES = (67, 4, 1)
# Of a row of logits, relative to its size. llama.cpp rounds activations to 8 bits, which costs about 0.03.
_MAX_ERROR = 0.2


@dataclass(frozen=True)
class Trial:
    """What to run, and how."""

    threads: int
    gpu_layers: int
    extra_buffers: bool = True  # weights are repacked for this CPU's fastest kernels, such as AMX's
    model: str = ""  # a GGUF file, or else the tiny model
    measures_speed: bool = False


@dataclass
class Outcome:
    """What a child found, as far as it got."""

    failure: str = ""  # the rest of a sentence that starts with "llama.cpp"
    error: str = ""  # the whole of an error that it raised without dying
    has_ended: bool = False
    features: str | None = None  # what it was compiled to use, once it has loaded
    has_gpu: bool = False
    libraries: list[str] = field(default_factory=list)  # the files that loading it brought into memory
    template: str = ""
    tokens_per_second: float = 0.0


def run_trial(trial: Trial) -> Outcome:
    """The child gets this process's module path and environment, and so the same llama.cpp."""
    seconds = RUN_SECONDS + (os.path.getsize(trial.model) / _BYTES_PER_SECOND if trial.model else 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        report = Path(folder, "outcome.json")
        arguments = json.dumps([asdict(trial), str(report), LOAD_SECONDS, seconds])
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", __name__, arguments],  # `-P` keeps the user's project off the path
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=2 * LOAD_SECONDS + _GPU_SECONDS + seconds,  # the child's own limits come first
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                check=False,
            )
            death = "hung" if b"Timeout (" in done.stderr else cause_of_exit(done.returncode)
        except subprocess.TimeoutExpired:
            death = "hung"
        outcome = Outcome()
        with contextlib.suppress(OSError, ValueError):
            outcome = Outcome(**json.loads(report.read_bytes()))
    if not outcome.has_ended:
        outcome.failure = death if outcome.features is not None else f"{death} as it was loaded"
    return outcome


def _be_the_child(trial: Trial, report: Path, load_seconds: float, run_seconds: float) -> None:
    """faulthandler's watchdog needs no lock of Python's, and ends a child that hangs even if its parent has gone."""
    outcome = Outcome()
    try:
        faulthandler.dump_traceback_later(load_seconds, exit=True)
        from moorline_server.models.backends.llama import build_features

        outcome.features, outcome.has_gpu = build_features()
        outcome.libraries = _native_libraries()
        report.write_text(json.dumps(asdict(outcome)), encoding="ascii")
        uses_gpu = outcome.has_gpu and trial.gpu_layers != 0
        faulthandler.dump_traceback_later(run_seconds + _GPU_SECONDS * uses_gpu, exit=True)
        _run_model(trial, report.with_name("tiny.gguf"), outcome)
    except MoorlineError as error:
        outcome.failure = "refused the model"
        outcome.error = str(error)
    except Exception as error:  # whatever it is, the parent tells it
        outcome.failure = cause_of_error(error)
        outcome.error = "" if outcome.features is not None else str(error)
    outcome.has_ended = True
    report.write_text(json.dumps(asdict(outcome)), encoding="ascii")
    os._exit(0)  # Metal aborts an ordinary exit while a model is loaded


def _run_model(trial: Trial, tiny_file: Path, outcome: Outcome) -> None:
    from moorline_server.models.backends.llama import LlamaBackend
    from moorline_server.models.proof.tiny_model import true_logits, write_tiny_model

    weights = None if trial.model else write_tiny_model(tiny_file)
    model = LlamaBackend(Path(trial.model or tiny_file), trial.threads, trial.gpu_layers, trial.extra_buffers)
    tokens: tuple[int, ...] = ()
    rows = []
    for size in _BATCHES:
        tokens += tuple(np.random.default_rng(size).integers(len(model.tokenizer.pieces), size=size).tolist())
        rows.append(model.predict(tokens, size, Stop()))
    logits = np.concatenate(rows)
    if weights:
        truth = true_logits(weights, tokens)
        is_right = np.all(np.linalg.norm(logits - truth, axis=1) < _MAX_ERROR * np.linalg.norm(truth, axis=1))
    else:  # only a user's model knows its own logits, and they may well be flat
        is_right = np.isfinite(logits.max())
    outcome.template = model.template.name
    if not is_right:
        outcome.failure = "gave wrong results"
    elif trial.measures_speed:
        outcome.tokens_per_second = measure(model, is_on_gpu=model.uses_a_gpu)
    model.close()


def _native_libraries() -> list[str]:
    """Wherever they lie, a GPU's driver among them. A Mac does not tell."""
    paths = {it.path for it in getattr(psutil.Process(), "memory_maps", list)()}
    return sorted(path for path in paths if {".so", ".dll"} & set(Path(path.lower()).suffixes))


if __name__ == "__main__":
    _fields, _report, *_limits = json.loads(sys.argv[1])
    _be_the_child(Trial(**_fields), Path(_report), *_limits)
