"""The shift of each group's logits that brings served rankings to the target gap."""

from collections.abc import Callable

import numpy as np

from gnnteam.metrics.fairness import pooled_shares

ROUNDS = 50
FIRST_STEP, LARGEST_OFFSET = 1.0, 16.0


def shortfalls(labels: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Each group's due share less its share, of the ``[requests, k]`` seats with a known group."""
    held, owed = pooled_shares(labels, due)
    return np.nan_to_num(owed - held)


def fit_offsets(
    shifted: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    due: np.ndarray,
    k: int,
    gap: np.ndarray | float,
) -> np.ndarray:
    """The least offsets that leave no group short by more than ``gap``. The lowest is 0.

    An offset moves towards its target in steps that halve whenever it has passed it.

    Args:
        shifted: from the groups' offsets to the scores of each request's best experts.
        labels: the groups of those experts.
    """
    offsets, before = np.zeros((2, due.shape[1]))
    steps = np.full(due.shape[1], FIRST_STEP)
    for _ in range(ROUNDS):
        direction = np.sign(shortfalls(first_seats(shifted(offsets), labels, k), due) - gap)
        steps /= np.where(direction * before < 0, 2, 1)
        offsets, before = (offsets + steps * direction).clip(0, LARGEST_OFFSET), direction
        offsets -= offsets.min()  # Raising every group would raise none.
    return offsets


def first_seats(scores: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """The ``labels`` of each request's ``k`` highest scores."""
    return np.take_along_axis(labels, np.argsort(-scores, axis=1, kind="stable")[:, :k], 1)
