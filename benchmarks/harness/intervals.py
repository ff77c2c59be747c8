"""How far a difference between two runs over the same places may be chance."""

from collections.abc import Sequence

import numpy as np

_RESAMPLES = 2_000

# At each place: an amount, and what it is a share of.
Shares = Sequence[tuple[float, float]]


def percent(shares: Shares) -> float:
    return 100 * sum(part for part, _ in shares) / sum(whole for _, whole in shares)


def difference(shares: Shares, baseline: Shares) -> str:
    """In points, with its 95% interval from a paired bootstrap over the places."""
    picks = np.random.default_rng(0).integers(len(shares), size=(_RESAMPLES, len(shares)))
    ours, theirs = (np.array(it, float)[picks].sum(1) for it in (shares, baseline))
    low, high = np.percentile(100 * (ours[:, 0] / ours[:, 1] - theirs[:, 0] / theirs[:, 1]), [2.5, 97.5])
    return f"{percent(shares) - percent(baseline):+.1f} ({low:+.1f} to {high:+.1f})"
