"""Rebalancing and lifting the worst-served paper."""

import numpy as np
import pytest

from gnnteam.reviewers.check import violations
from gnnteam.reviewers.flow.lifting import lift_worst_paper
from gnnteam.reviewers.flow.rebalancing import rebalance
from gnnteam.reviewers.flow.solver import solve
from gnnteam.reviewers.pairs import PairMatrix
from tests.reviewers.oracles import (
    as_matrix,
    every_assignment,
    linear_program,
    make_limits,
    random_instance,
)


def feasible_instances(count, size):
    instances = (random_instance(seed, size) for seed in range(count))
    feasible = [pair for pair in instances if linear_program(*pair) is not None]
    assert len(feasible) > count / 2
    return feasible


def worst_mean(chosen, scores):
    served = chosen.any(axis=1)
    return ((chosen * scores).sum(axis=1)[served] / chosen.sum(axis=1)[served]).min(initial=9)


def test_rebalancing_gives_the_best_of_the_assignments_with_the_fewest_changes():
    for scores, limits in feasible_instances(30, (3, 4)):
        previous = np.random.default_rng(0).random(scores.shape) < 0.4
        pairs = rebalance(PairMatrix.of(scores), limits, np.flatnonzero(previous)).pairs
        found, *merits = (
            ((chosen * previous).sum(), (chosen * scores).sum())
            for chosen in (as_matrix(pairs, scores.shape), *every_assignment(limits))
        )
        assert found == pytest.approx(max(merits))


def test_fewest_changes_holds_when_one_more_change_would_improve_many_papers():
    # The two assignments score 0 and 24, and only the first keeps the one previous pair.
    size = 24
    scores = np.eye(size, k=1) + np.eye(size, k=1 - size)
    closed = np.flatnonzero(scores + np.eye(size) == 0)
    limits = make_limits(scores.shape, 1, 0, 1, conflicts=closed)
    pairs = rebalance(PairMatrix.of(scores), limits, previous=np.array([0])).pairs
    assert np.array_equal(as_matrix(pairs, scores.shape), np.eye(size))


def test_a_higher_change_penalty_never_changes_more():
    old, new = map(PairMatrix.of, np.random.default_rng(0).random((2, 30, 20)))
    limits = make_limits(old.shape, 3, 0, 6)
    previous = solve(old, limits).pairs
    results = [rebalance(new, limits, previous, mu).pairs for mu in (0, 0.1, 0.3, 0.6, None)]
    changes = [len(np.setdiff1d(pairs, previous)) for pairs in results]
    assert changes == sorted(changes, reverse=True)
    assert changes[0] > changes[2] > changes[-1] == 0
    assert np.array_equal(results[0], solve(new, limits).pairs)


def test_lifting_keeps_every_limit_and_never_lowers_the_worst_paper():
    gains = []
    for scores, limits in feasible_instances(30, (6, 25)):
        matrix = PairMatrix.of(scores)
        before = solve(matrix, limits).pairs
        after = lift_worst_paper(matrix, limits, before, load_penalty=0.01)
        assert not violations(limits.named(after), limits)
        worst = [worst_mean(as_matrix(pairs, scores.shape), scores) for pairs in (before, after)]
        gains.append(worst[1] - worst[0])
    assert min(gains) >= 0
    assert np.count_nonzero(gains) > len(gains) / 3


def test_lifting_nearly_always_reaches_the_brute_force_optimum():
    limits = make_limits((4, 4), 2, 1, 2)
    everything, reached = list(every_assignment(limits)), 0
    for scores in np.random.default_rng(0).random((30, 4, 4)) * [1, 0.7, 0.4, 0.2]:
        matrix = PairMatrix.of(scores)
        pairs = lift_worst_paper(matrix, limits, solve(matrix, limits).pairs)
        best = max(worst_mean(chosen, scores) for chosen in everything)
        reached += worst_mean(as_matrix(pairs, scores.shape), scores) > best - 1e-4
    assert reached >= 27
