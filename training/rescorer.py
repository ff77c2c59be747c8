"""Fit the network that rescores the model's next tokens, to the tokens that authors really wrote."""

from collections.abc import Sequence

import numpy as np
import torch

from moorline_server.completion.decoding.rescorer import FEATURES
from training.network import Origin, Scorer, train
from training.teacher_forcing import Guess

# Of a step's candidates, nearly all fit in these.
MAX_CANDIDATES = 24


def tensors_of(guesses: Sequence[Guess]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each candidate's features, and the model's own log probability of it. The author's token comes first."""
    features = np.zeros((len(guesses), MAX_CANDIDATES, len(FEATURES)), np.float16)
    priors = np.full((len(guesses), MAX_CANDIDATES), -1e4, np.float32)
    for number, guess in enumerate(guesses):
        assert guess.features is not None
        log_probabilities = np.log(guess.features[:, FEATURES.index("probability")])
        order = np.argsort(-log_probabilities).tolist()
        rows = [guess.right, *(row for row in order if row != guess.right)][:MAX_CANDIDATES]
        features[number, : len(rows)] = guess.features[rows]
        priors[number, : len(rows)] = log_probabilities[rows]
    return torch.from_numpy(features), torch.from_numpy(priors)


def fit(guesses: Sequence[Guess], origin: Origin) -> None:
    features, priors = tensors_of(guesses)

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return -(priors[rows] + score(features[rows].float())).log_softmax(1)[:, 0].mean()

    train("tokens", origin, FEATURES, len(guesses), loss, hidden=96, steps=2_500, decay=0.3)
