"""The counts and waits of one run."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Tally:
    """Named counts and named durations, and the figures that come from them."""

    counts: Counter[str] = field(default_factory=Counter)
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @contextmanager
    def clock(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - start)

    def percent(self, part: str, whole: str) -> float:
        return round(100 * self.counts[part] / max(1, self.counts[whole]), 1)

    def milliseconds(self, name: str, percentile: int) -> float:
        times = sorted(self.seconds[name]) or [math.inf]
        return round(1_000 * times[len(times) * percentile // 100], 1)
