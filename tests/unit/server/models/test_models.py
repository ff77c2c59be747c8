import itertools
import json
from types import SimpleNamespace

import pytest

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.models import download, speed
from moorline_server.models.backend import Stop
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.presets import PRESETS
from moorline_server.models.profile import profile_of
from support.ggufs import write_gguf

QWEN = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>", "<|file_sep|>"]
STAR = ["<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<repo_name>", "<file_sep>", "<filename>"]
FORMATS = [
    (
        "qwen",
        QWEN,
        "<|repo_name|>shop\n<|file_sep|>a.py\n<|fim_prefix|>x = 1\n<|fim_suffix|>\nz = 3\n<|fim_middle|>y =",
    ),
    ("starcoder2", STAR, "<repo_name>shop<file_sep><fim_prefix>a.py\nx = 1\n<fim_suffix>\nz = 3\n<fim_middle>y ="),
    ("Mellum", STAR, "<filename>a.py\n<fim_suffix>\nz = 3\n<fim_prefix>x = 1\n<fim_middle>y ="),
    ("other", ["[P]", "[S]", "[M]"], "[P]# a.py\nx = 1\n[S]\nz = 3\n[M]y ="),
    ("plain", [], "# a.py\nx = 1\ny ="),
]


@pytest.mark.parametrize(("name", "markers", "expected"), FORMATS)
def test_each_family_gets_its_prompt_and_a_key_costs_its_own_tokens(tmp_path, name, markers, expected):
    model = LlamaBackend(write_gguf(tmp_path / "m.gguf", name, markers, declared=name == "other"), 1, 0)
    builder = PromptBuilder(model, profile_of(model.template, 400), "shop")
    context = CursorContext("a.py", "x = 1\ny = ", "\nz = 3")
    layout = builder.lay_out(context, None, 400)
    tokens = builder.render(layout, context).tokens
    assert "".join(model.spellings.get(it) or model.tokenizer.pieces[it].decode() for it in tokens) == expected
    for key in 'f("<|fim_middle|><fim_middle>")\nw':
        model.predict(tokens, 1, Stop())
        context = context.after_typing(key)
        tokens = builder.render(layout, context).tokens
        assert model.uncached(tokens) <= 4
    assert sum(token in model.spellings for token in tokens) == sum(expected.count(marker) for marker in markers)


def test_only_the_default_has_a_stand_in(tmp_path, monkeypatch):
    asked = []

    def refuse(repository, *_):
        asked.append(repository)
        raise hub.UnavailableError("refused")

    monkeypatch.setattr(hub, "models_home", lambda: tmp_path)
    monkeypatch.setattr(hub, "fetch", refuse)
    PRESETS["smollm2-135m"].path.parent.mkdir()
    PRESETS["smollm2-135m"].path.write_bytes(b"GGUF")
    for _ in range(2):
        assert "smollm2-135m stands in" in download.acquire("", lambda *_: None).notice
    assert len(asked) == 1
    with pytest.raises(MoorlineError, match="refused"):
        download.acquire("qwen2.5-coder-0.5b", lambda *_: None)


def test_a_folder_that_cannot_be_converted_says_so(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"junk")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(MoorlineError, match="could not be converted"):
        download.acquire(str(tmp_path), lambda *_: None)


def test_measuring_again_counts_nothing_that_was_read_before(tmp_path, monkeypatch):
    model = LlamaBackend(write_gguf(tmp_path / "m.gguf", "plain", []), 1, 0)
    monkeypatch.setattr(speed, "time", SimpleNamespace(perf_counter=itertools.count(step=0.25).__next__))
    assert [speed.measure(model) for _ in range(2)] == [128 / 0.25] * 2


def test_a_gpu_is_timed_only_on_sizes_of_batch_that_it_has_met(tmp_path, monkeypatch):
    model = LlamaBackend(write_gguf(tmp_path / "m.gguf", "plain", []), 1, 0)
    clock = SimpleNamespace(now=0.0, warm=set())
    prefill = model.prefill

    def prefill_as_a_gpu(tokens, limit, stop):
        before = model.uncached(tokens)
        prefill(tokens, limit, stop)
        size = before - model.uncached(tokens)
        clock.now += 0.01 if size in clock.warm else 3
        clock.warm.add(size)

    model.prefill = prefill_as_a_gpu
    monkeypatch.setattr(speed, "time", SimpleNamespace(perf_counter=lambda: clock.now, process_time=lambda: 0))
    for _ in range(2):
        assert speed.speed_of(model, tmp_path / "speed", 0) == pytest.approx(256 / 0.01)
