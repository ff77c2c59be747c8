"""Tuning with the real model, asked for and unasked, and what is offered without a model."""

from contextlib import closing
from functools import partial

import pytest

from benchmarks.harness.client import MODEL, Client, wait_for
from moorline_server.learning import store, tuning
from moorline_server.learning.report import learned
from moorline_server.session import completer, learner
from moorline_server.session.window import Window
from support.programs import as_json, moorline
from support.workspaces import SHOP, write

NOUNS = ("order", "cart", "bill", "note", "user", "rate", "item", "slot", "door")
FUNCTIONS = "".join(
    f"def {verb}_{noun}(db, key):\n    {noun} = db.{verb}(key)\n    {noun}.touch({len(verb)})\n    return {noun}\n"
    for noun in NOUNS
    for verb in ("get", "find", "claim", "reload", "archive")
)


@pytest.fixture(autouse=True)
def _own_store(root, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(root.parent / "indexes"))


def test_tuning_reports_its_gain_on_other_lines_and_the_statistics_tell_of_it(root):
    write(root, f"#- store.py\n{FUNCTIONS}")
    done = as_json(root, "tune", "--model", MODEL)
    figures = done["tuning"]
    assert 0 < figures["held_out_lines"] < figures["lines"]
    assert done["gain_points"] == pytest.approx(figures["right_pct"] - figures["right_starting_pct"], abs=0.11)
    assert figures["right_pct"] >= figures["right_alone_pct"]
    assert as_json(root, "stats")["learning"] == [
        {"model": MODEL, "tuning": figures, "typing": None, "summary": done["summary"]}
    ]
    assert as_json(root, "stats", "--reset")["learning"] == []


def test_a_window_tunes_unasked_once_the_user_is_away_and_on_mains_power(root, monkeypatch):
    write(root, f"#- store.py\n{FUNCTIONS}")
    monkeypatch.setattr(tuning, "ENOUGH", 6)
    for module in (tuning, learner):
        monkeypatch.setattr(module, "LEAST", 6)
    with closing(Window([root], {"model": MODEL, "threads": 1})) as window:
        window.completer.host.start()
        wait_for(lambda: window.fresh_status().is_ready)
        for away, on_battery in ((1_000, False), (0, True), (0, False)):
            assert not store.folder().exists()
            monkeypatch.setattr(completer, "_AWAY_SECONDS", away)
            monkeypatch.setattr(completer, "is_on_battery", partial(bool, on_battery))
            window.completer.tune_if_idle(window.projects)
            wait_for(lambda: window.completer._scheduler._idle_work is None)
        (row,) = wait_for(lambda: window.completer.tune_if_idle(window.projects) or learned())
    assert (row["model"], row["tuning"]["lines"] > 0) == (MODEL, True)


def test_names_are_suggested_while_the_model_is_broken(root):
    write(root, SHOP)
    (root / "broken.gguf").write_text("not a model")
    with Client(root, settings={"model": str(root / "broken.gguf")}) as client:
        wait_for(lambda: (status := client.command("status"))["model_state"] == "failed" and status["files"] >= 5)
        client.edit(
            uri := (root / "app.py").as_uri(), "from mail import Outbox\ndef f(box: Outbox):\n    return box.enq"
        )
        assert wait_for(lambda: client.suggest(uri, 2, 99, kind=2)) == "ueue_letter"


def test_a_small_workspace_says_so_and_keeps_the_starting_weights(root):
    write(root, SHOP)
    assert "is too small to learn from" in moorline(root, "tune", "--model", MODEL).stdout
    assert as_json(root, "stats")["learning"] == []


def test_tuning_that_would_not_be_used_is_refused(root):
    write(root, "#- moorline.toml\nretrieval = false\n")
    assert "`retrieval` is off" in moorline(root, "tune", code=1).stderr
