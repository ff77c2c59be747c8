"""Fit the network that rescores the model's next tokens, by feeding it hidden lines and noting the right token."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from holes import Hole, word_starts
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.cache import LineCache, LineState
from moorline_server.completion.decoding.candidates import TopK
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.decoding.name_constraint import NameConstraint, NameUse
from moorline_server.completion.decoding.rescorer import FEATURES, Rescorer, Votes
from moorline_server.completion.network import Matrix, load_network
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.completion.prompt.layout import Layout
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel
from training import Origin, Scorer, train

# Of a step's candidates and of a line's tokens, nearly all fit in these.
MAX_OPTIONS, MAX_TOKENS = 24, 40


@dataclass(frozen=True)
class Step:
    """One choice of a token."""

    features: Matrix
    right: int  # the row of the token that the author wrote; the last row stands for any other


class Recorder(Rescorer):
    """Keeps what the network was last shown."""

    keys: list[bytes]
    features: Matrix

    def describe(self, text: str, top: TopK, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> Matrix:
        self.keys, self.features = list(uses), super().describe(text, top, votes, uses)
        return self.features


class Teacher:
    """Scores a true line in one batch, and goes through it as the decoder would."""

    def __init__(self, loaded: LoadedModel, lines: LineCache) -> None:
        self._model, self._profile, self._lines = loaded.model, loaded.profile, lines
        self._builder = PromptBuilder(loaded.model, loaded.profile, "workspace")

    def asked(self, hole: Hole, row: int, column: int, budget: int) -> list[Step]:
        """As for an explicit request after a jump."""
        context = hole.context(row, column)
        line = self._lines.at(context, Snapshot(), Stop(), thoroughly=True)
        return self._steps(
            self._builder.lay_out(context, line.ranking, budget), context, line, hole.hidden[row][column:]
        )

    def typed(self, hole: Hole, budget: int) -> Iterator[list[Step]]:
        """As for automatic requests, from the start of the first line on."""
        layout = None
        for row, text in enumerate(hole.hidden):
            if starts := word_starts(text):
                context = hole.context(row, starts[0])
                line = self._lines.at(context, Snapshot(), Stop())
                layout = layout or self._builder.lay_out(context, line.ranking, budget)
                yield self._steps(layout, context, line, text[starts[0] :])

    def _steps(self, layout: Layout, context: CursorContext, line: LineState, truth: str) -> list[Step]:
        tokenizer, prompt = self._model.tokenizer, self._builder.render(layout, context)
        tokens = tokenizer.encode(prompt.pending.decode(errors="ignore") + truth.rstrip() + "\n")[:MAX_TOKENS]
        is_prose = context.lexed.inside or (truth.startswith("#") and not context.line_prefix.strip())
        tokens = tokens[:1] if is_prose else tokens
        rows = self._model.predict(prompt.tokens + tokens[:-1], len(tokens), Stop())
        recorder = Recorder(load_network("tokens", FEATURES), line.semantics, line.groups, line.ngrams, context)
        constraint = NameConstraint(line.semantics, line.groups, len(context.statement))
        processor = LogitsProcessor(self._profile, context, constraint, recorder)
        text, pending, steps = context.statement.encode().removesuffix(prompt.pending), prompt.pending, []
        for token, logits in zip(tokens, rows, strict=True):
            piece = tokenizer.pieces[token]
            if piece.startswith(pending):
                processor.step(text, top := TopK(tokenizer, logits, pending), thoroughly=False)
                steps.append(Step(recorder.features, [*recorder.keys, top.key_of(token)].index(top.key_of(token))))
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


def fit(steps: list[Step], origin: Origin) -> None:
    features = np.zeros((len(steps), MAX_OPTIONS, len(FEATURES)), np.float32)
    priors = np.full((len(steps), MAX_OPTIONS), -1e4, np.float32)
    for number, step in enumerate(steps):
        log_probabilities = np.log(step.features[:, FEATURES.index("probability")])
        order = np.argsort(-log_probabilities).tolist()
        rows = [step.right, *(row for row in order if row != step.right)][:MAX_OPTIONS]
        features[number, : len(rows)] = step.features[rows]
        priors[number, : len(rows)] = log_probabilities[rows]
    inputs, offsets = torch.from_numpy(features), torch.from_numpy(priors)

    def loss(score: Scorer, rows: torch.Tensor) -> torch.Tensor:
        return -(offsets[rows] + score(inputs[rows])).log_softmax(1)[:, 0].mean()

    train("tokens", origin, FEATURES, len(steps), loss, hidden=64, steps=2_000, decay=0.2)
