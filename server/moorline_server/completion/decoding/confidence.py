"""How much of a draft is worth showing to someone who did not ask for it."""

import re
from dataclasses import dataclass
from typing import Self

from moorline_server.completion.decoding.draft import Draft, Mark

# Less than this is typed sooner than it is read.
SHORTEST_USEFUL = 3
# The keys that a suggestion must be expected to save, at the default eagerness.
_EXPECTED_KEYS = 2.7
# What is left out can be offered next, for one more Tab and two keys of reading. Going on past a doubt puts at risk
# all that stands before it, so a suggestion goes on only while that risk is at most this many keys.
_KEYS_AT_RISK = 3.0
# A closer with this share of the confidence before it is as likely as the text that it closes.
_AS_LIKELY = 0.9
# From the least eagerness to the most, the threshold's exponent and the expected keys change by these factors.
_THRESHOLD_RANGE, _KEYS_RANGE = 8, 4
_CLOSERS = re.compile(rb"""[)\]}"'`]+""")
_INDENTATION = re.compile(rb"\n[ \t]+")


@dataclass(frozen=True)
class ConfidencePolicy:
    """Chooses the places at which a suggestion may end."""

    threshold: float  # no suggestion is less likely than this
    expected_keys: float

    @classmethod
    def of(cls, threshold: float, eagerness: float) -> Self:
        shift = eagerness - 0.5
        return cls(threshold ** (_THRESHOLD_RANGE**shift), _EXPECTED_KEYS * _KEYS_RANGE**-shift)

    def ends(self, draft: Draft) -> tuple[list[Mark], float]:
        """Shortest first, and the confidence that any later one would need. Lines after the first come whole."""
        ends, needed = list[Mark](), self.threshold
        first_line_end = draft.written.find(b"\n", draft.start)
        for mark in draft.marks:
            if 0 <= first_line_end < mark.length and not mark.ends_line:
                continue
            keys = len(_INDENTATION.sub(b"\n", draft.written[draft.start : mark.length]).strip())
            pays = keys >= SHORTEST_USEFUL and mark.confidence >= max(needed, min(1, self.expected_keys / (keys - 1)))
            closes = bool(ends) and bool(_CLOSERS.fullmatch(draft.written, ends[-1].length, mark.length))
            if pays or (closes and mark.confidence >= _AS_LIKELY * ends[-1].confidence):
                ends.append(mark)
                needed = max(needed, mark.confidence * (1 - _KEYS_AT_RISK / keys))
        return ends, needed
