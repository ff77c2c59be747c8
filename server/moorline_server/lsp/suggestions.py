"""Suggestions over LSP: as ghost text, or for editors without it, as an entry in the completion list."""

import asyncio
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from lsprotocol import types

from moorline_indexer.workspace.reading import normalize
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.suggestion import Choice, Request, Suggestion
from moorline_server.languages.registry import support_for
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.imports import ADD_IMPORTS, import_edits
from moorline_server.lsp.member_lists import Answer
from moorline_server.lsp.positions import units_of
from moorline_server.models.backend import StoppedError
from moorline_server.session.documents import View

REFRESH = "moorline/refresh"


async def inline_completion(editor: Editor, params: types.InlineCompletionParams) -> types.InlineCompletionList:
    if (view := editor.view(params.text_document.uri)) is None:
        return types.InlineCompletionList([])
    context = editor.context_at(view, params.position)
    start = end = context
    lead = ""
    if selected := params.context.selected_completion_info:  # an editor hides what does not extend its list's entry
        start, end = (editor.context_at(view, at) for at in (selected.range.start, selected.range.end))
        lead = normalize(selected.text)
        context = CursorContext(view.path, start.prefix + lead, end.suffix)
    is_explicit = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
    items = []
    with editor.window.next_editor.giving_way():
        # With an entry selected, VS Code shows only an item whose range is that entry's. LSP4IJ would keep
        # the text that a range covers after the cursor.
        may_replace = not selected and not editor.server.is_plain
        choices = await _choices(editor, view, context, is_explicit=is_explicit, may_replace=may_replace)
    for choice in choices:
        arguments = [{"uri": view.document.uri, "imports": list(choice.imports)}]
        command = types.Command("Add the import", ADD_IMPORTS, arguments=arguments) if choice.imports else None
        span = types.Range(_position(editor, view, start, 0), _position(editor, view, end, choice.replaces))
        items.append(types.InlineCompletionItem(lead + choice.text, range=span, command=command))
    return types.InlineCompletionList(items)


async def completion(editor: Editor, params: types.CompletionParams) -> types.CompletionList:
    """Suggestions as entries of the editor's list. A list is never in the way, so it always gets the best guess.

    No entry is preselected, which Helix would rank above what other servers know for certain.
    """
    if (view := editor.view(params.text_document.uri)) is None:
        return types.CompletionList(is_incomplete=False, items=[])
    context = editor.context_at(view, params.position)
    word = cut_last_name(context.line_prefix)[1]
    span = types.Range(_position(editor, view, context, -len(word)), _position(editor, view, context, 0))
    line_end = "\r\n" if "\r\n" in view.document.raw else "\n"

    def with_line_ends(edit: types.TextEdit) -> types.TextEdit:
        """The file's own, since Helix inserts them as they come."""
        return types.TextEdit(edit.range, edit.new_text.replace("\n", line_end))

    items = [
        types.CompletionItem(
            label=(word + choice.text).strip().partition("\n")[0],
            kind=types.CompletionItemKind.Text,
            detail="Moorline",
            filter_text=word + choice.text,
            sort_text=f"{rank:02}",
            insert_text_format=types.InsertTextFormat.PlainText,
            insert_text_mode=types.InsertTextMode.AsIs,
            text_edit=with_line_ends(types.TextEdit(span, word + choice.text)),
            additional_text_edits=[*map(with_line_ends, import_edits(view.path, view.document.text, choice.imports))],
        )
        for rank, choice in enumerate(await _choices(editor, view, context, is_explicit=True, may_replace=False))
    ]
    return types.CompletionList(is_incomplete=True, items=items)


async def _choices(
    editor: Editor, view: View, context: CursorContext, *, is_explicit: bool, may_replace: bool
) -> tuple[Choice, ...]:
    completer = editor.window.completer
    project = view.project
    if limit := editor.check_limits(view, context):
        completer.last = Suggestion(reason=limit)
        return ()
    if not (is_explicit or project.settings.automatic):
        completer.last = Suggestion(reason="Moorline waits to be asked, because `automatic` is off.")
        return ()

    settings = project.settings
    edits = editor.window.next_editor.history_of(project).edits
    snapshot = replace(editor.documents.snapshot(project), edits=edits)
    keystrokes = editor.window.keystrokes.at(view.path, cursor := len(context.prefix))
    request = Request(context, is_explicit, snapshot, settings.eagerness, may_replace, settings.in_comments, keystrokes)
    asked = time.monotonic()
    project.attend_to(view.path)
    try:
        suggestion = await _suggest(editor, view, request)
    except StoppedError:
        return ()
    if editor.window.keystrokes.time == keystrokes.time:
        editor.window.keystrokes = keystrokes.after_reply(cursor, suggestion.text)
    if (model := completer.host.status).state == "ready":
        editor.window.stats.suggested(model.name, view.path, context.prefix, suggestion.text, time.monotonic() - asked)
    return suggestion.choices


async def _suggest(editor: Editor, view: View, request: Request) -> Suggestion:
    """If the editor's list of members comes before the suggestion, that starts over with it, at little loss."""
    loop = asyncio.get_running_loop()
    window = editor.window

    def on_growth() -> None:
        loop.call_soon_threadsafe(editor.server.notify_plugin, REFRESH)

    def submit(listed: ListedMembers | None) -> Future[Suggestion]:
        told = replace(request, listed=listed)
        return window.completer.suggest(view.project, told, None if editor.server.is_plain else on_growth)

    def on_a_late_list(answer: Answer) -> None:
        if not answer.cancelled() and answer.result() and window.keystrokes.time == request.keystrokes.time:
            on_growth()

    answer = _members_for(editor, view, request.context)
    future = submit(answer.result() if answer and answer.done() else None)
    waiting = asyncio.wrap_future(future)
    if answer is None or answer.done():
        return await waiting
    try:
        both: list[asyncio.Future[Any]] = [waiting, answer]
        await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        if not future.done() and (listed := answer.result()):
            waiting.cancel()
            return await asyncio.wrap_future(submit(listed))
        if not (suggestion := await waiting).text:
            answer.add_done_callback(on_a_late_list)
        return suggestion
    finally:
        waiting.cancel()  # `asyncio.wait` does not pass a cancellation on


def _members_for(editor: Editor, view: View, context: CursorContext) -> Answer | None:
    is_wanted = view.project.settings.retrieval and not support_for(context.language).resolves_members
    if not (is_wanted and editor.member_lists.are_offered):
        return None
    name_start = _position(editor, view, context, -len(cut_last_name(context.line_prefix)[1]))
    return editor.member_lists.for_cursor(view.document.uri, context, name_start)


def _position(editor: Editor, view: View, context: CursorContext, shift: int) -> types.Position:
    """The position `shift` characters after the cursor, on its line."""
    line = (context.line_prefix + context.line_suffix)[: len(context.line_prefix) + shift]
    return types.Position(context.row - view.first_row, units_of(line, editor.encoding))
