"""What outlives a request: all that the index contributes at a line, and the suggestion that the user is looking at."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork, deletion_at
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import subject_of
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.decoding.decoder import Steps
from moorline_server.completion.decoding.name_groups import NameGroups
from moorline_server.completion.decoding.ngram_lookup import NgramLookup
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.retrieval.rank import Ranking, rank
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.retrieval.vectors import Search
from moorline_server.models.backend import Stop

# The line being typed, the one worked out ahead, and the one before.
_LINES_KEPT = 3
# Its start, and the receivers and callees of a usual line.
_STATES_OF_A_LINE = 4
# Several suggestions' tokens, under each of two prompts.
_STEPS_KEPT = 1_024
_CLOSERS = " \t\n)]}\"'`:,;"


@dataclass(frozen=True)
class LineState:
    """What is worked out for a line, and kept while it is typed."""

    semantics: Semantics
    ranking: Ranking
    ngrams: NgramLookup
    groups: NameGroups
    steps: Steps = field(default_factory=lambda: LRUCache(_STEPS_KEPT))


class LineCache:
    """The states of the last few lines. One is dropped when anything but its own line changes.

    A line gets another state whenever there is more to go on: a receiver or a callee, a deletion, or Chroma's answer.
    """

    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever
        self._semantics: LRUCache[object, Semantics] = LRUCache(_LINES_KEPT)
        self._states: LRUCache[object, LineState] = LRUCache(_LINES_KEPT * _STATES_OF_A_LINE)
        self._search: Search | None = None

    def at(
        self,
        context: CursorContext,
        snapshot: Snapshot,
        stop: Stop,
        *,
        thoroughly: bool = False,
        is_explicit: bool = False,
    ) -> LineState:
        """A thorough one starts from the cursor rather than from what is kept, and asks Chroma again."""
        version = self._retriever.workspace.move_to(context, snapshot)
        if thoroughly:
            self._search = self._retriever.search_by_meaning(context)
        if thoroughly or version not in self._semantics:
            self._semantics[version] = self._retriever.workspace.semantics_at(context)
        if thoroughly and self._search:
            self._search.wait_briefly(stop)
        neighbours = tuple(self._search.neighbours_for(context) if self._search else ())
        subject = subject_of(context.statement, context.language)
        key = version, subject, deletion_at(context, snapshot), neighbours, is_explicit
        if thoroughly or key not in self._states:
            semantics, work = self._semantics[version], RecentWork.at(context, snapshot)
            snippets = self._retriever.snippets_for(context, semantics, work, neighbours, stop)
            stop.check()
            ranking = rank(context, semantics, work, snippets, is_explicit=is_explicit)
            catalog = self._retriever.workspace.catalog
            ngrams = NgramLookup(ranking, catalog, context)
            self._states[key] = LineState(semantics, ranking, ngrams, NameGroups(semantics, ranking, catalog, context))
        return self._states[key]


@dataclass(frozen=True)
class Shown:
    """A text that was offered. While the user types along it, the rest stays, so that ghost text never shrinks."""

    context: CursorContext
    text: str

    def rest_at(self, context: CursorContext, *, may_replace: bool) -> Fitted | None:
        old = self.context
        typed = context.prefix[len(old.prefix) :]
        is_same_place = context.path == old.path and context.prefix.startswith(old.prefix)
        if not (
            is_same_place
            and self.text.startswith(typed)
            and context.suffix.lstrip(_CLOSERS) == old.suffix.lstrip(_CLOSERS)
        ):
            return None
        rest = postprocess(self.text[len(typed) :], context, None, may_replace=may_replace)
        return rest if rest.text.strip() else None
