"""What a rule reads: the state of the editor, the files as they are now, and the workspace as it was before an edit."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.words import words_in
from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_server.analysis.edits import Edit, diff_of, line_around
from moorline_server.languages.interface import Check, Definition, FunctionHeader
from moorline_server.languages.registry import support_of_file
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.change import Choices
from moorline_server.next_edit.offer import MAX_REFUSALS, Refusal, Rule

_Result = TypeVar("_Result")
# The edits that show where the user has been at work.
_RECENT_EDITS = 100
# A guess is not looked for in more files than this, so that an answer of none stays quick.
_MAX_FILES = 20
# Each is read in full. Only a name that is a common word, in a very large manual, is in more.
_MAX_PROSE_FILES = 500
# The texts of the few hundred files that a rename may reach, and what any other lookup weighs.
_LOOKUP_BYTES = 6_000_000
_SMALL_LOOKUP_BYTES = 2_000
# Some file systems date a write only so exactly, so a file this fresh may change again under the same date.
_DATE_SECONDS = 2


@dataclass(frozen=True)
class EditorState:
    """One project as it stands when an editor asks for the next edit. It is made without I/O."""

    path: str
    cursor: int  # an offset in the file's buffer
    buffers: Mapping[str, str]  # the open files, with that at `path`
    edits: tuple[Edit, ...] = ()  # oldest first
    refusals: tuple[Refusal, ...] = ()
    choices: Mapping[str, Choices] = field(default_factory=dict)  # by the id of each plan
    is_indexing: bool = False  # many files are not in the index yet, or not as they are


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
    check: Check = lambda: None
    may_read: Callable[[str], bool] = lambda _path: True  # the index may lag behind an exclusion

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
            date = self._date_of(path)
            is_settled = abs(time.time() - date) > _DATE_SECONDS
            read = partial(self._read, path)
            self._texts[path] = (self._look_up(("text", path, date), read) if is_settled else read())[0]
        return self._texts[path]

    def text_before(self, edit: Edit, path: str) -> str | None:
        """A file as it was when the edit began. None if it has been written on the disk since."""
        own = [it for it in self.state.edits if it.path == path]
        later = [it for it in (edit, *own) if it.path == path and it.serial >= edit.serial]
        if later and (later[0] is edit or self._date_of(path) < edit.began or self._read(path)[0] != later[0].before):
            return later[0].before
        is_as_typed = own and own[-1].serial < edit.serial and own[-1].after == self.text_of(path)
        return self.text_of(path) if is_as_typed or self._date_of(path) < edit.began else None

    def came_from_disk(self, edit: Edit) -> bool:
        """Whether the edit only brought a buffer into step with its file."""
        return self._date_of(edit.path) <= edit.began and self._read(edit.path)[0] == edit.after

    def carry(self, path: str, text: str, start: int, end: int) -> int | None:
        """Where a span of the file's earlier `text` starts now. None if any of it has changed."""
        return diff_of(text, self.text_of(path)).carry(start, end)

    def function_before(self, edit: Edit, offset: int) -> FunctionHeader | None:
        """The function whose parameters held that offset before the edit."""
        find = partial(support_of_file(edit.path).function_at, edit.path, edit.before, offset)
        return self._look_up(("function", edit.serial, offset), find)

    def definition_before(self, edit: Edit, offset: int) -> Definition | None:
        """What the name at that offset defined before the edit."""

        def find() -> Definition | None:
            definition = self.workspace.definition_at(self._buffers_before(edit), edit.path, offset)
            return definition and definition.plain

        return self._look_up(("definition", edit.serial, offset), find)

    def paths_naming(self, name: str) -> set[str]:
        """The workspace's files that spell a name, and some that do not."""
        catalog = self.workspace.catalog
        indexed = self._look_up((name, catalog.version()), partial(catalog.paths_naming, name))
        opened = (path for path, text in self.state.buffers.items() if name in text)
        return {path for path in (*indexed, *opened) if not path.startswith("../")}

    def prose_naming(self, name: str) -> set[str]:
        """The same, of the files that are not source code. The index has their words, and not their names."""
        catalog = self.workspace.catalog

        def find() -> list[str]:
            paths = catalog.prose_with(words_in(name))
            return [it for it in paths if not parsed_language_of(it) and not it.startswith("../")][:_MAX_PROSE_FILES]

        indexed = self._look_up(("prose", name, catalog.version()), find)
        named = (it for it in self.paths_naming(name) if not parsed_language_of(it, self.state.buffers.get(it, "")))
        return {path for path in (*indexed, *named) if name in self.text_of(path)}

    def files_naming(self, choices: Iterable[Sequence[str]]) -> Iterator[str]:
        """The cursor's file, then the next few in its language that spell all the names of one of the choices."""
        here = self.state.path
        yield here
        choices = filter(None, choices if parsed_language_of(here) else ())
        paths = {path for names in choices for path in set.intersection(*map(self.paths_naming, names))} - {here}
        ahead = (path for path in paths if family_of(path) == family_of(here) and not self.is_passed(path, 0))
        yield from sorted(ahead, key=self.order_of_file)[:_MAX_FILES]

    def is_passed(self, path: str, offset: int) -> bool:
        """Whether the user has worked their way past a place: it lies between a recent edit and the cursor's line."""
        first, last = self._stretch_worked
        return first <= (path, offset) < last

    def order_of_file(self, path: str) -> tuple[bool, str]:
        """A key for files: the cursor's, then onwards by name, and round."""
        return path < self.state.path, path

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
        return {**self.state.buffers, **{later.path: later.before for later in since}, edit.path: edit.before}

    def _date_of(self, path: str) -> float:
        try:
            return (self.root / path).stat().st_mtime
        except (OSError, ValueError):
            return 0

    def _read(self, path: str) -> tuple[str]:
        """In a tuple, so that a lookup is weighed by it."""
        try:
            return (read_source(self.root / path) if self.may_read(path) else "",)
        except UnreadableError:
            return ("",)

    def _look_up(self, key: Hashable, find: Callable[[], _Result]) -> _Result:
        if key not in self.lookups:
            self.check()
            self.lookups[key] = find()
        return cast("_Result", self.lookups[key])
