"""The shift of each group's logits that brings served rankings to the target gap."""

import numpy as np

from gnnteam.metrics.fairness import pooled_shares

ROUNDS = 40
FIRST_STEP, LARGEST_OFFSET = 0.25, 8.0


def shortfalls(labels: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Each group's due share less its share, of the ``[requests, k]`` seats with a known group."""
    held, owed = pooled_shares(labels, due)
    return np.nan_to_num(owed - held)


def fit_offsets(
    logits: np.ndarray,
    labels: np.ndarray,
    due: np.ndarray,
    k: int,
    gap: np.ndarray,
    least: np.ndarray,
) -> np.ndarray:
    """Offsets, each at least its ``least``, that leave the groups short by ``gap``.

    ``logits`` and ``labels`` are each request's best experts. An offset moves towards its
    target in steps that halve whenever it has passed it.
    """
    offsets, steps, before = np.zeros(len(least)), np.full(len(least), FIRST_STEP), 0 * least
    for _ in range(ROUNDS):
        shifted = logits + np.append(offsets, 0)[labels]
        seats = np.take_along_axis(labels, np.argsort(-shifted, axis=1, kind="stable")[:, :k], 1)
        direction = np.sign(shortfalls(seats, due) - gap)
        steps /= np.where(direction * before < 0, 2, 1)
        offsets, before = (offsets + steps * direction).clip(least, LARGEST_OFFSET), direction
    return offsets
