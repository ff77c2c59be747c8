"""A next edit, and what the user has said to earlier ones."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from moorline_server.analysis.edits import diff_of, latest_within, line_around

# After this many refusals, nothing more is offered for the same change, or its plan pauses.
MAX_REFUSALS = 2
# One older than these is of a change that has long left the history. Each holds a whole file, hence the second limit.
_MAX_REMEMBERED = 100
_MAX_REMEMBERED_BYTES = 4_000_000


class Rule(StrEnum):
    """Which rule made an offer."""

    RENAME = "rename"
    SIGNATURE = "signature"
    REPEAT = "repeat"
    IMPORT = "import"


@dataclass(frozen=True)
class Offer:
    """An offer to put `text` in place of `source[start:end]`."""

    rule: Rule
    cause: Hashable  # the change that it carries on, which all the offers for that change share
    path: str
    source: str  # the whole file, as the rule saw it
    start: int
    end: int
    text: str
    label: str  # for a hint, such as "Rename amount to cents"
    reason: str  # a sentence for Explain
    site: str = ""  # its id, if it belongs to a plan, whose own id is then the cause
    needs_value: bool = False  # it ends where the user must type a new argument

    @property
    def old(self) -> str:
        return self.source[self.start : self.end]

    @property
    def row(self) -> int:
        return self.source.count("\n", 0, self.start)

    @cached_property
    def line(self) -> str:
        """The one on which it starts."""
        return line_around(self.source, self.start)[1]

    @property
    def result(self) -> str:
        """The whole file, once the offer is accepted."""
        return self.source[: self.start] + self.text + self.source[self.end :]

    def repeats(self, earlier: "Offer") -> bool:
        """Whether it is the same edit at the same place, however the lines around it have moved."""
        if (self.path, self.old, self.text) != (earlier.path, earlier.old, earlier.text):
            return False
        if not self.old and self.text.endswith("\n"):
            return self.rule is Rule.IMPORT or self.line == earlier.line
        return diff_of(earlier.source, self.source).carry(earlier.start, earlier.end) == self.start

    def shares_line_with(self, earlier: "Offer") -> bool:
        """Whether both are edits within one line, which has stayed as it was."""
        if (self.path, self.line) != (earlier.path, earlier.line) or "\n" in self.text + earlier.text:
            return False
        start, earlier_start = (line_around(it.source, it.start)[0] for it in (self, earlier))
        return diff_of(earlier.source, self.source).carry(earlier_start, earlier_start + len(self.line)) == start


@dataclass(frozen=True)
class Refusal:
    """A repeat or an import that the user dismissed, undid, or passed over to edit elsewhere."""

    offer: Offer
    is_explicit: bool  # not merely passed over
    is_held_against: bool = True  # passing over is forgiven when another offer for the same change is taken

    def after_taking(self, offer: Offer) -> "Refusal":
        return replace(self, is_held_against=self.is_explicit) if self.offer.cause == offer.cause else self

    def forbids(self, offer: Offer) -> bool:
        """What is certain may be offered once more after it was passed over. A guess may not, in any form."""
        is_guess = offer.rule is Rule.REPEAT
        return (is_guess and offer.shares_line_with(self.offer)) or (
            (self.is_explicit or is_guess) and offer.repeats(self.offer)
        )


def with_refusal(refusals: tuple[Refusal, ...], new: Refusal) -> tuple[Refusal, ...]:
    """The oldest are forgotten."""
    return latest_within(_MAX_REMEMBERED_BYTES, [*refusals, new][-_MAX_REMEMBERED:], lambda it: [it.offer.source])
