"""Suggestions over LSP: as ghost text, or for editors without it, as an entry in the completion list."""

import asyncio

from lsprotocol import types

from moorline_indexer.workspace.reading import MAX_LINE_CHARACTERS, MAX_SOURCE_BYTES, normalize
from moorline_server.analysis.imports import insertion_for
from moorline_server.completion.site import Site
from moorline_server.completion.slots import cut_last_name
from moorline_server.completion.suggestion import Choice, Request, Suggestion
from moorline_server.lsp.documents import View
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.positions import units_of
from moorline_server.models.backend import StoppedError

ADD_IMPORTS = "moorline.addImports"


async def inline_completion(editor: Editor, params: types.InlineCompletionParams) -> types.InlineCompletionList:
    if (view := editor.view(params.text_document.uri)) is None:
        return types.InlineCompletionList([])
    encoding, selected = editor.documents.encoding, params.context.selected_completion_info
    site = Site.at(view.path, view.text, *view.place_of(params.position, encoding))
    span, lead = _span(editor, view, site, 0), ""
    if selected:  # an editor hides what does not extend the entry that its own list has selected
        ends = (selected.range.start, selected.range.end)
        start, end = (Site.at(view.path, view.text, *view.place_of(at, encoding)) for at in ends)
        span, lead = selected.range, normalize(selected.text)
        site = Site(view.path, start.before + lead, end.after)
    is_explicit = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
    items = []
    for choice in await _choices(editor, view, site, is_explicit=is_explicit):
        arguments = [{"uri": view.document.uri, "imports": _statements(choice)}]
        command = types.Command("Add the import", ADD_IMPORTS, arguments=arguments) if choice.imports else None
        items.append(types.InlineCompletionItem(lead + choice.text, range=span, command=command))
    return types.InlineCompletionList(items)


async def completion(editor: Editor, params: types.CompletionParams) -> types.CompletionList:
    """A list holds nothing in the way of typing, so it always gets the best guess."""
    if (view := editor.view(params.text_document.uri)) is None:
        return types.CompletionList(is_incomplete=False, items=[])
    site = Site.at(view.path, view.text, *view.place_of(params.position, editor.documents.encoding))
    word = cut_last_name(site.typed)[1]
    items = [
        types.CompletionItem(
            label=(word + choice.text).strip().partition("\n")[0],
            kind=types.CompletionItemKind.Text,
            detail="Moorline",
            filter_text=word + choice.text,
            sort_text=f"{rank:02}",
            preselect=not rank,
            insert_text_format=types.InsertTextFormat.PlainText,
            insert_text_mode=types.InsertTextMode.AsIs,
            text_edit=types.TextEdit(_span(editor, view, site, len(word)), word + choice.text),
            additional_text_edits=_import_edits(view.path, view.document.text, _statements(choice)),
        )
        for rank, choice in enumerate(await _choices(editor, view, site, is_explicit=True))
    ]
    return types.CompletionList(is_incomplete=True, items=items)


def add_imports(editor: Editor, uri: str, statements: list[str]) -> None:
    view = editor.view(uri) if editor.documents.get(uri) else None
    if view and (edits := _import_edits(view.path, view.document.text, statements)):
        edit = types.WorkspaceEdit(changes={uri: edits})
        editor.server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, "Add the import"))


async def _choices(editor: Editor, view: View, site: Site, *, is_explicit: bool) -> tuple[Choice, ...]:
    window, project = editor.window, view.project
    if len(view.text) > MAX_SOURCE_BYTES or len(site.typed) + len(site.rest) > MAX_LINE_CHARACTERS:
        window.completer.last = Suggestion(reason="This file, or this line, is too long to be completed.")
        return ()
    buffers = {path: text for path, text in editor.documents.buffers(project).items() if path != view.path}
    future = window.completer.suggest(project, Request(site, is_explicit, buffers, project.settings.eagerness))
    project.attend_to(view.path)
    try:
        return (await asyncio.wrap_future(future)).choices
    except StoppedError:
        return ()


def _span(editor: Editor, view: View, site: Site, back: int) -> types.Range:
    """From `back` characters before the cursor up to it."""
    row, encoding = site.row - view.first_row, editor.documents.encoding
    texts = (site.typed[: len(site.typed) - back], site.typed)
    start, end = (types.Position(row, units_of(text, encoding)) for text in texts)
    return types.Range(start, end)


def _statements(choice: Choice) -> list[str]:
    return [found.statement for found in choice.imports]


def _import_edits(path: str, text: str, statements: list[str]) -> list[types.TextEdit]:
    row, lines = insertion_for(path, text, statements) if statements else (0, "")
    return [types.TextEdit(types.Range(types.Position(row, 0), types.Position(row, 0)), lines)] if lines else []
