"""What the command line asks of a fit: where its files go, and how many examples it takes."""

import importlib
import json
import multiprocessing
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import moorline_server
from benchmarks.completion.scaled_model import at_a_fixed_speed
from benchmarks.harness.client import MODEL
from moorline_server.models.loading import LoadedModel

_Item = TypeVar("_Item")
PACKAGE = Path(moorline_server.__file__).parent


@dataclass(frozen=True)
class Job:
    """One run of `python -m training`."""

    output: Path  # the package, or a folder that stands in for it
    is_sample: bool
    recording: Path | None

    def needed_recording(self) -> Path:
        if self.recording is None:
            raise SystemExit("This set is fitted on real typing too. Give --recording: see docs/development.md.")
        return self.recording

    def run(self, module: str) -> None:
        importlib.import_module(f"training.{module}").run(self)

    def write(self, folder: str, name: str, text: str) -> None:
        """`folder` is the part of the package that reads the file."""
        path = self.output / folder / "weights" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
        print(f"Wrote {path}")

    def write_linear(self, folder: str, name: str, weights: Mapping[str, float], packages: Sequence[str]) -> None:
        """In the form that `moorline_server.weights` reads."""
        rounded = {feature: round(float(weight), 2) for feature, weight in weights.items()}
        self.write(folder, name, json.dumps({"fitted_on": {"packages": packages}, "weights": rounded}, indent=2) + "\n")


@cache
def one_threaded_model() -> LoadedModel:
    return at_a_fixed_speed(MODEL, 1)


def in_parallel(tasks: Sequence[Callable[[], Iterable[_Item]]]) -> list[list[_Item]]:
    """What each task gives. With a process to a core, the work in Python is shared out too."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(_gather, tasks))


def _gather(task: Callable[[], Iterable[_Item]]) -> list[_Item]:
    return list(task())
