"""Fit the weights by which `moorline ask` ranks facts and places, and refuses, on the development questions.

The present weights choose which statements are compared, so run it twice after changing a feature of facts.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness.corpus import indexed
from benchmarks.search.questions import DEVELOPMENT, RELEASES, SMALL, Case, cases_of, workspace_of
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.queries import parts_of
from moorline_indexer.search.ranked import Search
from moorline_server.answers.candidates import ChunkPool, pools_for
from moorline_server.answers.facts import FactCandidate, facts_in
from moorline_server.answers.places import places_in
from moorline_server.answers.question import Question
from moorline_server.answers.replies import exact_reply
from moorline_server.answers.sufficiency import sufficiency_features
from training.job import Job
from training.softmax import Example, fitted, right_when_held_out

# Each file's weight decay, which keeps a feature that few questions show from getting a large weight.
DECAYS = {"facts": 0.001, "places": 0.001, "sufficiency": 0.001 / 30}
# A reply to a question that has no answer is this much worse than the refusal of one that has.
MISLEADING = 1.5


def run(job: Job) -> None:
    workspaces = SMALL[:2] if job.is_sample else DEVELOPMENT
    examples = defaultdict[str, list[Example]](list)
    for workspace in workspaces:
        for case, pool in pools_in(workspace):
            for name, example in examples_of(workspace, case, pool):
                examples[name].append(example)
    origin = [RELEASES.get(it, it) for it in workspaces]
    for name, decay in DECAYS.items():
        job.write_linear("answers", name, fitted(examples[name], decay), origin)
        print(f"  Right when held out: {right_when_held_out(examples[name], decay)} of {len(examples[name])}")


def pools_in(workspace: str) -> Iterator[tuple[Case, ChunkPool]]:
    """What is retrieved for each question whose reply depends on the weights."""
    root = workspace_of(workspace)
    with indexed(root) as (catalog, keeper):
        resolver = Resolver(catalog, root)
        resolver.refresh({})
        search = Search(resolver, keeper.nearest)
        for case in cases_of(workspace):
            if not exact_reply(case.question, resolver):
                parts = [Question.of(part, catalog) for part in parts_of(case.question)]
                yield from ((case, pool) for pool in pools_for(parts, search, resolver.sources, keeper.compare))


def examples_of(workspace: str, case: Case, pool: ChunkPool) -> Iterator[tuple[str, Example]]:
    """Each with the name of the file that it is for."""
    to_answer = sufficiency_features(pool)
    options = [to_answer, dict.fromkeys(to_answer, 0.0)]  # answer, or refuse
    labels = np.array([bool(case.path), not case.path])
    yield "sufficiency", Example(workspace, options, labels, labels, 1 if case.path else MISLEADING)
    if case.path and pool.question.wants_a_place:
        places = list(places_in(pool))
        labels = np.array([case.is_the_place(hit.to_json()) for hit, _ in places])
        yield "places", Example(workspace, [features for _, features in places], labels, labels)
    elif case.path:
        facts = facts_in(pool)
        stated = np.array([states_the_fact(it, case) for it in facts])
        right = np.array([case.is_stated_by(it.trimmed().to_json()) for it in facts])
        yield "facts", Example(workspace, [it.features for it in facts], stated & right, right)


def states_the_fact(candidate: FactCandidate, case: Case) -> bool:
    """In the statement itself, the line above it or the two below."""
    statement = candidate.statement
    lines = candidate.hit.excerpt.split("\n")[max(0, statement.row - 1) :][:4]
    return case.is_stated_by(replace(candidate.hit, excerpt="\n".join([statement.text, *lines])).to_json())
