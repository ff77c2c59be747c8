"""A tiny model that reaches the same kernels as the presets, and its true logits, worked out without llama.cpp."""

from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType
from numpy.typing import NDArray

from moorline_server.models.backend import Logits
from moorline_server.models.tokenizer import Tokens

_Array = NDArray[np.float32]

# Every size is a multiple of a K-quant's block, or of the 32 rows that repacked and AMX buffers ask for.
_WIDTH = 256
_INNER_WIDTH = 512
_HEAD_WIDTH = 64  # as in Qwen2.5-Coder-0.5B and SmolLM2
_HEADS = _WIDTH // _HEAD_WIDTH
_KEY_HEADS = 2
_VOCABULARY = [f"<0x{byte:02X}>" for byte in range(256)]
_EPSILON = 1e-6
_ROPE_BASE = 10_000.0
# One layer for each type in the presets' files, which are Q8_0 and Q4_K_M. Blocks are random bytes, but for their
# scales: where those lie in a block, and the values that keep a layer's output about as large as its input.
_LAYERS = {
    GGMLQuantizationType.Q8_0: (0, [8e-4]),
    GGMLQuantizationType.Q4_K: (0, [2e-4, 1.5e-3]),
    GGMLQuantizationType.Q6_K: (208, [4e-5]),
}
_MATRICES = {
    "attn_q": (_WIDTH, _WIDTH),
    "attn_k": (_KEY_HEADS * _HEAD_WIDTH, _WIDTH),
    "attn_v": (_KEY_HEADS * _HEAD_WIDTH, _WIDTH),
    "attn_output": (_WIDTH, _WIDTH),
    "ffn_gate": (_INNER_WIDTH, _WIDTH),
    "ffn_up": (_INNER_WIDTH, _WIDTH),
    "ffn_down": (_WIDTH, _INNER_WIDTH),
}


def write_tiny_model(path: Path) -> dict[str, _Array]:
    """Write it as a GGUF file, and return its matrices by name."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(len(_LAYERS))
    writer.add_context_length(512)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_INNER_WIDTH)
    writer.add_head_count(_HEADS)
    writer.add_head_count_kv(_KEY_HEADS)
    writer.add_layer_norm_rms_eps(_EPSILON)
    writer.add_rope_freq_base(_ROPE_BASE)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(_VOCABULARY)
    writer.add_token_types([gguf.TokenType.BYTE] * len(_VOCABULARY))
    chance = np.random.default_rng(0)
    weights = {}

    def add_matrix(name: str, kind: GGMLQuantizationType, rows: int, columns: int) -> None:
        block_weights, block_bytes = gguf.GGML_QUANT_SIZES[kind]
        offset, scales = _LAYERS[kind]
        blocks = chance.integers(0, 256, (rows, columns // block_weights, block_bytes), np.uint8)
        if kind == GGMLQuantizationType.Q8_0:
            blocks[blocks == 128] = 0  # no quantizer writes -128, and kernels that move signs rely on that
        blocks[..., offset : offset + 2 * len(scales)] = np.array(scales, np.float16).view(np.uint8)
        writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=kind)
        weights[name] = gguf.dequantize(blocks.reshape(rows, -1), kind)

    add_matrix("token_embd", GGMLQuantizationType.Q8_0, len(_VOCABULARY), _WIDTH)
    writer.add_tensor("output_norm.weight", np.ones(_WIDTH, np.float32))
    for layer, kind in enumerate(_LAYERS):
        for name, shape in _MATRICES.items():
            add_matrix(f"blk.{layer}.{name}", kind, *shape)
        for name in ("attn_norm", "ffn_norm"):
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(_WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return weights


def true_logits(weights: dict[str, _Array], tokens: Tokens) -> Logits:
    """The logits after each token, by a plain Llama forward pass."""
    state = weights["token_embd"][list(tokens)]
    for layer in range(len(_LAYERS)):
        matrix = {name: weights[f"blk.{layer}.{name}"].T for name in _MATRICES}
        query, key, value = (_normalized(state) @ matrix[f"attn_{part}"] for part in "qkv")
        state = state + _attention(query, key, value) @ matrix["attn_output"]
        gate, up = (_normalized(state) @ matrix[f"ffn_{part}"] for part in ("gate", "up"))
        state = state + (gate / (1 + np.exp(-gate)) * up) @ matrix["ffn_down"]
    return _normalized(state) @ weights["token_embd"].T


def _normalized(state: _Array) -> _Array:
    normalized: _Array = state / np.sqrt(np.mean(state**2, axis=-1, keepdims=True) + _EPSILON)
    return normalized


def _attention(query: _Array, key: _Array, value: _Array) -> _Array:
    length = len(query)
    scores = _rotated(_heads(query)) @ _rotated(_heads(key)).swapaxes(1, 2) / _HEAD_WIDTH**0.5
    shares = np.tril(np.exp(scores))
    mixed: _Array = shares / shares.sum(axis=-1, keepdims=True) @ _heads(value)
    return mixed.swapaxes(0, 1).reshape(length, _WIDTH)


def _heads(rows: _Array) -> _Array:
    """By head, then by token. A key's or a value's head is repeated for each query head that shares it."""
    heads = rows.reshape(len(rows), -1, _HEAD_WIDTH).swapaxes(0, 1)
    return heads.repeat(_HEADS // len(heads), axis=0)


def _rotated(heads: _Array) -> _Array:
    """Rotary positions: each pair of neighbours is a complex number, turned further at each token."""
    angles = np.outer(np.arange(heads.shape[1]), _ROPE_BASE ** (-np.arange(0, _HEAD_WIDTH, 2) / _HEAD_WIDTH))
    turned: NDArray[np.complex64] = (heads.view(np.complex64) * np.exp(1j * angles)).astype(np.complex64)
    return turned.view(np.float32)
