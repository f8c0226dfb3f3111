from itertools import combinations, product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from gnnteam.models.success.baseline import LogisticBaseline
from gnnteam.models.success.estimator import SuccessEstimator, cross_fitted, deal_folds
from gnnteam.models.success.lineups import Lineups, Ties
from gnnteam.models.success.measures import measure

PAST, NEW = np.arange(2000), np.arange(2000, 3000)


@pytest.fixture(scope="module")
def lineups():
    rng = np.random.default_rng(0)
    members, skills = (
        csr_array(rng.random((3000, width)).argsort(axis=1) < 3, dtype=np.float32)
        for width in (30, 12)
    )
    return Lineups(members, skills, np.full(3000, 3))


def draw(chances):
    return np.random.default_rng(1).random(len(chances)) < chances


def test_ties_count_what_two_teams_share(lineups):
    def ties(team):
        members, skills = lineups.members[[team]].indices, lineups.skills[[team]].indices
        return {"pairs": set(combinations(members, 2)), "uses": set(product(members, skills))}

    past, new = PAST[:30], NEW[:30]
    index = Ties(lineups.take(past))
    for name in "pairs", "uses":
        left, right = (index.layers(lineups.take(rows))[name] for rows in (new, past))
        shared = [[len(ties(one)[name] & ties(other)[name]) for other in past] for one in new]
        assert (left @ right.T).toarray().tolist() == shared


def test_a_team_cannot_see_its_own_outcome(lineups):
    past, succeeded = lineups.take(PAST[:100]), draw(np.full(100, 0.5))
    folds = deal_folds(succeeded)
    flipped = succeeded ^ (np.arange(100) == 7)
    before, after = (cross_fitted(Ties(past), past, each, folds) for each in (succeeded, flipped))
    np.testing.assert_array_equal(before[7], after[7])
    assert not np.allclose(before, after)


def test_planted_chances_are_recovered_and_explained(lineups):
    rng = np.random.default_rng(2)
    truth = expit(
        lineups.members @ rng.normal(0, 0.8, 30) + lineups.skills @ rng.normal(0, 0.4, 12)
    )
    estimator = SuccessEstimator(lineups.take(PAST), draw(truth)[PAST])
    chances = estimator.chances(lineups.take(NEW))
    assert np.abs(chances - truth[NEW]).mean() < 0.06
    factors = estimator.factors(lineups.take(NEW[:1]))
    explained = logit(estimator.typical) + np.log(list(factors.values())).sum()
    assert expit(explained) == pytest.approx(chances[0])


def test_chemistry_is_seen_that_the_baseline_misses(lineups):
    chemistry = np.triu(np.random.default_rng(3).normal(0, 1.5, (30, 30)), 1)
    members = lineups.members.toarray()
    succeeded = draw(expit((members @ chemistry * members).sum(axis=1)))
    past = lineups.take(PAST), succeeded[PAST]
    graph, plain = (
        roc_auc_score(succeeded[NEW], model.chances(lineups.take(NEW)))
        for model in (SuccessEstimator(*past), LogisticBaseline(*past, PAST >= 1600))
    )
    assert graph > plain + 0.1


def test_random_outcomes_give_the_base_rate(lineups):
    succeeded = draw(np.full(len(PAST), 0.3))
    chances = SuccessEstimator(lineups.take(PAST), succeeded).chances(lineups.take(NEW))
    assert np.abs(chances - 0.3).mean() < 0.04


def test_measures_agree_with_scikit_learn():
    chances = np.random.default_rng(4).random(400).round(1)
    succeeded = draw(chances)
    results = measure({"a": chances, "same": chances, "flat": np.full(400, 0.5)}, succeeded)
    auc = roc_auc_score(succeeded, chances)
    assert results["a"]["auc"] == pytest.approx(auc)
    assert results["a"]["brier"] == pytest.approx(brier_score_loss(succeeded, chances))
    # Hanley and McNeil put the standard error near 0.02.
    assert results["a"]["auc_interval"] == pytest.approx([auc - 0.04, auc + 0.04], abs=0.01)
    assert results["same"]["auc_behind_interval"] == [0, 0]
    assert results["flat"]["auc_behind"] == pytest.approx(auc - 0.5)
