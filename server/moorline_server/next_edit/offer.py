"""A next edit, and what the user has said to earlier ones."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from moorline_server.analysis.edits import diff_of, line_around

# After this many refusals, nothing more is offered for the same change.
MAX_REFUSALS = 2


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

    @property
    def old(self) -> str:
        return self.source[self.start : self.end]

    @property
    def row(self) -> int:
        return self.source.count("\n", 0, self.start)

    @cached_property
    def result(self) -> str:
        """The whole file, once the offer is accepted."""
        return self.source[: self.start] + self.text + self.source[self.end :]

    def repeats(self, earlier: "Offer") -> bool:
        """Whether it is the same edit at the same place, however the lines around it have moved."""
        if (self.path, self.old, self.text) != (earlier.path, earlier.old, earlier.text):
            return False
        if not self.old and self.text.endswith("\n"):
            return self.rule is Rule.IMPORT or self._line == earlier._line
        return diff_of(earlier.source, self.source).carry(earlier.start, earlier.end) == self.start

    @property
    def _line(self) -> str:
        return line_around(self.source, self.start)[1]


@dataclass(frozen=True)
class Refusal:
    """An offer that the user dismissed, undid, or passed over to edit elsewhere."""

    offer: Offer
    is_explicit: bool  # not merely passed over
    is_held_against: bool = True  # passing over is forgiven when another offer for the same change is taken

    def forbids(self, offer: Offer) -> bool:
        """What is certain may be offered once more after it was passed over. A guess may not."""
        return (self.is_explicit or offer.rule is Rule.REPEAT) and offer.repeats(self.offer)
