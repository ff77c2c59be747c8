"""Gather the snippets of every source. Ranking them is another module's job."""

from concurrent.futures import wait
from dataclasses import dataclass, replace

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.workspace import Workspace
from moorline_server.completion.retrieval import exact, open_files, vectors, words
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.models.backend import Stop

# Chroma is asked first and read last. A keeper in good health has answered by then, or does within this time.
_GRACE_SECONDS = 0.1


@dataclass(frozen=True)
class Retriever:
    """The sources of one workspace."""

    workspace: Workspace
    vector_search: vectors.VectorSearch | None = None
    sources: frozenset[Source] = frozenset(Source)  # benchmarks leave some out

    def snippets_for(
        self, context: CursorContext, semantics: Semantics, stop: Stop, *, by_meaning: bool
    ) -> list[Snippet]:
        """The open file first, then each other chunk once. One that an open buffer has since changed is left out."""
        catalog, buffers = self.workspace.catalog, self.workspace.buffers
        search = self.vector_search if by_meaning and Source.VECTOR in self.sources else None
        neighbours = vectors.start_search(context, search) if search else None
        definitions = [*exact.definitions(context, semantics)] if Source.EXACT in self.sources else []
        stop.check()
        uses = [*exact.uses(context, semantics, catalog)] if Source.EXACT in self.sources else []
        by_words = [*words.by_words(context, catalog)] if Source.WORDS in self.sources else []
        has_come = neighbours and wait([neighbours], _GRACE_SECONDS).done
        similar = [*vectors.by_meaning(context, catalog, neighbours.result())] if neighbours and has_come else []
        distances = {(it.path, it.end_line): it.distance for it in similar}
        indexed = (it for it in (*uses, *similar, *by_words) if it.path not in buffers or it.text in buffers[it.path])
        found: dict[tuple[str, int], Snippet] = {}
        for snippet in (*definitions, *indexed, *open_files.unsaved(context, self.workspace)):
            place = snippet.path, snippet.end_line
            if place not in found and snippet.path != context.path and (usable := snippet.usable_in(context.path)):
                found[place] = replace(usable, distance=distances.get(place))
        return [*open_files.around_the_cursor(context), *found.values()]
