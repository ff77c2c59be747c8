"""The real tokenizers of the default model and of its stand-in, loaded without any weights."""

import os
from functools import cache

import llama_cpp

from benchmarks.harness.qwen import vocabulary_file
from moorline_server.models.backends.llama import build_features
from moorline_server.models.backends.llama_vocabulary import LlamaVocabulary
from moorline_server.models.download import acquire
from moorline_server.models.templates import PromptTemplate, detect_template

FAMILIES = ("qwen", "smollm2")
# Qwen2.5-Coder gives these to tokens that Qwen2's vocabulary leaves as padding.
QWEN_MARKERS = dict(
    enumerate(
        ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>"], 151_659
    )
)


@cache
def vocabulary(family):
    """Its tokenizer, the spellings of its control tokens, and its template."""
    file = vocabulary_file() if family == "qwen" else acquire("smollm2-135m", lambda *_: None).path
    build_features()
    options = llama_cpp.llama_model_default_params()
    options.vocab_only = True
    loaded = LlamaVocabulary(llama_cpp.llama_model_load_from_file(os.fsencode(file), options))
    if family != "qwen":
        return loaded.tokenizer, loaded.spellings, PromptTemplate()
    for token in QWEN_MARKERS:
        loaded.tokenizer.pieces[token] = b""
    template = detect_template("", {spelling: token for token, spelling in QWEN_MARKERS.items()}, None, ())
    return loaded.tokenizer, loaded.spellings | QWEN_MARKERS, template
