"""Decide how much to write at a site, and how much of it to offer."""

import re
from dataclasses import dataclass, replace

from moorline_server.completion.checks import (
    apply_checks,
    block_end,
    close_what_is_open,
    cut_at_repetition,
    cut_at_rest_of_line,
    is_balanced,
)
from moorline_server.completion.decoding import Decoder, Draft, Effort
from moorline_server.completion.lexing import indentation
from moorline_server.completion.names import Judge
from moorline_server.completion.site import Site
from moorline_server.completion.worth import SHORTEST_USEFUL, Worth

# Tokens for the lines after the first: of a block that was asked for, and of a statement that goes on.
_BLOCK_TOKENS, _FOLLOW_UP_TOKENS = 160, 40
_ALTERNATIVES = 2
_COMPLETE = re.compile(r"[\w)\]}\"'`:;,{(\[]\Z")


@dataclass(frozen=True)
class Written:
    text: str  # checked, and fit to offer
    raw: str
    confidence: float
    changes: tuple[str, ...]


class Writer:
    def __init__(self, decoder: Decoder, site: Site, judge: Judge | None) -> None:
        self._decoder, self._site, self._judge = decoder, site, judge

    def best_guess(self, deadline: float) -> Written:
        """The likeliest whole statement, or block."""
        effort = Effort(goes_back=True, deadline=deadline)
        first = self._decoder.write_line(self._decoder.begin(), effort, self._is_sound)
        draft = self._write_on(first, Effort(deadline=deadline))
        raw = self._decoder.text_of(draft)
        whole_lines = raw[: raw.rfind("\n")] if first.ends_line and not draft.ends_text and "\n" in raw else raw
        text, changes = self._checked(whole_lines)
        return Written(close_what_is_open(text, self._site) if text else "", raw, first.probability, changes)

    def alternatives(self, best: str, deadline: float) -> list[str]:
        """Other first lines, as many as there is time for."""
        lines = {best.partition("\n")[0]: None}
        for draft in self._decoder.other_lines(Effort(deadline=deadline)):
            line = self._decoder.text_of(draft).partition("\n")[0]
            if line.strip() and self._is_sound(line) and is_balanced(text := self._checked(line)[0], self._site):
                lines[text] = None
            if len(lines) > _ALTERNATIVES:
                break
        return list(lines)[1:]

    def likely_part(self, worth: Worth, deadline: float) -> Written:
        """As much as is worth showing, up to the end of a word."""
        site, start = self._site, self._decoder.start
        effort = Effort(lambda draft: worth.places_to_end(draft, start)[1], deadline=deadline)
        draft = self._decoder.write_line(self._decoder.begin(), effort, self._is_sound)
        if self._is_at_a_block(self._decoder.text_of(draft).partition("\n")[0]):
            draft = self._write_on(draft, effort)
        raw = self._decoder.text_of(draft)
        whole, changes = self._checked(raw, is_whole=False)
        for mark in reversed(worth.places_to_end(draft, start)[0]):
            part = self._decoder.text_of(draft, mark.length)
            if whole.startswith(text := self._checked(part)[0]):
                if len(text.strip()) >= SHORTEST_USEFUL and (not site.rest.strip() or is_balanced(text, site)):
                    return Written(text, raw, mark.confidence, changes)
        return Written("", raw, draft.probability, changes)

    def _write_on(self, draft: Draft, effort: Effort) -> Draft:
        """Go on past the first line while a statement is unfinished or a block is being written."""
        site, text_of = self._site, self._decoder.text_of
        first = text_of(draft).partition("\n")[0]
        is_asked_for = self._is_at_a_block(first)
        if not site.ends_its_line or (site.rest.strip() and not is_asked_for and is_balanced(first, site)):
            return draft
        limit = len(draft.tokens) + (_BLOCK_TOKENS if is_asked_for else _FOLLOW_UP_TOKENS)
        effort = replace(effort, is_over=lambda text: block_end(text, site) is not None)
        while draft.ends_line and not draft.ends_text and len(draft.tokens) < limit:
            text = text_of(draft).rpartition("\n")[0]
            is_unfinished = not text.strip() or not is_balanced(text, site)
            has_gone_astray = cut_at_repetition(text, site) != text or self._first_invented(text) is not None
            if not (is_asked_for or is_unfinished) or has_gone_astray or effort.is_over(text) or "\n\n\n" in text:
                break
            draft = self._decoder.write_line(draft, effort, self._is_sound)
        return draft

    def _is_at_a_block(self, first_line: str) -> bool:
        site = self._site
        if site.opens_a_block(site.statement):
            return not first_line.strip() and not self._has_a_body_below()
        return site.starts_a_block and not site.typed.strip()

    def _has_a_body_below(self) -> bool:
        site = self._site
        return len(indentation(site.next_line)) > len(indentation(site.statement))

    def _is_sound(self, text: str) -> bool:
        line = text.partition("\n")[0]
        if not line.strip():
            # Between a call's brackets nothing is written past the line's end, so ending it would offer nothing.
            is_in_a_call = self._site.typed.rstrip().endswith(("(", "[")) and self._site.rest.strip()
            return not is_in_a_call and _COMPLETE.search(self._site.typed) is not None
        # If the model agrees with what follows on the line, nothing is missing, and its second choice would be noise.
        is_there_already = not self._site.ends_its_line and not cut_at_rest_of_line(line, self._site)
        return bool(is_there_already or apply_checks(line, self._site)[0]) and self._first_invented(line) is None

    def _first_invented(self, text: str) -> int | None:
        return self._judge.first_invented(self._site.statement, text) if self._judge else None

    def _checked(self, raw: str, *, is_whole: bool = True) -> tuple[str, tuple[str, ...]]:
        text, changes = apply_checks(raw, self._site)
        if is_whole and (invented := self._first_invented(text)) is not None:
            line_start = text.rfind("\n", 0, invented)
            text = text[:line_start].rstrip() if line_start > 0 else text[:invented].rstrip(" \t\n.,")
            changes.append("cut at a name that does not exist")
        return text, tuple(changes)
