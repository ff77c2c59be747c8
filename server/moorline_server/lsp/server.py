"""Wire the protocol to the features, and run it on standard input and output."""

import logging
import os
import posixpath
import signal
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from moorline_server.lsp import suggestions
from moorline_server.lsp.commands import Commands
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.monitor import Monitor
from moorline_server.lsp.navigation import Navigation

_EVERY_NOTEBOOK = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook(notebook="*")])
_SETTINGS_FILES = ("moorline.toml", "pyproject.toml", "config.toml")


def serve(reader: BinaryIO, writer: BinaryIO) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    for handler in logging.getLogger().handlers:
        handler.addFilter(_holds_no_message)
    editor = Editor(LanguageServer("moorline", version("moorline"), notebook_document_sync=_EVERY_NOTEBOOK))
    has_shut_down = False

    def shut_down(_params: None) -> None:
        nonlocal has_shut_down
        has_shut_down = True

    def leave(*_arguments: object) -> None:
        """Threads inside llama.cpp or a download would hold up an ordinary exit."""
        editor.window.close()
        os._exit(0 if has_shut_down else 1)

    editor.server.feature(types.SHUTDOWN)(shut_down)
    editor.server.feature(types.EXIT)(leave)
    signal.signal(signal.SIGTERM, leave)
    _add_features(editor, Monitor(editor, leave))
    _add_synchronisation(editor)
    editor.server.shutdown = leave  # type: ignore[method-assign]  # what pygls calls when its input ends
    editor.server.start_io(reader, writer)


def _add_features(editor: Editor, monitor: Monitor) -> None:
    server, navigation = editor.server, Navigation(editor)
    commands = Commands(editor, navigation, monitor)

    def add(method: str, handler: Callable[[Any], Any], options: object = None) -> None:
        async def handle(params: Any) -> Any:
            return await handler(params)

        server.feature(method, options)(handle)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        editor.start(params)
        abilities = params.capabilities.text_document
        if not (abilities and abilities.inline_completion):
            options = types.CompletionOptions(trigger_characters=[".", "("])
            add(types.TEXT_DOCUMENT_COMPLETION, partial(suggestions.completion, editor), options)

    server.feature(types.INITIALIZED)(lambda _params: monitor.start())
    inline = partial(suggestions.inline_completion, editor)
    add(types.TEXT_DOCUMENT_INLINE_COMPLETION, inline, types.InlineCompletionOptions())
    add(types.TEXT_DOCUMENT_DEFINITION, navigation.definition)
    add(types.TEXT_DOCUMENT_REFERENCES, navigation.references)
    add(types.WORKSPACE_SYMBOL, navigation.symbols)
    server.protocol.fm.commands.update(commands.table)
    server.protocol.fm.add_builtin_feature(types.WORKSPACE_EXECUTE_COMMAND, commands.execute)


def _add_synchronisation(editor: Editor) -> None:
    """These replace pygls's own handlers, whose documents split lines at form feeds."""
    server, documents = editor.server, editor.documents

    def change(params: types.DidChangeTextDocumentParams) -> None:
        documents.change(params.text_document.uri, list(params.content_changes))
        editor.window.completer.drop_stale_work()

    def open_document(params: types.DidOpenTextDocumentParams) -> None:
        documents.open(params.text_document)
        if view := editor.view(params.text_document.uri):
            view.project.attend_to(view.path)

    replace = server.protocol.fm.add_builtin_feature
    replace(types.TEXT_DOCUMENT_DID_OPEN, open_document)
    replace(types.TEXT_DOCUMENT_DID_CHANGE, change)
    replace(types.TEXT_DOCUMENT_DID_CLOSE, lambda params: documents.close(params.text_document.uri))
    replace(types.NOTEBOOK_DOCUMENT_DID_OPEN, documents.open_notebook)
    replace(types.NOTEBOOK_DOCUMENT_DID_CHANGE, documents.change_notebook)
    replace(types.NOTEBOOK_DOCUMENT_DID_CLOSE, documents.close_notebook)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def save(params: types.DidSaveTextDocumentParams) -> None:
        if posixpath.basename(params.text_document.uri) in _SETTINGS_FILES:
            editor.window.configure()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configure(params: types.DidChangeConfigurationParams) -> None:
        settings = params.settings if isinstance(params.settings, dict) else {}
        are_ours = not settings.keys().isdisjoint(vars(editor.window.settings))  # some editors send other servers' too
        editor.window.configure(given=settings.get("moorline", settings if are_ours else None))

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            editor.folders.pop(folder.uri, None)
        editor.add_folders([folder.uri for folder in params.event.added])
        editor.window.configure(roots=list(editor.folders.values()))


def _holds_no_message(record: logging.LogRecord) -> bool:
    """pygls quotes whole messages, and so the user's code, in some of its errors."""
    if record.exc_info and isinstance(record.exc_info[1], JsonRpcException):
        return False  # the client is told of it
    if record.name.startswith("pygls"):
        record.msg, record.args = str(record.msg).partition("%")[0], ()
    return True
