"""The real server over standard input and output."""

import subprocess
import sys
from concurrent.futures import wait

import psutil
import pytest

from benchmarks.harness.client import INLINE, MODEL, Client, RefusedError, wait_for
from benchmarks.robustness.faults import has_ended, keeper_of
from moorline_indexer.spec import IndexSpec
from support.programs import as_json
from support.workspaces import SHOP, write

TEXT = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    outbox."


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("a shop#ü%20").resolve()
    write(root, SHOP)
    return root


@pytest.fixture(scope="module")
def client(shop):
    with Client(shop, abilities={**INLINE, "window": {"workDoneProgress": True}}) as running:
        yield running.ready()
    assert running.process.returncode == 0


@pytest.fixture
def app(shop, client):
    yield (uri := (shop / "app.py").as_uri())
    client.close(uri)


def test_a_crlf_file_gets_its_lf_twins_suggestion(client, app):
    client.edit(app, TEXT)
    text = client.suggest(app, 4, 11)
    client.edit(app, TEXT.replace("\n", "\r\n"))
    assert client.suggest(app, 4, 11) == text
    assert text.startswith("enqueue_letter(")
    explanation = client.command("explain")
    assert explanation["text"] == text
    assert explanation["context"][0]["uri"].startswith("file:")


def test_explain_says_why_there_was_nothing(client, app):
    client.edit(app, "# a note")
    assert client.suggest(app, 0, 8, kind=2) == ""
    assert "comment" in client.command("explain")["reason"]


def test_a_suggestion_extends_the_editors_own_list(client, app):
    client.edit(app, TEXT + "en")
    span = {"start": {"line": 4, "character": 11}, "end": {"line": 4, "character": 13}}
    context = {"triggerKind": 1, "selectedCompletionInfo": {"range": span, "text": "enqueue_letter"}}
    item = client.at("inlineCompletion", app, 4, 13, context=context)["items"][0]
    assert (item["insertText"][:15], item["range"]) == ("enqueue_letter(", span)


def test_every_position_gets_a_reply(client, app):
    client.edit(app, 'label("5 μm 😀\ud800")')
    for line, character in [*((0, column) for column in range(20)), (7, 0)]:
        assert "items" in client.at("inlineCompletion", app, line, character, context={"triggerKind": 2})
        assert "failed" not in client.command("explain")["reason"]


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file:///nowhere/at/all.py", "odd://[x"])
def test_a_buffer_with_no_file_completes(client, uri):
    client.edit(uri, "import os\nx = os.path.jo")
    assert client.suggest(uri, 1, 14).startswith("in(")
    client.close(uri)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x=1;" * 150_000, "a line of over 100,000"),
        ("x = 1\n" * 200_000, "over 1,000,000"),
        ("x=1;" * 3_000, "this line"),
    ],
    ids=["one huge line", "a huge file", "a long line"],
)
def test_the_status_names_the_limit_that_a_file_is_past(client, app, text, cause):
    client.edit(app, text)
    assert client.suggest(app, 0, 4) == ""
    assert cause in client.ready().command("status")["message"]
    wait_for(lambda: cause in client.told("moorline/status")[-1]["message"])
    client.edit(app, TEXT)
    assert client.suggest(app, 4, 11)
    assert "No suggestions" not in client.command("status")["message"]


def test_a_secret_file_gets_no_suggestion(client, shop):
    client.edit(uri := (shop / ".env").as_uri(), "KEY=")
    assert (client.suggest(uri, 0, 4), "secrets" in client.command("explain")["reason"]) == ("", True)


def test_accepting_adds_the_import(client, app):
    client.edit(app, "def undo(order):\n    return reverse_ch")
    command = client.at("inlineCompletion", app, 1, 21, context={"triggerKind": 1})["items"][0]["command"]
    client.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
    (edit,) = wait_for(lambda: client.told("workspace/applyEdit"))[0]["edit"]["changes"][app]
    assert edit["newText"].startswith("from pay import reverse_charge\n")


