"""The real server while one of its parts is slow, stopped, broken or deleted."""

import contextlib
import shutil
import sqlite3

import pytest

from benchmarks.harness.client import Client, RefusedError, wait_for
from benchmarks.robustness.faults import has_ended, keeper_of
from moorline_indexer.spec import IndexSpec
from support.staging import stage
from support.workspaces import SHOP, write

TEXT = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    outbox."
# Writes down each call that can wait, if a handler makes it on the event loop. A module's first import is let pass.
LOOP_SPY = """
import sys, traceback
WAITING = {"stat", "lstat", "readlink", "open", "scandir", "listdir", "connect", "execute", "fork_exec", "sleep"}
def spy(frame, event, function):
    if event == "c_call" and function.__name__ in WAITING:
        frames = [it for it, _ in traceback.walk_stack(frame)]
        files, names = [it.f_code.co_filename for it in frames], [it.f_code.co_name for it in frames]
        inner = files[: names.index("_run_once")] if "_run_once" in names else []
        ours = [name for name, file in zip(names, inner) if "moorline_" in file]
        if ours and not any("importlib" in file or "linecache" in file for file in inner):
            with open(LOG, "a") as log:
                print(function.__name__, "in", *ours, file=log)
def start_spying(event, arguments):
    if event == "socket.__new__" and "serve" in sys.argv and not STARTED:  # the loop's own socket pair
        STARTED.append(open(LOG, "a").close())
        sys.setprofile(spy)
STARTED = []
sys.addaudithook(start_spying)
"""
# While the file `hold` exists, following links under `slow/`, reading settings and closing a model all hang.
HANGING_PARTS = """
import os, sys, time
if "serve" in sys.argv:
    import moorline_server.settings as settings
    from moorline_server.models.backends.llama import LlamaBackend
    def held(name, function, applies=lambda *_: True):
        def call(*arguments, **options):
            while applies(*arguments) and os.path.exists(HOLD):
                open(f"{HOLD}-{name}", "w").close()
                time.sleep(0.05)
            return function(*arguments, **options)
        return call
    os.lstat = held("link", os.lstat, lambda path: "/slow" in str(path))
    settings.read_settings = held("settings", settings.read_settings, lambda root, given: "eagerness" in given)
    LlamaBackend.close = held("model", LlamaBackend.close)
"""


@pytest.fixture
def app(root):
    write(root, SHOP)
    return (root / "app.py").as_uri()


def configure(client, **settings):
    client.notify("workspace/didChangeConfiguration", settings={"moorline": {"model": "smollm2-135m", **settings}})


def suggests(client, app):
    client.edit(app, TEXT)
    return client.suggest(app, 4, 11).startswith("enqueue_letter(")


def test_the_event_loop_does_no_io(root, app, tmp_path, monkeypatch):
    stage(f"LOG = {str(log := tmp_path / 'log')!r}\n{LOOP_SPY}", tmp_path, monkeypatch)
    (other := tmp_path / "other").mkdir()
    with Client(root) as client:
        client.ready().edit((root / "pay.py").as_uri(), "def unsaved(): ...\n")
        client.edit(app, "")
        assert suggests(client, app)
        assert client.at("definition", app, 0, 19)
        assert client.at("references", (root / "mail.py").as_uri(), 0, 7, context={"includeDeclaration": True})
        assert client.symbols("unsaved")
        client.request(
            "textDocument/copilotInlineEdit", textDocument={"uri": app}, position={"line": 4, "character": 11}
        )
        client.command("stats")
        client.command("explain")
        client.command("search", query="refund", uri=app)
        client.request("workspace/executeCommand", command="moorline.symbol", arguments=[{"name": "Outbox"}])
        client.command("ask", question="what calls enqueue_letter?")
        client.command("addImports", uri=app, imports=["import os"])
        client.command("reindex")
        client.notify("textDocument/didSave", textDocument={"uri": (root / "moorline.toml").as_uri()})
        added = [{"uri": other.as_uri(), "name": "other"}]
        client.notify("workspace/didChangeWorkspaceFolders", event={"added": added, "removed": []})
        configure(client, threads=1)
        client.ready().close(app)
        assert set(log.read_text().splitlines()) == set()


