"""How likely it is that a change which the user made in some places belongs in another."""

from dataclasses import dataclass
from math import log2

from moorline_server.weights import load_weights

# Of a logistic regression on real releases' changes.
WEIGHTS = load_weights("moorline_server.next_edit", "repeat")
# Silence beats a wrong offer. On the releases of the fit, four in five of the places that pass this are right.
LEAST_LOG_ODDS = 0.6
# Beyond this many rows, a place is as far as one in another file.
FAR_ROWS = 512


@dataclass(frozen=True)
class RepeatFeatures:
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
    def values(self) -> dict[str, float]:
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

    @property
    def log_odds(self) -> float:
        values = self.values
        return sum(weight * values[name] for name, weight in WEIGHTS.items())