def test_lookups_follow_incremental_edits(client, app, shop):
    client.edit(app, "'\f\u2028😀'; x = 1\n")
    at = {"line": 0, "character": 8}
    changes = [{"range": {"start": at, "end": at}, "text": "from mail import Outbox as unsaved_name; "}]
    client.notify("textDocument/didChange", textDocument={"uri": app, "version": 99}, contentChanges=changes)
    name = {"start": {"line": 0, "character": 6}, "end": {"line": 0, "character": 12}}
    assert client.at("definition", app, 0, 27) == [{"uri": (shop / "mail.py").as_uri(), "range": name}]
    assert client.symbols("x")[0] == "x"
    uses = client.at("references", (shop / "mail.py").as_uri(), 1, 10, context={"includeDeclaration": False})
    assert [use["range"]["start"]["line"] for use in uses] == [4, 8]


def test_a_notebook_cell_sees_the_cells_above(client, shop):
    cells = [
        {"uri": f"cell:{n}", "languageId": "python", "version": 1, "text": text}
        for n, text in enumerate(["zebra_count = 3", "print(zebra_", "zebra_count"])
    ]
    notebook = {
        "uri": (shop / "a.ipynb").as_uri(),
        "notebookType": "jupyter-notebook",
        "version": 1,
        "cells": [{"kind": 2, "document": it["uri"]} for it in cells],
    }
    client.notify("notebookDocument/didOpen", notebookDocument=notebook, cellTextDocuments=cells)
    assert client.suggest("cell:1", 0, 12).startswith("count")
    assert [it["uri"] for it in client.at("definition", "cell:2", 0, 2)] == ["cell:0"]


def test_a_storm_during_a_reindex_is_all_answered(client, app):
    client.edit(app, TEXT)
    reindex = client.send("workspace/executeCommand", command="moorline.reindex", arguments=[{"rebuild": True}])[1]
    params = {"textDocument": {"uri": app}, "position": {"line": 4, "character": 11}, "context": {"triggerKind": 1}}
    requests = [client.send("textDocument/inlineCompletion", **params) for _ in range(15)]
    for number, _ in requests[:-1]:
        client.notify("$/cancelRequest", id=number)
    assert not wait([reindex, *(reply for _, reply in requests)], 120).not_done
    assert reindex.result()["embedded"] > 0
    assert {"begin", "end"} <= {it["value"]["kind"] for it in client.told("$/progress")}
    assert client.suggest(app, 4, 11).startswith("enqueue_letter(")


def test_work_stops_when_the_keys_do(client, app):
    for length in range(30):
        client.edit(app, TEXT + "enqueue_letter(user.email, user)"[:length])
        position = {"line": 4, "character": 11 + length}
        last = client.send(
            "textDocument/inlineCompletion", textDocument={"uri": app}, position=position, context={"triggerKind": 2}
        )
    assert "items" in last[1].result(60)
    server = psutil.Process(client.process.pid)
    assert wait_for(lambda: server.cpu_percent(2) <= 1, 60)


def test_commands(client):
    assert client.command("search", query="refund", limit=1)[0]["path"] == "pay.py"
    assert client.command("ask", question="what calls enqueue_letter?")["found"]
    assert "`welcome`" in client.told("moorline/answer")[0]["text"]
    for name, argument in (
        ("search", {}),
        ("search", {"query": "x", "limit": 0}),
        ("ask", {"question": " "}),
        ("nonsense", {}),
    ):
        with pytest.raises(RefusedError, match=r"^[^\n]+[.?]$"):
            client.command(name, **argument)


def test_settings_apply_without_a_restart(client, app):
    client.edit(app, TEXT)
    for retrieval in (False, True):
        configure(client, retrieval=retrieval)
        assert ("enqueue_letter" in client.suggest(app, 4, 11)) == retrieval


def configure(client, **settings):
    client.notify("workspace/didChangeConfiguration", settings={"moorline": {"model": MODEL, "threads": 2, **settings}})


def test_suggestions_can_wait_to_be_asked_for(client, app):
    client.edit(app, TEXT)
    configure(client, automatic=False)
    assert client.suggest(app, 4, 11, kind=2) == ""
    assert "`automatic` is off" in client.command("explain")["reason"]
    assert client.suggest(app, 4, 11).startswith("enqueue_letter(")
    configure(client)
    wait_for(lambda: client.suggest(app, 4, 11, kind=2).startswith("enqueue_letter"))


