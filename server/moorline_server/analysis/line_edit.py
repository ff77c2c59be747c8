"""A change to whole lines, which needs no columns and so no position encoding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LineEdit:
    """Replaces the rows from `start` up to but not including `end`. If the two are equal, it inserts."""

    start: int
    end: int
    text: str  # whole lines, each with its line end
