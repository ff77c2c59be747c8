"""Decode for an automatic request: greedily, and able to say before each token what is fit to show."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from moorline_indexer.words import is_word_character
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.decoding.decoder import Decoded, Decoder
from moorline_server.completion.postprocess.blocks import cut_at_block_end
from moorline_server.completion.postprocess.closers import left_open, unbalances
from moorline_server.completion.postprocess.copies import may_become_a_copy
from moorline_server.completion.postprocess.filters import Fitted
from moorline_server.completion.scoring.candidates import Candidate, Step
from moorline_server.completion.scoring.draft import Draft, StopPoint
from moorline_server.completion.scoring.gate import SHORTEST_USEFUL, Gate
from moorline_server.completion.suggestion import Forecast
from moorline_server.completion.trigger import is_in_prose
from moorline_server.languages.words import KEYWORDS

# More than about ten lines is not read before it is accepted. A statement that is under way may go on to the second.
_ENOUGH_TOKENS = 96
_MAX_TOKENS = 192
# A longer text with this share of a shorter one's confidence is as likely as that.
_AS_SURE = 0.99
DOUBT = "the model was not sure enough of what comes next"
_TOO_LONG = "it is as long as a suggestion gets"
_LAST_OPERATOR = re.compile(r"\s(?!=\Z)[-+*/%&|^<>=!?]+\Z")
_CLOSERS = ")]}\"'`"


class GreedyDecoding:
    """One request's decoding. A new one after each key costs little, since the decoder's steps are cached."""

    def __init__(self, decoder: Decoder, gate: Gate) -> None:
        self._decoder = decoder
        self._context = decoder.request.context
        self._gate = gate
        self._is_growing = True
        self._ending = ""
        self._expectedness: float | None = None  # of the letters that the first token goes on from
        self._values: dict[StopPoint, float] = {}
        self._best_value = 0.0
        self._best_confidence = 0.0
        self._offers: dict[StopPoint, Fitted | None] = {}
        self._next_keys = defaultdict[str, float](float)

    def run(self, publish: Callable[[Decoded], object]) -> Decoded:
        decoder = self._decoder
        # A batch with a speculative draft takes longer than one token, so the first text to show is decoded without.
        draft = decoder.decode(
            decoder.heal(),
            self._goes_on,
            self._extend,
            lambda it: publish(self._decoded(it)),
            lambda: self._best_value > 0,
        )
        self._is_growing = False
        self._offers.clear()
        return replace(self._decoded(draft), forecasts=partial(self._forecasts, draft), next_keys=self._next_keys)

    def _goes_on(self, draft: Draft) -> bool:
        context = self._context
        if draft.ends_text:
            return False
        so_far = self._forecast(draft.text(), StopPoint(len(draft.written), draft.probability))
        if not self._adds_no_doubt(draft.probability) and not self._gate.may_beat(self._best_value, so_far):
            self._ending = self._ending or DOUBT
            return False
        self._ending = ""
        text = draft.text()
        statement = context.statement + text
        is_whole = draft.ends_line and not left_open(text, context) and not context.opens_a_block(statement)
        if len(draft.tokens) >= min(_ENOUGH_TOKENS if is_whole else _MAX_TOKENS, self._decoder.room):
            self._ending = _TOO_LONG
            return False
        if not draft.ends_line:
            return "\n" not in text or cut_at_block_end(text, context) == text
        if context.line_suffix.strip() and context.only_closers_follow and context.lex(statement).brackets:
            return True  # a later line may yet write the closers that follow the cursor
        fitted = self._decoder.fit(text[: text.rfind("\n")])
        return not fitted.is_cut and not context.line_suffix[fitted.replaces :].strip() and "\n\n\n\n" not in text

    def _extend(self, draft: Draft, step: Step) -> Draft:
        sure = self._decoder.loaded.profile.sure
        self._expectedness = self._expectedness or step.expectedness
        self._ending = step.obstacle
        for candidate in step.candidates if len(draft.written) <= draft.start else ():
            if key := (draft.written + candidate.piece)[draft.start :].decode(errors="ignore")[:1]:
                self._next_keys[key] += draft.probability * candidate.probability
        longer = draft.ended_by(step, sure)
        if step.candidates:
            longer = longer.extended(self._choice(draft, step), step, sure)
        first_line_end = longer.written.find(b"\n", longer.start)
        for stop in longer.stops[len(draft.stops) :]:
            text = longer.text(stop.length)
            # Later lines come whole, and no text ends inside a new bracket.
            if (stop.ends_line or not 0 <= first_line_end < stop.length) and not unbalances(text, 0, self._context):
                self._weigh(text, stop)
        return longer

    def _weigh(self, text: str, stop: StopPoint) -> None:
        value = self._gate.value(self._forecast(text, stop))
        self._values[stop] = max(value, self._best_value) if self._adds_no_doubt(stop.confidence) else value
        if self._values[stop] >= self._best_value and self._values[stop] > 0:
            self._best_value = self._values[stop]
            self._best_confidence = stop.confidence

    def _adds_no_doubt(self, confidence: float) -> bool:
        """What the model is as sure of as of the best text so far is never left out, whatever the gate says."""
        return self._best_value > 0 and confidence >= self._best_confidence * _AS_SURE

    def _forecast(self, text: str, stop: StopPoint, replaces: int = 0) -> Forecast:
        return Forecast(text, stop.confidence, stop.ends_line, self._expectedness or 1.0, replaces)

    def _forecasts(self, draft: Draft) -> list[Forecast]:
        whole = self._decoder.fit(draft.text(), checks_names=False).text
        offers = ((stop, self._offer_at(draft, stop, whole)) for stop in self._values)
        return [self._forecast(fitted.text, stop, fitted.replaces) for stop, fitted in offers if fitted]

    def _choice(self, draft: Draft, step: Step) -> Candidate:
        """More indentation after the user's own is no cause for doubt, since the filters fit it to the file."""
        best = _likeliest(step)
        is_blank = not (draft.written + best.piece)[draft.start :].strip(b" \t")
        is_indentation = best.piece and is_blank and self._context.line_prefix.isspace()
        return replace(best, probability=1.0) if is_indentation else best

    def _decoded(self, draft: Draft) -> Decoded:
        """The most valuable part that is checked and likely. Once finished, also why it was cut."""
        raw = draft.text()
        stops = sorted((it for it, value in self._values.items() if value > 0), key=self._values.__getitem__)
        written = raw + "\n" * draft.ends_text
        nothing = Decoded((Fitted(""),), written, draft.probability, self._ending, self._is_growing)
        if self._is_growing and (not stops or may_become_a_copy(raw, self._context)):
            return nothing
        whole = self._decoder.fit(raw, checks_names=False)  # its last name may be unfinished
        fitted, stop = self._best(draft, stops, whole.text)
        if not self._is_growing and (stops or not whole.text):
            checked = self._decoder.fit(draft.text(stops[-1].length)) if stops else whole
            changes = tuple(dict.fromkeys([*whole.changes, *checked.changes]))
            fitted = replace(fitted, changes=changes, unknown_name=checked.unknown_name)
        return replace(nothing, texts=(fitted,), confidence=stop.confidence, ends_line=stop.ends_line)

    def _best(self, draft: Draft, stops: list[StopPoint], whole: str) -> tuple[Fitted, StopPoint]:
        """The filters may leave less of a text than the gate has weighed."""
        for stop in reversed(stops):
            fitted = self._offer_at(draft, stop, whole)
            is_whole = fitted and fitted.text == draft.text(stop.length)
            if fitted and (is_whole or self._gate.value(self._forecast(fitted.text, stop, fitted.replaces)) > 0):
                return fitted, stop
        return Fitted(""), StopPoint(draft.start, draft.probability)

    def _offer_at(self, draft: Draft, stop: StopPoint, whole: str) -> Fitted | None:
        if stop not in self._offers:
            self._offers[stop] = self._offer(draft.text(stop.length), stop)
        fitted = self._offers[stop]
        return fitted if fitted and whole.startswith(fitted.text.rstrip()) else None

    def _offer(self, raw: str, stop: StopPoint) -> Fitted | None:
        """What is left of the text up to a stop point, if the user can go on from its end."""
        context = self._context
        fitted = self._decoder.fit(raw)
        text = fitted.text
        is_in_a_new_string = left_open(text, context).strip(")]}")
        if len(text.strip()) < SHORTEST_USEFUL or is_in_a_new_string or unbalances(text, fitted.replaces, context):
            return None
        if stop.ends_line or text != raw:
            return fitted
        rest = context.line_suffix[fitted.replaces :]
        is_glued = is_word_character(text[-1]) and is_word_character(rest[:1] or " ")
        wraps_the_rest = left_open(text, context) and rest.strip()
        ends_in_prose = not self._decoder.request.in_comments and is_in_prose(context.statement + text, context)
        return None if is_glued or wraps_the_rest or ends_in_prose or self._dangles(text, rest) else fitted

    def _dangles(self, text: str, rest: str) -> bool:
        """Whether the text ends in a sign or a keyword that needs more, which the `rest` of the line does not give.

        No text ends in an operator. One may end in `user.` or `name=` if the model is done, and the line goes on there.
        """
        if not self._context.only_closers_follow:
            return False
        if not self._is_growing and not rest.strip(" " + _CLOSERS):
            return _LAST_OPERATOR.search(text) is not None
        name = cut_last_name(text)[1]
        return name in KEYWORDS and name.islower() if name else text[-1] not in _CLOSERS + ";"


def _likeliest(step: Step) -> Candidate:
    """Tokens that start with the same sign stand together: `)`, `),` and `)\\n` outvote a comma that beats each."""

    def group(candidate: Candidate) -> bytes:
        sign = candidate.piece.lstrip(b" ")[:1]
        return sign if sign in b")]}([{.,:" and sign else candidate.piece

    masses = defaultdict[bytes, float](float)
    for candidate in step.candidates:
        masses[group(candidate)] += candidate.probability
    return max(step.candidates, key=lambda it: (masses[group(it)], it.probability))
