"""Fit the gate: its network to whether typists kept each text, and its `Worth` to the keys that they then save.

What the gate shows changes which keys come next, so each round plays all the typing again under the last round's gate.
"""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness.client import MODEL
from benchmarks.harness.completer import Ghost, Replies
from benchmarks.harness.recorded_typist import RecordedTypist, is_wanted
from benchmarks.harness.recording import read_recording
from benchmarks.harness.tally import Tally
from benchmarks.harness.typist import Place, Typist, fits, net_keys
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.keystrokes import Keystrokes
from moorline_server.completion.network import Network
from moorline_server.completion.postprocess.indentation import indented
from moorline_server.completion.scoring.gate import Gate, GateWeights, Worth
from moorline_server.completion.scoring.gate_features import FEATURES, log_odds
from moorline_server.completion.suggestion import Choice, Forecast, Request
from moorline_server.completion.suggestion_builder import Shown
from training import drafts
from training.drafts import Episode
from training.job import Job, in_parallel
from training.network import Scorer, train
from training.recorded import CREDIT, lines_for
from training.releases import GATE_CHANGES, SAMPLE, SAMPLE_PLACES

# In each release.
PLACES = 24
ROUNDS = 2
HIDDEN_UNITS = 16
# A session is this many places or lines, so that the network also sees a user whose habits are not known yet.
SESSION = 30
# Besides the key that reading it costs, a wrong suggestion is charged this much more for the annoyance.
ANNOYANCE = 2.0
# Where the search for `Worth` starts, and the factors by which it tries each number.
FIRST_WORTH = Worth(break_even_keys=2.0, power=0.2, cost_of_a_miss=0.3, cost_of_a_miss_otherwise=0.2)
FACTORS = (0.85, 1.2)


class Player:
    """A `Completer` that answers from recorded forecasts, through a gate, and keeps what the gate could learn from."""

    def __init__(self, weights: GateWeights) -> None:
        self.weights = weights
        self.examples: list[list[float]] = []  # the features, the log odds of the confidence, and whether it was right
        self._episode: Episode
        self._keystrokes = Keystrokes()
        self._shown: Shown | None = None
        self._text = ""
        self._time = 0.0

    def play(self, episodes: Sequence[Episode]) -> Tally:
        tally = Tally()
        for number, episode in enumerate(episodes):
            self._episode = episode
            self._keystrokes = Keystrokes(habits=self._keystrokes.habits) if number % SESSION else Keystrokes()
            self._shown = None
            self._text = ""
            if isinstance(episode.typing, Place):
                Typist(tally=tally, wait=self._wait).type(self, Path(), episode.typing)
            else:
                RecordedTypist(tally=tally, wait=self._wait).type(self, Path(), episode.typing)
        return tally

    def edit(self, path: Path, text: str) -> None:
        if self._text not in ("", text):
            self._keystrokes = self._keystrokes.after_change(self._episode.path, self._text, text, self._time)
        self._text = text

    def ask(self, prefix: str) -> Replies:
        context = CursorContext(self._episode.path, prefix, self._text[len(prefix) :])
        keystrokes = self._keystrokes.at(context.path, len(prefix))
        gate = Gate(indented(Request(context, False, keystrokes=keystrokes)), self.weights)
        offers = self._episode.forecasts.get((context.prefix, context.suffix), [])
        self._keep(gate, context, offers)
        values = [] if gate.reason_to_wait() else [gate.value(forecast) for forecast, _ in offers]
        choice = offers[int(np.argmax(values))][1] if max(values, default=0) > 0 else Choice("")
        if self._shown and (rest := self._shown.rest_at(context)).strip() and not choice.text.startswith(rest):
            choice = next((it for _, it in offers if it.text == rest), Choice(rest))
        self._shown = Shown(context, choice.text)
        self._keystrokes = keystrokes.after_reply(len(prefix), choice.text)
        replies = Replies(prefix)
        replies.add(Ghost(choice.text, choice.replaces))
        return replies

    def invoke(self, prefix: str) -> Ghost:
        raise NotImplementedError("No typist asks outright.")

    def settle(self) -> None:
        """Nothing is ever under way."""

    def _keep(self, gate: Gate, context: CursorContext, offers: list[tuple[Forecast, Choice]]) -> None:
        typing = self._episode.typing
        for forecast, choice in offers:
            if isinstance(typing, Place):
                is_right = fits(typing, context.prefix[len(typing.above) :], Ghost(choice.text, choice.replaces))
            elif "\n" in choice.text:  # a recorded line says nothing of the next
                continue
            else:
                line = context.line_prefix + context.line_suffix
                is_right = is_wanted(typing, line, context.line_prefix, choice.text.rstrip())
            features = gate.describe(forecast)
            self.examples.append([*(features[name] for name in FEATURES), log_odds(forecast.confidence), is_right])

    def _wait(self, seconds: float) -> None:
        self._time += seconds


def merit(weights: GateWeights, typists: Sequence[Sequence[Episode]]) -> float:
    """The sum of each typist's net share of keys."""
    tallies = (Player(weights).play(episodes) for episodes in typists)
    return sum(
        (net_keys(it) - ANNOYANCE * (it.counts["shown"] - it.counts["taken"])) / it.counts["keys"] for it in tallies
    )


def fit_network(examples: list[list[float]]) -> Network:
    table = torch.tensor(examples)

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        odds = score(table[rows, :-2]) + table[rows, -2]
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, table[rows, -1])

    return train(len(FEATURES), len(examples), loss, HIDDEN_UNITS, steps=600, decay=0.6)


def fit(typists: Sequence[Sequence[Episode]]) -> GateWeights:
    """It starts from a network that takes each confidence at its word."""
    weights = GateWeights(Network(np.zeros((len(FEATURES) + 1, 1), np.float32), np.zeros(2, np.float32)), FIRST_WORTH)
    examples = list[list[float]]()
    for _ in range(ROUNDS):
        for episodes in typists:
            (player := Player(weights)).play(episodes)
            examples += player.examples
        weights = replace(weights, network=fit_network(examples))
    best = merit(weights, typists)
    for name, value in asdict(weights.worth).items():
        for factor in FACTORS:
            tried = replace(weights, worth=replace(weights.worth, **{name: round(value * factor, 3)}))
            if (found := merit(tried, typists)) > best:
                best = found
                weights = tried
    return weights


def run(job: Job) -> None:
    recording = job.needed_recording()
    changes = SAMPLE if job.is_sample else GATE_CHANGES
    lines = lines_for("gate", read_recording(recording))[: SAMPLE_PLACES if job.is_sample else None]
    releases = (partial(drafts.from_a_release, it, SAMPLE_PLACES if job.is_sample else PLACES) for it in changes)
    recorded, *others = in_parallel([partial(drafts.from_a_recording, recording, lines), *releases])
    tidy = [episode for release in others for episode in release]
    weights = fit([recorded, random.Random(0).sample(tidy, len(tidy))])
    origin = {"packages": changes, "recording": CREDIT, "model": MODEL}
    job.write(
        "completion", "gate", weights.network.to_json(FEATURES, {"fitted_on": origin, "worth": asdict(weights.worth)})
    )
