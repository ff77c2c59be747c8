import itertools
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.models import download as acquire
from moorline_server.models import loading
from moorline_server.models import speed as pace
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.presets import PRESETS
from moorline_server.models.profile import profile_of
from moorline_server.models.speed import Pace
from moorline_server.session import model_manager as host
from moorline_server.settings import Settings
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
    builder = PromptBuilder(model, profile_of(name, model.template, 400), "shop")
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


def test_a_stop_reaches_llama_cpp_and_spoils_nothing(model_file):
    model, stop = LlamaBackend(model_file, 2, 0), Stop()
    tokens = model.tokenizer.encode("import os\nimport sys\nimport")
    stop.set()
    with pytest.raises(StoppedError):
        model.predict(tokens, 1, stop)
    assert model.uncached(tokens) == len(tokens)
    assert model.tokenizer.pieces[model.predict(tokens, 1, Stop())[0].argmax()].startswith(b" ")


def test_a_conversion_keeps_the_originals_tokens_and_logits(model_file):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, text = PRESETS["smollm2-135m"].repository, "def area(width, height):\n    total = width * 120\n    return"
    ids, model = AutoTokenizer.from_pretrained(name)(text).input_ids, LlamaBackend(model_file, 2, 0)
    with torch.no_grad():
        original = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)(torch.tensor([ids])).logits[0]
    assert model.tokenizer.encode(text) == tuple(ids)
    ours = torch.from_numpy(model.predict(tuple(ids), len(ids), Stop()))
    assert np.abs((ours.softmax(1) - original.softmax(1)).numpy()).max() < 0.1


def test_only_the_default_has_a_stand_in(tmp_path, monkeypatch, model_file):
    asked = []

    def refuse(repository, *_):
        asked.append(repository)
        raise hub.UnavailableError("refused")

    monkeypatch.setattr(hub, "models_home", lambda: tmp_path)
    monkeypatch.setattr(hub, "fetch", refuse)
    PRESETS["smollm2-135m"].path.parent.mkdir()
    PRESETS["smollm2-135m"].path.symlink_to(model_file)
    for _ in range(2):
        assert "smollm2-135m stands in" in acquire.acquire("", lambda *_: None).notice
    assert len(asked) == 1
    with pytest.raises(MoorlineError, match="refused"):
        acquire.acquire("qwen2.5-coder-0.5b", lambda *_: None)


def test_a_folder_that_cannot_be_converted_says_so(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"junk")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(MoorlineError, match="could not be converted"):
        acquire.acquire(str(tmp_path), lambda *_: None)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return Settings(model=str(write_gguf(tmp_path / "m.gguf", "tiny", [])), threads=1)


def test_a_slow_model_gives_a_notice_and_a_short_prompt(tiny, monkeypatch):
    monkeypatch.setattr(loading, "pace_of", lambda *_: Pace(5))
    loaded = loading.load_model(tiny, lambda *_: None)
    (notice,) = loaded.notices
    assert "smollm2-135m" in notice
    assert loaded.profile.tokens_for(loaded.profile.explicit) == 64


def test_measuring_again_counts_nothing_that_was_read_before(tmp_path, monkeypatch):
    model = LlamaBackend(write_gguf(tmp_path / "m.gguf", "plain", []), 1, 0)
    monkeypatch.setattr(pace, "time", SimpleNamespace(perf_counter=itertools.count(step=0.25).__next__))
    assert [pace.measure(model) for _ in range(2)] == [Pace(128 / 0.25)] * 2


def test_a_model_that_keeps_crashing_is_not_loaded_again(tiny, tmp_path):
    loading.load_model(tiny, lambda *_: None)
    log = next(tmp_path.rglob("*.crashes"))
    log.write_text('Fatal Python error: Segmentation fault\n  File "moorline_indexer/syntax/parsing.py"\n' * 2)
    loading.load_model(tiny, lambda *_: None)
    log.write_text("Windows fatal exception: code 0x8001010d\n" * 2)  # a library raised it, and handled it
    loading.load_model(tiny, lambda *_: None)
    for crash in ("Fatal Python error: Illegal instruction", "Windows fatal exception: access violation"):
        log.write_text(f"{crash}\n" * 2)
        with pytest.raises(MoorlineError, match="crashed twice"):
            loading.load_model(tiny, lambda *_: None)


def test_an_idle_model_is_unloaded_and_comes_back(tiny, monkeypatch):
    held = host.manager_for(tiny, "completion", lambda: None)
    with held.lease(Stop(), waits_for_download=True) as first:
        assert not held.unload_if_idle()
    monkeypatch.setattr(host, "IDLE_SECONDS", 0)
    assert (held.unload_if_idle(), held.status.state) == (True, "unloaded")
    with held.lease(Stop(), waits_for_download=True) as second:
        assert second is not first


def test_a_quick_code_model_gets_a_context_for_its_speed(tmp_path, tiny, monkeypatch):
    monkeypatch.setattr(loading, "pace_of", lambda *_: Pace(9_000))
    coder = replace(tiny, model=str(write_gguf(tmp_path / "coder.gguf", "qwen", QWEN)))
    loaded = loading.load_model(coder, lambda *_: None)
    assert loaded.profile.context_size == 2_048  # all that it was trained on
    assert loaded.model.predict(loaded.model.tokenizer.encode("x" * 2_000), 1, Stop()).shape[0] == 1
    assert loading.load_model(tiny, lambda *_: None).profile.context_size == 1_536
