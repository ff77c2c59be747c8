"""Measure how fast a model prefills on this machine, in tokens a second."""

import contextlib
import time
from pathlib import Path

from moorline_server.models.backend import Backend, Stop

SAMPLE = "def area(width, height):\n    return width * height\n"
# Under this many tokens a second, a suggestion comes too late to be of use while typing.
TOO_SLOW = 40.0
# The first batch brings the weights into memory. A GPU shows its speed only on the last.
_BATCHES = (8, 24, 128, 512)
# A batch that takes this long is measure enough, and the next would keep the user waiting.
_ENOUGH_SECONDS = 0.15
# With less than this share of the threads' time, other programs were running and the figure is too low to keep.
_UNDISTURBED = 0.8


def speed_of(model: Backend, record: Path, cpu_threads: int) -> float:
    """Measured once and kept in `record`, so that one machine gives one prompt. `cpu_threads` is 0 on a GPU."""
    with contextlib.suppress(OSError, ValueError):
        if 0 < (kept := float(record.read_bytes())) < 1e7:
            return kept
    started = time.perf_counter()
    worked = time.process_time()
    speed = measure(model, is_on_gpu=cpu_threads == 0)
    if time.process_time() - worked >= _UNDISTURBED * min(cpu_threads, 2) * (time.perf_counter() - started):
        with contextlib.suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(f"{speed:.1f}", encoding="ascii")
    return speed


def measure(model: Backend, *, is_on_gpu: bool = False) -> float:
    """The best of a few growing batches."""
    sample = (model.tokenizer.encode(SAMPLE) * sum(_BATCHES))[: model.context_size]
    if is_on_gpu:  # it compiles kernels for each size of batch that it meets
        for size in _BATCHES:
            model.prefill(sample[: len(sample) // 2], size, Stop())
    best = 0.0
    done = len(sample) - model.uncached(sample)
    for size in _BATCHES:
        started = time.perf_counter()
        model.prefill(sample, size, Stop())
        seconds = time.perf_counter() - started
        cached = len(sample) - model.uncached(sample)
        best = max(best, (cached - done) / seconds)
        done = cached
        if size > _BATCHES[0] and seconds > (_ENOUGH_SECONDS if size > _BATCHES[1] else 4 * _ENOUGH_SECONDS):
            break
    return best
