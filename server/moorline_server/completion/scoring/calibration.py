"""Learn from the user's typing how far a model's confidence can be believed, by temperature scaling.

Each token that the model puts first is a forecast, whether it was shown or not, and the line that the user ends up
with proves it right or wrong. If forecasts come true less often than their probabilities say, the temperature rises.
"""

import math
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.scoring.candidates import Step, key_of
from moorline_server.models.loading import LoadedModel

# A line typed weighs about 2. The profile counts as ten lines, and the past as at most two hundred, so that a change
# of project or of habits is followed.
_PROFILE_WEIGHT = 20.0
_MAX_WEIGHT = 400.0
# No usable model is further off than this, so anything beyond it has another cause.
_COLDEST = 0.4
_HOTTEST = 2.5
# A user who goes on typing at most this many rows further down has finished the line.
_ROWS_ONWARD = 3
# Holding a key down makes forecasts without end.
_MAX_FORECASTS = 500


@dataclass(frozen=True)
class ForecastErrors:
    """How far some settled forecasts were off, in sum."""

    shortfall: float = 0.0  # how many more should have come true, by their probabilities
    weight: float = 0.0  # how far the sum of those probabilities falls as the temperature's logarithm rises by 1


@dataclass(frozen=True)
class Calibration:
    """What has been learned of one model in one language."""

    temperature: float = 1.0  # divides the logits. Above 1, the model was too sure of itself
    weight: float = _PROFILE_WEIGHT

    def after(self, errors: ForecastErrors) -> "Calibration":
        """One step of Newton's method, towards the temperature at which there is no shortfall."""
        weight = self.weight + errors.weight
        temperature = self.temperature * math.exp(errors.shortfall / weight)
        return Calibration(min(_HOTTEST, max(_COLDEST, temperature)), min(_MAX_WEIGHT, weight))


@dataclass(frozen=True)
class Calibrations:
    """One model's calibration for each language, by its name. `on_errors` lets the session store what is learned."""

    known: MutableMapping[str, Calibration] = field(default_factory=dict)
    on_errors: Callable[[str, ForecastErrors], object] = lambda *_: None

    def of(self, language: str) -> Calibration:
        return self.known.get(language, Calibration())

    def learn(self, language: str, errors: ForecastErrors) -> None:
        self.known[language] = self.of(language).after(errors)
        self.on_errors(language, errors)


@dataclass(frozen=True)
class _Forecast:
    """The token that the model put first at one place in a line."""

    key: bytes
    probability: float
    weight: float


class Calibrator:
    """Holds the forecasts for the line being typed, and settles them once the user leaves it, typos mended."""

    def __init__(self, calibrations: Calibrations, loaded: LoadedModel) -> None:
        self._calibrations = calibrations
        self._tokenizer = loaded.model.tokenizer
        self._sure = loaded.profile.sure
        self._context: CursorContext | None = None
        # By the line before the token's new part, and the part of the token that was typed already.
        self._forecasts: dict[tuple[bytes, bytes], _Forecast] = {}

    def temperature_for(self, context: CursorContext) -> float:
        return self._calibrations.of(context.language.name).temperature

    def move_to(self, context: CursorContext) -> None:
        """The user's cursor is here now."""
        last = self._context
        self._context = context
        if last and self._forecasts and not self._is_on_the_line(last):
            is_onward = context.path == last.path and 0 < context.row - last.row <= _ROWS_ONWARD
            is_finished = is_onward and context.text_above.startswith(last.text_above)
            line = context.lines_above[last.row].rstrip() + "\n" if is_finished else last.line_prefix
            if (errors := self._settle(line.encode())).weight:
                self._calibrations.learn(last.language.name, errors)
            self._forecasts.clear()

    def note(self, context: CursorContext, written: bytes, pending: bytes, step: Step) -> None:
        """`step` follows `written`, which the model has added at the cursor. Its tokens start with `pending`."""
        if not step.candidates or b"\n" in written + pending or not self._is_on_the_line(context):
            return
        best = step.candidates[0]
        total = sum(it.probability for it in step.candidates)
        # A model that fills in the middle ends its text where the rest of the line takes over, which is no line end.
        is_a_line_end_in_name_only = not best.piece and context.line_suffix.strip()
        if best.probability < self._sure and not is_a_line_end_in_name_only and len(self._forecasts) < _MAX_FORECASTS:
            shares = (*(it.probability for it in step.candidates), 1 - total)
            entropy = -sum(share * math.log(share) for share in shares if share > 0)
            weight = max(0.0, best.probability * (math.log(best.probability) + entropy))
            forecast = _Forecast(key_of(best.piece, len(pending)), best.probability, weight)
            self._forecasts[context.line_prefix.encode() + written, pending] = forecast

    def _is_on_the_line(self, context: CursorContext) -> bool:
        return bool(self._context and (context.path, context.row) == (self._context.path, self._context.row))

    def _settle(self, line: bytes) -> ForecastErrors:
        """Only a forecast that follows the user's own text counts, and only if all of the next token is known."""
        shortfall = weight = 0.0
        for (lead, pending), forecast in self._forecasts.items():
            rest = (pending + line[len(lead) :]).decode(errors="ignore")
            tokens = self._tokenizer.encode(rest) if line.startswith(lead) else ()
            is_known = len(tokens) > 1 or (tokens and rest.endswith("\n"))
            if is_known and (piece := self._tokenizer.pieces[tokens[0]]).startswith(pending):
                shortfall += forecast.probability - (key_of(piece, len(pending)) == forecast.key)
                weight += forecast.weight
        return ForecastErrors(shortfall, weight)
