"""A window's parts, one at a time."""

import queue
import threading
from types import SimpleNamespace

import pytest

from moorline_indexer.errors import MoorlineError
from moorline_indexer.keeper.protocol import Progress
from moorline_server.models.backend import Stop
from moorline_server.session.documents import Document, Documents
from moorline_server.session.model_manager import ModelManager
from moorline_server.session.project import Project
from moorline_server.session.watches import watch_status
from moorline_server.session.window import Window
from moorline_server.settings import Settings


def test_only_what_the_index_would_hold_is_visible(root):
    (root / ".gitignore").write_text("ignored.py\n")
    project, documents = Project(root, Settings(exclude=("vendor/",))), Documents()
    for name in ("b.py", "a.py", "ignored.py", "vendor/c.py", "../outside.py", "unlocated.py"):
        documents.open(Document(name, "python", "x = 1\r\n"))
        if name != "unlocated.py":
            documents.locate(name, (root / name).resolve())
    before = documents.snapshot(project)
    documents.change("b.py", "y = 2\n", 2)
    assert list(project.visible(documents.snapshot(project)).buffers.items()) == [
        ("a.py", "x = 1\n"),
        ("b.py", "y = 2\n"),
    ]
    assert before.buffers["b.py"] == "x = 1\n"


@pytest.mark.parametrize("part", ["poll", "report"])
def test_a_status_that_cannot_be_worked_out_is_told_and_recovers(monkeypatch, part):
    window, told = Window([], {}), queue.Queue()
    with monkeypatch.context() as patch:
        patch.setattr(Project, part, lambda _: 1 / 0)
        watch_status(window, told.put)
        status = told.get(timeout=30)
    assert (status.summary.state, status.is_ready, "division by zero" in status.notices[0]) == ("failed", False, True)
    window.changed.set()
    while told.get(timeout=30).summary.state != "ready":
        pass
    window.close()


def test_a_models_state_does_not_follow_from_the_words_of_a_step():
    states, closed = [], threading.Event()

    def load(on_fetch, on_open):
        on_fetch("Loading dock, a model", 1, 2)
        on_open("Opening it", 0, 0)
        return SimpleNamespace(name="m", notices=(), retry_at=None, model=SimpleNamespace(close=closed.set))

    manager = ModelManager("m", load, lambda: states.append(manager.status.state))
    with manager.lease(Stop(), waits_for_download=True):
        assert states[:3] == ["loading", "downloading", "loading"]
        manager.close()
        assert not closed.is_set()
    assert closed.wait(30)


def test_a_failed_search_by_meaning_is_told_until_one_succeeds(root, monkeypatch):
    def fail(*_):
        raise MoorlineError("Search by meaning failed.")

    window = Window([root], {})
    (project := window.projects[0]).progress = Progress(embedder="onnx")
    monkeypatch.setattr(project.keeper, "nearest", fail)
    assert (project.nearest("refund", 1), window.status().notices) == ([], ("Search by meaning failed.",))
    monkeypatch.setattr(project.keeper, "nearest", lambda *_: [("key", 0.5)])
    assert (project.nearest("refund", 1), window.status().notices) == ([("key", 0.5)], ())
    window.close()


def test_the_status_says_that_less_is_done_on_battery(monkeypatch):
    window = Window([], {})
    assert "battery" not in window.status().summary.message
    monkeypatch.setattr("moorline_server.session.window.is_on_battery", lambda: True)
    assert "on battery" in window.fresh_status().summary.message
    window.close()


def test_an_ignore_file_that_cannot_be_read_is_told(root):
    window = Window([root], {})
    window.projects[0].progress = Progress(rules_failure=".gitignore cannot be read.")
    assert window.status().notices == (".gitignore cannot be read.",)
    window.close()
