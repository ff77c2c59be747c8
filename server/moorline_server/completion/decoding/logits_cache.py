"""The model's recent logits. They are why a key that agrees with the text being written costs the model nothing."""

from collections.abc import Callable

from cachetools import LRUCache

from moorline_server.models.backend import Backend, Logits, Stop
from moorline_server.models.tokenizer import Tokens

# A long suggestion, and what is worked out after it. With Qwen's vocabulary these take 78 MB.
_ROWS_KEPT = 128


class LogitsCache:
    """Runs the model only for what it has not seen."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._rows: LRUCache[Tokens, Logits] = LRUCache(_ROWS_KEPT)

    def __contains__(self, tokens: Tokens) -> bool:
        return tokens in self._rows

    def after(self, tokens: Tokens, draft: Callable[[], Tokens], stop: Stop) -> Logits:
        """The logits after `tokens`. If the model has to run, it checks the speculative draft in the same batch."""
        if tokens not in self._rows:
            stop.check()
            room = max(0, self._backend.context_size - len(tokens))
            whole = tokens + (() if self._backend.is_remote else draft()[:room])
            for length, logits in enumerate(
                self._backend.predict(whole, len(whole) - len(tokens) + 1, stop), len(tokens)
            ):
                self._rows[whole[:length]] = logits
        return self._rows[tokens]
