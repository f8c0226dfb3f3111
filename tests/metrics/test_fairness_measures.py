import numpy as np
import pytest
from scipy.stats import entropy

from gnnteam.metrics import fairness

LABELS = np.array([[0, -1, 1], [1, 1, 1], [-1, -1, -1]])
DUE = np.array([[0.5, 0.5], [0.4, 0.6], [0.9, 0.1]])


def test_ndkl_is_the_discounted_divergence_of_the_known_prefixes():
    rng = np.random.default_rng(0)
    labels, due = rng.integers(-1, 3, (20, 8)), rng.dirichlet(np.ones(3), 20)
    for row, shares, found in zip(labels, due, fairness.ndkl(labels, due), strict=True):
        known = row[row >= 0]
        lengths = np.arange(1, len(known) + 1)
        divergences = [entropy(np.bincount(known[:n], minlength=3), shares) for n in lengths]
        assert found == pytest.approx(np.average(divergences, weights=1 / np.log2(lengths + 1)))
    assert np.isnan(fairness.ndkl(LABELS, DUE)[2])


def test_requests_weigh_by_their_known_seats():
    shares, due = fairness.pooled_shares(LABELS, DUE)
    assert (shares, due) == (pytest.approx([0.2, 0.8]), pytest.approx([0.44, 0.56]))
    assert fairness.gap(shares, due) == pytest.approx(0.24)
    assert fairness.skew(shares, due) == pytest.approx(np.log([0.2 / 0.44, 0.8 / 0.56]))


def test_exposure_by_hand():
    second = (0.5 + 1 + 1 / np.log2(3) + 0.5) / 4
    assert fairness.exposure(LABELS, 3) == pytest.approx([1, second, 0])
    assert fairness.exposure_ratio(fairness.exposure(LABELS, 2)) == pytest.approx(second)
    scores = np.where(LABELS == 0, 0.5, 0.25)
    assert fairness.exposure(LABELS, 2, scores) == pytest.approx([2, 4 * second])


def test_recall_is_undefined_for_a_group_that_nobody_wanted():
    recall = fairness.recall_by_group(np.array([0, -1]), np.array([0, 0, 1, -1]), 3)
    assert recall == pytest.approx([0.5, 0, np.nan], nan_ok=True)


def test_gini_is_half_the_relative_mean_difference():
    counts = fairness.seat_counts(np.array([[0, 1, -1], [0, 3, -1], [0, 1, -1]]), 5)
    assert (counts.tolist(), fairness.coverage(counts)) == ([3, 2, 0, 1, 0], 0.6)
    differences = np.abs(counts[:, None] - counts)
    assert fairness.gini(counts) == pytest.approx(differences.mean() / counts.mean() / 2)
