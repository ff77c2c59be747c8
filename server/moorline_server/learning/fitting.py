"""Fit the rescorer to examples, and measure it on others. In numpy, since the server never loads torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from moorline_server.completion.network import Matrix, Network
from moorline_server.completion.scoring.features import log_priors
from moorline_server.learning.teacher_forcing import Example
from moorline_server.models.backend import Stop

_BATCH_EXAMPLES = 256
# Adam's usual rates of forgetting, for the gradient and for its square.
_MOMENTUM = 0.9
_VARIANCE = 0.99
# Of the steps, those in which the rate rises. It falls to nothing over the others.
_WARM_UP = 0.2
# How far another model may need the network's scores, and its own log probabilities, to be scaled.
_SCORE_FACTORS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25)
_PRIORS = (0.35, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0)
_SCALING_EXAMPLES = 3_000


@dataclass(frozen=True)
class Schedule:
    """How long and how fast gradient descent runs."""

    steps: int
    rate: float
    decay: float  # for each unit of the rate, the share of the way back to the anchor


class Batch:
    """Examples, with the rows of all of them in one matrix."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.features = np.concatenate([it.features for it in examples], dtype=np.float32)
        self.priors = log_priors(self.features)
        self._sizes = np.array([len(it.features) for it in examples])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.right = self._starts + [it.right for it in examples]

    def probabilities(self, scores: Matrix) -> Matrix:
        """The softmax over each example's rows."""
        weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, self._starts), self._sizes))
        return np.asarray(weights / np.repeat(np.add.reduceat(weights, self._starts), self._sizes), np.float32)

    def losses(self, scores: Matrix) -> Matrix:
        """For each example, in nats."""
        return np.asarray(-np.log(np.maximum(self.probabilities(scores)[self.right], 1e-30)), np.float32)

    def hits(self, scores: Matrix) -> NDArray[np.bool_]:
        """Whether each example's likeliest piece is the author's."""
        listed = scores.copy()
        listed[self._starts + self._sizes - 1] = -np.inf
        return np.asarray(listed[self.right] == np.maximum.reduceat(listed, self._starts))

    def scores(self, network: Network | None) -> Matrix:
        """Without a network, the model's own."""
        return network.prior * self.priors + network(self.features) if network else self.priors


def rescaled(network: Network, examples: Sequence[Example], stop: Stop) -> Network:
    """Find how much of the network a model needs, and how far the model itself is to be believed.

    Few examples settle these two numbers, and they are most of what sets one model apart from another.
    """
    batch = Batch(examples[:: 1 + len(examples) // _SCALING_EXAMPLES])
    scores = network(batch.features)

    def loss(scales: tuple[float, float]) -> float:
        stop.check()
        return float(batch.losses(scales[0] * scores + scales[1] * batch.priors).mean())

    factor, prior = min(product(_SCORE_FACTORS, _PRIORS), key=loss)
    return replace(network, output=network.output * np.float32(factor), prior=prior)


def descend(start: Network, anchor: Network, examples: Sequence[Example], schedule: Schedule, stop: Stop) -> Network:
    """Adam, on the cross entropy of the author's pieces. Weights that no example needs fall back to the anchor's."""
    chance = np.random.default_rng(0)
    network = replace(start, hidden=start.hidden.copy(), output=start.output.copy())
    layers = [(network.hidden, anchor.hidden), (network.output, anchor.output)]
    moments = [np.zeros((2, *weights.shape), np.float32) for weights, _ in layers]
    for step in range(1, schedule.steps + 1):
        stop.check()
        batch = Batch([examples[it] for it in chance.integers(len(examples), size=_BATCH_EXAMPLES)])
        done = step / schedule.steps
        rate = schedule.rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        for (weights, home), (mean, square), gradient in zip(layers, moments, _gradients(network, batch), strict=True):
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _VARIANCE) * (gradient**2 - square)
            direction = mean / (1 - _MOMENTUM**step) / (np.sqrt(square / (1 - _VARIANCE**step)) + 1e-6)
            weights -= rate * (direction + schedule.decay * (weights - home))
    return network


def _gradients(network: Network, batch: Batch) -> tuple[Matrix, Matrix]:
    """Of the mean loss, for the hidden layer and for the output. The output's bias cancels in a softmax."""
    active = np.maximum(batch.features @ network.hidden[:-1] + network.hidden[-1], 0)
    errors = batch.probabilities(network.prior * batch.priors + active @ network.output[:-1])
    errors[batch.right] -= 1
    errors /= len(batch.right)
    back = np.outer(errors, network.output[:-1]) * (active > 0)
    return np.vstack([batch.features.T @ back, back.sum(0)]), np.append(errors @ active, np.float32(0))
