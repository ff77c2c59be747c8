"""A GGUF model in this process, through llama.cpp's low-level API."""

import ctypes
import os
import sys
from collections import deque
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import llama_cpp as llama
import numpy as np

from moorline_indexer.errors import MoorlineError
from moorline_server.models.backend import DEFAULT_CONTEXT_TOKENS, Logits, Stop, StoppedError
from moorline_server.models.backends.llama_vocabulary import LlamaVocabulary
from moorline_server.models.tokenizer import Tokens, shared_length

# The prompt in use, its replacement, and two recent places.
_SEQUENCES = 4
# Larger batches are no quicker on a CPU, and need more memory.
_BATCH_TOKENS = 256
_ABORTED = 2  # llama_decode's status
_ERROR_LEVEL = 4  # GGML_LOG_LEVEL_ERROR
_NO_DEVICES = ctypes.c_void_p()  # a list that ends at once

_errors: deque[str] = deque(maxlen=4)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _data: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


def _flag_reader() -> object:
    """llama.cpp asks whether to stop after every operation. `strlen` answers without taking Python's lock."""
    library = ctypes.cdll.msvcrt if sys.platform == "win32" else ctypes.CDLL(None)
    return ctypes.cast(library.strlen, llama.ggml_abort_callback)


def build_features() -> tuple[str, bool]:
    """Start llama.cpp. Returns what it was compiled to use, and whether that includes a GPU."""
    llama.llama_log_set(_keep_errors, ctypes.c_void_p())
    llama.llama_backend_init()
    return llama.llama_print_system_info().decode(errors="replace"), bool(llama.llama_supports_gpu_offload())


