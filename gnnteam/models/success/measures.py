"""How well estimated chances foretell outcomes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnnteam.metrics.bootstrap import RESAMPLES
from gnnteam.metrics.classification import calibration_error, reliability

BINS = 5


def measure(chances: Mapping[str, np.ndarray], succeeded: np.ndarray) -> dict[str, dict[str, Any]]:
    """Each estimator's measures, and by how much the AUC of the first exceeds each other's.

    Intervals are 95% percentile bootstraps that resample successes and failures apart.
    """
    aucs = {name: _resampled_aucs(values, succeeded) for name, values in chances.items()}
    first = next(iter(chances))
    results = {}
    for name, values in chances.items():
        bins = reliability(values, succeeded, BINS)
        results[name] = {
            **_with_interval("auc", aucs[name]),
            **({} if name == first else _with_interval("auc_behind", aucs[first] - aucs[name])),
            "brier": float(np.mean((values - succeeded) ** 2)),
            "calibration_error": calibration_error(bins),
            "calibration": bins,
        }
    return results


def _with_interval(name: str, values: np.ndarray) -> dict[str, Any]:
    bounds = np.percentile(values[1:], [2.5, 97.5])
    return {name: float(values[0]), f"{name}_interval": bounds.tolist()}


def _resampled_aucs(chances: np.ndarray, succeeded: np.ndarray) -> np.ndarray:
    """The AUC, and then that of each resample. Every call draws the same teams."""
    levels, ranks = np.unique(chances, return_inverse=True)
    successes, failures = ranks[succeeded], ranks[~succeeded]

    def auc(higher: np.ndarray, lower: np.ndarray) -> float:
        counts = np.bincount(lower, minlength=len(levels))
        return (counts.cumsum() - counts / 2)[higher].mean() / len(lower)

    rng = np.random.default_rng(0)
    resampled = [
        auc(rng.choice(successes, len(successes)), rng.choice(failures, len(failures)))
        for _ in range(RESAMPLES)
    ]
    return np.array([auc(successes, failures), *resampled])
