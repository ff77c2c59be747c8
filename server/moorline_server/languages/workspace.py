"""The workspace as one thread's requests see it: the index, with the open buffers laid over it."""

from collections.abc import Callable, Mapping

from cachetools import LRUCache

from moorline_indexer.graph.symbols import analyse_buffer
from moorline_indexer.languages.python.resolver import Resolver
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.generic.semantics import PlainSemantics
from moorline_server.languages.go.semantics import GoSemantics
from moorline_server.languages.python.semantics import PythonSemantics, with_placeholder_line
from moorline_server.languages.typescript.semantics import TypeScriptSemantics

# By the family of the language. Any other gets `PlainSemantics`.
_SEMANTICS: Mapping[str, Callable[[Resolver, CursorContext], Semantics]] = {
    "python": PythonSemantics,
    "js": TypeScriptSemantics,
    "go": GoSemantics,
}
# The line being typed, and those just before and after it.
_LINES_KEPT = 3


class Workspace:
    """Completion's way to the index: `catalog` for retrieval, and `semantics_at` for all that needs the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sources = resolver.sources
        self.catalog = resolver.sources.catalog
        self._stand_ins: LRUCache[tuple[str, int, str], str] = LRUCache(
            _LINES_KEPT
        )  # the buffer as the resolver has it

    def move_to(self, context: CursorContext, snapshot: Snapshot) -> object:
        """Take in a request's state. Returns a version that keys typed on the cursor's own line leave unchanged."""
        around = _without_the_line(context)
        text = self._stand_ins.get(key := (context.path, context.row, around))
        if text is None:
            text = self._stand_ins[key] = with_placeholder_line(context) if context.is_python else around
        buffers = {**snapshot.buffers, context.path: text}
        self._resolver.refresh(buffers)
        return context.path, context.row, tuple(sorted(buffers.items())), self._sources.generation

    def semantics_at(self, context: CursorContext) -> Semantics:
        """For the line of the last `move_to`."""
        return _SEMANTICS.get(context.language.family, PlainSemantics)(self._resolver, context)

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


def _without_the_line(context: CursorContext) -> str:
    return context.text_above + context.suffix[len(context.line_suffix) :]
