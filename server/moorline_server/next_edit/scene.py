"""What a rule reads: the request, the files as they are now, and the workspace as it was before an edit."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_server.analysis.edits import Edit, diff_of
from moorline_server.analysis.references import Definition, References
from moorline_server.next_edit.offer import MAX_REFUSALS, Refusal

# The references of a definition in each file that has been searched: its text then, and their offsets.
Found = dict[str, tuple[str, list[int]]]


@dataclass(frozen=True)
class Request:
    """The state of one project when an editor asks for the next edit. It is made without I/O."""

    path: str
    cursor: int  # an offset in the file's buffer
    buffers: Mapping[str, str]  # the open files, with that at `path`
    edits: tuple[Edit, ...] = ()  # oldest first
    refusals: tuple[Refusal, ...] = ()


class Scene:
    """One request's view of the workspace. `check` raises when the request is overtaken, so long loops call it."""

    def __init__(self, request: Request, root: Path, references: References, check: Callable[[], None]) -> None:
        self.request, self.references, self.check = request, references, check
        self._root, self._texts = root, dict(request.buffers)

    def own_edits(self, count: int) -> list[Edit]:
        """The last few that the user made by hand, newest first."""
        return [edit for edit in reversed(self.request.edits) if not edit.rule][:count]

    def is_dropped(self, cause: Hashable) -> bool:
        return sum(refusal.offer.cause == cause for refusal in self.request.refusals) >= MAX_REFUSALS

    def text_of(self, path: str) -> str:
        """From the buffer or the disk. The index will not do: it lags, and masks secrets."""
        if path not in self._texts:
            self.check()
            try:
                self._texts[path] = read_source(self._root / path)
            except UnreadableError:
                self._texts[path] = ""
        return self._texts[path]

    def buffers_before(self, edit: Edit) -> dict[str, str]:
        """What to lay over the index to see the workspace as it was when the edit began."""
        since = (later for later in reversed(self.request.edits) if later.serial >= edit.serial)
        return {**self.request.buffers, **{later.path: later.before for later in since}}

    def carry(self, path: str, text: str, start: int, end: int) -> int | None:
        """Where a span of the file's earlier `text` starts now. None if any of it has changed."""
        return diff_of(text, self.text_of(path)).carry(start, end)

    def references_to(self, definition: Definition, edit: Edit, path: str, found: Found) -> tuple[str, list[int]]:
        """As they stood before the edit. They cannot change, so `found` keeps them between requests."""
        if path not in found:
            found[path] = self.references.find(self.buffers_before(edit), definition, path, self.check)
        return found[path]

    def files_in_order(self, paths: Iterable[str]) -> list[str]:
        """The cursor's file, then onwards by name, and round."""
        return sorted(paths, key=lambda path: (path < self.request.path, path))

    def place_order(self, path: str, offset: int) -> tuple[bool, int]:
        """A key for the places in one file: from the cursor down, and round."""
        return path == self.request.path and offset < self.request.cursor, offset
