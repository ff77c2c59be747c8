"""Wire the protocol to the features, and run it on standard input and output."""

import gc
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from concurrent import futures
from functools import partial
from importlib.metadata import version
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcRequestCancelled

from moorline_indexer.errors import MoorlineError
from moorline_server.lsp import commands, navigation, suggestions
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.next_edits import NEXT_EDIT, OUTCOME, NextEdits
from moorline_server.lsp.protocol import Server
from moorline_server.lsp.synchronisation import Synchronisation
from moorline_server.models.backend import StoppedError
from moorline_server.session.background import in_background
from moorline_server.session.watches import watch_editor

_Handler = Callable[[Any], Awaitable[object]]
# Whatever its kind, a notebook's cells are code in some language.
_EVERY_NOTEBOOK = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook(notebook="*")])
# Time for a keeper to put its files away. One that is stalled does not keep the server alive.
_LEAVE_SECONDS = 6.0


def serve(reader: BinaryIO, writer: BinaryIO, *, is_plain: bool = False) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    for handler in logging.getLogger().handlers:
        handler.addFilter(_holds_no_message)
    editor = Editor(server := Server("moorline", version("moorline"), _EVERY_NOTEBOOK, is_plain=is_plain))
    _add_features(editor, next_edits := NextEdits(editor))
    for method, notified in Synchronisation(editor, next_edits.changed).table.items():
        server.protocol.fm.add_builtin_feature(method, notified)
    server.feature(types.EXIT)(lambda _params: _leave(editor))
    signal.signal(signal.SIGTERM, lambda *_: _leave(editor))
    server.shutdown = partial(_leave, editor)  # type: ignore[method-assign]  # what pygls calls when its input ends
    gc.freeze()  # a full collection would otherwise walk all that the imports made, in the middle of a suggestion
    server.start_io(reader, writer)


def _add_features(editor: Editor, next_edits: NextEdits) -> None:
    server = editor.server

    def add(method: str, handler: _Handler, options: object = None) -> None:
        server.feature(method, options)(_as_request(editor, handler))

    @server.feature(types.INITIALIZE)
    async def initialize(params: types.InitializeParams) -> None:
        try:
            await editor.start(params)
        except Exception:
            server.protocol.stop_holding()
            raise
        abilities = params.capabilities.text_document
        if not (server.is_plain or (abilities and abilities.inline_completion)):
            options = types.CompletionOptions(trigger_characters=[".", "("])
            add(types.TEXT_DOCUMENT_COMPLETION, partial(suggestions.completion, editor), options)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        editor.reporter.start()
        if server.process_id:
            watch_editor(server.process_id, partial(_leave, editor))

    inline = partial(suggestions.inline_completion, editor)
    # The options must not be empty: Emacs may read an empty object as null, and so as no support.
    add(types.TEXT_DOCUMENT_INLINE_COMPLETION, inline, types.InlineCompletionOptions(work_done_progress=False))
    add(NEXT_EDIT, next_edits.offer)
    server.feature(OUTCOME)(lambda params: next_edits.outcome(params))
    server.feature(types.WINDOW_WORK_DONE_PROGRESS_CANCEL)(lambda params: editor.reporter.cancel(params.token))
    add(types.TEXT_DOCUMENT_DEFINITION, partial(navigation.definition, editor))
    add(types.TEXT_DOCUMENT_REFERENCES, partial(navigation.references, editor))
    add(types.WORKSPACE_SYMBOL, partial(navigation.symbols, editor))
    table = commands.commands_of(editor, next_edits)
    server.protocol.fm.commands.update(table)
    execute = _as_request(editor, partial(commands.execute, table))
    server.protocol.fm.add_builtin_feature(types.WORKSPACE_EXECUTE_COMMAND, execute)


def _as_request(editor: Editor, handler: _Handler) -> _Handler:
    """Have ready what the handler needs from the disk, and turn its failures into the protocol's."""

    async def handle(params: Any) -> object:
        try:
            await editor.prepare(params.text_document.uri if hasattr(params, "text_document") else "")
            return await handler(params)
        except MoorlineError as error:
            raise JsonRpcException(str(error), int(types.LSPErrorCodes.RequestFailed)) from None
        except StoppedError:
            raise JsonRpcRequestCancelled("A newer request took this one's place.") from None

    return handle


def _leave(editor: Editor) -> NoReturn:
    """Threads inside llama.cpp or a download would hold up an ordinary exit."""
    if hasattr(editor, "window"):
        futures.wait([in_background("close", editor.window.close)], _LEAVE_SECONDS)
    os._exit(0 if editor.server.protocol.has_shut_down else 1)


def _holds_no_message(record: logging.LogRecord) -> bool:
    """pygls quotes whole messages, and so the user's code, in some of its errors."""
    if record.exc_info and isinstance(record.exc_info[1], JsonRpcException):
        return False  # the client is told of it
    if str(record.msg).startswith("Cancel notification for unknown"):
        return False  # at most keys, the reply and its cancellation cross
    if record.name.startswith("pygls"):
        record.msg = str(record.msg).partition("%")[0]
        record.args = ()
    return True
