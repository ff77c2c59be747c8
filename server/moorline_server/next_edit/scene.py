"""What a rule reads: the request, the files as they are now, and the workspace as it was before an edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_server.analysis.edits import Edit, diff_of, line_around
from moorline_server.languages.references import Definition, References
from moorline_server.next_edit.offer import MAX_REFUSALS, Refusal, Rule

# An edit of more lines is a paste, a formatter's work or a checkout, and is no example of anything.
MAX_CHANGED_LINES = 30
# The edits that show where the user has been at work.
_RECENT_EDITS = 100
# A guess is not looked for in more files than this, so that an answer of none stays quick.
_MAX_FILES = 20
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
        self.request = request
        self.references = references
        self.check = check
        self._root = root
        self._texts = dict(request.buffers)

    def own_edits(self, count: int) -> list[Edit]:
        """The last few that the user made by hand, newest first. Filling in a mended call is not counted."""
        edits = self.request.edits
        own = list[Edit]()
        for index in reversed(range(len(edits))):
            if not count:
                break
            if not edits[index].rule:
                own.append(edits[index])
                count -= not (index and edits[index - 1].rule == Rule.SIGNATURE)
        return own

    def is_dropped(self, cause: Hashable) -> bool:
        return self.refusals_of(cause) >= MAX_REFUSALS

    def refusals_of(self, *causes: Hashable) -> int:
        """Several causes are the parts of one change, whose refusals add up."""
        return sum(self._refusals[cause] for cause in causes)

    @cached_property
    def _refusals(self) -> Counter[Hashable]:
        return Counter(it.offer.cause for it in self.request.refusals if it.is_held_against)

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

    def files_naming(self, choices: Iterable[Sequence[str]]) -> Iterator[str]:
        """The cursor's file, then the next few in its language that spell all the names of one of the choices."""
        request = self.request
        yield request.path
        paths: set[str] = set()
        for names in filter(None, choices if parsed_language_of(request.path) else ()):
            paths |= self.references.paths_naming(request.buffers, names, request.path)
        others = (path for path in paths if path != request.path and not self.is_passed(path, 0))
        yield from self.files_in_order(others)[:_MAX_FILES]

    def is_passed(self, path: str, offset: int) -> bool:
        """Whether the user has worked their way past a place: it lies between a recent edit and the cursor's line."""
        first, last = self._stretch_worked
        return first <= (path, offset) < last

    @cached_property
    def _stretch_worked(self) -> tuple[tuple[str, int], tuple[str, int]]:
        here = self.request.path, line_around(self.text_of(self.request.path), self.request.cursor)[0]
        edited = ((edit.path, it.new_start) for edit in self.own_edits(_RECENT_EDITS) for it in edit.diff.hunks[:1])
        return min([here, *edited]), here

    def place_order(self, path: str, offset: int) -> tuple[bool, int]:
        """A key for the places in one file: from the cursor down, and round."""
        return path == self.request.path and offset < self.request.cursor, offset