def test_a_hanging_disk_or_model_holds_up_only_what_needs_it(root, app, tmp_path, monkeypatch):
    stage(f"HOLD = {str(hold := tmp_path / 'hold')!r}\n{HANGING_PARTS}", tmp_path, monkeypatch)
    with Client(root) as client:
        client.ready()
        hold.touch()
        configure(client, threads=1)
        client.edit(slow := (root / "slow/a.py").as_uri(), "late = 1\nlate")
        waiting = client.send(
            "textDocument/definition", textDocument={"uri": slow}, position={"line": 1, "character": 1}
        )
        configure(client, threads=1, eagerness=1, retrieval=False)
        wait_for(lambda: len(list(tmp_path.glob("hold-*"))) == 3)
        assert suggests(client, app)
        assert (client.command("status")["retrieval"], client.symbols("late"), waiting[1].done()) == (True, [], False)
        hold.unlink()
        assert [it["uri"] for it in waiting[1].result(60)] == [slow]
        wait_for(lambda: not client.command("status")["retrieval"])


def test_a_stopped_keeper_stops_nothing(root, app):
    with Client(root) as client:
        client.ready()
        (keeper := keeper_of(IndexSpec(root))).suspend()
        try:
            assert suggests(client, app)
            assert client.at("definition", app, 0, 19)
            assert "vector" not in client.command("search", query="refund")[0]["route"]
            assert client.command("ask", question="what calls enqueue_letter?")["found"]
            status = client.command("status")
            assert (status["ready"], "indexer" in status["message"]) == (False, True)
            wait_for(lambda: "indexer" in client.told("moorline/status")[-1]["message"])
        finally:
            keeper.resume()
        wait_for(lambda: client.command("status")["ready"])


def test_a_deleted_index_or_workspace_is_whole_again_before_it_is_called_ready(root, app, tmp_path):
    spec, original = IndexSpec(root), shutil.copytree(root, tmp_path / "original")

    def check(name):
        """A save is heard of again, too."""
        status = wait_for(lambda: (it := client.command("status"))["ready"] and it, 45)
        assert (status["files"], client.symbols("Outbox")) == (5, ["Outbox"])
        assert "vector" in client.command("search", query="give money back", limit=1)[0]["route"]
        (root / "late.py").write_text(f"def {name}(): ...\n")
        wait_for(lambda: client.symbols(name), 20)
        (root / "late.py").unlink()
        wait_for(lambda: not client.symbols(name), 20)

    with Client(root) as client:
        client.ready()
        first = keeper_of(spec)
        shutil.rmtree(spec.folder.parent, ignore_errors=True)
        check("after_the_folder")
        assert has_ended(first)
        spec.catalog_path.unlink()
        check("after_the_catalog")
        shutil.rmtree(root)
        status = client.command("status")
        assert (status["ready"], "is not there" in status["message"]) == (False, True)
        shutil.copytree(original, tmp_path / "clone").rename(root)
        check("after_a_clone")
        root.rename(tmp_path / "old")
        shutil.copytree(original, tmp_path / "clone").rename(root)
        check("after_a_swap")


def test_a_failing_query_is_an_error_whose_remedy_works(root, app):
    with Client(root) as client:
        client.ready()
        with contextlib.closing(sqlite3.connect(IndexSpec(root).catalog_path)) as database:
            database.execute("DROP TABLE symbols")
        with pytest.raises(RefusedError, match=r"cannot be read \(no such table: symbols\).*--rebuild"):
            client.symbols("Outbox")
        status = client.command("status")
        assert (status["ready"], status["state"], "no such table" in status["message"]) == (False, "failed", True)
        wait_for(lambda: any("no such table" in it["message"] for it in client.told("window/showMessage")))
        assert client.command("reindex", rebuild=True)["files"] == 5
        assert client.ready().symbols("Outbox") == ["Outbox"]
