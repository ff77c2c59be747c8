"""All that the workspace contributes at one line. It is retrieved at the line's first key, and serves its others."""

from dataclasses import dataclass, field
from operator import attrgetter
from weakref import WeakValueDictionary

from cachetools import LRUCache

from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork, deletion_at
from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.retrieval.ngram_lookup import NgramLookup
from moorline_server.completion.retrieval.rank import Ranking, rank
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.retrieval.vectors import Neighbours, VectorQuery
from moorline_server.completion.scoring.candidates import Step
from moorline_server.completion.scoring.name_groups import NameGroups
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop

# A state weighs about this much with its caches full, and holds copies of the buffer, lexed and split into lines.
_STATE_BYTES = 6_000_000
_BUFFER_COPIES = 12
# In an ordinary file: the line being typed, the prefetched one and the one before, each with Chroma and without.
_MAX_BYTES = 45_000_000
# The steps of several suggestions, under each of two prompts.
_STEPS_BYTES = 2_000_000


@dataclass(frozen=True)
class LineState:
    """The names and the ranked code at one line, and the cache of the decoder's steps that were scored with them."""

    semantics: Semantics
    ranking: Ranking
    ngrams: NgramLookup
    groups: NameGroups
    size: int  # in bytes, roughly
    steps: LRUCache[int, Step] = field(default_factory=lambda: LRUCache(_STEPS_BYTES, attrgetter("size")))


class LineStates:
    """The states of the last few lines. One is dropped when its indentation changes, or anything outside its line.

    A line gets another state after a deletion, or once Chroma has answered. A receiver or a callee brings none, since
    that would cost a key the time of several tokens: the prefetch looks those up, with `rank_at`. Members that the
    editor lists give a second state, which shares what was retrieved.
    """

    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever
        self.workspace = retriever.workspace
        self._states: LRUCache[object, LineState] = LRUCache(_MAX_BYTES, attrgetter("size"))
        self._semantics = WeakValueDictionary[object, Semantics]()  # the states of one line share theirs
        self._query: VectorQuery | None = None

    def at(self, request: Request, stop: Stop, *, afresh: bool = False) -> LineState:
        """A fresh state, which an explicit request always gets, is retrieved for the cursor itself, and asks Chroma."""
        context = request.context
        afresh |= request.is_explicit
        version = self.workspace.move_to(context, request.snapshot), indentation(context.line_prefix)
        if afresh:
            self._query = self._retriever.search_by_meaning(context)
        if afresh or (semantics := self._semantics.get(version)) is None:
            semantics = self._semantics[version] = self.workspace.semantics_at(context)
        if afresh and self._query:
            self._query.wait_briefly(stop)
        key = version, deletion_at(context, request.snapshot), self._neighbours(context), request.is_explicit
        if afresh or key not in self._states:
            ranking = self.rank_at(request, semantics, stop)
            ngrams = NgramLookup(ranking, self.workspace.catalog, context)
            groups = NameGroups(semantics, ranking, self.workspace.catalog, context)
            size = _STATE_BYTES + _BUFFER_COPIES * (len(context.prefix) + len(context.suffix))
            self._states[key] = LineState(semantics, ranking, ngrams, groups, min(size, _MAX_BYTES))
        line = self._states[key]
        if request.listed and (afresh or (key, request.listed) not in self._states):
            groups = NameGroups(semantics, line.ranking, self.workspace.catalog, context, request.listed)
            self._states[key, request.listed] = LineState(semantics, line.ranking, line.ngrams, groups, line.size)
        return self._states[key, request.listed] if request.listed else line

    def rank_at(self, request: Request, semantics: Semantics, stop: Stop) -> Ranking:
        """Retrieve and rank for the line as far as it is typed. No state changes."""
        context = request.context
        work = RecentWork.at(context, request.snapshot)
        snippets = self._retriever.snippets_for(context, semantics, work, self._neighbours(context), stop)
        stop.check()
        return rank(context, semantics, work, snippets)

    def _neighbours(self, context: CursorContext) -> Neighbours:
        return tuple(self._query.neighbours_for(context) if self._query else ())