def test_comments_get_suggestions_when_that_is_set(client, app):
    note = "# The outbox is emptied once every hour.\n"
    client.edit(app, f"{note}a = 1\n{note}b = 2\n# The outbox is emp")
    assert client.suggest(app, 4, 19, kind=2) == ""
    configure(client, in_comments=True)
    wait_for(lambda: client.suggest(app, 4, 19, kind=2).startswith("tied once"))
    configure(client)


@pytest.mark.parametrize("calibrate", [False, True])
def test_the_gate_learns_from_typing_unless_that_is_off(client, app, calibrate):
    configure(client, calibrate=calibrate)
    client.command("stats", reset=True)
    for text in (TEXT, TEXT + "enqueue_letter(user)\n    "):
        client.edit(app, text)
        client.suggest(app, text.count("\n"), 99, kind=2)
    if calibrate:
        assert "that you typed" in wait_for(lambda: client.command("stats")["markdown"].partition("## Learned")[2])
    assert [it["model"] for it in client.command("stats")["learning"]] == [MODEL] * calibrate


def test_an_editor_without_ghost_text_gets_a_list_entry_in_its_own_encoding(shop, client):
    assert "completionProvider" not in client.capabilities
    with Client(shop, abilities={"general": {"positionEncodings": ["utf-8"]}}) as helix:
        helix.edit(uri := (shop / "app.py").as_uri(), TEXT.replace("    outbox.", "    é = outbox.en"))
        item = helix.ready().at("completion", uri, 4, 18)["items"][0]
    edit = item["textEdit"]
    assert not item.get("preselect")
    assert (edit["newText"][:15], edit["range"]["start"]["character"]) == ("enqueue_letter(", 16)


def test_without_a_model_or_an_embedder_lookups_and_word_search_go_on(root, monkeypatch):
    write(root, SHOP)
    (root.parent / "empty").mkdir()
    (root.parent / "torch.py").write_text("raise OSError('it fails at once, not after a long import')\n")
    monkeypatch.setenv("PYTHONPATH", str(root.parent))
    with Client(
        root, settings={"model": "/none.gguf", "embedder": str(root.parent / "empty"), "threads": "many"}
    ) as broken:
        broken.edit(uri := (root / "app.py").as_uri(), TEXT)
        assert [broken.suggest(uri, 4, 11) for _ in range(3)] == [""] * 3
        wait_for(lambda: "embedder" in str(broken.command("status")["problems"]))
        assert broken.command("status")["model_state"] in ("failed", "loading")
        assert broken.command("search", query="refund")[0]["route"] == "words"
        assert broken.at("definition", uri, 0, 19)
        wait_for(lambda: len(broken.told("window/showMessage")) == 3)


def test_windows_and_the_command_line_share_an_index_that_outlives_the_first(root):
    write(root, SHOP)
    (other := root.parent / "other").mkdir()
    write(other, "#- b.py\ndef in_other_root(): ...\n")
    with Client(root) as first:
        wait_for(lambda: first.symbols("Outbox"))
        keeper = keeper_of(IndexSpec(root))
        second = Client(root, other)
        wait_for(lambda: second.symbols("in_other_root"))
        assert as_json(root, "index")["files"] == 5
    with second:
        (root / "late.py").write_text("def latecomer(): ...\n")
        wait_for(lambda: second.symbols("latecomer"))
        assert keeper_of(IndexSpec(root)) == keeper
    wait_for(lambda: has_ended(keeper), 30)


def test_every_process_ends_when_the_editor_is_killed(root):
    write(root, SHOP)
    editor = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with Client(root, editor=editor.pid) as orphan:
        orphan.ready().edit(uri := (root / "app.py").as_uri(), "def long_function(items):")
        ours = [psutil.Process(orphan.process.pid), keeper_of(IndexSpec(root))]
        orphan.send(
            "textDocument/inlineCompletion",
            textDocument={"uri": uri},
            position={"line": 0, "character": 25},
            context={"triggerKind": 1},
        )
        editor.kill()
        assert wait_for(lambda: all(map(has_ended, ours)), 30)
    editor.wait()