class LlamaBackend:
    """A `Backend` with a few KV sequences, so that one prompt can be prefilled while another stays in use."""

    trouble = ""
    is_remote = False

    def __init__(
        self,
        path: Path,
        threads: int,
        gpu_layers: int,
        extra_buffers: bool = True,
        guard: AbstractContextManager[object] | None = None,
    ) -> None:
        """`extra_buffers` lets weights be repacked for this CPU. `guard` is entered around each decode."""
        _, has_gpu = build_features()
        _errors.clear()
        self._threads = threads
        self._guard = guard or nullcontext()
        self.uses_a_gpu = has_gpu and gpu_layers != 0
        options = llama.llama_model_default_params()
        options.n_gpu_layers = gpu_layers
        options.use_extra_bufts = extra_buffers
        if gpu_layers == 0:  # a GPU that holds no layer would still be set up
            options.devices = ctypes.addressof(_NO_DEVICES)
        model = llama.llama_model_load_from_file(os.fsencode(path), options)
        if not model:
            cause = _errors[0].rpartition("error loading model: ")[2] if _errors else "llama.cpp refused it"
            raise _broken(path, cause)
        self.context_size = min(DEFAULT_CONTEXT_TOKENS, llama.llama_model_n_ctx_train(model))
        architecture = _metadata(model, "general.architecture")
        can_rewind = not (llama.llama_model_is_recurrent(model) or llama.llama_model_is_hybrid(model))
        writes_text = can_rewind and _metadata(model, f"{architecture}.attention.causal") != "false"
        context = llama.llama_init_from_model(model, self._options(self.context_size)) if writes_text else None
        if not context:
            llama.llama_model_free(model)
            raise _broken(path, _errors[0] if _errors else "it is not a transformer that writes text")
        self._model = model
        self._context = context
        self._memory = llama.llama_get_memory(context)
        self._batch = llama.llama_batch_init(_BATCH_TOKENS, 0, 1)
        self._is_stopped = _flag_reader()
        self._cached: dict[int, Tokens] = dict.fromkeys(range(_SEQUENCES), ())  # least recently used first
        self._protected: Tokens = ()
        self.name = _metadata(model, "general.name")
        vocabulary = LlamaVocabulary(model)
        self.tokenizer = vocabulary.tokenizer
        self.spellings = vocabulary.spellings
        self.template = vocabulary.template(self.name)

    def predict(self, tokens: Tokens, rows: int, stop: Stop) -> Logits:
        sequence = self._rewind(tokens, len(tokens) - rows)
        while len(tokens) - len(self._cached[sequence]) > _BATCH_TOKENS:
            end = min(len(self._cached[sequence]) + _BATCH_TOKENS, len(tokens) - rows)
            self._decode(sequence, tokens[:end], 0, stop)
        self._decode(sequence, tokens, rows, stop)
        shape = (rows, len(self.tokenizer.pieces))
        logits: Logits = np.ctypeslib.as_array(llama.llama_get_logits(self._context), shape)
        return logits.copy()

    def prefill(self, tokens: Tokens, limit: int, stop: Stop) -> None:
        sequence = self._rewind(tokens, len(tokens))
        if (done := len(self._cached[sequence])) < len(tokens):
            self._decode(sequence, tokens[: done + min(limit, _BATCH_TOKENS)], 0, stop)
            llama.llama_synchronize(self._context)  # on Metal and CUDA, the work has only been queued

    def uncached(self, tokens: Tokens) -> int:
        return len(tokens) - self._best_sequence(tokens)[1]

    def protect(self, tokens: Tokens) -> None:
        self._protected = tokens

    def widen(self, context_size: int) -> None:
        """Where memory does not allow it, the context stays as it is."""
        size = min(context_size, llama.llama_model_n_ctx_train(self._model))
        if size > self.context_size and (context := llama.llama_init_from_model(self._model, self._options(size))):
            llama.llama_free(self._context)
            self._context = context
            self._memory = llama.llama_get_memory(context)
            self.context_size = size
            self._cached = dict.fromkeys(self._cached, ())

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self._context)
        llama.llama_model_free(self._model)

    def _options(self, context_size: int) -> llama.llama_context_params:
        options: llama.llama_context_params = llama.llama_context_default_params()
        options.n_ctx = context_size * _SEQUENCES
        options.n_seq_max = _SEQUENCES
        options.kv_unified = False
        options.n_batch = options.n_ubatch = _BATCH_TOKENS
        options.n_threads = options.n_threads_batch = self._threads
        options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_AUTO
        options.op_offload = self.uses_a_gpu
        options.no_perf = True
        return options

    def _best_sequence(self, tokens: Tokens) -> tuple[int, int]:
        """The one that shares most with `tokens`, unless using it would throw away much more than it saves."""
        shared = {sequence: shared_length(cached, tokens) for sequence, cached in self._cached.items()}
        size = len(self._protected)
        free = list(self._cached)
        if tokens[:size] != self._protected:
            free = [sequence for sequence in free if self._cached[sequence][:size] != self._protected] or free
        worthwhile = [sequence for sequence in free if 3 * shared[sequence] > len(self._cached[sequence])]
        sequence = max(worthwhile, key=shared.__getitem__, default=free[0])
        return sequence, shared[sequence]

    def _rewind(self, tokens: Tokens, most: int) -> int:
        sequence, shared = self._best_sequence(tokens)
        kept = min(shared, most)
        if not llama.llama_memory_seq_rm(self._memory, sequence, kept, -1):
            kept = 0
            llama.llama_memory_seq_rm(self._memory, sequence, -1, -1)
        del self._cached[sequence]
        self._cached[sequence] = tokens[:kept]
        return sequence

    def _decode(self, sequence: int, tokens: Tokens, rows: int, stop: Stop) -> None:
        batch = self._batch
        start = len(self._cached[sequence])
        batch.n_tokens = len(tokens) - start
        for index, position in enumerate(range(start, len(tokens))):
            batch.token[index] = tokens[position]
            batch.pos[index] = position
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = sequence
            batch.logits[index] = position >= len(tokens) - rows
        llama.llama_set_abort_callback(self._context, self._is_stopped, ctypes.cast(stop.flag, ctypes.c_void_p))
        with self._guard:
            status = llama.llama_decode(self._context, batch)
        if status:
            llama.llama_memory_seq_rm(self._memory, sequence, start, -1)
            if status == _ABORTED:
                raise StoppedError
            raise MoorlineError(
                f"The model failed (llama.cpp status {status}). Free some memory or choose a smaller one."
            )
        self._cached[sequence] = tokens


def _metadata(model: llama.llama_model_p, key: str) -> str:
    buffer = ctypes.create_string_buffer(256)
    llama.llama_model_meta_val_str(model, key.encode(), buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _broken(path: Path, cause: str) -> MoorlineError:
    return MoorlineError(
        f"The model {path} could not be loaded ({cause.rstrip('.')[:160]}). "
        "Delete the file and fetch it again, or set `model` to a preset such as smollm2-135m."
    )
