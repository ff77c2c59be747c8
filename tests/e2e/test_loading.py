"""Models that are really converted, proved and loaded."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError
from moorline_server.models import download, loading
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.presets import PRESETS
from moorline_server.session import model_manager as host
from moorline_server.settings import Settings
from support.ggufs import write_gguf

QWEN = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>", "<|file_sep|>"]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return Settings(model=str(write_gguf(tmp_path / "m.gguf", "tiny", [])), threads=1)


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


def test_a_slow_model_gives_a_notice_and_a_short_prompt(tiny, monkeypatch):
    monkeypatch.setattr(loading, "speed_of", lambda *_: 5)
    loaded = loading.load_model(tiny, lambda *_: None)
    (notice,) = loaded.notices
    assert "smollm2-135m" in notice
    assert loaded.profile.tokens_for(loaded.profile.explicit) == 64


def test_an_idle_model_is_unloaded_and_comes_back(tiny, monkeypatch):
    held = host.manager_for(tiny, "completion", lambda: None)
    with held.lease(Stop(), waits_for_download=True) as first:
        assert not held.unload_if_idle()
    monkeypatch.setattr(host, "IDLE_SECONDS", 0)
    assert (held.unload_if_idle(), held.status.state) == (True, "unloaded")
    with held.lease(Stop(), waits_for_download=True) as second:
        assert second is not first


def test_a_quick_code_model_gets_a_context_for_its_speed(tmp_path, tiny, monkeypatch):
    monkeypatch.setattr(loading, "speed_of", lambda *_: 9_000)
    coder = replace(tiny, model=str(write_gguf(tmp_path / "coder.gguf", "qwen", QWEN)))
    loaded = loading.load_model(coder, lambda *_: None)
    assert loaded.profile.context_size == 2_048  # all that it was trained on
    assert loaded.model.predict(loaded.model.tokenizer.encode("x" * 2_000), 1, Stop()).shape[0] == 1
    assert loading.load_model(tiny, lambda *_: None).profile.context_size == 1_536


def test_a_conversion_shows_progress_and_one_that_is_cancelled_keeps_its_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "models_home", lambda: tmp_path)
    (folder := PRESETS["smollm2-135m"].path.parent).mkdir()
    monkeypatch.setattr(hub, "fetch", lambda *_: folder)
    sizes = ("hidden_size", "intermediate_size", "max_position_embeddings", "num_hidden_layers", "vocab_size")
    config = dict.fromkeys(sizes, 4) | {"num_attention_heads": 1, "num_key_value_heads": 1, "rms_norm_eps": 1e-5}
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "qwen2", "rope_theta": 1e4, "bos_token_id": 0, "eos_token_id": 0})
    )
    (folder / "tokenizer.json").write_text(json.dumps({"added_tokens": [], "model": {"vocab": {}, "merges": ["a b"]}}))
    weights = {f"model.layers.{layer}.mlp.up_proj.weight": np.ones((32, 32), np.float32) for layer in range(4)}
    save_file(weights, folder / "model.safetensors")
    steps = []

    def cancel_halfway(_text, done, size):
        steps.append(done)
        if 3 * done > size:
            raise MoorlineError("cancelled")

    with pytest.raises(MoorlineError, match=r"^cancelled"):
        download.acquire("smollm2-135m", cancel_halfway)
    assert (steps[-2:], (folder / "model.safetensors").exists()) == ([4_096, 8_192], True)
    assert download.acquire("smollm2-135m", lambda *_: None).path.is_file()
