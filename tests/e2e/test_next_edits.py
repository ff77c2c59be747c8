"""Next edits and their statistics, from the real server."""

import pytest

from benchmarks.harness.client import Client, RefusedError, wait_for
from support.programs import as_json
from support.workspaces import write

SHOP = """
    #- pay.py
    def total(amount):
        return "𝄞", amount
    #- app.py
    from pay import total

    total(amount=1)
    total(amount=2)
"""


@pytest.fixture
def client(root, monkeypatch):
    """The model is missing: next edits need none."""
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(root.parent / "indexes"))
    write(root, SHOP)
    with Client(root, settings={"model": "./missing.gguf"}) as running:
        wait_for(lambda: running.symbols("total"))
        yield running


def reply_to(client, uri, version):
    document, position = {"uri": uri, "version": version}, {"line": 0, "character": 15}
    return client.request("textDocument/copilotInlineEdit", textDocument=document, position=position)


def ask(client, uri, version):
    return reply_to(client, uri, version)["edits"]


def test_a_rename_is_offered_explained_and_counted(root, client):
    pay, app = (root / "pay.py").as_uri(), (root / "app.py").as_uri()
    text = (root / "pay.py").read_text(encoding="utf-8").replace("\n", "\r\n")
    stale = client.edit(pay, text)
    version = client.edit(pay, text.replace("amount", "cents", 1))
    assert ask(client, pay, stale) == []
    [near] = ask(client, pay, version)
    assert near == {
        "text": "cents", "oldText": "amount", "textDocument": {"uri": pay, "version": version}, "id": near["id"],
        "range": {"start": {"line": 1, "character": 17}, "end": {"line": 1, "character": 23}},
        "rule": "rename", "label": "Rename amount to cents", "place": "pay.py:2", "site": near["site"],
    }  # fmt: skip
    assert ask(client, pay, version) == [near]
    explanation = client.command("explain")
    assert explanation["next_edit"]["rule"] == "rename"
    assert explanation["markdown"].startswith("# Next edit\n\nFrom the rename rule.")

    version = client.edit(pay, text.replace("amount", "cents"))
    [far] = ask(client, pay, version)
    assert (far["textDocument"], far["place"]) == ({"uri": app, "version": None}, "app.py:3")
    client.notify("moorline/nextEditOutcome", id=far["id"], outcome="dismissed")
    assert ask(client, pay, version)[0]["place"] == "app.py:4"

    change = client.command("change")
    assert change["label"] == "Rename amount to cents"
    assert [(it["state"], it["skipped"]) for it in change["sites"]] == [
        ("sure", True),
        ("sure", False),
        ("done", False),
    ]
    assert change["sites"][0] == {
        "id": far["site"], "uri": app, "version": None, "path": "app.py", "range": far["range"], "oldText": "amount",
        "text": "cents", "state": "sure", "reason": "", "skipped": True, "line": "total(amount=1)",
    }  # fmt: skip
    assert client.command("change", action="keep", sites=[far["site"]])["sites"][0]["state"] == "done"
    assert client.command("change", action="pause", uri=app)["paused"]
    assert reply_to(client, pay, version) == {"edits": [], "change": {
        "id": change["id"], "label": change["label"], "paused": True,
        "total": 3, "done": 2, "sure": 1, "skipped": 0, "unsure": 0, "manual": 0,
    }}  # fmt: skip
    with pytest.raises(RefusedError, match="needs `action`"):
        client.command("change", action="finish")
    assert client.command("change", action="end") is None

    counts = [{"rule": "rename", "language": "python", "shown": 2, "taken": 1, "dismissed": 1}]
    assert client.command("stats")["next_edits"] == as_json(root, "stats")["next_edits"] == counts
    assert client.command("stats", reset=True)["next_edits"] == []

    client.notify("workspace/didChangeConfiguration", settings={"model": "./missing.gguf", "next_edits": False})
    assert ask(client, pay, version) == []
    with pytest.raises(RefusedError, match="needs `textDocument"):
        client.request("textDocument/copilotInlineEdit", position={"line": -1})
    assert ask(client, (root / "never opened.py").as_uri(), 1) == []
