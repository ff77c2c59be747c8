"""How likely it is that a change which the user made in some places belongs in another."""

from dataclasses import dataclass
from functools import cached_property
from math import log2

# Of a logistic regression on real releases' changes. `benchmarks/next_edit_weights.py` prints this table.
WEIGHTS = {
    "bias": -1.61,
    "files": 0.77,
    "changes_since": -0.18,
    "only_inserts": -0.19,
    "respells": 0.88,
    "was_part_of_more": -0.7,
    "agreeing": 0.38,
    "has_shared_context": 1.23,
    "like_line": 1.13,
    "like_line_above": 0.96,
    "rows_away": -0.17,
    "is_elsewhere": -1.55,
    "places_ahead": -0.1,
    "left_here": -0.54,
    "left_elsewhere": -0.62,
    "brings_unseen_name": -0.7,
    "is_in_import": -0.86,
    "differs_in_syntax": -0.32,
    "refusals": -1.59,
    "was_edited": -1.36,
    "is_in_annotation": 0.65,
    "is_next_line": 0.56,
}
# Silence beats a wrong offer. On the releases of the fit, four in five of the places that pass this are right.
LEAST_LOG_ODDS = 0.6
# Beyond this many rows, a place is as far as one in another file.
FAR_ROWS = 512


@dataclass(frozen=True)
class Evidence:
    """What speaks for and against making a change at a place."""

    # Of the change.
    files: int  # in which it was made
    changes_since: int  # other lines changed since it was last made
    only_inserts: bool
    respells: bool  # its new text is much like its old
    was_part_of_more: bool  # each time, the user went on to add or remove lines right there
    refusals: int  # of its offers, since one was last taken
    # Of the place, beside the example that it is most like.
    agreeing: int  # characters that the change matches, and those in the tokens that agree on each side
    has_shared_context: bool  # there are several examples, and it has all that they share on each side
    like_line: float  # the share of names in common
    like_line_above: float
    # Of the place in its file.
    rows_away: int
    is_elsewhere: bool  # not in the cursor's file
    places_ahead: int  # that the change fits: what fits many is seldom meant for all
    left_here: int  # like places that the user has passed without changing
    left_elsewhere: int  # the same, in the other files where they made the change
    was_edited: bool  # the user wrote or changed its line, and left it so
    brings_unseen_name: bool
    is_in_import: bool  # what a file imports follows from the rest of it, and not from other files
    is_in_annotation: bool  # types are respelled throughout, more often than values are
    differs_in_syntax: bool = False

    @property
    def features(self) -> dict[str, float]:
        """Counts weigh by their logarithm, up to a limit."""
        return {
            **vars(self),
            "bias": 1,
            "files": log2(min(self.files, 8)),
            "changes_since": log2(1 + self.changes_since),
            "agreeing": log2(1 + min(self.agreeing, 64)),
            "rows_away": log2(1 + min(self.rows_away, FAR_ROWS)),
            "is_next_line": self.rows_away == 1,
            "places_ahead": log2(self.places_ahead),
            "left_here": log2(1 + min(self.left_here, 7)),
            "left_elsewhere": log2(1 + min(self.left_elsewhere, 15)),
        }

    @cached_property
    def log_odds(self) -> float:
        features = self.features
        return sum(weight * features[name] for name, weight in WEIGHTS.items())
