"""Fit the weights by which `moorline ask` ranks passages and places, and refuses, on the development questions.

    python benchmarks/question_weights.py

It prints each set, to be put in its module of `moorline_server.answers`, and what is right when each package is judged
by weights that were fitted on the others. The present weights choose which statements are compared, so run it twice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness.corpus import indexed
from benchmarks.search.questions import DEVELOPMENT, cases_of, workspace_of
from moorline_indexer.languages.python.resolver import Resolver
from moorline_indexer.search.ranked import Nearest, Search
from moorline_server.answers.candidates import pool_for
from moorline_server.answers.matching import Compare
from moorline_server.answers.passages import passages_in
from moorline_server.answers.places import places_in
from moorline_server.answers.question import Question
from moorline_server.answers.replies import exact_reply
from moorline_server.answers.sufficiency import evidence_signals

Array = NDArray[np.float64]

# Gradient descent with momentum. The decay keeps a signal that few questions show from getting a large weight.
STEPS = 1_500
MOMENTUM = 0.9
DECAY = 0.001
# A reply to a question that has no answer is this much worse than the refusal of one that has.
MISLEADING = 1.5


@dataclass(frozen=True)
class Choice:
    """The options that one question gave a set of weights, a row of signals each."""

    package: str
    signals: Array
    is_wanted: NDArray[np.bool_]
    is_right: NDArray[np.bool_]  # a passage may also be right by a line that it happens to take in
    importance: float = 1


def choices_in(package: str, resolver: Resolver, nearest: Nearest, compare: Compare) -> Iterator[tuple[str, Choice]]:
    for case in cases_of(package):
        if exact_reply(case.question, resolver):
            continue
        question = Question.of(case.question, resolver.sources.catalog)
        pool = pool_for(question, Search(resolver, nearest), resolver.sources, compare)
        if not pool.candidates:  # refused under any weights
            continue
        evidence = np.array(evidence_signals(pool))
        labels = np.array([bool(case.path), not case.path])
        yield (
            "sufficiency",
            Choice(package, np.stack([evidence, 0 * evidence]), labels, labels, 1 if case.path else MISLEADING),
        )
        if case.path and question.wants_a_place:
            places = places_in(pool)
            labels = np.array([case.is_the_place(it.hit.to_json()) for it in places])
            yield "places", Choice(package, np.array([it.signals for it in places], float), labels, labels)
        elif case.path:
            passages = passages_in(pool)
            rows = (
                (it.hit, it.statement, it.hit.excerpt.split("\n")[max(0, it.statement.row - 1) :][:4])
                for it in passages
            )
            near = (replace(hit, excerpt="\n".join([statement.text, *lines])) for hit, statement, lines in rows)
            wanted = np.array([case.is_stated_by(hit.to_json()) for hit in near])
            right = np.array([case.is_stated_by(it.trimmed().to_json()) for it in passages])
            yield "passages", Choice(package, np.array([it.signals for it in passages], float), wanted & right, right)


def fitted(choices: Sequence[Choice], decay: float) -> Array:
    """The weights under which a softmax over each question's options most likely picks a wanted one."""
    choices = [it for it in choices if it.is_wanted.any()]
    sizes = [len(it.signals) for it in choices]
    starts = np.cumsum([0, *sizes[:-1]])
    owner = np.repeat(np.arange(len(choices)), sizes)
    signals = np.concatenate([it.signals for it in choices])
    wanted = np.concatenate([it.is_wanted for it in choices])
    importance = np.array([it.importance for it in choices])[owner]

    def shares(odds: Array) -> Array:
        return odds / np.add.reduceat(odds, starts)[owner]

    weights = speed = np.zeros(signals.shape[1])
    for _ in range(STEPS):
        odds = np.exp(signals @ weights)
        gradient = signals.T @ (importance * (shares(odds * wanted) - shares(odds))) / len(choices)
        speed = MOMENTUM * speed + gradient - decay * weights
        weights = weights + speed / 2
    return weights


def report(choices: Sequence[tuple[str, Choice]]) -> None:
    for module, decay in (("passages", DECAY), ("places", DECAY), ("sufficiency", DECAY / 30)):
        ours = [choice for name, choice in choices if name == module]
        right = 0
        for package in {it.package for it in ours}:
            weights = fitted([it for it in ours if it.package != package], decay)
            right += sum(it.is_right[np.argmax(it.signals @ weights)] for it in ours if it.package == package)
        print(f"{module}: {tuple(fitted(ours, decay).round(1).tolist())}, right {right} of {len(ours)}")


def main() -> None:
    choices = list[tuple[str, Choice]]()
    for package in DEVELOPMENT:
        with indexed(root := workspace_of(package)) as (catalog, keeper):
            resolver = Resolver(catalog, root)
            resolver.refresh({})
            choices += choices_in(package, resolver, keeper.nearest, keeper.compare)
    report(choices)


if __name__ == "__main__":
    main()
