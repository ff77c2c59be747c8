"""The workspace as one thread's requests see it: the index, with the open buffers laid over it."""

from collections.abc import Mapping

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.interface import Check, Definition, Dependent, FunctionHeader, Reference
from moorline_server.languages.registry import support_for, support_of_file


class Workspace:
    """The way to the index: `catalog` for retrieval, and the methods for all that needs the resolver."""

    def __init__(self, resolver: Resolver, *, is_hurried: bool = False) -> None:
        """A hurried one goes without the libraries that are not read yet. Its version changes when they are."""
        self._resolver = resolver
        self._is_hurried = is_hurried
        self._sources = resolver.sources
        self.catalog = resolver.sources.catalog

    def move_to(self, context: CursorContext, snapshot: Snapshot) -> object:
        """Take in a request's state. Returns a version that keys typed on the cursor's own line leave unchanged."""
        buffers = {**snapshot.buffers, context.path: support_for(context.language).stand_in(context)}
        self._resolver.refresh(buffers, is_hurried=self._is_hurried)
        known = self._sources.generation, self._sources.libraries.arrivals
        return context.path, context.row, tuple(sorted(buffers.items())), known

    def semantics_at(self, context: CursorContext) -> Semantics:
        """For the line of the last `move_to`."""
        return support_for(context.language).semantics(self._resolver, context)

    def definition_at(self, buffers: Mapping[str, str], path: str, offset: int) -> Definition | None:
        """With `buffers` over the index, which may be those of an earlier time."""
        self._resolver.refresh(buffers)
        return support_of_file(path).definition_at(self._resolver, path, offset)

    def references_in(self, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
        """In the buffers of the last `definition_at`, which gave the definition."""
        return support_of_file(path).references_in(self._resolver, definition, new, path, check)

    def dependents_in(self, definition: Definition, old: FunctionHeader, path: str, check: Check) -> list[Dependent]:
        """In the buffers of the last `definition_at`, which gave the definition."""
        return support_of_file(path).dependents_in(self._resolver, definition, old, path, check)

    @property
    def buffers(self) -> Mapping[str, str]:
        return self._sources.buffers

    def unsaved_chunks(self, path: str) -> list[StoredChunk]:
        """The chunks of an open file that the index does not hold yet."""
        text = self.buffers[path]
        saved = [chunk.text for chunk in self.catalog.chunks_of(path)]
        chunks = analyse_buffer(path, text).chunks if is_in_workspace(path) and "".join(saved) != text else ()
        return [
            StoredChunk(path, it.start_line, it.end_line, it.symbol, it.text) for it in chunks if it.text not in saved
        ]

    def version_of(self, path: str) -> object:
        """Differs after any change to the file."""
        return self._sources.version_of(path)

    def masked_text_of(self, path: str) -> str:
        return mask_secrets(self._sources.text_of(path), path)
