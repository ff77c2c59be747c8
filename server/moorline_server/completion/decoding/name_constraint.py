"""Hold decoding to real names: rule out a token that leads to an invented one, and propose those that fit.

It works on the text that a token spells, so it is the same whether a tokenizer writes `.enqueue` or `.` and `enqueue`.
"""

import re
from collections.abc import Iterable, Iterator

from moorline_indexer.words import WORD_CHARACTER
from moorline_server.analysis.semantics import Semantics, Verdict
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.scoring.candidates import NameUse
from moorline_server.completion.scoring.name_groups import PROPOSED, NameGroups

# From one group. With over three times as many and no letter to narrow them, none is a better guess than another.
_PROPOSALS = 10
# How much of a name must be typed before its only match counts as certain: where no other name could exist, and
# where the user may be making a new one or its owner is not wholly known.
_CERTAIN_LETTERS = 2
_CERTAIN_LETTERS_OF_ANY_NAME = 8
_REAL = ("member", "local", "global", "keyword", "built-in")
_CONFIRMED = (Verdict.EXISTS, Verdict.IMPORTABLE)
# No real name goes on with this.
_NO_NAME = "\N{LATIN SMALL LETTER ESH}"
_NAME = re.compile(f"{WORD_CHARACTER}+")
_LEADS_TO_A_NAME = tuple(".([{=")


class NameConstraint:
    """Judges the names in a statement. Those in its first `typed` characters are the user's, and never ruled out."""

    def __init__(self, semantics: Semantics, groups: NameGroups, typed: int) -> None:
        self._semantics = semantics
        self._groups = groups
        self._typed = typed

    def uses(self, text: str, piece: str) -> list[NameUse]:
        """The names that `piece` starts, extends or ends after `text`."""
        before, known = cut_last_name(text)
        whole = text + piece
        found = []
        if not known and text.endswith(" ") and len(text) > self._typed and not _NAME.match(piece):
            earlier, name = cut_last_name(text.rstrip(" "))  # `name ` was undecided until what follows the space
            if name and self._semantics.verify(earlier, name, " " + piece) is Verdict.INVENTED:
                return [NameUse(earlier, name, name, " " + piece, Verdict.INVENTED)]
        for match in _NAME.finditer(whole, len(before)):
            lead = whole[: match.start()]
            part = known if match.start() == len(before) else ""
            after = whole[match.end() :] or None
            found.append(NameUse(lead, part, match[0], after, self._verdict(lead, part, match[0], after)))
        return found

    def can_only_be_assigned(self, use: NameUse) -> bool:
        """Whether an unconfirmed member's owner is wholly known, so that nothing but `a = b.new = 1` could save it."""
        return use.before.endswith(".") and self._semantics.verify(use.before, use.name, "(") is Verdict.INVENTED

    def certain_rest(self, text: str) -> str | None:
        """What is missing of the name that `text` ends in, if the user began it and their part fits one name alone."""
        before, name = cut_last_name(text)
        typed = name[: max(0, self._typed - len(before))]
        if len(typed) < _CERTAIN_LETTERS or len(before) + len(typed) < self._typed:
            return None
        groups = self._groups.after(before)
        semantics = self._semantics
        matches = {it for group in _REAL if group in groups for it in groups[group].starting(typed)[:2]}
        if len(matches := matches or {*semantics.importable(before, typed, 2)}) != 1:
            return None
        is_telling = len(typed) >= _CERTAIN_LETTERS_OF_ANY_NAME
        is_certain = is_telling or semantics.verify_prefix(before, typed + _NO_NAME) is Verdict.INVENTED
        match = matches.pop()
        return match[len(name) :] if is_certain and match != typed and match.startswith(name) else None

    def proposals(self, text: str, pieces: Iterable[str]) -> Iterator[str]:
        """Texts that go on from `text` with a real name: at once, after a space, or after the sign that one of the
        model's own `pieces` puts before a name."""
        leads = dict.fromkeys(lead for lead, name in map(cut_last_name, pieces) if name and not _NAME.match(lead))
        leads = {lead: None for lead in leads if lead.strip()}
        if cut_last_name(text)[1] or text.endswith((*_LEADS_TO_A_NAME, " ", "\t")) or not text:
            leads[""] = None
        if text and not text.endswith((".", "(", "[", "{", " ", "\t")):
            leads[" "] = None
        for lead in leads:
            before, partial = cut_last_name(text + lead)
            groups = self._groups.after(before)
            matching = [groups[group].starting(partial) for group in PROPOSED if group in groups]
            for names in (*matching, self._semantics.importable(before, partial, _PROPOSALS)):
                if partial or len(names) <= 3 * _PROPOSALS:
                    yield from (lead + name[len(partial) :] for name in names[:_PROPOSALS])

    def _verdict(self, before: str, known: str, name: str, after: str | None) -> Verdict:
        semantics = self._semantics
        end = len(before) + len(name)
        verdict = self._look_up(before, name, after)
        if end <= self._typed and verdict in (Verdict.INVENTED, Verdict.UNVERIFIED):
            # The user's name stands, unless it is the start of a real one, which must then be finished.
            may_be_unfinished = verdict is Verdict.INVENTED and end == self._typed
            is_start = may_be_unfinished and semantics.verify_prefix(before, name) in _CONFIRMED
            return verdict if is_start else Verdict.ELSEWHERE
        is_old_doubt = verdict is Verdict.UNVERIFIED and known and self._look_up(before, known, None) is verdict
        return Verdict.ELSEWHERE if is_old_doubt else verdict  # a name is doubted once, not at each of its tokens

    def _look_up(self, before: str, name: str, after: str | None) -> Verdict:
        """Where the editor has listed the members, another name is in doubt, even if the workspace spells it."""
        semantics = self._semantics
        verdict = semantics.verify_prefix(before, name) if after is None else semantics.verify(before, name, after)
        if verdict is Verdict.INVENTED or not self._groups.is_listed_after(before):
            return verdict
        is_member = self._groups.after(before)["member"].has(name, whole=after is not None)
        return Verdict.EXISTS if is_member else Verdict.UNVERIFIED
