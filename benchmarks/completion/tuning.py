"""What tuning gains for a model that nothing was fitted to: tune on one package, and score the changes of others.

MODEL is a preset or a GGUF file, or `ngram` for a weak model over Qwen's tokens.
"""

import argparse
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import cast

from benchmarks.completion.ngram_model import NgramModel
from benchmarks.completion.scaled_model import at_a_fixed_speed, scaled
from benchmarks.harness import running
from benchmarks.harness.client import PROGRAM
from benchmarks.harness.corpus import symbols_indexed, unpacked
from benchmarks.harness.in_process import visits
from benchmarks.harness.intervals import difference, percent
from benchmarks.harness.oracle import Oracle
from moorline_indexer.spec import IndexSpec
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.network import Network
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.learning.hidden_code import HiddenCode
from moorline_server.learning.report import words_for_tuning
from moorline_server.learning.teacher_forcing import FORESEEN, Teacher
from moorline_server.learning.tuning import Tuner, weights_for
from moorline_server.models.backend import Backend, Stop
from moorline_server.models.loading import LoadedModel

# None of them was used for fitting.
TUNED_ON = "smolagents==1.21.3"
CHANGES = ["openai-agents==0.2.0..0.2.8", "pydantic-ai-slim==0.4.0..0.4.7"]
_STARTING = "Starting weights"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--count", type=int, default=30, help="places in each release")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--changes", nargs="+", default=CHANGES)
    options = parser.parse_args(arguments)
    loaded = _load(options.model, options.threads)
    variants = {"The model alone": None, _STARTING: starting_weights(), "Tuned": _tuned(loaded)}
    (loaded,) = scaled(loaded, 1)
    shares = defaultdict[str, list[tuple[float, float]]](list)
    for change in options.changes:
        for visit in visits(change, options.count):
            for name, weights in variants.items():
                visit.start_again()
                teacher = Teacher(loaded, loaded.profile.tokens_for(loaded.profile.first), weights)
                guesses = list(teacher.guesses(visit.sample(), LineStates(visit.retriever), Stop()))
                foreseen = sum(it.characters for it in guesses if it.probability >= FORESEEN)
                shares[name].append((foreseen, sum(it.characters for it in guesses if it.is_first)))
    print(f"Characters foreseen at {len(shares[_STARTING])} places, %, and against the starting weights")
    for name, found in shares.items():
        print(f"  {name}: {percent(found):.1f}; {difference(found, shares[_STARTING])}")


def _load(model: str, threads: int) -> LoadedModel:
    if model != "ngram":
        return at_a_fixed_speed(model, threads)
    with running.scratch_folder() as scratch:
        loaded = at_a_fixed_speed(str(Oracle("instant", Path(PROGRAM), scratch).model), threads)
    return replace(loaded, model=cast(Backend, NgramModel(loaded.model)))


def _tuned(loaded: LoadedModel) -> Network | None:
    with unpacked(TUNED_ON) as root:
        symbols_indexed(root)
        with closing(HiddenCode(IndexSpec(root).catalog_path, root, None)) as code:
            tuner = Tuner(loaded, code)
            while tuner.has_more:
                tuner.gather(Stop())
        print(words_for_tuning(tuner.finish(Stop())[0]))
        return weights_for(loaded)
