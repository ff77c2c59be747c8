"""What the model could have offered at every key of some typing. Gates are then tried on it, with no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.harness.drafter import Drafter
from benchmarks.harness.in_process import visits
from benchmarks.harness.recording import LineVisit, read_recording
from benchmarks.harness.typist import Place
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.postprocess.indentation import with_indentation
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


def _may_be_shown(so_far: Forecast) -> bool:
    """By any gate."""
    return so_far.confidence >= _LEAST_CONFIDENCE and len(so_far.text) < _MAX_CHARACTERS


def _forecasts_for(request: Request, drafter: Drafter) -> list[tuple[Forecast, Choice]]:
    """Each with what the editor would be given."""
    found = (it for it in drafter.suggest(request, Stop()).forecasts() if it.confidence >= _LEAST_CONFIDENCE)
    return [(it, with_indentation(Choice(it.text, it.replaces), request)) for it in found]


def from_a_release(change: str, count: int) -> Iterator[Episode]:
    for visit in visits(change, count, imports_first=IMPORTS_FIRST, seed=1):
        engine = Drafter(one_threaded_model(), visit.retriever, _may_be_shown)
        place = visit.place
        goal = "\n".join(place.ahead[: place.length].split("\n")[:_LINES_TYPED])
        above = _statement_of(CursorContext(place.path, place.above, ""))
        short = replace(place, above=above, below=place.rest_of_line + "\n", length=len(goal))
        episode = Episode(place.path, short)
        for done in (goal[:size] for size in range(len(goal))):
            is_indenting = "\n" in done and not done.rpartition("\n")[2].strip() and goal[len(done)].isspace()
            if not is_indenting and goal[len(done)] != "\n":
                context, snapshot = visit.after(done)
                episode.forecasts[short.after(done)] = _forecasts_for(Request(context, False, snapshot), engine)
        yield episode


def from_a_recording(recording: Path, chosen: Sequence[int]) -> Iterator[Episode]:
    engine = None
    for line in recorded_lines(read_recording(recording), chosen):
        engine = engine or Drafter(one_threaded_model(), line.retriever, _may_be_shown)
        visit = line.visit
        episode = Episode(FILE, LineVisit(_statement_of(CursorContext(FILE, visit.above, "")), "\n", visit.states))
        for state in visit.states[:-1]:
            place = episode.typing.above + state.typed, state.line[state.cursor :] + "\n"
            episode.forecasts[place] = _forecasts_for(line.request_at(state), engine)
        yield episode


def _statement_of(context: CursorContext) -> str:
    """With a line above it, so that the cursor is not at the start of a file."""
    return "x\n" + context.statement
