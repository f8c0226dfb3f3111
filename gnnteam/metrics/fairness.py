"""Measures of how ranked lists share their seats among groups and among experts.

``labels`` is ``[requests, ranks]``, the group in each place. It is negative where the group is
unknown or the place is empty, and shares are among the other places. ``due`` is
``[requests, groups]``, the share that each group should have.
"""

import numpy as np

from gnnteam.data.statistics import gini as gini

EPSILON = 1e-12


def pooled_shares(labels: np.ndarray, due: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's share of all requests' seats, and the share of them that it was due."""
    seats = (labels >= 0).sum(axis=1)
    held = np.bincount(labels[labels >= 0], minlength=due.shape[1])
    return _ratio(held, seats.sum()), _ratio(seats @ due, seats.sum())


def gap(shares: np.ndarray, due: np.ndarray) -> float:
    """The most by which a group's share falls short. 0 is ideal."""
    return float((due - shares).max())


def skew(shares: np.ndarray, due: np.ndarray) -> np.ndarray:
    """The log of each share over its due. 0 is ideal."""
    return np.log((shares + EPSILON) / (due + EPSILON))


def ndkl(labels: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Each list's mean KL divergence from ``due`` over its prefixes, the short ones weighing most.

    Prefixes are of the known seats. A list without any gets NaN.
    """
    counts = np.zeros(due.shape)
    totals, weights = np.zeros((2, len(labels)))
    for groups in labels.T:
        rows = np.flatnonzero(groups >= 0)
        counts[rows, groups[rows]] += 1
        lengths = counts[rows].sum(axis=1)
        shares = counts[rows] / lengths[:, None]
        totals[rows] += _attention(lengths) * (shares * skew(shares, due[rows])).sum(axis=1)
        weights[rows] += _attention(lengths)
    return _ratio(totals, weights)


def exposure(labels: np.ndarray, num_groups: int, scores: np.ndarray | None = None) -> np.ndarray:
    """The mean attention that a group's seats get, or 0 if it has none.

    Given positive ``scores``, it is divided by the mean score of those seats.
    """
    rows, places = np.nonzero(labels >= 0)
    groups, merit = labels[rows, places], None if scores is None else scores[rows, places]
    attention = np.bincount(groups, _attention(places + 1), num_groups)
    return np.nan_to_num(_ratio(attention, np.bincount(groups, merit, num_groups)))


def exposure_ratio(exposures: np.ndarray) -> float:
    """The least exposure over the greatest. 1 is ideal."""
    return float(_ratio(exposures.min(), exposures.max())) if len(exposures) else np.nan


def recall_by_group(found: np.ndarray, wanted: np.ndarray, num_groups: int) -> np.ndarray:
    """From the group of each true member who was ``found``, and of each who was ``wanted``."""
    hits, totals = (np.bincount(each[each >= 0], minlength=num_groups) for each in (found, wanted))
    return _ratio(hits, totals)


def seat_counts(ranked: np.ndarray, num_experts: int) -> np.ndarray:
    """How many of the lists hold each expert. -1 is an empty place."""
    return np.bincount(ranked[ranked >= 0], minlength=num_experts)


def coverage(counts: np.ndarray) -> float:
    """The share of experts who have a seat at all."""
    return float((counts > 0).mean())


def _attention(ranks: np.ndarray) -> np.ndarray:
    return 1 / np.log2(ranks + 1)


def _ratio(amounts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return amounts / np.where(totals > 0, totals, np.nan)
