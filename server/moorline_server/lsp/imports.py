"""Adding imports over LSP: for a suggestion that was accepted whole, and for text that arrived in any other way."""

import asyncio
from collections.abc import Sequence

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.workspace import Workspace
from moorline_server.lsp.arguments import Range
from moorline_server.lsp.editor import Editor
from moorline_server.session.documents import View

ADD_IMPORTS = "moorline.addImports"
# An editor answers an edit at once. One that never does must not hold up the next import.
_EDIT_SECONDS = 1.0
_LOOKS = 50  # for the edit in the document, within that time


async def add_imports(
    editor: Editor, /, uri: str, imports: list[str] | None = None, range: Range | None = None
) -> None:
    """Add the statements in `imports`, or else those that the text in `range` needs."""
    if imports is None and range is None:
        raise JsonRpcInvalidParams("The argument needs either `imports` or `range`.")
    if imports is None and range and (view := _view(editor, uri)):
        start = editor.context_at(view, range.start.to_lsp())
        end = editor.context_at(view, range.end.to_lsp())
        imports = await editor.look_up(view.project, lambda resolver: _needed(resolver, start, end))
    async with editor.editing:  # each edit starts from the text that the last one left, so no import is added twice
        view = _view(editor, uri)
        if view and (edits := import_edits(view.path, view.document.text, imports or ())):
            params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(changes={uri: edits}), "Add the import")
            reply = asyncio.wrap_future(editor.server.workspace_apply_edit(params))
            await asyncio.wait([reply], timeout=_EDIT_SECONDS)
            await _arrival_of(edits[0].new_text, editor, uri)


def import_edits(path: str, text: str, statements: Sequence[str]) -> list[types.TextEdit]:
    return [
        types.TextEdit(types.Range(types.Position(edit.start, 0), types.Position(edit.end, 0)), edit.text)
        for edit in (edits_for(path, text, statements) if statements else ())
    ]


async def _arrival_of(lines: str, editor: Editor, uri: str) -> None:
    """VS Code answers an edit before it tells of the change that the edit made."""
    for _ in range(_LOOKS):
        if (view := _view(editor, uri)) is None or lines in view.document.text:
            return
        await asyncio.sleep(_EDIT_SECONDS / _LOOKS)


def _needed(resolver: Resolver, start: CursorContext, end: CursorContext) -> list[str]:
    """The rest of the line is read too, since it shows how a name is used."""
    workspace = Workspace(resolver)
    workspace.move_to(start, Snapshot(dict(resolver.sources.buffers)))
    return workspace.semantics_at(start).imports_for(start.statement, end.prefix[len(start.prefix) :] + end.line_suffix)


def _view(editor: Editor, uri: str) -> View | None:
    return editor.view(uri) if editor.documents.get(uri) else None
