"""The gate is corrected by what the user goes on to type, and that is kept."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.engine import Engine
from moorline_server.completion.scoring.features import FEATURES
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Forecast, Request
from moorline_server.learning import store
from moorline_server.learning.feedback import Feedback, correction_of, learn
from moorline_server.learning.report import learned
from moorline_server.learning.store import TuningRecord, TypingRecord
from moorline_server.learning.tuning import weights_for
from moorline_server.models.backend import Stop
from support.scripted import scripted

TYPED = Request(CursorContext("a.py", "x = ", ""), False)
FIGURES = {"lines": 900, "held_out_lines": 300, "right_alone_pct": 50, "right_starting_pct": 60, "right_pct": 65}


def settled(forecasts, *later):
    feedback = Feedback()
    feedback.move_to(TYPED.context)
    feedback.note(TYPED, forecasts)
    return [feedback.move_to(CursorContext(*it, "")) for it in later][-1]


def after_lines(forecasts, chance, count):
    """The user really writes `response` at that chance."""
    rng = random.Random(0)
    lines = {it: settled(forecasts, ("a.py", f"x = {it}\n")) for it in ("response", "other")}
    record = TypingRecord(model="m")
    for _ in range(count):
        record = learn(record, lines["response" if rng.random() < chance else "other"])
    return record


@pytest.mark.parametrize(("believed", "true", "shown"), [(0.55, 1.0, ["", "response"]), (0.98, 0.1, ["response", ""])])
def test_what_is_shown_follows_what_comes_true(family, believed, true, shown):
    scripts = {"response\n": believed, "message\n": (1 - believed) / 2, "content\n": (1 - believed) / 2}
    engine = Engine(scripted("x = ", scripts, family), None, "work")
    first = engine.suggest(TYPED, Stop())
    corrected = replace(TYPED, correction=correction_of(after_lines(first.forecasts(), true, 80)))
    engine.shown = None
    assert [first.text, engine.suggest(corrected, Stop()).text] == shown


def test_a_correction_is_not_used_before_it_has_done_better_than_the_shipped_weights():
    forecasts = [Forecast("response", 0.5)]
    proved = after_lines(forecasts, 1.0, 30)
    assert correction_of(after_lines(forecasts, 1.0, 3)) == ()
    assert correction_of(proved)[0] > 0
    assert correction_of(proved.model_copy(update={"loss": proved.starting_loss + 1})) == ()


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ([("a.py", "x = response\n")], True),
        ([("a.py", "x = mes"), ("a.py", "x = "), ("a.py", "x = response\n")], True),
        ([("a.py", "x = response + 1"), ("other.py", "z")], True),
        ([("a.py", "x = message\n")], False),
        ([("a.py", "x = responses\n")], False),
        ([("a.py", "y = response"), ("a.py", "y = response\n")], False),
        ([("a.py", "x = resp"), ("other.py", "z")], None),
        ([("a.py", "import os\nx = \n")], None),
    ],
    ids=[
        "right",
        "after a typo",
        "then a jump",
        "wrong",
        "a longer name",
        "rewritten",
        "left unfinished",
        "moved down",
    ],
)
def test_a_line_is_judged_as_the_user_leaves_it(later, verdict):
    line = settled([Forecast("response", 0.7)], *later)
    assert (line and bool(line.is_right[0])) == verdict


def test_two_windows_lose_none_of_each_others_lines():
    line = settled([Forecast("response", 0.3)], ("a.py", "x = response\n"))
    with ThreadPoolExecutor(2) as windows:
        for _ in range(20):
            windows.submit(store.update, TypingRecord, "abc", lambda old: learn(old or TypingRecord(model="m"), line))
    (row,) = learned()
    assert (row["model"], row["typing"]["lines"], row["typing"]["gain_pct"] > 0) == ("m", 20, True)
    assert row["summary"].startswith("From 20 lines that you typed")
    store.forget()
    assert learned() == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
        lambda _: b"",
        lambda _: b"not gzip",
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"output":[', b'"output":[1.0,')),
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"prior":0.5', b'"prior":NaN')),
    ],
)
def test_tuned_weights_are_used_until_their_file_is_damaged(damage):
    loaded = replace(scripted("", ""), identity="abc")
    network = replace(starting_weights(), prior=0.5).stored(FEATURES)
    store.update(TuningRecord, "abc", lambda _: TuningRecord(model="m", weights="tuned", network=network, **FIGURES))
    assert weights_for(loaded).prior == 0.5
    assert weights_for(loaded) is weights_for(loaded)
    assert weights_for(loaded, uses_learned=False) is weights_for(replace(loaded, identity="x")) is starting_weights()
    assert "right 65.0% of the time, against 60.0% with the starting weights" in learned()[0]["summary"]
    (file,) = store.folder().glob("*.gz")
    file.write_bytes(damage(file.read_bytes()))
    assert weights_for(loaded) is starting_weights()
    assert not file.exists()
