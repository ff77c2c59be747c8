"""Turn text into unit vectors.

sentence-transformers runs any model. The default one has a faster path, its int8 ONNX export, whose
vectors agree with the library's closely enough to share an index with them.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import DEFAULT_EMBEDDER

Vectors = NDArray[np.float32]

# The default embedder as int8 ONNX, on the hub.
_EXPORT = "Xenova/all-MiniLM-L6-v2"
_EXPORT_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
# What the original model reads. The export's tokenizer is preset to half of it.
_EXPORT_TOKENS = 256
_log = logging.getLogger(__name__)


class Embedder(Protocol):
    """A loaded embedding model. `runtime` names what runs it."""

    runtime: str

    def embed(self, texts: Sequence[str], before_each: Callable[[], None] | None = None) -> Vectors:
        """`before_each` may hold the work up. It is called before each small part of it."""


def rows_of(stored: Iterable[bytes]) -> Vectors:
    """A matrix of vectors as the catalog stores them."""
    return np.stack([np.frombuffer(vector, np.float32) for vector in stored])


def load_embedder(name: str, runtime: str, threads: int) -> Embedder:
    try:
        if name == DEFAULT_EMBEDDER and runtime == "auto":
            try:
                return OnnxEmbedder(hub.fetch(_EXPORT, _EXPORT_FILES), threads)
            except Exception as error:  # ONNX Runtime and the tokenizer raise plain exceptions
                if not find_spec("sentence_transformers"):  # as on an Intel Mac
                    raise
                _log.warning("The ONNX export is unavailable, so sentence-transformers runs the model: %s", error)
        return LibraryEmbedder(name, threads)
    except Exception as error:  # a model's folder can be wrong in any way
        raise MoorlineError(
            f"The embedder {name} could not be loaded ({first_line(error)}). Word search goes on without it; "
            "check the `embedder` setting and the network, then run `moorline index`."
        ) from error


def load_library_model(make: Callable[..., Any], name: str, **options: object) -> Any:
    """A model of sentence-transformers. What is on disk is used without asking the hub."""
    load = partial(make, name, device="cpu", cache_folder=str(hub.models_home() / "sentence-transformers"), **options)
    try:
        return load(local_files_only=True)
    except (OSError, ValueError):
        return load()


class OnnxEmbedder:
    """The default model on ONNX Runtime. One text at a time on each thread: padding costs more than batching saves."""

    runtime = "onnx"

    def __init__(self, folder: Path, threads: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._tokenizer = Tokenizer.from_file(str(folder / _EXPORT_FILES[0]))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_EXPORT_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / _EXPORT_FILES[1], options, ["CPUExecutionProvider"])
        self._pool = ThreadPoolExecutor(threads, "embed")

    def embed(self, texts: Sequence[str], before_each: Callable[[], None] | None = None) -> Vectors:
        def embed_one(text: str) -> Vectors:
            if before_each:
                before_each()
            return self._embed_one(text)

        # A query skips the pool, where it would queue behind the chunks being indexed.
        return np.stack(list((self._pool.map if len(texts) > 1 else map)(embed_one, texts)))

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (mean / np.linalg.norm(mean)).astype(np.float32)


class LibraryEmbedder:
    """Any model that sentence-transformers can run."""

    runtime = "sentence-transformers"

    def __init__(self, name: str, threads: int) -> None:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_num_threads(threads)
        self._model = load_library_model(SentenceTransformer, name)

    def embed(self, texts: Sequence[str], before_each: Callable[[], None] | None = None) -> Vectors:
        if before_each:
            before_each()
        vectors = self._model.encode(list(texts), batch_size=8, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)
