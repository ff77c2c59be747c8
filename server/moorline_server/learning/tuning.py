"""Tune the rescorer for one model on one workspace, and use the result only if it proves better."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from moorline_server import stats
from moorline_server.completion.network import Network
from moorline_server.completion.scoring.features import FEATURES
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.learning import store
from moorline_server.learning.fitting import Batch, Schedule, descend, rescaled
from moorline_server.learning.hidden_code import HiddenCode
from moorline_server.learning.store import TuningRecord
from moorline_server.learning.teacher_forcing import Example, Teacher
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# In functions. More gain little, and with fewer the check could not tell a gain from chance.
ENOUGH = 160
LEAST = 40
# One function in this many is held out.
_HELD_OUT_EVERY = 4
# Examples come only where the model is not sure. With fewer than this on either side, there is nothing to correct.
_LEAST_EXAMPLES = 100
# Weights must be better by this many standard errors, which chance gives once in twenty times.
_MARGIN = 1.64
# Short and slow, and held to where it starts, so that what this workspace has no example of is not forgotten.
_SCHEDULE = Schedule(steps=200, rate=0.002, decay=5.0)


@dataclass(frozen=True)
class ScoredFunction:
    """What one hidden function gave."""

    lines: int
    examples: list[Example]


def weights_for(loaded: LoadedModel, *, uses_learned: bool = True) -> Network | None:
    """The rescorer's. A server's model goes without: it tells too few probabilities, and no check is made on it."""
    if loaded.model.is_remote:
        return None
    return _weights_of(store.read(TuningRecord, loaded.identity) if uses_learned else None)


class Tuner:
    """Gathers examples a function at a time, so that it can stop at any moment and go on later."""

    def __init__(self, loaded: LoadedModel, code: HiddenCode) -> None:
        self._loaded = loaded
        self._code = code
        self._teacher = Teacher(loaded, loaded.profile.tokens_for(loaded.profile.first), starting_weights())
        self._waiting = code.functions(2 * ENOUGH)
        self.scored: list[ScoredFunction] = []

    @property
    def goal(self) -> int:
        """How many functions it can hope to score. Under `LEAST`, the workspace is too small."""
        return min(ENOUGH, len(self.scored) + len(self._waiting))

    @property
    def has_more(self) -> bool:
        return len(self.scored) < self.goal and self.goal >= LEAST

    def gather(self, stop: Stop) -> None:
        """Score the next function. The index is let go afterwards, since Windows cannot remove an open file."""
        with closing(self._code) as code:
            if sample := code.hide(self._waiting[-1]):
                guesses = self._teacher.guesses(sample, code.lines, stop)
                examples = [example for guess in guesses for example in guess.examples]
                self.scored.append(ScoredFunction(sample.text.count("\n", 0, sample.length) + 1, examples))
        self._waiting.pop()

    def finish(self, stop: Stop) -> tuple[TuningRecord, float]:
        """Fit, check and store. Returns the record, and by how many points its `right_pct` beats what was in use."""
        held_out = self.scored[::_HELD_OUT_EVERY]
        others = [it for number, it in enumerate(self.scored) if number % _HELD_OUT_EVERY]
        fitted = fit([example for it in others for example in it.examples], stop)
        check = Check(held_out)
        gains = []

        def decide(old: TuningRecord | None) -> TuningRecord:
            in_use = _weights_of(old)
            chosen = check.best_of(in_use, fitted)
            gains.append(round(check.right_pct(chosen) - check.right_pct(in_use), 1))
            network = chosen.stored(FEATURES) if chosen and chosen is not starting_weights() else None
            return TuningRecord(
                model=stats.name_of(self._loaded.name),
                weights="tuned" if network else "starting" if chosen else "none",
                network=network,
                lines=sum(it.lines for it in others),
                held_out_lines=sum(it.lines for it in held_out),
                right_alone_pct=check.right_pct(None),
                right_starting_pct=check.right_pct(starting_weights()),
                right_pct=check.right_pct(chosen),
            )

        return store.update(TuningRecord, self._loaded.identity, decide), gains[0]


def fit(examples: Sequence[Example], stop: Stop) -> Network | None:
    """Always from the starting weights, so that tuning again and again does not drift. None if there are too few."""
    if len(examples) < _LEAST_EXAMPLES:
        return None
    start = rescaled(starting_weights(), examples, stop)
    return descend(start, start, examples, _SCHEDULE, stop)


class Check:
    """Compares weights on functions that none of them was fitted on. None stands for the model alone."""

    def __init__(self, held_out: Sequence[ScoredFunction]) -> None:
        examples = [example for it in held_out for example in it.examples]
        self._batch = Batch(examples) if len(examples) >= _LEAST_EXAMPLES else None
        self._owners = np.repeat(np.arange(len(held_out)), [len(it.examples) for it in held_out])

    def best_of(self, in_use: Network | None, fitted: Network | None) -> Network | None:
        """The model alone is the floor, so a strong one is not talked out of right answers."""
        if fitted and self._beats(fitted, in_use) and self._beats(fitted, None):
            return fitted
        return None if self._beats(None, in_use) else in_use

    def right_pct(self, weights: Network | None) -> float:
        batch = self._batch
        return round(100 * float(batch.hits(batch.scores(weights)).mean()), 1) if batch else 0.0

    def _beats(self, one: Network | None, other: Network | None) -> bool:
        """By its loss, function by function, since the lines of one are alike. It must not be right less often."""
        if (batch := self._batch) is None:
            return False
        gains = np.bincount(self._owners, batch.losses(batch.scores(other)) - batch.losses(batch.scores(one)))
        is_clear = gains.mean() > _MARGIN * gains.std() / math.sqrt(len(gains))
        return bool(is_clear) and self.right_pct(one) >= self.right_pct(other)


def _weights_of(record: TuningRecord | None) -> Network | None:
    if record and record.network:
        return record.network.opened(FEATURES)
    return None if record and record.weights == "none" else starting_weights()
