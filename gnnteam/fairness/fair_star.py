"""How many of the protected group FA*IR asks of each prefix."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np

# Shares are rounded to this many parts, so that requests can have a table in common.
SHARE_STEPS = 1000
TABLES_REMEMBERED = 2**14


def protected_minimums(
    shares: np.ndarray, lengths: np.ndarray, seats: int, alpha: float
) -> np.ndarray:
    """``[lists, seats]``, for lists of ``lengths`` whose protected group is due ``shares``."""
    cases = np.column_stack([np.rint(shares * SHARE_STEPS).astype(int), lengths])
    distinct, inverse = np.unique(cases, axis=0, return_inverse=True)
    tables = np.zeros((len(distinct), seats), np.int32)
    for table, (steps, length) in zip(tables, distinct.tolist(), strict=True):
        table[:length] = _table(steps / SHARE_STEPS, length, alpha)
    return tables[inverse.ravel()]


@lru_cache(TABLES_REMEMBERED)
def _table(share: float, length: int, alpha: float) -> np.ndarray:
    """The strictest binomial test that a fairly drawn list fails with at most chance ``alpha``."""
    chances = np.eye(length + 1)
    for size in range(length):
        chances[size + 1] = np.convolve(chances[size], [1 - share, share])[:-1]
    tails = chances[1:].cumsum(axis=1)

    def minimums(level: float) -> np.ndarray:
        return (tails <= level).sum(axis=1)

    # The table changes only at these levels, so bisecting among them is exact.
    levels = np.union1d([0], tails[tails <= alpha])
    passed = bisect_right(levels, alpha, key=lambda level: _failure(minimums(level), share))
    return minimums(levels[max(passed - 1, 0)])


def _failure(minimums: np.ndarray, share: float) -> float:
    """The chance that a list of independent draws falls short in some prefix."""
    surviving = np.ones(1)
    for minimum in minimums:
        surviving = np.convolve(surviving, [1 - share, share])
        surviving[:minimum] = 0
    return 1 - surviving.sum()
