"""Fit the two small networks in server/moorline_server/completion/weights, to what real releases changed.

python benchmarks/fit.py lines|tokens

No package here is measured in docs/benchmarks.md.
"""

import random
import sys
from collections.abc import Iterator

from benchmarks.harness.client import MODEL
from benchmarks.harness.in_process import visits
from moorline_server.completion.cache import LineCache
from moorline_server.completion.network import Matrix
from moorline_server.models.loading import LoadedModel, load_model
from moorline_server.settings import Settings
from training import line_ranker as fit_lines
from training import rescorer as fit_tokens
from training.network import WITH_EDITS, Origin
from training.teacher_forcing import Guess, Teacher

# Small enough to be embedded in a minute. The others are used without Chroma.
EMBEDDED = ("mcp==1.9.0..1.12.0", "cyclopts==3.20.0..4.0.0", "npm:@reduxjs/toolkit==2.5.0..2.9.0")
CHANGES = (
    *EMBEDDED, "fastmcp==2.10.0..2.11.0", "huggingface_hub==0.33.0..0.34.0", "textual==3.0.0..3.3.0",
    "browser-use==0.5.0..0.5.5", "dspy==2.6.20..3.0.0", "haystack-ai==2.14.0..2.16.0", "poetry==2.0.0..2.1.0",
    "langgraph==0.5.0..0.6.0", "peft==0.15.0..0.16.0", "npm:@tiptap/core==3.0.1..3.7.0", "npm:zod==4.0.0..4.1.0",
    "npm:livekit-client==2.11.0..2.15.0", "npm:@effect/platform==0.85.0..0.90.0",
)  # fmt: skip
# The places in each release, for each network.
LINE_PLACES = 80
TOKEN_PLACES = 70
# Most typing is done under a short prompt, before a longer one has been prefilled.
BUDGETS = (128, 128, 128, 320)
# Some people import a name before they use it, and some after.
IMPORTS_FIRST = 0.5


def ranked_lines(change: str) -> Iterator[tuple[Matrix, Matrix]]:
    chance = random.Random(change)
    for visit in visits(change, LINE_PLACES, vectors=change in EMBEDDED, imports_first=IMPORTS_FIRST):
        yield from fit_lines.examples(visit, chance)


def guessed_tokens(change: str, loaded: LoadedModel) -> Iterator[Guess]:
    chance = random.Random(change)
    for visit in visits(change, TOKEN_PLACES, imports_first=IMPORTS_FIRST):
        teacher = Teacher(loaded, chance.choice(BUDGETS), knows_edits=chance.random() < WITH_EDITS)
        yield from teacher.guesses(visit, LineCache(visit.retriever))


def main(network: str) -> None:
    if network == "lines":
        fit_lines.fit([example for change in CHANGES for example in ranked_lines(change)], Origin(CHANGES))
    else:
        loaded = load_model(Settings(MODEL, threads=2), lambda *_: None)
        guesses = [guess for change in CHANGES for guess in guessed_tokens(change, loaded)]
        fit_tokens.fit(guesses, Origin(CHANGES, MODEL, loaded.model.tokenizer.digest))


if __name__ == "__main__":
    main(sys.argv[1])
