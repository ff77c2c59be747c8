"""Search for the best whole line: follow the likeliest tokens, then go back to the choices that were not taken."""

import heapq
import itertools
import time
from collections.abc import Callable, Iterator

from moorline_server.completion.decoding.decoder import Decoder
from moorline_server.completion.decoding.draft import Draft

# A longer line is a model that has lost its way.
_MAX_LINE_TOKENS = 64
# The candidates after the best that are kept at each step.
_RIVALS = 3
# How likely a choice must be: to challenge a sound line, to be an alternative, and when all others are dead ends.
# The last lets a real name through that the model gave nothing for, at two of its tokens.
_WORTH_A_RETURN = 0.05
_WORTH_SHOWING = 0.001
_LAST_RESORT = 1e-6
# A model that writes the next line again misses nothing. A choice with less than this share of that is noise.
_BESIDE_A_COPY = 0.01
# A line is valued by the keys that it is expected to save, up to this many.
_FULL_LINE = 60
# A line that ends by opening a bracket leaves all that is uncertain to the lines after it.
_UNFINISHED = 0.1
# No other choice is taken up after this many more tokens: with a sound line in hand, and without one.
STEPS_FOR_A_BETTER_LINE = 1
_STEPS_FOR_ANY_LINE = 64


class LineSearch:
    """Best-first search over one decoder's tokens, until a deadline in `time.monotonic`'s seconds."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._steps = 0
        self._order = itertools.count()
        self.obstacle = ""  # the first reason for which the model's own choice was ruled out
        self._finished: list[Draft] = []
        self._waiting: list[tuple[float, int, Draft]] = []  # a heap of the choices not taken, likeliest first

    def best_line(self, is_sound: Callable[[str], bool], is_a_copy: Callable[[str], bool], deadline: float) -> Draft:
        """The most valuable sound line, or failing that the likeliest."""
        first = self._follow(self._decoder.heal(), deadline)
        best = first if first.ends_line and is_sound(first.text()) else None
        limit = self._steps + (STEPS_FOR_A_BETTER_LINE if best else _STEPS_FOR_ANY_LINE)
        last_resort = first.probability * _BESIDE_A_COPY if is_a_copy(first.text()) else _LAST_RESORT
        while self._waiting and self._steps < limit and time.monotonic() < deadline:
            to_beat = _value_of(best) if best else 0.0
            least = max(_WORTH_A_RETURN, best.probability / 3) if best else last_resort
            if -self._waiting[0][0] <= max(to_beat, least):
                break
            draft = self._follow(heapq.heappop(self._waiting)[2], deadline, to_beat)
            if draft.ends_line and _value_of(draft) > to_beat and is_sound(draft.text()):
                best = draft
                limit = min(limit, self._steps + STEPS_FOR_A_BETTER_LINE)
        return best or first

    def other_lines(self, deadline: float) -> Iterator[Draft]:
        """The lines that the search has finished, then those that its other choices lead to."""
        yield from [draft for draft in self._finished if draft.ends_line]
        while self._waiting and -self._waiting[0][0] > _WORTH_SHOWING and time.monotonic() < deadline:
            if (draft := self._follow(heapq.heappop(self._waiting)[2], deadline)).ends_line:
                yield draft

    def next_line(self, draft: Draft, deadline: float, is_over: Callable[[str], bool]) -> Draft:
        """Greedily, and no further than to where `is_over` says that the text has gone too far."""
        draft, most = draft.on_the_next_line(), len(draft.tokens) + _MAX_LINE_TOKENS
        while self._may_go_on(draft, most, deadline) and not is_over(draft.text()):
            if not (step := self._decoder.step(draft)).candidates:
                break
            draft = draft.extended(step.candidates[0], step, 1.0)
        return draft

    def _follow(self, draft: Draft, deadline: float, to_beat: float = 0.0) -> Draft:
        while self._may_go_on(draft, _MAX_LINE_TOKENS, deadline) and draft.probability >= to_beat:
            step = self._decoder.step(draft)
            self._steps = self._steps + 1
            self.obstacle = self.obstacle or step.obstacle
            if not step.candidates:
                break
            draft, *others = (draft.extended(candidate, step, 1.0) for candidate in step.candidates[: 1 + _RIVALS])
            for other in others:
                heapq.heappush(self._waiting, (-other.probability, next(self._order), other))
        self._finished.append(draft)
        return draft

    def _may_go_on(self, draft: Draft, most: int, deadline: float) -> bool:
        self._decoder.stop.check()
        is_late = len(draft.written) > draft.start and time.monotonic() > deadline
        return not (draft.ends_line or is_late) and len(draft.tokens) < min(most, self._decoder.room)


def _value_of(draft: Draft) -> float:
    """Never more than its probability, which therefore bounds the search."""
    line = draft.text().partition("\n")[0].strip()
    return (
        draft.probability * min(1, (len(line) + 1) / _FULL_LINE) * (_UNFINISHED if line.endswith(tuple("([{")) else 1)
    )
