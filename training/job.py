"""What the command line asks of a fit: where its files go, and how many examples it takes."""

import importlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import moorline_server

PACKAGE = Path(moorline_server.__file__).parent


@dataclass(frozen=True)
class Job:
    """One run of `python -m training`."""

    output: Path  # the package, or a folder that stands in for it
    is_sample: bool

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
