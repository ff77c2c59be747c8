"""New weights are used only when they beat those in use, and the model alone."""

from dataclasses import replace

import numpy as np
import pytest

from moorline_server.completion.network import Network
from moorline_server.completion.scoring.features import FEATURES
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.learning import tuning
from moorline_server.learning.fitting import Batch, Schedule, _gradients, rescaled
from moorline_server.learning.teacher_forcing import Example
from moorline_server.learning.tuning import Check, ScoredFunction, fit
from moorline_server.models.backend import Stop, StoppedError

VOTE = FEATURES.index("ranked line share")
# Believes similar lines, and nothing else.
TRUSTING = Network(np.eye(len(FEATURES) + 1, 1, -VOTE, np.float32), np.array([3, 0], np.float32))


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(tuning, "_SCHEDULE", Schedule(steps=15, rate=0.02, decay=1))
    monkeypatch.setattr(tuning, "starting_weights", lambda: TRUSTING)


def examples(count, *, model, votes, seed=0, sharpness=1):
    """Of four pieces, the model puts the right one first at the chance `model`, and similar lines at `votes`."""
    chance = np.random.default_rng(seed)
    for _ in range(count):
        right = chance.integers(4)
        favourite, voted = (
            right if chance.random() < it else (right + chance.integers(1, 4)) % 4 for it in (model, votes)
        )
        weights = np.array([*(model if it == favourite else (1 - model) / 3 for it in range(4)), 1e-4]) ** sharpness
        features = np.zeros((5, len(FEATURES)), np.float16)
        features[:, FEATURES.index("log probability")] = np.log(weights / weights.sum()) / 8
        features[voted, VOTE] = 1
        yield Example(features, right)


def check_on(**kind):
    return Check([ScoredFunction(5, list(examples(10, seed=seed, **kind))) for seed in range(1, 41)])


def test_weights_that_help_a_weak_model_are_used():
    fitted = fit(list(examples(400, model=0.4, votes=0.7)), Stop())
    check = check_on(model=0.4, votes=0.7)
    assert check.best_of(None, fitted) is fitted
    assert check.right_pct(fitted) > check.right_pct(None) + 20


def test_weights_from_misleading_examples_are_not_used():
    misleading = [replace(it, right=(it.right + 1) % 4) for it in examples(400, model=0.4, votes=0.85)]
    assert check_on(model=0.4, votes=0.85).best_of(TRUSTING, fit(misleading, Stop())) is TRUSTING


def test_a_strong_model_is_not_talked_out_of_its_answers():
    check = check_on(model=0.8, votes=0.25)
    chosen = check.best_of(TRUSTING, fit(list(examples(400, model=0.8, votes=0.25)), Stop()))
    assert check.right_pct(TRUSTING) < 40
    assert check.right_pct(chosen) == check.right_pct(None) > 75


def test_weights_that_beat_those_in_use_but_not_the_model_are_not_used():
    less_trusting = replace(TRUSTING, output=TRUSTING.output / 2)
    assert check_on(model=0.8, votes=0.25).best_of(TRUSTING, less_trusting) is None


@pytest.mark.parametrize(("sharpness", "prior"), [(2, 0.5), (1, 1.0), (0.5, 2.0)])
def test_a_model_that_is_too_sure_of_itself_or_too_unsure_is_corrected(sharpness, prior):
    found = list(examples(2_000, model=0.7, votes=0.25, sharpness=sharpness))
    assert rescaled(TRUSTING, found, Stop()).prior == prior


def test_too_few_examples_change_nothing():
    few = list(examples(20, model=0.8, votes=0.25))
    assert fit(few, Stop()) is None
    assert Check([ScoredFunction(5, few)]).best_of(TRUSTING, None) is TRUSTING


def test_a_key_stops_the_fit():
    (stop := Stop()).set()
    with pytest.raises(StoppedError):
        fit(list(examples(200, model=0.5, votes=0.5)), stop)


def test_the_gradient_is_that_of_the_loss():
    batch = Batch(list(examples(50, model=0.5, votes=0.5)))
    network = starting_weights()
    hidden, output = _gradients(network, batch)
    step = np.float32(1e-3)
    losses = [
        batch.losses(batch.scores(Network(network.hidden + it * hidden, network.output + it * output))).mean()
        for it in (step, -step)
    ]
    assert (losses[0] - losses[1]) / (2 * step) == pytest.approx((hidden**2).sum() + (output**2).sum(), rel=0.05)
