"""A tiny model with random weights, whose vocabulary holds whatever markers a test names."""

import gguf
import numpy as np
from tokenizers.pre_tokenizers import ByteLevel


def write_gguf(path, name, markers, declared=False):
    tokens, width = [*sorted(ByteLevel.alphabet()), "in", "<|endoftext|>", *markers], 32
    writer, chance = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_name(name)
    writer.add_block_count(1)
    writer.add_context_length(2_048)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.NORMAL] * 257 + [gguf.TokenType.CONTROL] * (len(tokens) - 257))
    writer.add_token_merges(["i n"])
    writer.add_bos_token_id(257)
    writer.add_eos_token_id(257)
    writer.add_add_bos_token(False)
    for offset, role in enumerate(("pre", "suf", "mid") if declared else ()):
        writer.add_uint32(f"tokenizer.ggml.fim_{role}_token_id", 258 + offset)
    shapes = {
        "token_embd": (len(tokens), width),
        "output_norm": (width,),
        "blk.0.attn_norm": (width,),
        "blk.0.ffn_norm": (width,),
    }
    shapes |= {
        f"blk.0.{part}": (width, width)
        for part in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    }
    for tensor, shape in shapes.items():
        writer.add_tensor(f"{tensor}.weight", chance.normal(0, 0.2, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
