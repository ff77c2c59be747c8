"""`moorline tune`, with the real model."""

import pytest

from benchmarks.harness.client import MODEL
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


def test_a_small_workspace_says_so_and_keeps_the_starting_weights(root):
    write(root, SHOP)
    assert "is too small to learn from" in moorline(root, "tune", "--model", MODEL).stdout
    assert as_json(root, "stats")["learning"] == []


def test_tuning_that_would_not_be_used_is_refused(root):
    write(root, "#- moorline.toml\nretrieval = false\n")
    assert "`retrieval` is off" in moorline(root, "tune", code=1).stderr
