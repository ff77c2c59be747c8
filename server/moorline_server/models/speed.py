"""How fast a model reads on this machine, and how long a prompt that allows."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

from moorline_server.models.backend import TILE_TOKENS, Backend, Stop

# Under this many tokens a second, a suggestion comes too late to be of use while typing.
_TOO_SLOW = 40.0
_SAMPLE = "def area(width, height):\n    return width * height\n"
_SAMPLE_TOKENS = 128
_SAMPLE_SECONDS = 0.5
_SLICE_SECONDS = 0.17
_STEP = 16


@dataclass(frozen=True)
class Pace:
    tokens_per_second: float

    @property
    def is_too_slow(self) -> bool:
        return self.tokens_per_second < _TOO_SLOW

    @property
    def quick(self) -> int:
        """The prompt's tokens for an automatic request at a new place."""
        return self._tokens(0.27, 128, 512)

    @property
    def asked(self) -> int:
        """For an explicit request."""
        return self._tokens(0.7, 320, 1_024)

    @property
    def rich(self) -> int:
        """For the prompt that is read during pauses."""
        return self._tokens(1.6, 640, 1_024)

    @property
    def slice(self) -> int:
        """As many as may be read before a newer request gets its turn."""
        tokens = max(4, int(self.tokens_per_second * _SLICE_SECONDS))
        return round(tokens / TILE_TOKENS) * TILE_TOKENS if tokens > TILE_TOKENS * 3 // 4 else tokens

    def _tokens(self, seconds: float, least: int, most: int) -> int:
        """A prompt under `least` tells too little, so a slow model gets up to ten times as long to reach it."""
        tokens = self.tokens_per_second * seconds
        return max(64, min(most, round(max(tokens, min(least, 10 * tokens)) / _STEP) * _STEP))


def pace_of(model: Backend, record: Path, threads: int) -> Pace:
    """Measured once and kept in `record`, so that one machine gives one prompt. A busy machine's figure is not kept."""
    with contextlib.suppress(OSError, ValueError):
        if 0 < (kept := float(record.read_bytes())) < 1e7:
            return Pace(kept)
    started, worked = time.perf_counter(), time.process_time()
    pace = measure(model)
    if time.process_time() - worked > 0.8 * min(threads, 2) * (time.perf_counter() - started):
        with contextlib.suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(f"{pace.tokens_per_second:.1f}", encoding="ascii")
    return pace


def measure(model: Backend) -> Pace:
    """The best of a few growing batches. The first also brings the weights into memory."""
    sample = (model.tokenizer.encode(_SAMPLE) * _SAMPLE_TOKENS)[: model.context_size]
    best, done = 0.0, len(sample) - model.uncached(sample)
    for size in (8, 24, _SAMPLE_TOKENS):
        started = time.perf_counter()
        model.prefill(sample, size, Stop())
        seconds, read = time.perf_counter() - started, len(sample) - model.uncached(sample)
        best, done = max(best, (read - done) / seconds), read
        if size > 8 and seconds > _SAMPLE_SECONDS:
            break
    return Pace(best)
