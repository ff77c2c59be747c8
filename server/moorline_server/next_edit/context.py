"""What a rule reads: the state of the editor, the files as they are now, and the workspace as it was before an edit."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_server.analysis.edits import Edit, diff_of, line_around
from moorline_server.languages.interface import CallSite, Definition, FunctionHeader, Reach
from moorline_server.languages.registry import support_of_file
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.offer import MAX_REFUSALS, Refusal, Rule

_Result = TypeVar("_Result")
# The edits that show where the user has been at work.
_RECENT_EDITS = 100
# A guess is not looked for in more files than this, so that an answer of none stays quick.
_MAX_FILES = 20
# The texts of the few hundred files that a rename may reach, and what any other lookup weighs.
_LOOKUP_BYTES = 6_000_000
_SMALL_LOOKUP_BYTES = 2_000


@dataclass(frozen=True)
class EditorState:
    """One project as it stands when an editor asks for the next edit. It is made without I/O."""

    path: str
    cursor: int  # an offset in the file's buffer
    buffers: Mapping[str, str]  # the open files, with that at `path`
    edits: tuple[Edit, ...] = ()  # oldest first
    refusals: tuple[Refusal, ...] = ()


def new_lookups() -> LRUCache[Hashable, Any]:
    """Kept between requests: what held before an edit, by the edit's serial, and what one version of the index says."""

    def size_of(value: object) -> int:
        parts = value if isinstance(value, tuple | list) else ()
        return min(_LOOKUP_BYTES, _SMALL_LOOKUP_BYTES + sum(map(sys.getsizeof, parts)))

    return LRUCache(_LOOKUP_BYTES, size_of)


@dataclass(frozen=True)
class RuleContext:
    """One request's view of the workspace. `check` raises when the request is overtaken, so long loops call it."""

    state: EditorState
    workspace: Workspace
    root: Path
    lookups: LRUCache[Hashable, Any]
    check: Callable[[], None] = lambda: None

    def own_edits(self, count: int) -> list[Edit]:
        """The last few that the user made by hand, newest first. Filling in a mended call is not counted."""
        edits = self.state.edits
        own = list[Edit]()
        for index in reversed(range(len(edits))):
            if count and not edits[index].rule:
                own.append(edits[index])
                count -= not (index and edits[index - 1].rule == Rule.SIGNATURE)
        return own

    def is_dropped(self, cause: Hashable) -> bool:
        return self.refusals_of(cause) >= MAX_REFUSALS

    def refusals_of(self, *causes: Hashable) -> int:
        """Several causes are the parts of one change, whose refusals add up."""
        return sum(self._refusals[cause] for cause in causes)

    def text_of(self, path: str) -> str:
        """From the buffer or the disk. The index will not do: it lags, and masks secrets."""
        if path not in self._texts:
            self.check()
            try:
                self._texts[path] = read_source(self.root / path)
            except UnreadableError:
                self._texts[path] = ""
        return self._texts[path]

    def carry(self, path: str, text: str, start: int, end: int) -> int | None:
        """Where a span of the file's earlier `text` starts now. None if any of it has changed."""
        return diff_of(text, self.text_of(path)).carry(start, end)

    def function_before(self, edit: Edit, offset: int) -> FunctionHeader | None:
        """The function whose parameters held that offset before the edit."""
        find = partial(support_of_file(edit.path).function_at, edit.path, edit.before, offset)
        return self._look_up(("function", edit.serial, offset), find)

    def definition_before(self, edit: Edit, offset: int) -> Definition | None:
        """What the name at that offset defined before the edit."""
        key = "definition", edit.serial, offset
        return self._look_up(key, lambda: self.workspace.definition_at(self._buffers_before(edit), edit.path, offset))

    def references_before(self, edit: Edit, definition: Definition) -> Iterator[tuple[str, str, list[int]]]:
        """For each file, the nearest first: its path, its text before the edit, and the references' offsets there."""
        buffers = self._buffers_before(edit)
        paths = {definition.path}
        if definition.reach in (Reach.WORKSPACE, Reach.KEYWORD):
            paths |= self._paths_naming(buffers, [definition.name], edit.path)

        def find(path: str) -> tuple[str, list[int]]:
            self.workspace.definition_at(buffers, edit.path, 0)
            found = self.workspace.references_in(definition, "", path, self.check)
            text = buffers.get(path) or self.workspace.catalog.text_of(path)
            return text, [it.start for it in found if it.state == "sure"]

        for path in self._in_order(paths):
            yield path, *self._look_up((edit.serial, definition, path), partial(find, path))

    def calls_before(self, edit: Edit, old: FunctionHeader, path: str) -> list[CallSite]:
        definition = self.workspace.definition_at(self._buffers_before(edit), edit.path, old.start)
        found = self.workspace.dependents_in(definition, old, path, self.check) if definition else []
        return [it.call for it in found if it.call and it.state == "sure"]

    def files_naming(self, choices: Iterable[Sequence[str]]) -> Iterator[str]:
        """The cursor's file, then the next few in its language that spell all the names of one of the choices."""
        here = self.state.path
        yield here
        choices = filter(None, choices if parsed_language_of(here) else ())
        paths = {path for names in choices for path in self._paths_naming(self.state.buffers, names, here)}
        yield from self._in_order(path for path in paths - {here} if not self.is_passed(path, 0))[:_MAX_FILES]

    def is_passed(self, path: str, offset: int) -> bool:
        """Whether the user has worked their way past a place: it lies between a recent edit and the cursor's line."""
        first, last = self._stretch_worked
        return first <= (path, offset) < last

    def order_of(self, path: str, offset: int) -> tuple[bool, int]:
        """A key for the places in one file: from the cursor down, and round."""
        return path == self.state.path and offset < self.state.cursor, offset

    @cached_property
    def _texts(self) -> dict[str, str]:
        return dict(self.state.buffers)

    @cached_property
    def _refusals(self) -> Counter[Hashable]:
        return Counter(it.offer.cause for it in self.state.refusals if it.is_held_against)

    @cached_property
    def _stretch_worked(self) -> tuple[tuple[str, int], tuple[str, int]]:
        here = self.state.path, line_around(self.text_of(self.state.path), self.state.cursor)[0]
        edited = ((edit.path, it.new_start) for edit in self.own_edits(_RECENT_EDITS) for it in edit.diff.hunks[:1])
        return min([here, *edited]), here

    def _buffers_before(self, edit: Edit) -> dict[str, str]:
        """What to lay over the index to see the workspace as it was when the edit began."""
        since = (later for later in reversed(self.state.edits) if later.serial >= edit.serial)
        return {**self.state.buffers, **{later.path: later.before for later in since}}

    def _in_order(self, paths: Iterable[str]) -> list[str]:
        """The cursor's file, then onwards by name, and round."""
        return sorted(paths, key=lambda path: (path < self.state.path, path))

    def _paths_naming(self, buffers: Mapping[str, str], names: Sequence[str], like: str) -> set[str]:
        """The files that spell all the names, of those in the same family of languages as the file `like`."""
        catalog = self.workspace.catalog
        version = catalog.version()
        indexed = (set(self._look_up((name, version), partial(catalog.paths_naming, name))) for name in names)
        opened = {path for path, text in buffers.items() if all(name in text for name in names)}
        paths = set.intersection(*indexed) | opened
        return {path for path in paths if family_of(path) == family_of(like) and not path.startswith("../")}

    def _look_up(self, key: Hashable, find: Callable[[], _Result]) -> _Result:
        if key not in self.lookups:
            self.check()
            self.lookups[key] = find()
        return cast("_Result", self.lookups[key])
