"""Confidence is corrected by what the user goes on to type."""

import random

import pytest

from benchmarks.harness.client import wait_for
from moorline_server import stats
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.engine import Engine
from moorline_server.completion.scoring.calibration import Calibration, Calibrations, ForecastErrors
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.session.calibration_store import stored_calibrations
from support.scripted import scripted


def engine_that_believes(family, chance, calibrations):
    """Its model thinks that `x = ` goes on with `response` at that chance."""
    scripts = {"response\n": chance, "message\n": (1 - chance) / 2, "content\n": (1 - chance) / 2}
    return Engine(scripted("x = ", scripts, family), None, "work", calibrations)


def ask(engine, prefix, suffix="", path="a.py"):
    return engine.suggest(Request(CursorContext(path, prefix, suffix), False), Stop()).text


def type_lines(engine, chance, count):
    """The user really writes `response` at that chance."""
    rng = random.Random(0)
    for _ in range(count):
        ask(engine, "x = ")
        ask(engine, f"x = {'response' if rng.random() < chance else rng.choice(['message', 'content'])}\n#")


@pytest.mark.parametrize(
    ("believed", "true", "least", "most"), [(0.9, 0.6, 1.2, 2.5), (0.5, 0.9, 0.4, 0.7), (0.7, 0.7, 0.8, 1.25)]
)
def test_the_temperature_follows_what_comes_true(family, believed, true, least, most):
    calibrations = Calibrations()
    type_lines(engine_that_believes(family, believed, calibrations), true, 150)
    assert least <= calibrations.of("python").temperature <= most
    assert calibrations.of("go") == Calibration()


def test_a_draft_that_was_never_shown_teaches_too(family):
    engine = engine_that_believes(family, 0.45, Calibrations())
    assert ask(engine, "x = ") == ""
    type_lines(engine, 1.0, 40)
    assert ask(engine, "x = ") == "response"


@pytest.mark.parametrize(
    ("later", "sign"),
    [
        ([("x = response\n", "")], -1),
        ([("x = mes", ""), ("x = ", ""), ("x = response\n", "")], -1),
        ([("x = message\n", "")], 1),
        ([("y = message\n", "")], 0),
        ([("x = resp", ""), ("z", "", "other.py")], 0),
    ],
    ids=["right", "right after a typo", "wrong", "another line", "left unfinished"],
)
def test_a_line_is_judged_as_the_user_leaves_it(family, later, sign):
    calibrations = Calibrations()
    engine = engine_that_believes(family, 0.7, calibrations)
    for place in [("x = ", ""), *later]:
        ask(engine, *place)
    temperature = calibrations.of("python").temperature
    assert (temperature > 1) - (temperature < 1) == sign


def test_what_is_learned_is_kept_for_the_next_window_until_a_reset(tmp_path, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(tmp_path))
    first = stored_calibrations(str(tmp_path / "qwen.gguf"))
    first.learn("python", ForecastErrors(10, 20))
    wait_for(lambda: stats.report()["calibration"])
    assert stats.report()["calibration"] == [{"model": "qwen.gguf", "language": "python", "temperature": 1.28}]
    second = stored_calibrations("qwen.gguf")
    wait_for(lambda: second.of("python") == Calibration().after(ForecastErrors(10, 20)))
    stats.reset()
    second.learn("python", ForecastErrors(0, 1))
    wait_for(lambda: second.of("python").temperature == 1)


def test_a_damaged_file_stops_no_learning(tmp_path, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(tmp_path))
    stats.stats_file().write_bytes(b"damaged" * 100)
    (calibrations := stored_calibrations("qwen")).learn("python", ForecastErrors(10, 20))
    assert calibrations.of("python").temperature > 1
