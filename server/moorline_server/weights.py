"""Read the fitted numbers that ship as data. `python -m training` writes their files."""

import json
from collections.abc import Mapping
from importlib import resources


def load_weights(package: str, name: str) -> dict[str, float]:
    """The weight of each feature of a linear model, from `weights/NAME.json` in the package."""
    stored = json.loads((resources.files(package) / "weights" / f"{name}.json").read_bytes())
    weights: dict[str, float] = stored["weights"]
    return weights


def weighted_sum(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    """A new feature counts for nothing until it is fitted, since fitting runs this code."""
    return sum(weights.get(name, 0) * value for name, value in features.items())
