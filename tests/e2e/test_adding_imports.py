"""Imports for text that did not arrive by accepting a whole suggestion."""

import pytest

from benchmarks.harness.client import Client, RefusedError, wait_for
from support.workspaces import SHOP, write


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def test_a_name_is_imported_however_it_arrived(root):
    write(root, SHOP)
    uri = (root / "fresh.py").as_uri()
    with Client(root) as client:
        wait_for(lambda: client.symbols("Outbox"))

        def edits_after(text, where):
            client.heard.clear()
            client.edit(uri, text)
            client.command("addImports", uri=uri, range=where)
            edits = (edit for told in client.told("workspace/applyEdit") for edit in told["edit"]["changes"][uri])
            return [(edit["range"]["start"]["line"], edit["range"]["end"]["line"], edit["newText"]) for edit in edits]

        assert edits_after("import os\n\nbox = Outbox\n", span(2, 6, 12)) == [(1, 1, "from mail import Outbox\n")]
        assert edits_after("from collections import deque\nx = '😀', Counter()\n", span(1, 10, 17)) == [
            (0, 1, "from collections import Counter, deque\n")
        ]
        assert edits_after("def f(Outbox):\n    return Outbox  # Path\n", span(1, 11, 17)) == []
        with pytest.raises(RefusedError, match="range"):
            client.command("addImports", uri=uri, range={"start": 1})
