"""What each part of completion adds: switch it off, at the same places, and give the difference with its interval.

`context` scores each place's true text in one batch. `decoding` runs the engine, for what only shows as it decodes.
"""

import argparse
import contextlib
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np

from benchmarks.completion.scaled_model import at_a_fixed_speed, scaled
from benchmarks.harness.client import MODEL
from benchmarks.harness.in_process import Visit, visits
from benchmarks.harness.intervals import difference, percent
from benchmarks.harness.typist import Typist
from moorline_server.completion.decoding import line_search
from moorline_server.completion.engine import Engine
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.network import Matrix
from moorline_server.completion.retrieval import lookups, rank, vectors
from moorline_server.completion.retrieval.features import FEATURES
from moorline_server.completion.retrieval.snippet import Source
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.learning.teacher_forcing import FORESEEN, Teacher
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# None of them was used for fitting.
CHANGES = [
    "openai-agents==0.2.0..0.2.8", "pydantic-ai-slim==0.4.0..0.4.7", "rq==2.3.2..2.6.0",
    "npm:@trpc/server==11.0.0..11.4.0",
]  # fmt: skip
# A place's prompt costs as much as ten of its lines, so added code is scored where there is a run of it.
_LEAST_LINES = 5
EVERYTHING = "Everything"
_CHROMA_ALONE = "Of those three, Chroma alone"
_NO_SEARCH = "None of those three"
_LEFT_OUT = {"No exact lookups": Source.EXACT, "No word search": Source.WORDS, "No Chroma": Source.VECTOR}
_SEARCHES = {
    Source.EXACT: [(lookups, "definitions"), (lookups, "uses")],
    Source.WORDS: [(lookups, "by_words")],
    Source.VECTOR: [(vectors, "by_meaning")],
}

# By the figure and then by the variant, an amount at each place and what it is a share of.
Results = defaultdict[str, defaultdict[str, list[tuple[float, float]]]]


@dataclass(frozen=True)
class Variant:
    """One way to get a prompt and to weigh what the model makes of it."""

    teacher: Teacher
    sources: frozenset[Source] | None = frozenset(Source)  # None switches retrieval off
    has_line_network: bool = True
    knows_edits: bool = True


def variants(loaded: LoadedModel) -> Iterator[tuple[str, Variant]]:
    profile = loaded.profile
    teacher = Teacher(loaded, profile.tokens_for(profile.first), starting_weights())
    yield EVERYTHING, Variant(teacher)
    yield "No rescorer", Variant(replace(teacher, weights=None))
    yield "No recent edits", Variant(teacher, knows_edits=False)
    yield "No line network", Variant(teacher, has_line_network=False)
    yield from ((name, Variant(teacher, frozenset(Source) - {source})) for name, source in _LEFT_OUT.items())
    yield _CHROMA_ALONE, Variant(teacher, frozenset({Source.OPEN, Source.VECTOR}))
    yield _NO_SEARCH, Variant(teacher, frozenset({Source.OPEN}))
    yield "Retrieval off", Variant(teacher, None)
    yield "With the background prompt", Variant(replace(teacher, budget=profile.tokens_for(profile.explicit)))


def by_likeness(features: Matrix) -> Matrix:
    """In the network's place: lines that share names with this one, or that follow ones like those above it."""
    columns = [FEATURES.index(name) for name in ("starts alike", "typed names", "last line", "lines above")]
    return np.asarray(2 * features[:, columns].sum(1) - 4, np.float32)


def score_context(visit: Visit, chosen: dict[str, Variant], results: Results) -> None:
    for name, variant in chosen.items():
        visit.start_again()
        lines = LineStates(visit.retriever) if variant.sources else None
        with contextlib.ExitStack() as patches:
            for source in _SEARCHES.keys() - (variant.sources or ()):
                for module, search in _SEARCHES[source]:
                    patches.enter_context(patch.object(module, search, return_value=()))
            if not variant.has_line_network:
                patches.enter_context(patch.object(rank, "load_network", return_value=by_likeness))
            guesses = list(variant.teacher.guesses(visit.sample(knows_edits=variant.knows_edits), lines, Stop()))
        share = (
            sum(it.characters for it in guesses if it.probability >= FORESEEN),
            sum(it.characters for it in guesses if it.is_first),
        )
        for figure in ("Characters foreseen, %", f"The same, in {visit.place.kind} lines"):
            results[figure][name].append(share)


def score_decoding(visit: Visit, loaded: LoadedModel, results: Results) -> None:
    """Backtracking serves explicit requests. Drafts change no text, so they are judged by the time taken."""
    place = visit.place
    for name, steps in ((EVERYTHING, line_search.STEPS_FOR_A_BETTER_LINE), ("No backtracking", 0)):
        visit.start_again()
        visit.buffer.engine = Engine(loaded, visit.retriever, "workspace", starting_weights())
        right = []
        with patch.object(line_search, "STEPS_FOR_A_BETTER_LINE", steps):
            for line in re.finditer(r"\S.*", place.ahead[: place.length]):
                ghost = visit.buffer.invoke(visit.after(place.ahead[: line.start()])[0].prefix)
                right.append(ghost.text.partition("\n")[0].strip() == line[0].strip())
        results["Exact lines on request, %"][name].append((sum(right), len(right)))
    seconds = {}
    both = [(EVERYTHING, loaded.profile.draft_tokens), ("No drafts", 0)]
    for name, tokens in random.Random(place.ahead).sample(both, 2):  # whichever comes second finds the caches warm
        visit.start_again()
        drafting = replace(loaded, profile=replace(loaded.profile, draft_tokens=tokens))
        visit.buffer.engine = Engine(drafting, visit.retriever, "workspace", starting_weights())
        visit.buffer.ask(visit.after("")[0].prefix)  # the prefill is not timed, and leaves both the same KV cache
        started = time.process_time()
        Typist(is_patient=True).type(visit.buffer, visit.root, place)
        seconds[name] = time.process_time() - started
    for name, _ in both:
        results["CPU time of typing, %"][name].append((seconds[name], seconds[EVERYTHING]))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["context", "decoding"])
    parser.add_argument("--count", type=int, default=75, help="places in each release")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--changes", nargs="+", default=CHANGES)
    options = parser.parse_args(arguments)
    loaded = at_a_fixed_speed(options.model, options.threads)
    results = Results(lambda: defaultdict(list))
    chosen = dict(variants(*scaled(loaded, 1)))
    lines = []
    for change in options.changes:
        for visit in visits(change, options.count, vectors=options.mode == "context", least_lines=_LEAST_LINES):
            lines.append(visit.place.ahead.count("\n", 0, visit.place.length) + 1)
            if options.mode == "context":
                score_context(visit, chosen, results)
            else:
                score_decoding(visit, loaded, results)
    print(f"{len(lines)} places, {sum(lines)} lines")
    for figure, found in results.items():
        print(f"{figure}: {percent(found[EVERYTHING]):.1f}")
        for name in list(found)[1:]:
            print(f"  {name}: {difference(found[name], found[EVERYTHING])}")
        if _NO_SEARCH in found:
            print(f"  Chroma alone, against none of the three: {difference(found[_CHROMA_ALONE], found[_NO_SEARCH])}")
