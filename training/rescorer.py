"""Fit the network that rescores the model's next tokens, to the tokens that authors really wrote."""

import random
from collections.abc import Sequence

import numpy as np
import torch

from benchmarks.harness.client import MODEL
from benchmarks.harness.in_process import visits
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.scoring.features import FEATURES
from moorline_server.models.loading import load_model
from moorline_server.settings import Settings
from training.job import Job
from training.network import Origin, Scorer, train
from training.releases import CHANGES, IMPORTS_FIRST, SAMPLE, SAMPLE_PLACES, WITH_EDITS
from training.teacher_forcing import Guess, Teacher

# Of a step's candidates, nearly all fit in these.
MAX_CANDIDATES = 24
# In each release.
PLACES = 70
# Most typing is done under a short prompt, before a longer one has been prefilled.
BUDGETS = (128, 128, 128, 320)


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


def fit(guesses: Sequence[Guess], origin: Origin) -> str:
    features, priors = tensors_of(guesses)

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return -(priors[rows] + score(features[rows].float())).log_softmax(1)[:, 0].mean()

    return train(origin, FEATURES, len(guesses), loss, hidden=96, steps=2_500, decay=0.3)


def run(job: Job) -> None:
    changes = SAMPLE if job.is_sample else CHANGES
    places = SAMPLE_PLACES if job.is_sample else PLACES
    loaded = load_model(Settings(model=MODEL, threads=2), lambda *_: None)
    guesses = list[Guess]()
    for change in changes:
        chance = random.Random(change)
        for visit in visits(change, places, imports_first=IMPORTS_FIRST):
            teacher = Teacher(loaded, chance.choice(BUDGETS), knows_edits=chance.random() < WITH_EDITS)
            guesses += teacher.guesses(visit, LineStates(visit.retriever))
    job.write("completion", "tokens", fit(guesses, Origin(changes, MODEL, loaded.model.tokenizer.digest)))
