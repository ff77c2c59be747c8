"""The text for an automatic request. It grows a token at a time, and can say at any moment what is fit to show."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from moorline_indexer.words import is_word_character
from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.calibration import Calibrator
from moorline_server.completion.decoding.candidates import Candidate, Step
from moorline_server.completion.decoding.confidence import SHORTEST_USEFUL, ConfidencePolicy
from moorline_server.completion.decoding.decoder import Decoder
from moorline_server.completion.decoding.draft import Draft, Mark
from moorline_server.completion.postprocess.blocks import cut_at_block_end
from moorline_server.completion.postprocess.closers import left_open
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.suggestion import Request
from moorline_server.completion.trigger import is_in_prose

# More than about ten lines is not read before it is accepted. A statement that is under way may go on to the second.
_ENOUGH_TOKENS = 96
_MAX_TOKENS = 192
DOUBT = "the model was not sure enough of what comes next"
_TOO_LONG = "it is as long as a suggestion gets"


class Stream:
    """Greedy decoding from one cursor. A new one after each key costs little, since the decoder's steps are cached."""

    def __init__(self, decoder: Decoder, request: Request, semantics: Semantics | None) -> None:
        self._decoder = decoder
        self._context = request.context
        self._semantics = semantics
        self._policy = ConfidencePolicy.of(decoder.profile.confidence_threshold, request.eagerness)
        self._postprocess = partial(postprocess, context=request.context, may_replace=request.may_replace)
        self._writes_prose = request.in_comments
        self.draft = Draft()
        self.is_growing = True
        self.ending = ""  # why it stopped before the model did; empty if a filter says why
        self._offered: dict[Mark, Fitted | None] = {}

    def grow(self, calibrator: Calibrator | None = None) -> Iterator[None]:
        """Yields before each run of the model, which is where a newer request can take over at no loss."""
        decoder = self._decoder
        sure = self._decoder.profile.sure
        self.draft = decoder.heal()
        while self._may_go_on():
            if self.draft.ends_line:
                self.draft = self.draft.on_the_next_line()
                continue
            if not decoder.is_ready(self.draft):
                yield
            step = decoder.step(self.draft)
            written = self.draft.written
            if calibrator:
                calibrator.note(
                    self._context, written[self.draft.start :], decoder.prompt.pending[len(written) :], step
                )
            self.draft = self.draft.ended_by(step, sure)
            self.ending = step.obstacle
            if not step.candidates:
                break
            self.draft = self.draft.extended(_likeliest(step), step, sure)
        self.is_growing = False
        self._offered.clear()

    def offer(self) -> tuple[Fitted, float]:
        """The longest part that is checked and likely, with its confidence. Once finished, also why it was cut."""
        context = self._context
        raw = self.draft.text()
        ends = self._policy.ends(self.draft)[0]
        nothing = (Fitted(""), self.draft.probability)
        if self.is_growing and (not ends or context.next_line.strip().startswith((context.line_prefix + raw).strip())):
            return nothing  # it may yet prove to be a copy of the next line
        whole = self._postprocess(raw, semantics=None)  # its last name may be unfinished
        fitted, confidence = self._longest(ends, whole.text) or nothing
        if self.is_growing or (whole.text and not ends):
            return fitted, confidence
        checked = self._postprocess(self.draft.text(ends[-1].length), semantics=self._semantics) if ends else whole
        changes = tuple(dict.fromkeys([*whole.changes, *checked.changes]))
        return replace(fitted, changes=changes, unknown_name=checked.unknown_name), confidence

    def _longest(self, ends: list[Mark], whole: str) -> tuple[Fitted, float] | None:
        """While its closer may still come, a bracket is left open only if there is nothing else to show."""
        may_yet_close = self.is_growing or self.ending == _TOO_LONG
        unclosed = None
        for mark in reversed(ends):
            if (fitted := self._fitted(mark)) and whole.startswith(fitted.text.rstrip()):
                if not (may_yet_close and left_open(fitted.text, self._context)):
                    return fitted, mark.confidence
                unclosed = unclosed or (fitted, mark.confidence)
        return unclosed

    def _may_go_on(self) -> bool:
        draft = self.draft
        context = self._context
        if draft.ends_text:
            return False
        if draft.probability < self._policy.ends(draft)[1]:
            self.ending = self.ending or DOUBT
            return False
        self.ending = ""
        text = draft.text()
        is_whole = (
            draft.ends_line and not left_open(text, context) and not context.opens_a_block(context.statement + text)
        )
        if len(draft.tokens) >= min(_ENOUGH_TOKENS if is_whole else _MAX_TOKENS, self._decoder.room):
            self.ending = _TOO_LONG
            return False
        if not draft.ends_line:
            return "\n" not in text or cut_at_block_end(text, context) == text
        if (
            context.line_suffix.strip()
            and context.only_closers_follow
            and context.lex(context.statement + text).brackets
        ):
            return True  # a later line may yet write the closers that follow the cursor
        fitted = self._postprocess(text[: text.rfind("\n")], semantics=self._semantics)
        return not fitted.is_cut and not context.line_suffix[fitted.replaces :].strip() and "\n\n\n\n" not in text

    def _fitted(self, mark: Mark) -> Fitted | None:
        """What is left of the text up to a mark, if the user can go on from its end."""
        if mark not in self._offered:
            context = self._context
            fitted = self._postprocess(self.draft.text(mark.length), semantics=self._semantics)
            text = fitted.text
            rest = context.line_suffix[fitted.replaces :]
            still_open = left_open(text, context)
            is_fit = len(text.strip()) >= SHORTEST_USEFUL and not still_open.strip(")]}")
            if not mark.ends_line and text == self.draft.text(mark.length):
                is_glued = is_word_character(text[-1:] or " ") and is_word_character(rest[:1] or " ")
                unbalances = bool(still_open and rest.strip()) and not self.is_growing
                ends_in_prose = not self._writes_prose and is_in_prose(context.statement + text, context)
                is_fit = is_fit and not (is_glued or unbalances or ends_in_prose)
            self._offered[mark] = fitted if is_fit else None
        return self._offered[mark]


def _likeliest(step: Step) -> Candidate:
    """Tokens that start with the same sign stand together: `)`, `),` and `)\\n` outvote a comma that beats each."""

    def group(candidate: Candidate) -> bytes:
        sign = candidate.piece.lstrip(b" ")[:1]
        return sign if sign in b")]}([{.,:" and sign else candidate.piece

    masses = defaultdict[bytes, float](float)
    for candidate in step.candidates:
        masses[group(candidate)] += candidate.probability
    return max(step.candidates, key=lambda it: (masses[group(it)], it.probability))
