"""What the model could have offered at every key of some typing. Gates are then tried on it, with no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.harness.in_process import visits
from benchmarks.harness.recording import LineVisit, read_recording
from benchmarks.harness.typist import Place
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.engine import Engine
from moorline_server.completion.postprocess.indentation import with_indentation
from moorline_server.completion.scoring.gate import Gate
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Choice, Forecast, Request
from moorline_server.models.backend import Stop
from training.job import one_threaded_model
from training.recorded import FILE, recorded_lines
from training.releases import IMPORTS_FIRST

# No gate shows a less likely text, and a longer one adds nothing to learn from.
_LEAST_CONFIDENCE = 0.2
_MAX_CHARACTERS = 200
# As much as `replay` types at a place.
_LINES_TYPED = 3


@dataclass(frozen=True)
class Episode:
    """A place or a recorded line, cut down to its statement. The forecasts are by the buffer and the cursor."""

    path: str
    typing: Place | LineVisit
    forecasts: dict[tuple[str, str], list[tuple[Forecast, Choice]]] = field(default_factory=dict)


class _ShutGate(Gate):
    """Shows nothing, and lets decoding go on while any gate might show its text."""

    def reason_to_wait(self) -> str:
        return ""

    def value(self, forecast: Forecast) -> float:
        return 0.0

    def may_beat(self, best: float, so_far: Forecast) -> bool:
        return so_far.confidence >= _LEAST_CONFIDENCE and len(so_far.text) < _MAX_CHARACTERS


class _Drafter(Engine):
    def gate_for(self, request: Request) -> Gate:
        return _ShutGate(request)

    def forecasts_for(self, request: Request) -> list[tuple[Forecast, Choice]]:
        """Each with what the editor would be given."""
        found = (it for it in self.suggest(request, Stop()).forecasts() if it.confidence >= _LEAST_CONFIDENCE)
        return [(it, with_indentation(Choice(it.text, it.replaces), request)) for it in found]


def from_a_release(change: str, count: int) -> Iterator[Episode]:
    for visit in visits(change, count, imports_first=IMPORTS_FIRST, seed=1):
        engine = _Drafter(one_threaded_model(), visit.retriever, "workspace", starting_weights())
        place = visit.place
        goal = "\n".join(place.ahead[: place.length].split("\n")[:_LINES_TYPED])
        above = _statement_of(CursorContext(place.path, place.above, ""))
        short = replace(place, above=above, below=place.rest_of_line + "\n", length=len(goal))
        episode = Episode(place.path, short)
        for done in (goal[:size] for size in range(len(goal))):
            is_indenting = "\n" in done and not done.rpartition("\n")[2].strip() and goal[len(done)].isspace()
            if not is_indenting and goal[len(done)] != "\n":
                context, snapshot = visit.after(done)
                episode.forecasts[short.after(done)] = engine.forecasts_for(Request(context, False, snapshot))
        yield episode


def from_a_recording(recording: Path, chosen: Sequence[int]) -> Iterator[Episode]:
    engine = None
    for line in recorded_lines(read_recording(recording), chosen):
        engine = engine or _Drafter(one_threaded_model(), line.retriever, "workspace", starting_weights())
        visit = line.visit
        episode = Episode(FILE, LineVisit(_statement_of(CursorContext(FILE, visit.above, "")), "\n", visit.states))
        for state in visit.states[:-1]:
            place = episode.typing.above + state.typed, state.line[state.cursor :] + "\n"
            episode.forecasts[place] = engine.forecasts_for(line.request_at(state))
        yield episode


def _statement_of(context: CursorContext) -> str:
    """With a line above it, so that the cursor is not at the start of a file."""
    return "x\n" + context.statement
