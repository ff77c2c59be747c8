"""A scoring function with one hidden layer. `python -m training` writes its weights, with what they were fitted on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    """Gives one score to each row of features."""

    hidden: Matrix  # one row for each feature, then the bias
    output: Matrix
    tokenizer: str | None  # the digest of the only vocabulary that it applies to, if a model was involved

    def __call__(self, features: Matrix) -> Matrix:
        scores: Matrix = np.maximum(features @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output[:-1]
        scores += self.output[-1]
        return scores


@cache
def load_network(name: str, features: Sequence[str], *, is_explicit: bool = False) -> Network:
    """The shipped weights of that name. A feature that they do not name counts for nothing.

    An explicit request has its own, since it mostly comes where the rest of a function is yet to be written.
    """
    name += "-asked" * is_explicit
    stored = json.loads((resources.files("moorline_server.completion") / "weights" / f"{name}.json").read_bytes())
    unused = [0.0] * len(stored["hidden"]["bias"])
    rows = [stored["hidden"].get(feature, unused) for feature in (*features, "bias")]
    return Network(np.array(rows, np.float32), np.array(stored["output"], np.float32), stored["fitted_on"]["tokenizer"])
