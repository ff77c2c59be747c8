"""Fit the network that ranks candidate lines, to how much of the hidden line each one holds."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch

from benchmarks.harness.in_process import Visit, visits
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.completion.network import Matrix, Network
from moorline_server.completion.retrieval.features import FEATURES, describe
from moorline_server.completion.retrieval.snippet import LEXEME
from moorline_server.models.backend import Stop
from training.job import Job
from training.network import Scorer, train
from training.releases import CHANGES, EMBEDDED, IMPORTS_FIRST, SAMPLE, SAMPLE_PLACES, WITH_EDITS

# Lines that hold nothing of the hidden one are most of all lines, so only this share is kept, and weighs more.
KEPT_MISSES = 0.1
# Typing does not ask Chroma at every line, so the network must learn to do without it too.
WITH_CHROMA = 0.8
# In each release.
PLACES = 80
# Later lines of a place are much like these.
LINES_OF_A_PLACE = 4


def examples(visit: Visit, chance: random.Random) -> Iterator[tuple[Matrix, Matrix]]:
    """For a cursor at the start of each line or inside it: each candidate's features, and its usefulness."""
    retriever = visit.retriever
    goal = visit.place.ahead[: visit.place.length]
    search = retriever.search_by_meaning(visit.after("")[0]) if chance.random() < WITH_CHROMA else None
    knows_edits = chance.random() < WITH_EDITS
    for line in list(re.finditer(r"\S.*", goal))[:LINES_OF_A_PLACE]:
        starts = [it.start() for it in LEXEME.finditer(line[0])]
        column = 0 if chance.random() < 0.45 else chance.choice(starts[: 1 + 2 * len(starts) // 3])
        context, snapshot = visit.after(goal[: line.start() + column])
        retriever.workspace.move_to(context, snapshot)
        semantics = retriever.workspace.semantics_at(context)
        work = RecentWork.at(context, snapshot) if knows_edits else RecentWork()
        neighbours = search.neighbours_for(context) if search else ()
        snippets = retriever.snippets_for(context, semantics, work, neighbours, Stop())
        lines, _, features = describe(context, semantics, work, snippets)
        yield features, usefulness(line[0][column:], [it.text for it in lines])


def usefulness(truth: str, lines: list[str]) -> Matrix:
    """The squared share of the truth's words and pairs of words that a line holds, rare ones counting more."""

    def parts(text: str) -> set[object]:
        lexemes = LEXEME.findall(text)
        return {*(lexeme for lexeme in lexemes if lexeme[0].isalnum() or lexeme[0] == "_"), *pairwise([*lexemes, ""])}

    wanted = parts(truth)
    held = [parts(line) & wanted for line in lines]
    counts = Counter(part for found in held for part in found)
    rarity = {part: math.log(2_000 / (1 + min(counts[part], 500))) for part in wanted}
    return np.array([sum(map(rarity.__getitem__, found)) / sum(rarity.values()) for found in held], np.float32) ** 2


def fit(found: list[tuple[Matrix, Matrix]]) -> Network:
    features, targets = (torch.from_numpy(np.concatenate(column)) for column in zip(*found, strict=True))
    torch.manual_seed(0)
    is_miss = targets < 0.02
    kept = ~is_miss | (torch.rand(len(targets)) < KEPT_MISSES)
    features = features[kept]
    targets = targets[kept]
    weights = torch.where(is_miss, 1 / KEPT_MISSES, 1.0)[kept]

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(score(features[rows]), targets[rows], weights[rows])

    return train(len(FEATURES), len(targets), loss, hidden=32)


def run(job: Job) -> None:
    changes = SAMPLE if job.is_sample else CHANGES
    places = SAMPLE_PLACES if job.is_sample else PLACES
    found = list[tuple[Matrix, Matrix]]()
    for change in changes:
        chance = random.Random(change)
        for visit in visits(change, places, vectors=change in EMBEDDED, imports_first=IMPORTS_FIRST):
            found += examples(visit, chance)
    job.write("completion", "lines", fit(found).to_json(FEATURES, {"fitted_on": {"packages": changes}}))
