"""Adding imports over LSP: for a suggestion that was accepted whole, and for text that arrived in any other way."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from lsprotocol import types

from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.workspace import Workspace
from moorline_server.lsp.arguments import AddImports
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.navigation import Navigation
from moorline_server.session.documents import View

ADD_IMPORTS = "moorline.addImports"
# An editor answers an edit at once. One that never does must not hold up the next import.
_EDIT_SECONDS = 1.0
# Each edit is worked out from the text that the one before it left, so that no import is added twice.
_TURNS = WeakKeyDictionary[Editor, asyncio.Lock]()


async def add_imports(editor: Editor, navigation: Navigation, options: Mapping[str, Any]) -> None:
    """The argument is `{uri, imports}` with the statements, or `{uri, range}` with where the new text stands."""
    given = AddImports.read(options)
    statements = given.imports
    if given.range and statements is None and (view := _view(editor, given.uri)):
        ends = (editor.place_of(view, it.to_lsp()) for it in (given.range.start, given.range.end))
        start, end = (CursorContext.at(view.path, view.text, *it) for it in ends)
        statements = await navigation.look_up(view.project, lambda resolver: _needed(resolver, start, end))
    async with _TURNS.setdefault(editor, asyncio.Lock()):
        view = _view(editor, given.uri)
        if view and (edits := import_edits(view.path, view.document.text, statements or ())):
            params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(changes={given.uri: edits}), "Add the import")
            reply = asyncio.wrap_future(editor.server.workspace_apply_edit(params))
            await asyncio.wait([reply], timeout=_EDIT_SECONDS)


def import_edits(path: str, text: str, statements: Sequence[str]) -> list[types.TextEdit]:
    return [
        types.TextEdit(types.Range(types.Position(edit.start, 0), types.Position(edit.end, 0)), edit.text)
        for edit in (edits_for(path, text, statements) if statements else ())
    ]


def _needed(resolver: Resolver, start: CursorContext, end: CursorContext) -> list[str]:
    """The rest of the line is read too, since it shows how a name is used."""
    workspace = Workspace(resolver)
    workspace.move_to(start, Snapshot(dict(resolver.sources.buffers)))
    return workspace.semantics_at(start).imports_for(start.statement, end.prefix[len(start.prefix) :] + end.line_suffix)


def _view(editor: Editor, uri: str) -> View | None:
    return editor.view(uri) if editor.documents.get(uri) else None
