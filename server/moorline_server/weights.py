"""Read the fitted numbers that ship as data. `python -m training` writes their files."""

import json
from importlib import resources


def load_weights(package: str, name: str) -> dict[str, float]:
    """The weight of each feature of a linear model, from `weights/NAME.json` in the package."""
    stored = json.loads((resources.files(package) / "weights" / f"{name}.json").read_bytes())
    weights: dict[str, float] = stored["weights"]
    return weights
