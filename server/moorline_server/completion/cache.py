"""What outlives a request: all that the index contributes at a line, and the suggestion that the user is looking at."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork, deletion_at
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.decoding.decoder import Steps
from moorline_server.completion.decoding.name_groups import NameGroups
from moorline_server.completion.decoding.ngram_lookup import NgramLookup
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.retrieval.rank import Ranking, rank
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.retrieval.vectors import Neighbours, Search
from moorline_server.models.backend import Stop

# The line being typed, the one worked out ahead, and the one before.
_LINES_KEPT = 3
# Before Chroma's answer and after it.
_STATES_OF_A_LINE = 2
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

    A line gets another state after a deletion, or once Chroma has answered. A receiver or a callee brings none, since
    that would cost a key the time of several tokens: a pause looks those up, with `rank_again`.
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
        key = version, deletion_at(context, snapshot), self._neighbours(context), is_explicit
        if thoroughly or key not in self._states:
            semantics = self._semantics[version]
            catalog = self._retriever.workspace.catalog
            ranking = self._rank(context, snapshot, semantics, stop, is_explicit=is_explicit)
            ngrams = NgramLookup(ranking, catalog, context)
            self._states[key] = LineState(semantics, ranking, ngrams, NameGroups(semantics, ranking, catalog, context))
        return self._states[key]

    def rank_again(self, context: CursorContext, snapshot: Snapshot, stop: Stop) -> Ranking:
        """For the line as far as it is typed. Its state, and all that was decoded with that, stays."""
        return self._rank(context, snapshot, self.at(context, snapshot, stop).semantics, stop, is_explicit=False)

    def _rank(
        self, context: CursorContext, snapshot: Snapshot, semantics: Semantics, stop: Stop, *, is_explicit: bool
    ) -> Ranking:
        work = RecentWork.at(context, snapshot)
        snippets = self._retriever.snippets_for(context, semantics, work, self._neighbours(context), stop)
        stop.check()
        return rank(context, semantics, work, snippets, is_explicit=is_explicit)

    def _neighbours(self, context: CursorContext) -> Neighbours:
        return tuple(self._search.neighbours_for(context) if self._search else ())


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
