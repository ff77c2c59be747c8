"""Fit linear weights that choose among an example's options, by softmax regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moorline_server.weights import weighted_sum

Array = NDArray[np.float64]

# Gradient descent with momentum.
STEPS = 1_500
MOMENTUM = 0.9


@dataclass(frozen=True)
class Example:
    """The options of one question, each by its features."""

    workspace: str
    options: Sequence[Mapping[str, float]]
    is_wanted: NDArray[np.bool_]
    is_right: NDArray[np.bool_]  # a snippet may also be right by a line that it happens to take in
    importance: float = 1


def fitted(examples: Sequence[Example], decay: float) -> dict[str, float]:
    """The weights under which a softmax over each example's options most likely picks a wanted one."""
    examples = [it for it in examples if it.is_wanted.any()]
    sizes = [len(it.options) for it in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    owner = np.repeat(np.arange(len(examples)), sizes)
    names = list(examples[0].options[0])
    features = np.array([[option[name] for name in names] for it in examples for option in it.options], float)
    wanted = np.concatenate([it.is_wanted for it in examples])
    importance = np.array([it.importance for it in examples])[owner]

    def shares(odds: Array) -> Array:
        return odds / np.add.reduceat(odds, starts)[owner]

    weights = np.zeros(features.shape[1])
    speed = np.zeros_like(weights)
    for _ in range(STEPS):
        odds = np.exp(features @ weights)
        gradient = features.T @ (importance * (shares(odds * wanted) - shares(odds))) / len(examples)
        speed = MOMENTUM * speed + gradient - decay * weights
        weights = weights + speed / 2
    return dict(zip(names, weights, strict=True))


def right_when_held_out(examples: Sequence[Example], decay: float) -> int:
    """How many examples are decided rightly, each by weights that were fitted on the other workspaces."""
    right = 0
    for workspace in {it.workspace for it in examples}:
        weights = fitted([it for it in examples if it.workspace != workspace], decay)
        for example in (it for it in examples if it.workspace == workspace):
            right += example.is_right[np.argmax([weighted_sum(weights, it) for it in example.options])]
    return right
