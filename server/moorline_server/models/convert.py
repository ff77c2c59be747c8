"""Convert a SmolLM-style or Qwen2 model from safetensors to GGUF, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.hub import OnProgress

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen2": gguf.MODEL_ARCH.QWEN2}
_Q8_0 = gguf.GGMLQuantizationType.Q8_0
_Q8_0_BLOCK = 32


class ConversionError(MoorlineError):
    """The files are damaged, or of a kind that Moorline does not convert."""


def convert(folder: Path, target: Path, on_progress: OnProgress) -> None:
    """Write the model in `folder` to `target` at Q8_0. `target` appears only when it is whole."""
    draft = target.with_suffix(".part")
    try:
        _write(folder, draft, on_progress)
        draft.replace(target)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        draft.unlink(missing_ok=True)
        raise ConversionError(
            f"The model in {folder} could not be converted ({first_line(error)}). "
            "Convert it with llama.cpp's convert_hf_to_gguf.py and give the GGUF file's path, or choose a preset."
        ) from error


def _write(folder: Path, path: Path, on_progress: OnProgress) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    kind = config["model_type"]
    if kind not in _ARCHITECTURES or config.get("rope_scaling"):
        raise ValueError(f"this kind of {kind} model is not one that Moorline converts")
    writer = gguf.GGUFWriter(path, kind)
    writer.add_name(folder.name)
    _add_shape(writer, config)
    _add_vocabulary(writer, tokenizer, config)
    names = gguf.get_tensor_name_map(_ARCHITECTURES[kind], config["num_hidden_layers"])
    for source_name, weights in _tensors(folder, on_progress):
        name = names.get_name(source_name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"the tensor {source_name} is unknown")
        if kind == "llama" and (".attn_q." in name or ".attn_k." in name):
            heads = config["num_attention_heads" if ".attn_q." in name else "num_key_value_heads"]
            weights = _interleave_rotary_halves(weights, heads)
        if weights.ndim == 2 and weights.shape[1] % _Q8_0_BLOCK == 0:
            writer.add_tensor(name, gguf.quantize(weights, _Q8_0), raw_dtype=_Q8_0)
        else:
            writer.add_tensor(name, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config.get("rope_theta") or config["rope_parameters"]["rope_theta"]))
    writer.add_vocab_size(config["vocab_size"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    is_qwen = config["model_type"] == "qwen2"
    if not is_qwen and '"Digits"' not in json.dumps(tokenizer["pre_tokenizer"]):
        raise ValueError("its tokenizer is not one that Moorline converts")
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    spellings = {number: text for text, number in tokenizer["model"]["vocab"].items()} | added
    numbers = range(config["vocab_size"])
    kinds = dict.fromkeys(spellings, gguf.TokenType.NORMAL) | dict.fromkeys(added, gguf.TokenType.CONTROL)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2" if is_qwen else "smollm")
    writer.add_token_list([spellings.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([kinds.get(number, gguf.TokenType.UNUSED) for number in numbers])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(folder: Path, on_progress: OnProgress) -> Iterator[tuple[str, NDArray[np.float32]]]:
    files = sorted(folder.glob("*.safetensors"))
    size = sum(file.stat().st_size for file in files)
    done = 0
    for file in files:
        tensors = safetensors.deserialize(file.read_bytes())  # type: ignore[no-untyped-call]
        for name, tensor in sorted(tensors, key=lambda pair: pair[0]):
            if tensor["dtype"] == "BF16":  # the upper half of a float32, which numpy has no type for
                weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
            else:
                number_type = {"F16": np.float16, "F32": np.float32}[tensor["dtype"]]
                weights = np.frombuffer(tensor["data"], number_type).astype(np.float32)
            yield name, weights.reshape(tensor["shape"])
            done += len(tensor["data"])
            on_progress(done, size)


def _interleave_rotary_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp's `llama` rotates neighbours."""
    return weights.reshape(heads, 2, -1, *weights.shape[1:]).swapaxes(1, 2).reshape(weights.shape)
