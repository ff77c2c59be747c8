"""What is counted for each hidden line, and how sure the totals are."""

import math
import random
import re
import statistics
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from moorline_server.evaluation.hiding import Case
from moorline_server.languages.registry import support_for

_Z = 1.96  # for 95%
# Enough for the ends of a bootstrap interval to hold still at the precision shown.
_RESAMPLES = 1_000
_USED = re.compile(r"(?<=\.)[^\W\d]\w*+(?! *=[^=])|\b[^\W\d]\w*(?=\()")


@dataclass(frozen=True)
class Outcome:
    """What was suggested for one case."""

    case: Case
    text: str  # the suggestion's first line
    milliseconds: float
    invents: bool

    @property
    def is_exact(self) -> bool:
        return self.text.rstrip() == self.case.truth

    @property
    def similarity(self) -> float:
        longest = max(len(self.text.rstrip()), len(self.case.truth), 1)
        return 100 * (1 - edit_distance(self.text.rstrip(), self.case.truth) / longest)


def invents_a_name(case: Case, text: str, names: Set[str]) -> bool:
    """Whether it calls a function, or reads a member, that the whole workspace never spells."""
    support = support_for(case.context.language)
    typed = case.context.statement
    code = case.context.lex(typed + text).code
    for used in _USED.finditer(code):
        owner = re.search(r"(\w+)[\w.]*\.$", code[max(0, used.start() - 80) : used.start()])
        is_standard = used[0] in support.standard_names or (owner and owner[1] in support.standard_modules)
        if used.end() > len(typed) and used[0] not in names and not is_standard:
            return True
    return False


def edit_distance(first: str, second: str) -> int:
    row = list(range(len(second) + 1))
    for count, ours in enumerate(first, 1):
        above = row
        row = [count]
        for place, theirs in enumerate(second):
            row.append(min(above[place] + (ours != theirs), above[place + 1] + 1, row[place] + 1))
    return row[-1]


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float | list[float]]:
    """Each figure with its 95% interval: Wilson's for shares, and a seeded bootstrap for the rest."""
    times = [it.milliseconds for it in outcomes]
    similarities = [it.similarity for it in outcomes]
    figures = {
        "exact_pct": _share(sum(it.is_exact for it in outcomes), len(outcomes)),
        "edit_similarity_pct": _bootstrap(similarities, statistics.fmean),
        "invented_pct": _share(sum(it.invents for it in outcomes), len(outcomes)),
        "latency_p50_ms": _bootstrap(times, statistics.median),
        "latency_p95_ms": _bootstrap(times, lambda sample: sorted(sample)[len(sample) * 95 // 100]),
    }
    summary: dict[str, float | list[float]] = {"count": len(outcomes)}
    for name, (value, low, high) in figures.items():
        summary |= {name: round(value, 1), f"{name}_interval": [round(low, 1), round(high, 1)]}
    return summary


def paired_gain(helped: int, hurt: int, count: int) -> tuple[float, float, float]:
    """In points, with its 95% interval. Half a line is added to each outcome, or a tie would look certain."""
    centre = (helped - hurt) / (count + 2)
    spread = _Z * math.sqrt(helped + hurt + 1 - (helped - hurt) * centre) / (count + 2)
    return 100 * (helped - hurt) / count, 100 * max(-1, centre - spread), 100 * min(1, centre + spread)


def _bootstrap(values: Sequence[float], statistic: Callable[[Sequence[float]], float]) -> tuple[float, float, float]:
    chance = random.Random(0)
    samples = sorted(statistic(chance.choices(values, k=len(values))) for _ in range(_RESAMPLES))
    return statistic(values), samples[_RESAMPLES // 40], samples[-1 - _RESAMPLES // 40]


def _share(hits: int, count: int) -> tuple[float, float, float]:
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    spread = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return 100 * hits / count, 100 * max(0, centre - spread), 100 * min(1, centre + spread)
