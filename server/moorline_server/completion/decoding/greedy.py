"""Decode for an automatic request: greedily, and able to say before each token what is fit to show."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from moorline_indexer.words import is_word_character
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.decoding.decoder import Decoded, Decoder
from moorline_server.completion.postprocess.blocks import cut_at_block_end
from moorline_server.completion.postprocess.closers import left_open, unbalances
from moorline_server.completion.postprocess.copies import may_become_a_copy
from moorline_server.completion.postprocess.filters import Fitted
from moorline_server.completion.scoring.calibration import Calibrator
from moorline_server.completion.scoring.candidates import Candidate, Step
from moorline_server.completion.scoring.draft import Draft, StopPoint
from moorline_server.completion.scoring.gate import SHORTEST_USEFUL, Gate
from moorline_server.completion.trigger import is_in_prose
from moorline_server.languages.words import KEYWORDS

# More than about ten lines is not read before it is accepted. A statement that is under way may go on to the second.
_ENOUGH_TOKENS = 96
_MAX_TOKENS = 192
DOUBT = "the model was not sure enough of what comes next"
_TOO_LONG = "it is as long as a suggestion gets"
_LAST_OPERATOR = re.compile(r"\s(?!=\Z)[-+*/%&|^<>=!?]+\Z")
_CLOSERS = ")]}\"'`"


class GreedyDecoding:
    """One request's decoding. A new one after each key costs little, since the decoder's steps are cached."""

    def __init__(self, decoder: Decoder, calibrator: Calibrator | None) -> None:
        self._decoder = decoder
        self._calibrator = calibrator
        self._context = decoder.request.context
        self._gate = Gate(decoder.loaded.profile.confidence_threshold, decoder.request.eagerness)
        self._is_growing = True
        self._ending = ""
        self._offers: dict[StopPoint, Fitted | None] = {}

    def run(self, publish: Callable[[Decoded], object]) -> Decoded:
        decoder = self._decoder
        draft = decoder.decode(decoder.heal(), self._goes_on, self._extend, lambda it: publish(self._decoded(it)))
        self._is_growing = False
        self._offers.clear()
        return self._decoded(draft)

    def _goes_on(self, draft: Draft) -> bool:
        context = self._context
        if draft.ends_text:
            return False
        if draft.probability < self._gate.stop_points(draft)[1]:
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
        if self._calibrator:
            pending = self._decoder.prompt.pending[len(draft.written) :]
            self._calibrator.note(self._context, draft.written[draft.start :], pending, step)
        self._ending = step.obstacle
        longer = draft.ended_by(step, sure)
        if step.candidates:
            longer = longer.extended(self._choice(draft, step), step, sure)
        # The gate is not told of a stop point inside a new bracket, so that it weighs the ones that can be offered.
        new = longer.stops[len(draft.stops) :]
        balanced = (it for it in new if not unbalances(longer.text(it.length), 0, self._context))
        return replace(longer, stops=(*draft.stops, *balanced))

    def _choice(self, draft: Draft, step: Step) -> Candidate:
        """More indentation after the user's own is no cause for doubt, since the filters fit it to the file."""
        best = _likeliest(step)
        is_blank = not (draft.written + best.piece)[draft.start :].strip(b" \t")
        is_indentation = best.piece and is_blank and self._context.line_prefix.isspace()
        return replace(best, probability=1.0) if is_indentation else best

    def _decoded(self, draft: Draft) -> Decoded:
        """The longest part that is checked and likely. Once finished, also why it was cut."""
        raw = draft.text()
        stops = self._gate.stop_points(draft)[0]
        written = raw + "\n" * draft.ends_text
        nothing = Decoded((Fitted(""),), written, draft.probability, self._ending, self._is_growing)
        if self._is_growing and (not stops or may_become_a_copy(raw, self._context)):
            return nothing
        whole = self._decoder.fit(raw, checks_names=False)  # its last name may be unfinished
        fitted, stop = self._longest(draft, stops, whole.text)
        if not self._is_growing and (stops or not whole.text):
            checked = self._decoder.fit(draft.text(stops[-1].length)) if stops else whole
            changes = tuple(dict.fromkeys([*whole.changes, *checked.changes]))
            fitted = replace(fitted, changes=changes, unknown_name=checked.unknown_name)
        return replace(nothing, texts=(fitted,), confidence=stop.confidence, ends_line=stop.ends_line)

    def _longest(self, draft: Draft, stops: list[StopPoint], whole: str) -> tuple[Fitted, StopPoint]:
        for stop in reversed(stops):
            if stop not in self._offers:
                self._offers[stop] = self._offer(draft.text(stop.length), stop)
            if (fitted := self._offers[stop]) and whole.startswith(fitted.text.rstrip()):
                return fitted, stop
        return Fitted(""), StopPoint(draft.start, draft.probability)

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
