"""Fit the network that rescores the model's next tokens, by feeding it hidden lines and noting the right token."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from holes import Hole, word_starts
from moorline_server.completion.options import key_of
from moorline_server.completion.prompt import Layout, Prompter
from moorline_server.completion.site import Site
from moorline_server.completion.steering import FEATURES, Evidence, WorkspaceSteering
from moorline_server.completion.surroundings import Surroundings, Surveyor
from moorline_server.models.backend import Stop
from moorline_server.models.backends.llama import LlamaBackend
from training import Scorer, train

MAX_OPTIONS = 24
MAX_TOKENS = 40


@dataclass(frozen=True)
class Step:
    evidence: Evidence
    right: int  # the row of the token that the author wrote; the last row stands for any other
    piece: bytes


class Teacher:
    def __init__(self, model: LlamaBackend, surveyor: Surveyor) -> None:
        self._model, self._surveyor = model, surveyor
        self._prompter = Prompter(model.tokenizer, model.template, "workspace")

    def asked(self, hole: Hole, row: int, column: int, budget: int) -> list[Step]:
        """As for an explicit request after a jump."""
        site = hole.site(row, column)
        found = self._surveyor.survey(site, {}, Stop(), thoroughly=True)
        return self._steps(self._prompter.lay_out(site, found.ranking, budget), site, found, hole.hidden[row][column:])

    def typed(self, hole: Hole, budget: int) -> Iterator[list[Step]]:
        """As for automatic requests, from the start of the first line on."""
        layout = None
        for row, line in enumerate(hole.hidden):
            if starts := word_starts(line):
                site = hole.site(row, starts[0])
                found = self._surveyor.survey(site, {}, Stop(), thoroughly=False)
                layout = layout or self._prompter.lay_out(site, found.ranking, budget)
                yield self._steps(layout, site, found, line[starts[0] :])

    def _steps(self, layout: Layout, site: Site, found: Surroundings, truth: str) -> list[Step]:
        vocabulary = self._model.tokenizer
        prompt = self._prompter.render(layout, site, self._model.context_size - MAX_TOKENS)
        tokens = vocabulary.encode(prompt.pending.decode(errors="ignore") + truth.rstrip() + "\n")[:MAX_TOKENS]
        tokens = tokens[:1] if site.lexed.inside or (truth.startswith("#") and not site.typed.strip()) else tokens
        rows = self._model.predict(prompt.tokens + tokens[:-1], len(tokens), Stop())
        steering = WorkspaceSteering(vocabulary, found.grounds, found.judge, found.echoes, site, 1.0)
        text, pending, steps = site.statement.encode().removesuffix(prompt.pending), prompt.pending, []
        for token, logits in zip(tokens, rows, strict=True):
            piece = vocabulary.pieces[token]
            if piece.startswith(pending):
                evidence = steering.weigh(text.decode(errors="ignore"), logits, pending)
                right = evidence.keys.index(key_of(piece)) if key_of(piece) in evidence.keys else len(evidence.keys)
                steps.append(Step(evidence, right, piece))
            text, pending = text + piece, pending[len(piece) :]
        return steps


def examples(teacher: Teacher, holes: Iterable[Hole], budgets: tuple[int, int]) -> Iterator[Step]:
    """Every hole is typed, and every third is also asked for, inside its line or before a call."""
    chance = random.Random(0)
    for number, hole in enumerate(holes):
        yield from (step for steps in teacher.typed(hole, budgets[0]) for step in steps)
        if number % 3 == 0:
            calls = [(row, it.start()) for row, line in enumerate(hole.hidden) for it in re.finditer(r"\b\w+\(", line)]
            row, column = chance.choice([(0, start) for start in word_starts(hole.hidden[0])[:2]] + calls)
            yield from teacher.asked(hole, row, column, budgets[1])


def fit(steps: list[Step], name: str = "tokens") -> None:
    features = np.zeros((len(steps), MAX_OPTIONS, len(FEATURES)), np.float32)
    priors = np.full((len(steps), MAX_OPTIONS), -1e4, np.float32)
    for number, step in enumerate(steps):
        order = np.argsort(-step.evidence.log_probabilities).tolist()
        rows = [step.right, *(row for row in order if row != step.right)][:MAX_OPTIONS]
        features[number, : len(rows)] = step.evidence.features[rows]
        priors[number, : len(rows)] = step.evidence.log_probabilities[rows]
    inputs, offsets = torch.from_numpy(features), torch.from_numpy(priors)

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return -(offsets[rows] + score(inputs[rows])).log_softmax(1)[:, 0].mean()

    train(name, FEATURES, len(steps), loss, hidden=64, steps=2_000, decay=0.2)
