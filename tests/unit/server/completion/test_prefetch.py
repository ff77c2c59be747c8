"""What is done between keys, and how it eases off on battery."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from moorline_indexer import power
from moorline_indexer.keeper import attention
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.keystrokes import Habits, Keystrokes
from moorline_server.completion import prefetch
from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Interrupts, Request
from moorline_server.models.backend import Stop
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.loading import LoadedModel
from moorline_server.models.profile import ModelProfile
from support.ggufs import write_gguf
from support.scripted import scripted, suggest_and_prefetch, typing_at

PROFILE = ModelProfile()
FIRST, EXPLICIT, FULL = (PROFILE.tokens_for(it) for it in (PROFILE.first, PROFILE.explicit, PROFILE.full))
LONG_FILE = Request(CursorContext("a.py", "".join(f"v{n} = {n}\n" for n in range(200)) + "y = ", ""), False)


@pytest.fixture
def backend(tmp_path):
    return LlamaBackend(write_gguf(tmp_path / "m.gguf", "plain", []), 1, 0)


@pytest.fixture
def engine(backend):
    return Engine(LoadedModel("m", backend, PROFILE), None, "work")


@pytest.mark.parametrize(
    ("on_battery", "tabbing", "stays", "least", "most"),
    [
        (False, 0.1, False, EXPLICIT, FULL),
        (False, 0.01, False, 0, FIRST),
        (False, 0.01, True, EXPLICIT, FULL),
        (True, 0.1, False, 0, FIRST),
        (True, 0.1, True, FIRST, EXPLICIT),
    ],
)
def test_a_richer_prompt_is_prefilled_where_it_pays(engine, monkeypatch, on_battery, tabbing, stays, least, most):
    monkeypatch.setattr(prefetch, "_PAUSE_SECONDS", 0)
    request = replace(LONG_FILE, keystrokes=Keystrokes(habits=Habits(tabbing=tabbing)), eagerness=1)
    assert engine.suggest(request, Stop()).trace.prompt_tokens <= FIRST
    request = replace(request, context=request.context.after_typing("1\nz = " * stays))
    suggest_and_prefetch(engine, request, sparingly=on_battery)
    trace = engine.suggest(request, Stop()).trace
    assert least < trace.prompt_tokens <= most
    assert trace.tokens_read == 0


def test_a_key_ends_the_pause_and_the_short_prompt_stays_in_use(engine):
    (interrupts := Interrupts()).key.set()
    suggest_and_prefetch(engine, LONG_FILE, interrupts)
    assert engine.suggest(LONG_FILE, Stop()).trace.prompt_tokens <= FIRST


def test_a_background_prompt_never_overwrites_the_live_one(backend):
    live, similar = (backend.tokenizer.encode("shared start " * 8 + end) for end in ("live", "rich"))
    backend.prefill(live, 999, Stop())
    backend.protect(live)
    for prompt in (similar, *(backend.tokenizer.encode(f"{number} other") for number in range(6))):
        backend.prefill(prompt, 999, Stop())
    assert backend.uncached(live) == 0


def test_the_next_line_is_worked_out_after_the_end_of_the_text(family):
    context = CursorContext("a.py", "x = ", "")
    loaded = scripted("x = ", {"len([1])": 0.999, "len([1])\nprint(x)": 0.001}, family)
    engine = Engine(loaded, None, "work")
    last = suggest_and_prefetch(engine, Request(context, False))
    batches = len(loaded.model.batches)
    assert last.text == "len([1])"
    assert engine.suggest(Request(context.after_typing("len([1])\n"), False), Stop()).text == "print(x)"
    assert len(loaded.model.batches) == batches


def test_typing_along_costs_no_model_call_and_ghost_text_never_shrinks(family):
    loaded, context = scripted("x = ", "len([1]) + abs(-2)\n", family), CursorContext("a.py", "x = ", "")
    engine = Engine(loaded, None, "work")
    assert engine.suggest(Request(context, False), Stop()).text == "len([1]) + abs(-2)"
    batches = len(loaded.model.batches)
    assert engine.suggest(Request(context.after_typing("le"), False), Stop()).text == "n([1]) + abs(-2)"
    (choice,) = engine.suggest(Request(CursorContext("a.py", "x = len([", "])"), False), Stop()).choices
    assert (choice.text, choice.replaces) == ("1]) + abs(-2)", 2)
    assert engine.suggest(Request(context.after_typing("len([1]) + abs(-2"), False), Stop()).text == ")"
    assert len(loaded.model.batches) == batches


@pytest.mark.parametrize(
    ("battery", "rests"),
    [(None, False), (SimpleNamespace(power_plugged=True), False), (SimpleNamespace(power_plugged=False), True)],
)
def test_embedding_rests_only_on_battery(monkeypatch, battery, rests):
    slept = []
    monkeypatch.setattr(power.psutil, "sensors_battery", lambda: battery)
    monkeypatch.setattr(attention, "is_on_battery", power.is_on_battery.__wrapped__)
    monkeypatch.setattr(attention, "time", SimpleNamespace(monotonic=lambda: 1.0, sleep=slept.append))
    attention.Attention().give_way()
    assert bool(slept) == rests


@pytest.mark.parametrize(
    ("tabbing", "is_remote", "is_ready"), [(0.12, False, True), (0.03, False, False), (0.12, True, False)]
)
def test_the_likeliest_keys_are_answered_ahead_where_it_pays(family, tabbing, is_remote, is_ready):
    scripts = {"length_of_it\n": 0.3, "width_of_it\n": 0.28, "height\n": 0.14, "depth\n": 0.14, "area\n": 0.14}
    loaded, context = scripted("x = ", scripts, family), CursorContext("a.py", "x = ", "")
    loaded.model.is_remote = is_remote
    engine = Engine(loaded, None, "work")

    def request(typed):
        at = context.after_typing(typed)
        keystrokes = replace(typing_at(at), habits=replace(typing_at(at).habits, tabbing=tabbing))
        return Request(at, False, eagerness=0.3, keystrokes=keystrokes)

    assert suggest_and_prefetch(engine, request("")).text == ""
    batches = len(loaded.model.batches)
    assert [engine.suggest(request(key), Stop()).text for key in "lw"] == ["ength_of_it", "idth_of_it"]
    assert (len(loaded.model.batches) == batches) == is_ready
    batches = len(loaded.model.batches)
    assert engine.suggest(request("h"), Stop()).text == "eight"
    assert len(loaded.model.batches) > batches
