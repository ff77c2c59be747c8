"""Gather the snippets of every source. Ranking them is another module's job."""

from dataclasses import dataclass, replace

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.retrieval import buffers, lookups, vectors
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop


@dataclass(frozen=True)
class Retriever:
    """The sources of one workspace."""

    workspace: Workspace
    vector_search: vectors.VectorSearch | None = None

    def search_by_meaning(self, context: CursorContext) -> vectors.VectorQuery | None:
        return vectors.VectorQuery(context, self.vector_search) if self.vector_search else None

    def snippets_for(
        self, context: CursorContext, semantics: Semantics, work: RecentWork, neighbours: vectors.Neighbours, stop: Stop
    ) -> list[Snippet]:
        """The open file first, then each other chunk once. One that an open buffer has since changed is left out."""
        catalog = self.workspace.catalog
        texts = self.workspace.buffers
        definitions = [*lookups.definitions(context, semantics)]
        stop.check()
        uses = lookups.uses(context, semantics, catalog)
        by_words = lookups.by_words(context, catalog)
        similar = [*vectors.by_meaning(context, catalog, neighbours)]
        distances = {(it.path, it.end_line): it.distance for it in similar}
        saved = (*uses, *similar, *by_words, *buffers.written_elsewhere(work, self.workspace))
        current = (it for it in saved if it.path not in texts or it.text in texts[it.path])
        found: dict[tuple[str, int], Snippet] = {}
        for snippet in (*definitions, *current, *buffers.unsaved(context, self.workspace)):
            place = snippet.path, snippet.end_line
            if place not in found and snippet.path != context.path and (usable := snippet.usable_in(context.path)):
                found[place] = replace(usable, distance=distances.get(place))
        return [*buffers.around_the_cursor(context), *buffers.deleted(context, work), *found.values()]
