"""A scoring function with one hidden layer, and the JSON in which its weights are kept."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, model_validator

Matrix = NDArray[np.float32]

# More digits change no score that matters.
_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Network:
    """Gives one score to each row of features."""

    hidden: Matrix  # one row for each feature, then the bias
    output: Matrix  # one weight for each hidden unit, then the bias
    prior: float = 1.0  # where the score corrects a log probability, the weight of that

    def __call__(self, features: Matrix) -> Matrix:
        scores: Matrix = np.maximum(features @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output[:-1]
        scores += self.output[-1]
        return scores

    def stored(self, features: Sequence[str]) -> "StoredNetwork":
        hidden, output = (np.round(it.astype(float), _DECIMALS).tolist() for it in (self.hidden, self.output))
        named = dict(zip((*features, "bias"), hidden, strict=True))
        return StoredNetwork(hidden=named, output=output, prior=round(self.prior, _DECIMALS))

    def to_json(self, features: Sequence[str], others: Mapping[str, object]) -> str:
        """The text of a shipped file, with a line to each feature. `others` say what it was fitted on, and the like."""
        stored = self.stored(features)
        layer = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row)}" for name, row in stored.hidden.items())
        fields = {**others, "prior": stored.prior, "output": stored.output}
        head = "".join(f"  {json.dumps(name)}: {json.dumps(value)},\n" for name, value in fields.items())
        return f'{{\n{head}  "hidden": {{\n{layer}\n  }}\n}}\n'


class StoredNetwork(BaseModel):
    """A network's weights by the names of its features, so that they still open when a feature comes or goes."""

    hidden: dict[str, list[FiniteFloat]]
    output: list[FiniteFloat]
    prior: FiniteFloat = 1.0
    _opened: Network | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if {len(row) + 1 for row in self.hidden.values()} != {len(self.output)}:
            raise ValueError("the layers differ in width")
        return self

    def opened(self, features: Sequence[str]) -> Network:
        """The same object each time. A feature that the weights do not name counts for nothing."""
        if self._opened is None:
            unused = [0.0] * (len(self.output) - 1)
            hidden = np.array([self.hidden.get(feature, unused) for feature in (*features, "bias")], np.float32)
            self._opened = Network(hidden, np.array(self.output, np.float32), self.prior)
        return self._opened


def shipped_file(name: str) -> bytes:
    """`python -m training` writes these."""
    return (resources.files("moorline_server.completion") / "weights" / f"{name}.json").read_bytes()


@cache
def load_network(name: str, features: Sequence[str]) -> Network:
    return StoredNetwork.model_validate_json(shipped_file(name)).opened(features)
