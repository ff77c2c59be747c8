"""A recording of every edit that a person made to one file, in the format of josephg/editing-traces."""

import gzip
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from benchmarks.harness.typist import NEW_PLACE

# A visit with fewer keys than this is a touch-up, and is not typed.
_LEAST_KEYS = 6
# Before a typed visit, the server hears of this many earlier ones, as recent edits.
_REMEMBERED = 8
_AUTO_CLOSED = {"()", "[]", "{}", '""', "''", "``"}
_COMMENT = ("//", "/*", "*", "<!--")


@dataclass(frozen=True)
class LineState:
    """A line after one key."""

    line: str
    cursor: int
    second: float

    @property
    def typed(self) -> str:
        return self.line[: self.cursor]

    def pause_until(self, later: "LineState", least: float) -> float:
        """The times are whole seconds, so this is only as long as they prove."""
        return min(NEW_PLACE, max(least, later.second - self.second - 1))


@dataclass
class LineVisit:
    """A run of keys on one line. Its first state is the line as the person found it."""

    above: str
    below: str
    states: list[LineState] = field(default_factory=list)

    def text(self, state: LineState) -> str:
        return self.above + state.line + self.below

    @property
    def is_typed_code(self) -> bool:
        line = self.states[-1].line.strip()
        return len(self.states) > _LEAST_KEYS and bool(line) and not line.startswith(_COMMENT)


def read_recording(path: Path) -> list[LineVisit]:
    text = ""
    visits = list[LineVisit]()
    visit = None
    for transaction in json.loads(gzip.decompress(path.read_bytes()))["txns"]:
        (at, deleted, inserted), *others = transaction["patches"]
        second = datetime.fromisoformat(transaction["time"]).timestamp()
        start = text.rfind("\n", 0, at) + 1
        end = (text + "\n").find("\n", at)
        if others or "\n" in inserted or at + deleted > end:
            visit = None
        else:
            if visit is None or len(visit.above) != start:
                visit = LineVisit(text[:start], text[end:], [LineState(text[start:end], at + deleted - start, 0)])
                visits.append(visit)
            cursor = at - start + (1 if inserted in _AUTO_CLOSED else len(inserted))
            visit.states.append(LineState(text[start:at] + inserted + text[at + deleted : end], cursor, second))
        for at, deleted, inserted in transaction["patches"]:
            text = text[:at] + inserted + text[at + deleted :]
    return visits


def typed_code(visits: Sequence[LineVisit]) -> list[int]:
    return [number for number, visit in enumerate(visits) if visit.is_typed_code]


def choose_visits(visits: Sequence[LineVisit], count: int, seed: int) -> list[int]:
    typed = typed_code(visits)
    return sorted(random.Random(seed).sample(typed, min(count, len(typed))))


def with_earlier_texts(visits: Sequence[LineVisit], chosen: Sequence[int]) -> Iterator[tuple[LineVisit, list[str]]]:
    """Each chosen visit, with the file as the few before it found it and left it, and last as it finds it itself."""
    last = -1
    for number in chosen:
        earlier = visits[max(last + 1, number - _REMEMBERED) : number + 1]
        yield visits[number], [it.text(state) for it in earlier for state in (it.states[0], it.states[-1])][:-1]
        last = number
