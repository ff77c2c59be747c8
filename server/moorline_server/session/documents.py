"""The buffers that are open, and how each is named and seen inside its project. Does no I/O."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from moorline_indexer.syntax.languages import PLAIN_TEXT, extension_for, language_of, parsed_language_of
from moorline_indexer.workspace.reading import MAX_SOURCE_BYTES, normalize
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.session.project import Project

# The name made up for a buffer with no file goes into prompts, and an editor's own can be very long.
_MAX_NAME_CHARACTERS = 60
# Only minified code and data have such a line, and reading it again at every key would hold a core.
MAX_BUFFER_LINE_CHARACTERS = 100_000


@dataclass(frozen=True)
class Document:
    """One version of a buffer's text."""

    uri: str
    language: str  # the editor's name for it
    raw: str  # as the editor has it
    version: int | None = None  # the editor's count; None for a file that was read from the disk

    @cached_property
    def text(self) -> str:
        is_normal = self.raw.isascii() and "\r" not in self.raw  # far quicker to see than to make so, at every key
        return self.raw if is_normal else normalize(self.raw)

    @cached_property
    def limit(self) -> str:
        """The limit that the text is past, in words. Such a buffer is kept in step, and nothing more."""
        if len(self.raw) > MAX_SOURCE_BYTES:
            return f"it has over {MAX_SOURCE_BYTES:,} characters"
        start = 0
        while len(self.text) - start > MAX_BUFFER_LINE_CHARACTERS:
            if not (start := self.text.rfind("\n", start, start + MAX_BUFFER_LINE_CHARACTERS + 1) + 1):
                return f"it has a line of over {MAX_BUFFER_LINE_CHARACTERS:,} characters"
        return ""


@dataclass(frozen=True)
class View:
    """A buffer as its project sees it. A notebook's cell comes after the cells above it."""

    document: Document
    project: Project
    path: str
    text: str
    first_row: int = 0  # of the buffer itself, in `text`


class Documents:
    """The open buffers and notebooks, by URI. One thread changes them; `get` and `opened_as` are safe on any.

    Following links takes I/O, so a buffer's file is told to `locate` a moment after the buffer has opened.
    Until then the buffer has no view and is in no snapshot: it might be a link to a secret file.
    """

    def __init__(self) -> None:
        self._open: dict[str, Document] = {}  # most recently edited last
        self._notebooks: dict[str, list[str]] = {}  # the cells of each, in order
        self._files: dict[str, Path | None] = {}  # of the buffers and notebooks that have been located

    def get(self, uri: str) -> Document | None:
        return self._open.get(uri)

    def open(self, document: Document) -> None:
        self._open[document.uri] = document

    def change(self, uri: str, raw: str, version: int) -> None:
        self._open[uri] = replace(self._open.pop(uri), raw=raw, version=version)

    def close(self, uri: str) -> None:
        """A notebook takes its cells with it."""
        for each in (uri, *self._notebooks.pop(uri, ())):
            self._open.pop(each, None)
            self._files.pop(each, None)

    def splice_cells(self, notebook: str, start: int, count: int, cells: list[str]) -> None:
        """Put `cells` in the place of `count` others. The first call opens the notebook."""
        self._notebooks.setdefault(notebook, [])[start : start + count] = cells

    def locate(self, uri: str, file: Path | None) -> None:
        """Learn the real file of a buffer or a notebook, or that it has none."""
        if uri in self._open or uri in self._notebooks:
            self._files[uri] = file

    def owner_of(self, uri: str) -> str:
        """What is saved as a file: a cell's notebook, or else the buffer itself."""
        return next((notebook for notebook, cells in self._notebooks.items() if uri in cells), uri)

    def is_located(self, uri: str) -> bool:
        return self.owner_of(uri) in self._files

    def file_behind(self, uri: str) -> Path | None:
        return self._files.get(self.owner_of(uri))

    def opened_as(self, file: Path) -> Document | None:
        return next((self._open.get(uri) for uri, its_file in list(self._files.items()) if its_file == file), None)

    def view(self, document: Document, project: Project) -> View:
        owner = self.owner_of(document.uri)
        file = self.file_behind(document.uri)
        made_up = re.sub(r"[^\w.-]+", "-", posixpath.basename(unquote(owner)))[-_MAX_NAME_CHARACTERS:]
        path = normalize(project.path_of(file)) if file else f"unsaved-{made_up}"
        has_no_extension = owner != document.uri or not file or "." not in posixpath.basename(path)
        if has_no_extension and language_of(path, document.text) is PLAIN_TEXT:
            path += extension_for(document.language)
        above = "".join(cell.text + "\n" for cell in self._cells_above(document))
        return View(document, project, path, above + document.text, above.count("\n"))

    def cells_before(self, view: View) -> list[View]:
        """The views of a cell's notebook, up to itself. For a file, that file alone."""
        return [*(self.view(cell, view.project) for cell in self._cells_above(view.document)), view]

    def versions(self) -> dict[str, int | None]:
        return {uri: document.version for uri, document in self._open.items()}

    def snapshot(self, project: Project, *, with_prose: bool = False) -> Snapshot:
        """The project's open code. Finding out which of them the index leaves out takes I/O: see `Project.visible`."""
        buffers = {}
        for uri, document in self._open.items():
            if (file := self._files.get(uri)) and file.is_relative_to(project.root) and not document.limit:
                path = normalize(project.path_of(file))
                if with_prose or parsed_language_of(path, document.text):
                    buffers[path] = document.text
        return Snapshot(buffers, project.index_version)

    def _cells_above(self, document: Document) -> list[Document]:
        order = self._notebooks.get(self.owner_of(document.uri), [])
        above = order[: order.index(document.uri)] if document.uri in order else []
        return [cell for cell in map(self._open.get, above) if cell and cell.language == document.language]
