"""Decode for an explicit request: the likeliest whole statement or block, however unsure the model is.

The first line is searched for: follow the likeliest tokens, then go back to the choices that were not taken. Decoding
goes on greedily while the statement or the block is unfinished, and what is then still open is closed.
"""

import heapq
import itertools
import re
import time
from collections.abc import Iterator
from dataclasses import replace

from moorline_server.completion.decoding.decoder import Decoded, Decoder
from moorline_server.completion.postprocess import blocks, copies
from moorline_server.completion.postprocess.closers import close_what_is_open, left_open
from moorline_server.completion.postprocess.filters import Fitted
from moorline_server.completion.postprocess.indentation import width_of
from moorline_server.completion.scoring.candidates import Step
from moorline_server.completion.scoring.draft import Draft

# A request gets this long to decode, and alternatives only until it is `_ALTERNATIVES_SECONDS` old.
_DECODING_SECONDS = 6.0
_ALTERNATIVES_SECONDS = 0.7
# As many as anyone cycles through.
_ALTERNATIVES = 2
# Tokens for the lines after the first: of a block that was asked for, and of a statement that goes on.
_BLOCK_TOKENS = 160
_FOLLOW_UP_TOKENS = 40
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
_COULD_END = re.compile(r"[\w)\]}\"'`:;,{(\[]\Z")


