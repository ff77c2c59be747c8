"""The check of a command's argument, which comes before any work."""

import asyncio
from types import SimpleNamespace

import pytest
from lsprotocol.types import ExecuteCommandParams
from pygls.exceptions import JsonRpcInvalidParams

from moorline_server.lsp.commands import commands_of, execute
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.next_edits import NextEdits


def run(name, argument):
    editor = Editor(None)
    editor.window = SimpleNamespace(projects=[])
    return asyncio.run(
        execute(commands_of(editor, NextEdits(editor)), ExecuteCommandParams(f"moorline.{name}", [argument]))
    )


@pytest.mark.parametrize(
    ("name", "argument", "told"),
    [
        ("search", None, "`query`"),
        ("search", {"query": ["secret"]}, "`query`"),
        ("search", {"query": "secret", "limit": True}, "`limit`"),
        ("search", "secret", "an object"),
        ("symbol", {"name": "x", "relation": "secret"}, "`relation`"),
        ("change", {"action": "secret"}, "`action`"),
        ("change", {"action": "skip", "sites": "secret"}, "`sites`"),
        ("reindex", {"rebuild": "secret"}, "`rebuild`"),
        ("addImports", {"uri": "secret"}, "`imports` or `range`"),
        ("addImports", {"uri": "secret", "range": {"start": {"line": -1}}}, "`range.start.line`"),
    ],
)
def test_a_wrong_key_is_named_and_its_value_is_not(name, argument, told):
    with pytest.raises(JsonRpcInvalidParams) as refusal:
        run(name, argument)
    assert (told in refusal.value.message, "secret" in refusal.value.message) == (True, False)


def test_null_means_the_default_and_unknown_keys_are_ignored():
    assert run("symbol", {"name": "x", "relation": "callers", "depth": None, "editor": 1, "later": 2}) == []
