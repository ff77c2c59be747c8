"""Learn from the user's typing how far the gate's forecasts come true.

Every text that could have been shown is a forecast, whether it was or not. The line that the user ends up with, typos
mended, proves it right or wrong. A few weights on top of the gate's network then take one step towards the truth.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moorline_indexer.words import is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.scoring.gate import CORRECTED, Gate
from moorline_server.completion.suggestion import Forecast, Request
from moorline_server.learning.store import TypingRecord

# A line's forecasts mostly stand or fall together, so all of them count as this many.
_LINE_WEIGHT = 4.0
# The shipped weights count as about thirty lines, and the past as at most three hundred, so that a change of project
# or of habits is followed.
_STARTING_PRECISION = 20.0
_MAX_PRECISION = 200.0
_REMEMBERED_LINES = 300
# What was learned is used once it has forecast this many lines, with clearly less loss than the shipped weights.
_LEAST_LINES = 20
_CLEARLY_LESS = 0.97
# Holding a key down makes forecasts without end.
_MAX_FORECASTS = 500


@dataclass(frozen=True)
class SettledLine:
    """The forecasts made on one line, as numbers."""

    odds: NDArray[np.float64]  # the logarithm of those that the shipped weights gave each
    inputs: NDArray[np.float64]  # a row of `CORRECTED` for each
    is_right: NDArray[np.bool_]


class Feedback:
    """Holds the forecasts for the line being typed, and settles them once the user leaves it."""

    def __init__(self) -> None:
        self._context: CursorContext | None = None
        self._forecasts: dict[tuple[str, str], tuple[float, list[float]]] = {}  # by what was typed, and their text

    def move_to(self, context: CursorContext) -> SettledLine | None:
        """The user's cursor is here now."""
        last = self._context
        self._context = context
        if last is None or (context.path, context.row) == (last.path, last.row):
            return None
        forecasts = self._forecasts
        self._forecasts = {}
        is_below = context.path == last.path and context.row > last.row
        is_finished = is_below and context.prefix.startswith(last.prefix.rstrip(" "))
        line = context.lines_above[last.row] + "\n" if is_finished else last.line_prefix
        verdicts = {key: _verdict(*key, line) for key in forecasts}
        known = [(*forecasts[key], verdict) for key, verdict in verdicts.items() if verdict is not None]
        return SettledLine(*map(np.array, zip(*known, strict=True))) if known else None

    def note(self, request: Request, forecasts: list[Forecast]) -> None:
        """For the request of the last `move_to`."""
        if request.keystrokes.is_following:  # these were noted as the suggestion came
            return
        gate = Gate(request)
        for forecast in forecasts:
            if "\n" not in forecast.text and len(self._forecasts) < _MAX_FORECASTS:
                self._forecasts[request.context.line_prefix, forecast.text] = gate.judge(forecast)


def learn(record: TypingRecord, line: SettledLine) -> TypingRecord:
    """One step of Newton's method on the logistic loss, with each weight's own curvature."""
    weights = np.array([record.weights.get(name, 0.0) for name in CORRECTED])
    precisions = np.array([record.precisions.get(name, _STARTING_PRECISION) for name in CORRECTED])
    share = min(1, _LINE_WEIGHT / len(line.odds))
    odds = line.odds + line.inputs @ weights
    chances = 1 / (1 + np.exp(-odds))
    precisions += share * (chances * (1 - chances)) @ line.inputs**2
    weights += share * (line.is_right - chances) @ line.inputs / precisions
    starting_loss, loss = (share * np.logaddexp(0, np.where(line.is_right, -it, it)).sum() for it in (line.odds, odds))
    kept = 1 - 1 / _REMEMBERED_LINES
    return TypingRecord(
        model=record.model,
        lines=record.lines + 1,
        weights=dict(zip(CORRECTED, weights.tolist(), strict=True)),
        precisions=dict(zip(CORRECTED, np.minimum(precisions, _MAX_PRECISION).tolist(), strict=True)),
        starting_loss=kept * record.starting_loss + float(starting_loss),
        loss=kept * record.loss + float(loss),
    )


def is_in_use(record: TypingRecord) -> bool:
    return record.lines >= _LEAST_LINES and record.loss < _CLEARLY_LESS * record.starting_loss


def correction_of(record: TypingRecord | None) -> tuple[float, ...]:
    """For a `Request`."""
    return tuple(record.weights.get(name, 0.0) for name in CORRECTED) if record and is_in_use(record) else ()


def _verdict(typed: str, text: str, line: str) -> bool | None:
    """None where the user left the line before it could tell."""
    whole = typed + text
    if whole.startswith(line):
        return None
    splits_a_word = is_word_character(whole[-1]) and is_word_character(line[len(whole) :][:1] or " ")
    return line.startswith(whole) and not splits_a_word
