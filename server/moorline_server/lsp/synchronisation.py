"""The notifications that keep the server in step with the editor: its buffers, notebooks, folders and settings."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any

from lsprotocol import types

from moorline_server.lsp.editor import Editor
from moorline_server.lsp.positions import offset_of
from moorline_server.session.documents import Document

# Saving a file of one of these names may change the settings.
_SETTINGS_FILES = ("moorline.toml", "pyproject.toml", "config.toml")


class Synchronisation:
    """Handlers that replace pygls's own, whose documents split lines at form feeds."""

    def __init__(self, editor: Editor, on_change: Callable[[Document, Document], None]) -> None:
        self._editor = editor
        self._documents = editor.documents
        self._on_change = on_change
        self.table: dict[str, Callable[[Any], None]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._change,
            types.TEXT_DOCUMENT_DID_SAVE: self._save,
            types.TEXT_DOCUMENT_DID_CLOSE: lambda params: self._documents.close(params.text_document.uri),
            types.NOTEBOOK_DOCUMENT_DID_OPEN: self._open_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: self._change_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda params: self._documents.close(params.notebook_document.uri),
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._configure,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._change_folders,
        }

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._add(params.text_document)
        self._editor.locate(params.text_document.uri)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._edit(params.text_document, params.content_changes)

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        if posixpath.basename(params.text_document.uri) in _SETTINGS_FILES:
            self._editor.configure()

    def _open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        self._documents.close(notebook.uri)
        self._documents.splice_cells(notebook.uri, 0, 0, [cell.document for cell in notebook.cells])
        for item in params.cell_text_documents:
            self._add(item)
        self._editor.locate(notebook.uri)

    def _change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        cells = params.change.cells
        if cells and (structure := cells.structure):
            array = structure.array
            added = [cell.document for cell in array.cells or ()]
            self._documents.splice_cells(params.notebook_document.uri, array.start, array.delete_count, added)
            for closed in structure.did_close or ():
                self._documents.close(closed.uri)
            for item in structure.did_open or ():
                self._add(item)
        for edit in (cells and cells.text_content) or ():
            self._edit(edit.document, edit.changes)

    def _configure(self, params: types.DidChangeConfigurationParams) -> None:
        settings = params.settings if isinstance(params.settings, dict) else {}
        # Some editors send our settings bare, and some send other servers' too.
        are_ours = not settings.keys().isdisjoint(vars(self._editor.window.settings))
        self._editor.configure(settings.get("moorline", settings if are_ours else None))

    def _change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        event = params.event
        self._editor.change_folders([it.uri for it in event.added], [it.uri for it in event.removed])

    def _add(self, item: types.TextDocumentItem) -> None:
        language = str(getattr(item.language_id, "value", item.language_id))
        self._documents.open(Document(item.uri, language, item.text, item.version))

    def _edit(
        self, which: types.VersionedTextDocumentIdentifier, changes: "Sequence[types.TextDocumentContentChangeEvent]"
    ) -> None:
        if (document := self._documents.get(which.uri)) is None:
            return
        raw = document.raw
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = {(at.line, at.character) for at in (change.range.start, change.range.end)}
                offsets = [offset_of(raw, *end, self._editor.encoding) for end in ends]
                raw = raw[: min(offsets)] + change.text + raw[max(offsets) :]
            else:
                raw = change.text
        self._documents.change(which.uri, raw, which.version)
        self._on_change(document, self._documents.get(which.uri) or document)
        self._editor.window.completer.drop_stale_work()
