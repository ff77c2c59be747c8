"""The gate: how much of a draft is worth showing to someone who did not ask for it."""

import re

from moorline_server.completion.scoring.draft import Draft, StopPoint

# Less than this is typed sooner than it is read.
SHORTEST_USEFUL = 3
# Reading a suggestion and pressing Tab costs about three keys, and a letter typed in its place often brings a better
# one. So at the default eagerness, a right one of this many keys gains nothing.
_BREAK_EVEN_KEYS = 4.0
# What is left out can mostly be offered next, for one more Tab. So the gain grows only as this power of the length.
_POWER = 0.2
# Of reading a wrong one: as much as a right one of six keys gains.
_COST_OF_A_MISS = 0.08
# Decoding goes on past a doubt only if this many sure keys more would make up for it.
_KEYS_AHEAD = 8
# A closer with this share of the confidence before it is as likely as the text that it closes.
_AS_LIKELY = 0.9
# From the least eagerness to the most, the threshold's exponent and the break-even length change by these factors.
_THRESHOLD_RANGE = 8
_KEYS_RANGE = 2
_CLOSERS = re.compile(rb"""\(?[)\]}"'`]+""")
_INDENTATION = re.compile(rb"\n[ \t]+")


class Gate:
    """Chooses the places at which a suggestion may end, by their expected net gain."""

    def __init__(self, threshold: float, eagerness: float) -> None:
        shift = eagerness - 0.5
        self._threshold: float = threshold ** (_THRESHOLD_RANGE**shift)  # no suggestion is less likely than this
        self._break_even_keys: float = _BREAK_EVEN_KEYS * _KEYS_RANGE**-shift

    def stop_points(self, draft: Draft) -> tuple[list[StopPoint], float]:
        """Each better than the one before, and the probability that going on needs. Later lines come whole."""
        chosen = list[StopPoint]()
        best = 0.0
        first_line_end = draft.written.find(b"\n", draft.start)
        for stop in draft.stops:
            if 0 <= first_line_end < stop.length and not stop.ends_line:
                continue
            keys = _keys_in(draft, stop.length)
            expected = stop.confidence * self._gain(keys) - (1 - stop.confidence) * _COST_OF_A_MISS
            pays = keys >= SHORTEST_USEFUL and stop.confidence >= self._threshold and expected >= best
            closes = bool(chosen) and bool(_CLOSERS.fullmatch(draft.written, chosen[-1].length, stop.length))
            if pays or (closes and stop.confidence >= _AS_LIKELY * chosen[-1].confidence):
                chosen.append(stop)
                best = max(best, expected)
        within_reach = self._gain(_keys_in(draft, len(draft.written)) + _KEYS_AHEAD)
        return chosen, max(self._threshold, (best + _COST_OF_A_MISS) / (within_reach + _COST_OF_A_MISS))

    def _gain(self, keys: int) -> float:
        """Of a right suggestion. It is never a loss, so that a short one is shown if it is certain."""
        return max(0.0, float((keys / self._break_even_keys) ** _POWER) - 1)


def _keys_in(draft: Draft, length: int) -> int:
    return len(_INDENTATION.sub(b"\n", draft.written[draft.start : length]).strip())
