"""Complete each hidden line with and without retrieval, and compare models by the results."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Request
from moorline_server.evaluation.hiding import Copy
from moorline_server.evaluation.scoring import Outcome, invents_a_name, paired_gain, summarise
from moorline_server.models.backend import Stop

# Someone who asks outright for a suggestion waits about this long.
_PATIENCE_MS = 2_000
# A model that is this many points less exact counts as equal, and the quicker one wins.
_TIE_POINTS = 2.0
# Under this many lines, a share is uncertain by 15 points or more either way, which is as much as retrieval gains.
_LEAST_LINES = 40


@dataclass(frozen=True)
class Trial:
    """One model's outcomes on the same cases, with retrieval and without."""

    model: str
    with_retrieval: list[Outcome]
    without_retrieval: list[Outcome]

    @cached_property
    def figures(self) -> dict[str, Any]:
        gains = [on.is_exact - off.is_exact for on, off in self.pairs]
        helped = gains.count(1)
        hurt = gains.count(-1)
        gain, low, high = (round(value, 1) for value in paired_gain(helped, hurt, len(gains)))
        languages = sorted({it.case.context.language.name for it in self.with_retrieval})
        return {
            "model": self.model,
            "with_retrieval": summarise(self.with_retrieval),
            "without_retrieval": summarise(self.without_retrieval),
            "gain_points": gain,
            "gain_points_interval": [low, high],
            "helped": helped,
            "hurt": hurt,
            "languages": {name: self._of_language(name) for name in languages},
        }

    @property
    def pairs(self) -> list[tuple[Outcome, Outcome]]:
        return list(zip(self.with_retrieval, self.without_retrieval, strict=True))

    def _of_language(self, name: str) -> dict[str, int]:
        pairs = [(on, off) for on, off in self.pairs if on.case.context.language.name == name]
        return {
            "count": len(pairs),
            "exact_with_retrieval": sum(on.is_exact for on, _ in pairs),
            "exact_without_retrieval": sum(off.is_exact for _, off in pairs),
        }


def run_trial(model: str, copy: Copy, new_engine: Callable[[bool], Engine], on_case: Callable[[int], None]) -> Trial:
    """The two runs come one after the other, so that neither finds the other's prompt still in memory."""
    outcomes = list[Outcome]()
    for retrieval in (True, False):
        engine = new_engine(retrieval)
        for case in copy.cases:
            on_case(len(outcomes))
            started = time.perf_counter()
            text = engine.suggest(Request(case.context, is_explicit=True), Stop()).text.partition("\n")[0]
            milliseconds = 1_000 * (time.perf_counter() - started)
            outcomes.append(Outcome(case, text, milliseconds, invents_a_name(case, text, copy.names)))
    return Trial(model, outcomes[: len(copy.cases)], outcomes[len(copy.cases) :])


def recommend(trials: Sequence[Trial]) -> tuple[Trial, str]:
    """The most exact of the models that are quick enough here, and why."""

    def figure(trial: Trial, name: str) -> float:
        return float(trial.figures["with_retrieval"][name])

    quick = [trial for trial in trials if figure(trial, "latency_p50_ms") <= _PATIENCE_MS]
    best = max((figure(trial, "exact_pct") for trial in quick), default=0)
    equals = [trial for trial in quick if figure(trial, "exact_pct") >= best - _TIE_POINTS]
    chosen = min(equals or trials, key=lambda trial: figure(trial, "latency_p50_ms"))
    in_time = f"within {_PATIENCE_MS / 1_000:g} s here"
    if (count := len(chosen.pairs)) < _LEAST_LINES:
        advice = f"So few lines ({count}) show nothing about accuracy. Hide {_LEAST_LINES} or more, with --count."
    elif len(trials) == 1:
        verb = "answers" if quick else "does not answer"
        advice = f"{chosen.model} {verb} {in_time}. Repeat --model to compare others."
    elif quick:
        advice = f"Use {chosen.model}: of the models that answer {in_time}, none is clearly more exact."
    else:
        advice = f"Use {chosen.model}: nothing measured answers {in_time}, and it is the quickest."
    return chosen, advice
