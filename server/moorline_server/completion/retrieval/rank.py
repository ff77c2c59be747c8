"""Score each line of the retrieved snippets by how much the line being written is likely to resemble it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.network import Matrix, load_network
from moorline_server.completion.retrieval.features import FEATURES, describe
from moorline_server.completion.retrieval.snippet import Line, Snippet


@dataclass(frozen=True)
class Ranking:
    """Every retrieved line with its snippet and its score, in the snippets' order."""

    lines: Sequence[Line]
    snippets: Sequence[Snippet]  # of each line
    scores: Matrix  # between 0 and 1
    work: RecentWork

    @cached_property
    def best_first(self) -> list[int]:
        order: list[int] = np.argsort(-self.scores, kind="stable").tolist()
        return order

    @cached_property
    def just_written(self) -> list[Line]:
        """The lines that the user has recently typed or pasted, and that are still there, the latest first."""
        recency = self.work.lines
        lines = (it for it, snippet in zip(self.lines, self.snippets, strict=True) if not snippet.is_deleted)
        return sorted({it.text: it for it in lines if it.text in recency}.values(), key=lambda it: -recency[it.text])

    @cached_property
    def deleted(self) -> list[Line]:
        return [line for line, snippet in zip(self.lines, self.snippets, strict=True) if snippet.is_deleted]


def rank(context: CursorContext, semantics: Semantics, work: RecentWork, snippets: Sequence[Snippet]) -> Ranking:
    """The network was fitted to real code with no model involved, so it serves every model."""
    lines, owners, features = describe(context, semantics, work, snippets)
    network = load_network("lines", FEATURES)
    return Ranking(lines, owners, 1 / (1 + np.exp(-network(features))), work)
