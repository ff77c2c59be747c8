"""What is done between keys, and how it eases off on battery."""

from types import SimpleNamespace

import pytest

from moorline_indexer import power
from moorline_indexer.keeper import attention
from moorline_server.completion.engine import Engine
from moorline_server.completion.site import Site
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.loading import LoadedModel
from moorline_server.models.presets import Calibration
from moorline_server.models.speed import Pace
from support.ggufs import write_gguf
from support.scripted import scripted

PACE = Pace(400)
LONG_FILE = Site("a.py", "".join(f"v{number} = {number}\n" for number in range(200)) + "y = ", "")


@pytest.fixture
def engine(tmp_path):
    model = LlamaBackend(write_gguf(tmp_path / "m.gguf", "plain", []), 1, 0)
    engine = Engine(LoadedModel("m", model, PACE, Calibration()), None, "work")
    assert engine.suggest(Request(LONG_FILE, False), Stop()).prompt_tokens <= PACE.quick
    return engine


@pytest.mark.parametrize(
    ("on_battery", "least", "most"), [(True, PACE.quick, PACE.asked), (False, PACE.asked, PACE.rich)]
)
def test_a_pause_reads_a_richer_prompt_and_less_of_one_on_battery(engine, on_battery, least, most):
    engine.prepare(Stop(), sparingly=on_battery)
    found = engine.suggest(Request(LONG_FILE, False), Stop())
    assert least < found.prompt_tokens <= most
    assert found.tokens_read == 0


def test_a_key_ends_the_pause_and_the_short_prompt_stays_in_use(engine):
    (stop := Stop()).set()
    with pytest.raises(StoppedError):
        engine.prepare(stop)
    assert engine.suggest(Request(LONG_FILE, False), Stop()).prompt_tokens <= PACE.quick


def test_the_next_lines_suggestion_is_worked_out_ahead():
    site, loaded = Site("a.py", "x = ", ""), scripted("x = ", "len([1])\nprint(x)\n")
    engine = Engine(loaded, None, "work")
    assert engine.suggest(Request(site, False), Stop()).text == "len([1])"
    engine.prepare(Stop())
    calls = loaded.model.calls
    assert engine.suggest(Request(site.after_typing("len([1])\n"), False), Stop()).text == "print(x)"
    assert loaded.model.calls == calls


@pytest.mark.parametrize(
    ("battery", "rests"),
    [(None, False), (SimpleNamespace(power_plugged=True), False), (SimpleNamespace(power_plugged=False), True)],
)
def test_embedding_rests_only_on_battery(monkeypatch, battery, rests):
    slept = []
    monkeypatch.setattr(power.psutil, "sensors_battery", lambda: battery)
    monkeypatch.setattr(power, "_ask", power._ask.__wrapped__)
    monkeypatch.setattr(attention, "time", SimpleNamespace(monotonic=lambda: 1.0, sleep=slept.append))
    attention.Attention().give_way()
    assert bool(slept) == rests
