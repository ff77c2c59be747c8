"""The text for an explicit request: the likeliest whole statement or block, however unsure the model is."""

import re
from dataclasses import replace

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.decoding.decoder import Decoder
from moorline_server.completion.decoding.draft import Draft
from moorline_server.completion.decoding.line_search import LineSearch
from moorline_server.completion.postprocess.blocks import cut_at_repetition, cut_at_statement_end, is_bare_header
from moorline_server.completion.postprocess.closers import close_what_is_open, left_open
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.postprocess.indentation import width_of

# Tokens for the lines after the first: of a block that was asked for, and of a statement that goes on.
_BLOCK_TOKENS = 160
_FOLLOW_UP_TOKENS = 40
# As many as anyone cycles through.
_ALTERNATIVES = 2
_COULD_END = re.compile(r"[\w)\]}\"'`:;,{(\[]\Z")


class BestGuess:
    """Searches the first line, writes on while the statement or the block is unfinished, and closes what is open."""

    def __init__(
        self, decoder: Decoder, context: CursorContext, semantics: Semantics | None, *, may_replace: bool
    ) -> None:
        self._search = LineSearch(decoder)
        self._context = context
        self._semantics = semantics
        self._may_replace = may_replace
        self.obstacle = ""  # the first reason for which the model's own choice was ruled out, if nothing is left

    def write(self, deadline: float) -> tuple[Fitted, str, float]:
        """The text, what the model wrote, and the probability of its first line."""
        context = self._context
        first = self._search.best_line(self._is_sound, self._is_a_copy, deadline)
        draft = self._write_on(first, deadline)
        raw = draft.text()
        lines = raw[: raw.rfind("\n")] if first.ends_line and not draft.ends_text and "\n" in raw else raw
        fitted = self._fitted(statement := cut_at_statement_end(lines, context))
        has_lost_its_body = "\n" in statement.strip() and "\n" not in fitted.text and not context.line_prefix.strip()
        if has_lost_its_body and context.opens_a_block(context.statement + fitted.text):
            fitted = Fitted("", 0, (*fitted.changes, "drop header without body"), fitted.unknown_name)
        # A fill-in-the-middle model that has seen the rest of the line may leave open what that closes.
        is_whole = not fitted.text or (draft.ends_text and not context.only_closers_follow)
        text = fitted.text if is_whole else close_what_is_open(fitted.text, context)
        self.obstacle = "" if text or fitted.changes else self._search.obstacle
        return replace(fitted, text=text), raw, first.probability

    def alternatives(self, best: str, deadline: float) -> list[Fitted]:
        """Other first lines, as many as there is time for."""
        found = {best.partition("\n")[0]: Fitted("")}
        for draft in self._search.other_lines(deadline):
            line = draft.text().partition("\n")[0]
            if line.strip() and self._is_sound(line) and (fitted := self._fitted(line)).text:
                if close_what_is_open(fitted.text, self._context) == fitted.text:
                    found.setdefault(fitted.text, fitted)
            if len(found) > _ALTERNATIVES:
                break
        return list(found.values())[1:]

    def _write_on(self, draft: Draft, deadline: float) -> Draft:
        context = self._context
        first = draft.text().partition("\n")[0]
        is_block = self._is_at_a_block(first)
        if not context.only_closers_follow or (
            context.line_suffix.strip() and not is_block and not left_open(first, context)
        ):
            return draft

        def is_over(text: str) -> bool:
            return cut_at_statement_end(text, context) != text

        limit = len(draft.tokens) + (_BLOCK_TOKENS if is_block else _FOLLOW_UP_TOKENS)
        while draft.ends_line and not draft.ends_text and len(draft.tokens) < limit:
            text = draft.text().rpartition("\n")[0]
            is_unfinished = not text.strip() or close_what_is_open(text, context) != text
            has_gone_astray = cut_at_repetition(text, context) != text or self._invents_a_name(text)
            if not (is_block or is_unfinished) or has_gone_astray or is_over(text) or "\n\n\n" in text:
                break
            draft = self._search.next_line(draft, deadline, is_over)
        return draft

    def _is_at_a_block(self, first_line: str) -> bool:
        context = self._context
        if context.opens_a_block(context.statement):
            return not first_line.strip() and width_of(context.next_line) <= width_of(context.statement)
        return not context.line_prefix.strip() and (context.starts_a_block or is_bare_header(first_line))

    def _is_sound(self, text: str) -> bool:
        context = self._context
        line = text.partition("\n")[0]
        if not line.strip():
            # Between a call's brackets nothing is written past the line's end, so ending it would offer nothing.
            is_in_a_call = context.line_prefix.rstrip().endswith(("(", "[")) and context.line_suffix.strip()
            return not is_in_a_call and _COULD_END.search(context.line_prefix) is not None
        # If the model agrees with what follows on the line, nothing is missing, and its second choice would be noise.
        is_there_already = not context.only_closers_follow and context.line_suffix.strip().startswith(line.strip())
        is_there_already |= not context.only_closers_follow and line.strip().startswith(context.line_suffix.strip())
        return bool(is_there_already or is_bare_header(line) or self._fitted(line).text) and not self._invents_a_name(
            line
        )

    def _is_a_copy(self, text: str) -> bool:
        line = self._context.line_prefix + text.partition("\n")[0]
        return bool(line.strip()) and line.strip() == self._context.next_line.strip()

    def _invents_a_name(self, text: str) -> bool:
        return bool(self._fitted(text).unknown_name)

    def _fitted(self, text: str) -> Fitted:
        return postprocess(text, self._context, self._semantics, may_replace=self._may_replace)
