"""A perfect model in the default model's clothes: its GGUF file, and the way to tell it what the author wrote.

llama.cpp really runs a file with Qwen2.5-Coder's vocabulary and markers, whose weights are all zero. Then
oracle_launcher.py overwrites its logits. So whatever is not saved is lost by Moorline: to silence, to a filter that
cuts right text, to a prompt that ends inside a token, or to time.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np

from benchmarks.harness.corpus import CACHE
from benchmarks.harness.qwen import vocabulary_file

_END_OF_TEXT = 151_643
_FIRST_MARKER = 151_659  # Qwen2.5-Coder's token ids
_MARKERS = ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>"]


@dataclass(frozen=True)
class Shape:
    """The sizes of a Qwen2 network."""

    layers: int
    width: int
    inner_width: int
    heads: int
    key_heads: int


# "timed" is Qwen2.5-Coder-0.5B's shape, and costs what that model costs.
SHAPES = {"instant": Shape(1, 64, 64, 1, 1), "timed": Shape(24, 896, 4_864, 14, 2)}


class Oracle:
    """`program` stands in for the given `moorline` program, and `model` is the file that it must be given."""

    def __init__(self, shape: str, moorline: Path, scratch: Path) -> None:
        self._truth = scratch / "truth.json"
        python = moorline.resolve().with_name("python")
        launcher = Path(__file__).with_name("oracle_launcher.py")
        self.program = [str(python), "-P", str(launcher), str(self._truth)]
        self.model = CACHE / f"oracle-{shape}.gguf"
        if not self.model.exists():
            _write_model(SHAPES[shape], self.model)
        self.tell("", "")

    def tell(self, prefix: str, ahead: str) -> None:
        """After `prefix`, the author wrote `ahead`."""
        draft = self._truth.with_suffix(".new")
        draft.write_text(json.dumps({"above": prefix[-1_000:], "ahead": ahead}), encoding="utf-8")
        draft.replace(self._truth)


def _write_model(shape: Shape, target: Path) -> None:
    fields = gguf.GGUFReader(vocabulary_file()).fields
    tokens, kinds, merges = (fields[f"tokenizer.ggml.{key}"].contents() for key in ("tokens", "token_type", "merges"))
    for token, marker in enumerate(_MARKERS, _FIRST_MARKER):
        tokens[token] = marker
        kinds[token] = gguf.TokenType.CONTROL
    draft = target.with_suffix(f".{os.getpid()}.part")
    writer = gguf.GGUFWriter(draft, "qwen2")
    writer.add_name("Qwen2.5 Coder 0.5B")
    writer.add_block_count(shape.layers)
    writer.add_context_length(32_768)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.inner_width)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_heads)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([int(kind) for kind in kinds])
    writer.add_token_merges(merges)
    writer.add_eos_token_id(_END_OF_TEXT)
    writer.add_add_bos_token(False)
    _add_zero_weights(writer, shape, len(tokens))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(target)


def _add_zero_weights(writer: gguf.GGUFWriter, shape: Shape, vocabulary_size: int) -> None:
    width = shape.width
    inner = shape.inner_width
    keys = shape.width // shape.heads * shape.key_heads
    rows = {"attn_q": width, "attn_k": keys, "attn_v": keys, "attn_output": width, "ffn_gate": inner, "ffn_up": inner}
    matrices = {"token_embd.weight": (vocabulary_size, width)}
    vectors = {"output_norm.weight": width}
    for block in (f"blk.{layer}" for layer in range(shape.layers)):
        matrices |= {f"{block}.{name}.weight": (size, width) for name, size in rows.items()}
        matrices[f"{block}.ffn_down.weight"] = width, inner
        vectors |= {f"{block}.{name}.bias": rows[name] for name in ("attn_q", "attn_k", "attn_v")}
        vectors |= {f"{block}.{name}.weight": width for name in ("attn_norm", "ffn_norm")}
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, sizes in matrices.items():
        writer.add_tensor(name, np.zeros(gguf.quant_shape_to_byte_shape(sizes, q8), np.uint8), raw_dtype=q8)
    for name, size in vectors.items():
        writer.add_tensor(name, np.zeros(size, np.float32))
