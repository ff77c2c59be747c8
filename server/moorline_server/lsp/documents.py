"""The buffers that are open, and how each is named and seen inside its project."""

import os
import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from moorline_indexer.syntax.languages import PLAIN_TEXT, extension_for, language_of, parsed_language_of
from moorline_indexer.workspace.reading import MAX_SOURCE_BYTES, normalize
from moorline_server.lsp.positions import column_of, offset_of
from moorline_server.session.project import Project


def file_of(uri: str) -> Path | None:
    """With links resolved, as a project's root is."""
    try:
        parts = urlsplit(uri)
        path = unquote(parts.path, errors="surrogateescape")
        if os.name == "nt":
            path = f"//{parts.netloc}{path}" if parts.netloc else path.lstrip("/")
        return Path(os.path.realpath(path)) if parts.scheme.lower() == "file" and path else None
    except ValueError:
        return None


@dataclass(frozen=True)
class Document:
    uri: str
    language: str
    raw: str  # as the editor has it
    file: Path | None

    @cached_property
    def text(self) -> str:
        return normalize(self.raw)


@dataclass(frozen=True)
class View:
    """A buffer as its project sees it. A notebook's cell comes after the cells above it."""

    document: Document
    project: Project
    path: str
    text: str
    first_row: int = 0  # of the buffer itself, in `text`

    def place_of(self, position: types.Position, encoding: str) -> tuple[int, int]:
        """Row and column in `text`. A position past the end means the end."""
        lines = self.document.text.split("\n")
        if position.line >= len(lines):
            return self.first_row + len(lines) - 1, len(lines[-1])
        return self.first_row + position.line, column_of(lines[position.line], position.character, encoding)


class Documents:
    def __init__(self) -> None:
        self.encoding = "utf-16"
        self._open: dict[str, Document] = {}  # most recently edited last
        self._notebooks: dict[str, list[str]] = {}
        self._shared: dict[tuple[Project, str], bool] = {}

    def get(self, uri: str) -> Document | None:
        return self._open.get(uri)

    def open(self, item: types.TextDocumentItem) -> None:
        language = str(getattr(item.language_id, "value", item.language_id))
        self._open[item.uri] = Document(item.uri, language, item.text, file_of(item.uri))
        self._shared.clear()

    def change(self, uri: str, changes: "list[types.TextDocumentContentChangeEvent]") -> None:
        if (document := self._open.pop(uri, None)) is None:
            return
        raw = document.raw
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = (change.range.start, change.range.end)
                start, end = sorted(offset_of(raw, at.line, at.character, self.encoding) for at in ends)
                raw = raw[:start] + change.text + raw[end:]
            else:
                raw = change.text
        self._open[uri] = Document(uri, document.language, raw, document.file)

    def close(self, uri: str) -> None:
        self._open.pop(uri, None)

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        self._notebooks[params.notebook_document.uri] = [cell.document for cell in params.notebook_document.cells]
        for item in params.cell_text_documents:
            self.open(item)

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        cells, order = params.change.cells, self._notebooks.setdefault(params.notebook_document.uri, [])
        if cells and (structure := cells.structure):
            start = structure.array.start
            order[start : start + structure.array.delete_count] = [it.document for it in structure.array.cells or ()]
            for closed in structure.did_close or ():
                self.close(closed.uri)
            for item in structure.did_open or ():
                self.open(item)
        for edit in (cells and cells.text_content) or ():
            self.change(edit.document.uri, list(edit.changes))

    def close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> None:
        for uri in self._notebooks.pop(params.notebook_document.uri, []):
            self.close(uri)

    def file_behind(self, document: Document) -> Path | None:
        notebook = self._notebook_of(document.uri)
        return file_of(notebook) if notebook else document.file

    def view(self, document: Document, project: Project) -> View:
        notebook, file = self._notebook_of(document.uri), self.file_behind(document)
        unsaved_name = re.sub(r"[^\w.-]+", "-", posixpath.basename(unquote(notebook or document.uri)))[-60:]
        path = normalize(project.path_of(file)) if file else f"unsaved-{unsaved_name}"
        if language_of(path) is PLAIN_TEXT and (notebook or not file or "." not in posixpath.basename(path)):
            path += extension_for(document.language)
        order = self._notebooks.get(notebook, [document.uri])
        earlier = filter(None, map(self._open.get, order[: order.index(document.uri)]))
        above = "".join(cell.text + "\n" for cell in earlier if cell.language == document.language)
        return View(document, project, path, above + document.text, above.count("\n"))

    def cells_before(self, view: View) -> list[View]:
        """The views of a cell's notebook, up to itself. For a file, that file alone."""
        order = self._notebooks.get(self._notebook_of(view.document.uri), [view.document.uri])
        cells = filter(None, map(self._open.get, order[: order.index(view.document.uri) + 1]))
        return [self.view(cell, view.project) for cell in cells if cell.language == view.document.language]

    def buffers(self, project: Project) -> dict[str, str]:
        """The project's open files, by path. What the index would leave out is left out here too."""
        buffers = {}
        for document in list(self._open.values()):
            if document.file and len(document.raw) <= MAX_SOURCE_BYTES:
                path = normalize(project.path_of(document.file))
                if (is_shared := self._shared.get((project, path))) is None:
                    is_shared = self._shared[project, path] = bool(parsed_language_of(path)) and project.would_index(
                        path
                    )
                if is_shared and not project.catalog.is_set_aside(path):
                    buffers[path] = document.text
        return buffers

    def opened_as(self, file: Path) -> Document | None:
        return next((document for document in list(self._open.values()) if document.file == file), None)

    def _notebook_of(self, uri: str) -> str:
        return next((notebook for notebook, cells in self._notebooks.items() if uri in cells), "")
