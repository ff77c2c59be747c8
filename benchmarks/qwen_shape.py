"""Time the default model's path on random weights of Qwen2.5-Coder-0.5B's shape: python benchmarks/qwen_shape.py

It has that model's layers, vocabulary size and markers, with SmolLM2's merges. What it writes means nothing.
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import safetensors.numpy

from moorline_indexer import hub
from moorline_server.completion.engine import Engine
from moorline_server.completion.site import Site
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.models.convert import convert
from moorline_server.models.loading import load_model
from moorline_server.settings import Settings

WIDTH, INNER, LAYERS, KEYS, VOCABULARY = 896, 4_864, 24, 128, 151_936
MARKERS = ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|repo_name|>", "<|file_sep|>"]
CONFIG = {
    "model_type": "qwen2", "num_hidden_layers": LAYERS, "hidden_size": WIDTH, "intermediate_size": INNER,
    "num_attention_heads": 14, "num_key_value_heads": 2, "max_position_embeddings": 32_768, "rms_norm_eps": 1e-6,
    "rope_theta": 1e6, "vocab_size": VOCABULARY, "bos_token_id": 0, "eos_token_id": 0,
}  # fmt: skip


def build(folder: Path) -> Path:
    tokenizer = json.loads(
        (hub.fetch("HuggingFaceTB/SmolLM2-135M", ["tokenizer.json"]) / "tokenizer.json").read_bytes()
    )
    tokenizer["added_tokens"] += [{"id": VOCABULARY - place, "content": it} for place, it in enumerate(MARKERS, 1)]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(CONFIG))
    layer: dict[str, tuple[int, ...]] = {
        "input_layernorm.weight": (WIDTH,),
        "post_attention_layernorm.weight": (WIDTH,),
    }
    for name, rows in (("q", WIDTH), ("k", KEYS), ("v", KEYS)):
        layer |= {f"self_attn.{name}_proj.weight": (rows, WIDTH), f"self_attn.{name}_proj.bias": (rows,)}
    layer |= {"self_attn.o_proj.weight": (WIDTH, WIDTH), "mlp.down_proj.weight": (WIDTH, INNER)}
    layer |= {f"mlp.{name}_proj.weight": (INNER, WIDTH) for name in ("gate", "up")}
    shapes = {f"model.layers.{number}.{name}": shape for number in range(LAYERS) for name, shape in layer.items()}
    shapes |= {"model.embed_tokens.weight": (VOCABULARY, WIDTH), "model.norm.weight": (WIDTH,)}
    chance = np.random.default_rng(0)
    tensors = {
        name: ((chance.random(shape, np.float32) - 0.5) / 10).astype(np.float16) for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    convert(folder, folder / "shape.gguf")
    return folder / "shape.gguf"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        loaded = load_model(Settings(str(build(Path(folder))), threads=2), lambda *_: None)
        before, _, after = Path(__file__).read_text(encoding="utf-8").partition("    chance = np")
        engine, site, times = Engine(loaded, None, "moorline"), Site("a.py", before + "    ", "\n" + after), []
        for word in ("", "chance", " =", " np", ".", "random", ".", "default", "_rng", "("):
            site, started = site.after_typing(word), time.perf_counter()
            engine.suggest(Request(site, is_explicit=False), Stop())
            times.append(1_000 * (time.perf_counter() - started))
        figures = {"tokens_per_second": loaded.pace.tokens_per_second, "first_reply_ms": times[0]}
        print(loaded.model.template.name, figures | {"key_p50_ms": statistics.median(times[1:])})


if __name__ == "__main__":
    main()
