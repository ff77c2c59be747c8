"""Fit the rescorer's starting weights, to what authors really wrote: in releases, in hidden code and in a recording.

The fit goes on from the shipped weights, so each run adds its examples to those of the runs before it.
"""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness.client import MODEL
from benchmarks.harness.in_process import visits
from benchmarks.harness.recording import LineState, read_recording
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.network import shipped_file
from moorline_server.completion.scoring.features import FEATURES
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Request
from moorline_server.learning.fitting import Schedule, descend
from moorline_server.learning.hidden_code import HiddenCode
from moorline_server.learning.teacher_forcing import Example, Sample, Teacher
from moorline_server.models.backend import Stop
from moorline_server.settings import Settings
from training.job import Job, in_parallel, one_threaded_model
from training.recorded import CREDIT, RecordedLine, lines_for, recorded_lines
from training.releases import CHANGES, IMPORTS_FIRST, SAMPLE, SAMPLE_PLACES, WITH_EDITS

# In each release: places that its authors changed, and functions that are cut short.
PLACES = 18
FUNCTIONS = 16
# Change it with each fit, so that the weights meet places that they have not met.
SEED = 2
# Most typing is done under a short prompt, and an explicit request gets a longer one.
TYPING_BUDGETS = (128, 128, 128, 128, 128, 320)
ASKING_BUDGETS = (128, 320)
SCHEDULE = Schedule(steps=500, rate=0.002, decay=1.0)


def examples_of(sample: Sample, lines: LineStates, budget: int) -> list[Example]:
    teacher = Teacher(one_threaded_model(), budget, starting_weights())
    return [example for guess in teacher.guesses(sample, lines, Stop()) for example in guess.examples]


def from_a_release(change: str, places: int = PLACES, functions: int = FUNCTIONS) -> Iterator[list[Example]]:
    """The examples of each place. Functions are hidden once the last change has been made."""
    chance = random.Random(change)
    for visit in visits(change, places, imports_first=IMPORTS_FIRST, seed=SEED):
        sample = visit.sample(knows_edits=chance.random() < WITH_EDITS)
        yield examples_of(sample, LineStates(visit.retriever), chance.choice(TYPING_BUDGETS))
        if visit.is_last:
            with closing(HiddenCode(Settings().index_spec(visit.root).catalog_path, visit.root, None)) as code:
                for hidden in filter(None, map(code.hide, code.functions(functions))):
                    yield examples_of(hidden, code.lines, chance.choice(ASKING_BUDGETS))


def from_a_recording(recording: Path, chosen: Sequence[int]) -> Iterator[list[Example]]:
    for line in recorded_lines(read_recording(recording), chosen):
        final = line.visit.states[-1].line
        kept = [state for state in line.visit.states if final.startswith(state.typed)]
        start = max(min(state.cursor for state in kept), len(final) - len(final.lstrip()))
        if (length := max(state.cursor for state in kept) - start) > 0:
            sample = Sample(final[start:] + "\n", length, partial(_request_after, line, kept, final[:start]))
            yield examples_of(sample, LineStates(line.retriever), TYPING_BUDGETS[0])


def _request_after(line: RecordedLine, kept: list[LineState], start: str, done: str) -> Request:
    """The line goes on after the cursor as it did when the person had come nearest to this far."""
    typed = start + done
    nearest = max((it for it in kept if it.cursor <= len(typed)), key=lambda it: it.cursor)
    return line.request_at(replace(nearest, line=typed + nearest.line[nearest.cursor :], cursor=len(typed)))


def run(job: Job) -> None:
    recording = job.needed_recording()
    changes = SAMPLE if job.is_sample else CHANGES
    sizes = (SAMPLE_PLACES, SAMPLE_PLACES) if job.is_sample else (PLACES, FUNCTIONS)
    lines = lines_for("tokens", read_recording(recording))[: SAMPLE_PLACES if job.is_sample else None]
    tasks = [partial(from_a_recording, recording, lines), *(partial(from_a_release, it, *sizes) for it in changes)]
    examples = [example for task in in_parallel(tasks) for place in task for example in place]
    network = descend(starting_weights(), starting_weights(), examples, SCHEDULE, Stop())
    packages = list(dict.fromkeys([*json.loads(shipped_file("tokens"))["fitted_on"]["packages"], *changes]))
    origin = {"packages": packages, "recording": CREDIT, "model": MODEL}
    job.write("completion", "tokens", network.to_json(FEATURES, {"fitted_on": origin}))