class LineSearch:
    """One request's best-first search."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._context = decoder.request.context
        self._deadline = time.monotonic() + _DECODING_SECONDS
        self._steps = 0
        self._order = itertools.count()
        self._obstacle = ""  # the first reason for which the model's own choice was ruled out
        self._followed: list[Draft] = []
        self._waiting: list[tuple[float, int, Draft]] = []  # a heap of the choices not taken, likeliest first

    def best_guess(self, started: float) -> Decoded:
        """`started` is when the request came, in `time.monotonic`'s seconds."""
        first = self._best_line()
        draft = self._with_later_lines(first)
        best = self._closed(first, draft)
        ending = "" if best.text or best.changes else self._obstacle
        self._deadline = started + _ALTERNATIVES_SECONDS
        others = self._alternatives(best.text) if best.text else []
        return Decoded((best, *others), draft.text(), first.probability, ending)

    def _best_line(self) -> Draft:
        """The most valuable sound line, or failing that the likeliest."""
        first = self._follow(self._decoder.heal())
        best = first if self._is_sound(first) else None
        limit = self._steps + (STEPS_FOR_A_BETTER_LINE if best else _STEPS_FOR_ANY_LINE)
        is_a_copy = copies.is_a_copy(first.text(), self._context)
        last_resort = first.probability * _BESIDE_A_COPY if is_a_copy else _LAST_RESORT
        while self._steps < limit:
            to_beat = _value_of(best) if best else 0.0
            least = max(_WORTH_A_RETURN, best.probability / 3) if best else last_resort
            if not (choice := self._next_choice(max(to_beat, least))):
                break
            draft = self._follow(choice, to_beat)
            if _value_of(draft) > to_beat and self._is_sound(draft):
                best = draft
                limit = min(limit, self._steps + STEPS_FOR_A_BETTER_LINE)
        return best or first

    def _with_later_lines(self, draft: Draft) -> Draft:
        context = self._context
        is_block = self._is_at_a_block(draft.first_line)
        stays_on_its_line = context.line_suffix.strip() and not is_block and not left_open(draft.first_line, context)
        if not context.only_closers_follow or stays_on_its_line:
            return draft
        limit = len(draft.tokens) + (_BLOCK_TOKENS if is_block else _FOLLOW_UP_TOKENS)
        while draft.ends_line and not draft.ends_text and len(draft.tokens) < limit:
            text = draft.text().rpartition("\n")[0]
            is_unfinished = not text.strip() or close_what_is_open(text, context) != text
            has_gone_astray = copies.cut_at_repetition(text, context) != text or self._decoder.fit(text).unknown_name
            if not (is_block or is_unfinished) or has_gone_astray or self._is_over(text) or "\n\n\n" in text:
                break
            draft = self._with_the_next_line(draft)
        return draft

    def _closed(self, first: Draft, draft: Draft) -> Fitted:
        """The draft's whole lines, fitted to their place, with the closers of what they leave open."""
        context = self._context
        raw = draft.text()
        lines = raw[: raw.rfind("\n")] if first.ends_line and not draft.ends_text and "\n" in raw else raw
        statement = blocks.cut_at_statement_end(lines, context)
        fitted = self._decoder.fit(statement)
        has_lost_its_body = "\n" in statement.strip() and "\n" not in fitted.text and not context.line_prefix.strip()
        if has_lost_its_body and context.opens_a_block(context.statement + fitted.text):
            return Fitted("", 0, (*fitted.changes, "drop header without body"), fitted.unknown_name)
        # A fill-in-the-middle model that has seen the rest of the line may leave open what that closes.
        is_whole = not fitted.text or (draft.ends_text and not context.only_closers_follow)
        return fitted if is_whole else replace(fitted, text=close_what_is_open(fitted.text, context))

    def _alternatives(self, best: str) -> list[Fitted]:
        """Other first lines, as many as there is time for."""
        found = {best.partition("\n")[0]: Fitted("")}
        for draft in self._other_lines():
            if draft.first_line.strip() and self._is_sound(draft):
                fitted = self._decoder.fit(draft.first_line)
                if fitted.text and close_what_is_open(fitted.text, self._context) == fitted.text:
                    found.setdefault(fitted.text, fitted)
            if len(found) > _ALTERNATIVES:
                break
        return list(found.values())[1:]

    def _other_lines(self) -> Iterator[Draft]:
        yield from list(self._followed)
        while choice := self._next_choice(_WORTH_SHOWING):
            yield self._follow(choice)

    def _next_choice(self, least: float) -> Draft | None:
        """The likeliest that was not taken, if it is likelier than `least` and there is time."""
        is_worth_it = self._waiting and -self._waiting[0][0] > least and time.monotonic() < self._deadline
        return heapq.heappop(self._waiting)[2] if is_worth_it else None

    def _follow(self, draft: Draft, to_beat: float = 0.0) -> Draft:
        def goes_on(draft: Draft) -> bool:
            return self._may_go_on(draft, _MAX_LINE_TOKENS) and draft.probability >= to_beat

        self._followed.append(self._decoder.decode(draft, goes_on, self._extend_and_keep_rivals))
        return self._followed[-1]

    def _extend_and_keep_rivals(self, draft: Draft, step: Step) -> Draft:
        self._steps += 1
        self._obstacle = self._obstacle or step.obstacle
        for rival in (draft.extended(candidate, step) for candidate in step.candidates[1 : 1 + _RIVALS]):
            heapq.heappush(self._waiting, (-rival.probability, next(self._order), rival))
        return _extend(draft, step)

    def _with_the_next_line(self, above: Draft) -> Draft:
        def goes_on(draft: Draft) -> bool:
            return self._may_go_on(draft, len(above.tokens) + _MAX_LINE_TOKENS) and not self._is_over(draft.text())

        return self._decoder.decode(above.on_the_next_line(), goes_on, _extend)

    def _may_go_on(self, draft: Draft, most: int) -> bool:
        self._decoder.stop.check()
        is_late = len(draft.written) > draft.start and time.monotonic() > self._deadline
        return not (draft.ends_line or is_late) and len(draft.tokens) < min(most, self._decoder.room)

    def _is_over(self, text: str) -> bool:
        return blocks.cut_at_statement_end(text, self._context) != text

    def _is_at_a_block(self, first_line: str) -> bool:
        context = self._context
        if context.opens_a_block(context.statement):
            return not first_line.strip() and width_of(context.next_line) <= width_of(context.statement)
        return not context.line_prefix.strip() and (context.starts_a_block or blocks.is_bare_header(first_line))

    def _is_sound(self, draft: Draft) -> bool:
        """Whether its first line is finished, and fit to be the answer."""
        context = self._context
        line = draft.first_line.strip()
        rest = context.line_suffix.strip()
        if not draft.ends_line:
            return False
        if not line:
            # Between a call's brackets nothing is written past the line's end, so ending it would offer nothing.
            is_in_a_call = context.line_prefix.rstrip().endswith(("(", "[")) and rest
            return not is_in_a_call and _COULD_END.search(context.line_prefix) is not None
        # If the model agrees with what follows on the line, nothing is missing, and its second choice would be noise.
        is_there_already = not context.only_closers_follow and (rest.startswith(line) or line.startswith(rest))
        fitted = self._decoder.fit(draft.first_line)
        return bool(is_there_already or blocks.is_bare_header(line) or fitted.text) and not fitted.unknown_name


def _extend(draft: Draft, step: Step) -> Draft:
    return draft.extended(step.candidates[0], step) if step.candidates else draft


def _value_of(draft: Draft) -> float:
    """Never more than its probability, which therefore bounds the search."""
    line = draft.first_line.strip()
    share = min(1, (len(line) + 1) / _FULL_LINE)
    return draft.probability * share * (_UNFINISHED if line.endswith(tuple("([{")) else 1)
