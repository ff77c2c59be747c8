"""Run `moorline` with a model that knows what comes next: python -P oracle_launcher.py TRUTH.json serve

It runs under the interpreter of the program that is measured, so it imports nothing from the benchmarks. oracle.py
makes the model's file and writes the truth.
"""

import ctypes
import json
import math
import sys
from collections import defaultdict
from functools import cache, lru_cache
from importlib.metadata import entry_points
from itertools import accumulate
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

_END_OF_TEXT = 151_643
_PREFIX = 151_659
_MIDDLE = 151_660
_SUFFIX = 151_661  # Qwen2.5-Coder's token ids
# The right token's probability. A real model is at a loss when its text ends inside what would be one token.
_SURE = 0.995
_INSIDE_A_TOKEN = 0.2


class LogitsHook:
    """Stands between Moorline and llama.cpp's C functions, and knows nothing else of Moorline."""

    def __init__(self, truth: Path) -> None:
        self._truth = truth
        self._vocab: Any = None
        self._sequences: defaultdict[int, list[int]] = defaultdict(list)  # the tokens in the KV cache
        self._decode = llama_cpp.llama_decode
        self._copy = llama_cpp.llama_memory_seq_cp
        self._piece, self._encode = cache(self._read_piece), lru_cache(64)(self._tokenize)

    def install(self) -> None:
        for module in (llama_cpp, llama_cpp.llama_cpp):
            vars(module).update(llama_decode=self.decode, llama_memory_seq_cp=self.copy)

    def copy(self, memory: Any, source: int, target: int, start: int, end: int) -> None:
        self._sequences[target] = self._sequences[source][: end if end >= 0 else None]
        self._copy(memory, source, target, start, end)

    def decode(self, context: Any, batch: Any) -> int:
        if status := self._decode(context, batch):
            return int(status)
        self._vocab = llama_cpp.llama_model_get_vocab(llama_cpp.llama_get_model(context))
        size = llama_cpp.llama_vocab_n_tokens(self._vocab)
        for index in range(batch.n_tokens):
            for sequence in batch.seq_id[index][: batch.n_seq_id[index]]:
                self._sequences[sequence][batch.pos[index] :] = [batch.token[index]]
            if batch.logits[index]:
                token, probability = self._next_token(self._sequences[sequence])
                row = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context, index), (size,))
                row[:] = _noise(size)
                row[token] = math.log(probability / (1 - probability))
        return 0

    def _next_token(self, tokens: list[int]) -> tuple[int, float]:
        prefix, suffix, middle = self._split_prompt(tokens)
        truth, done = self._find_in_truth(prefix + middle)
        if rest := suffix.partition(b"\n")[0].rstrip():  # a model stops where the rest of the line takes over
            end = (truth + b"\n").find(rest + b"\n", done)
            truth = truth[: end if end >= 0 else (truth + b"\n").find(b"\n", done)]
        if not 0 < done < len(truth):
            return _END_OF_TEXT, _SURE
        start = max(0, done - len(middle))
        spelled = self._encode(truth[start:])
        offsets = list(accumulate((len(self._piece(token)) for token in spelled), initial=start))
        if done in offsets:
            return spelled[offsets.index(done)], _SURE
        return self._encode(truth[done:])[0], _INSIDE_A_TOKEN

    def _find_in_truth(self, text: bytes) -> tuple[bytes, int]:
        """The author's text from a line's start above the cursor, and how much of it `text` ends with."""
        told = json.loads(self._truth.read_bytes())
        previous, line = ("\n\n" + told["above"]).split("\n")[-2:]
        for truth in (f"\n{previous}\n{line}{told['ahead']}".encode(), f"\n{line}{told['ahead']}".encode()):
            done = next((n for n in range(len(truth), 0, -1) if text.endswith(truth[:n])), 0)
            if done > len(truth) - len(told["ahead"].encode()) - len(line) - 1:
                break
        return truth, done

    def _split_prompt(self, tokens: list[int]) -> tuple[bytes, bytes, bytes]:
        parts: dict[int, list[bytes]] = {_PREFIX: [], _SUFFIX: [], _MIDDLE: []}
        part = _MIDDLE
        for token in tokens:
            if token in parts:
                part = token
                parts[token] = []
            else:
                parts[part].append(self._piece(token))
        return b"".join(parts[_PREFIX]), b"".join(parts[_SUFFIX]), b"".join(parts[_MIDDLE])

    def _read_piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        return ctypes.string_at(buffer, llama_cpp.llama_token_to_piece(self._vocab, token, buffer, 512, 0, False))

    def _tokenize(self, text: bytes) -> list[int]:
        tokens = (llama_cpp.llama_token * (len(text) + 4))()
        return tokens[: llama_cpp.llama_tokenize(self._vocab, text, len(text), tokens, len(tokens), False, False)]


@cache
def _noise(size: int) -> NDArray[np.float32]:
    """Logits whose weights add up to one, with the common tokens ahead, as in a real model."""
    weights = 1 / np.arange(10, size + 10, dtype=np.float32)
    return np.asarray(np.log(weights / weights.sum()), np.float32)


if __name__ == "__main__":
    LogitsHook(Path(sys.argv.pop(1))).install()
    sys.exit(next(iter(entry_points(group="console_scripts", name="moorline"))).load()())
