"""The gate: whether a text is worth showing to someone who did not ask for it, and whether to run the model at all.

A network forecasts whether the user will keep the text, and what was learned from this user corrects that. The text's
value is what it saves if it is right, against what it costs to read if it is wrong.
"""

import json
import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from moorline_server.completion.network import Network, load_network, shipped_file
from moorline_server.completion.scoring.gate_features import (
    FEATURES,
    describe_request,
    describe_text,
    keys_in,
    log_odds,
)
from moorline_server.completion.suggestion import Forecast, Request

# Less than this is typed sooner than it is read.
SHORTEST_USEFUL = 3
# The features that have a weight of the user's own. They are few, so that a hundred lines settle them.
CORRECTED = ("bias", "confidence", "length", "deletions", "code follows", "only ends the word")
# Decoding goes on past a doubt only if this much more, all of it sure, would make up for it.
_AHEAD = "(a, b.cd)"
# The model is run only if such a text would be shown: a certain one for a user who relies on suggestions, so that
# nothing is lost, and a likely one for others.
_CERTAIN = Forecast("abcdef(ghi, jkl)", 1.0)
_LIKELY = Forecast("abcdefgh", 0.9)
# From the least eagerness to the most, the cost of a wrong text and the break-even length fall by these factors.
_MISS_RANGE = 60
_KEYS_RANGE = 2


@dataclass(frozen=True)
class Worth:
    """What a suggestion is worth to a user."""

    break_even_keys: float  # a right one of this many keys gains nothing, since reading it and Tab cost as much
    power: float  # what is left out can mostly be offered next, so the gain grows only as this power of the length
    # For a user who relies on suggestions, a text that is held back mostly comes again a key later, and surer. For one
    # who does not, it is mostly lost, so a miss weighs less beside it.
    cost_of_a_miss: float
    cost_of_a_miss_otherwise: float


@dataclass(frozen=True)
class GateWeights:
    """All that `python -m training` fits for the gate."""

    network: Network
    worth: Worth


@cache
def shipped_weights() -> GateWeights:
    return GateWeights(load_network("gate", FEATURES), Worth(**json.loads(shipped_file("gate"))["worth"]))


class Gate:
    """Values the texts that could be shown for one request."""

    def __init__(self, request: Request, weights: GateWeights | None = None) -> None:
        weights = weights or shipped_weights()
        worth = weights.worth
        shift = request.eagerness - 0.5
        self._network = weights.network
        self._correction = request.correction
        self._of_the_request = describe_request(request.context, request.keystrokes)
        relies = request.keystrokes.habits.relies_on_suggestions
        miss = worth.cost_of_a_miss if relies else worth.cost_of_a_miss_otherwise
        self._hope = _CERTAIN if relies else _LIKELY
        self._power = worth.power
        self._cost_of_a_miss: float = miss * _MISS_RANGE**-shift
        self._break_even_keys: float = worth.break_even_keys * _KEYS_RANGE**-shift

    def reason_to_wait(self) -> str:
        """Why the model is not worth running. Empty if it is."""
        if self.value(self._hope) > 0:
            return ""
        return (
            "What is suggested after such keys is seldom kept, so the model was not run. Ask explicitly for its guess."
        )

    def value(self, forecast: Forecast) -> float:
        """The expected gain of showing it, which is worth doing above 0."""
        keys = keys_in(forecast.text)
        if keys < SHORTEST_USEFUL:
            return 0.0
        gain: float = (keys / self._break_even_keys) ** self._power - 1
        chance = self.chance(forecast)
        return chance * gain - (1 - chance) * self._cost_of_a_miss

    def may_beat(self, best: float, so_far: Forecast) -> bool:
        """Whether a text that goes on from this one could be worth more than `best`."""
        return self.value(replace(so_far, text=so_far.text + _AHEAD)) > best

    def chance(self, forecast: Forecast) -> float:
        """That the user keeps it."""
        odds, inputs = self.judge(forecast)
        odds += sum(weight * value for weight, value in zip(self._correction, inputs, strict=False))
        return 1 / (1 + math.exp(-odds))

    def judge(self, forecast: Forecast) -> tuple[float, list[float]]:
        """The logarithm of the odds that the shipped weights give it, and its values of `CORRECTED`."""
        features = self.describe(forecast)
        score = float(self._network(np.array([features[name] for name in FEATURES], np.float32)))
        odds = self._network.prior * log_odds(forecast.confidence) + score
        return odds, [float(features.get(name, 1)) for name in CORRECTED]

    def describe(self, forecast: Forecast) -> dict[str, float]:
        return self._of_the_request | describe_text(forecast)
