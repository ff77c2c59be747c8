"""Fit the network that ranks candidate lines, to how much of the hidden line each one holds."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import torch

from holes import Hole, word_starts
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.network import Matrix
from moorline_server.completion.retrieval.features import FEATURES, describe
from moorline_server.completion.retrieval.lines import LEXEME
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.models.backend import Stop
from training import Origin, Scorer, train

# Lines that hold nothing of the hidden one are most of all lines, so only this share is kept, and weighs more.
KEPT_MISSES = 0.1
# Typing does not ask Chroma at every line, so the network must learn to do without it too.
WITH_CHROMA = 0.7


def examples(holes: Iterable[Hole], retriever: Retriever) -> Iterator[tuple[Matrix, Matrix]]:
    """For cursors at the start of a line and inside it: each candidate's features, and its usefulness."""
    chance = random.Random(0)
    for hole in holes:
        for row in (0, chance.randrange(len(hole.hidden))):
            if starts := word_starts(hole.hidden[row]):
                column = starts[0] if chance.random() < 0.35 else chance.choice(starts[: 1 + 2 * len(starts) // 3])
                context = hole.context(row, column)
                retriever.workspace.move_to(context, Snapshot())
                semantics = retriever.workspace.semantics_at(context)
                snippets = retriever.snippets_for(context, semantics, Stop(), by_meaning=chance.random() < WITH_CHROMA)
                lines, _, features = describe(context, semantics, snippets)
                yield features, usefulness(hole.hidden[row][column:], [line.text for line in lines])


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


def fit(found: list[tuple[Matrix, Matrix]], origin: Origin) -> None:
    features, targets = (torch.from_numpy(np.concatenate(column)) for column in zip(*found, strict=True))
    torch.manual_seed(0)
    is_miss = targets < 0.02
    kept = ~is_miss | (torch.rand(len(targets)) < KEPT_MISSES)
    features, targets, weights = features[kept], targets[kept], torch.where(is_miss, 1 / KEPT_MISSES, 1.0)[kept]

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(score(features[rows]), targets[rows], weights[rows])

    train("lines", origin, FEATURES, len(targets), loss, hidden=24)
