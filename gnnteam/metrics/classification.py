"""Measures of scores as predictions of membership."""

from collections.abc import Sequence
from typing import Self

import numpy as np


class StreamingAuc:
    """The exact ROC AUC over more cells than fit in memory.

    Give it the positive cells' scores first, then every cell's score, block by block.
    """

    def __init__(self, positives: np.ndarray) -> None:
        self._positives = np.sort(positives)
        self._cells = 0
        self._doubled_wins = 0  # A tie is half a win, and integers stay exact.

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        """Of parts that were given the same positives, and each their own cells."""
        whole = cls(parts[0]._positives)
        whole._cells = sum(part._cells for part in parts)
        whole._doubled_wins = sum(part._doubled_wins for part in parts)
        return whole

    def add(self, scores: np.ndarray) -> None:
        ordered = np.sort(scores, axis=None)
        self._cells += len(ordered)
        self._doubled_wins += int(ordered.searchsorted(self._positives, "left").sum())
        self._doubled_wins += int(ordered.searchsorted(self._positives, "right").sum())

    def add_unranked(self, count: int) -> None:
        """Add cells with a score of minus infinity."""
        self._cells += count
        self._doubled_wins += count * int((1 + (self._positives > -np.inf)).sum())

    def value(self) -> float | None:
        """The AUC, or None if all cells are of one class."""
        positives = len(self._positives)
        pairs = positives * (self._cells - positives)
        # The positives also met each other, and won half of those meetings.
        return (self._doubled_wins - positives**2) / (2 * pairs) if pairs else None


def reliability(
    probabilities: np.ndarray, outcomes: np.ndarray, bins: int = 10
) -> list[dict[str, float]]:
    """The mean prediction and outcome in each equal-width bin of probability that is in use."""
    probabilities, outcomes = probabilities.ravel(), outcomes.ravel()
    bin_of = np.minimum((probabilities * bins).astype(int), bins - 1)
    counts, predicted, observed = (
        np.bincount(bin_of, weights, bins) for weights in (None, probabilities, outcomes)
    )
    return [
        {
            "share": float(counts[index] / len(bin_of)),
            "predicted": float(predicted[index] / counts[index]),
            "observed": float(observed[index] / counts[index]),
        }
        for index in np.flatnonzero(counts)
    ]


def calibration_error(bins: list[dict[str, float]]) -> float:
    """The expected calibration error of what ``reliability`` returns."""
    return sum(part["share"] * abs(part["predicted"] - part["observed"]) for part in bins)
