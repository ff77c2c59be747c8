"""How much of a draft is worth showing to someone who did not ask for it."""

from dataclasses import dataclass
from typing import Self

from moorline_server.completion.decoding import Draft, Mark

# Less than this is typed sooner than it is read.
SHORTEST_USEFUL = 3
# The keys that a suggestion must be expected to save, at the default eagerness.
_EXPECTED_KEYS = 2.7
# What is left out can be offered next, for one more key. Going on past a doubt puts at risk all that stands
# before it, so a suggestion goes on only if that risk is at most this many keys.
_KEYS_AT_RISK = 0.5


@dataclass(frozen=True)
class Worth:
    floor: float  # no suggestion is less likely than this
    expected_keys: float

    @classmethod
    def of(cls, floor: float, eagerness: float) -> Self:
        return cls(floor ** (8 ** (eagerness - 0.5)), _EXPECTED_KEYS * 4 ** (0.5 - eagerness))

    def places_to_end(self, draft: Draft, start: int) -> tuple[list[Mark], float]:
        """Shortest first, and the confidence that any later one would need. The new text begins at `start`."""
        marks, needed = [], self.floor
        for mark in draft.marks:
            keys = len(draft.written[start : mark.length].strip())
            if keys >= SHORTEST_USEFUL and mark.confidence >= max(needed, self.expected_keys / (keys - 1)):
                marks.append(mark)
                needed = max(self.floor, mark.confidence * (1 - _KEYS_AT_RISK / keys))
        return marks, needed
