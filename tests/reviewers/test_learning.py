from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from gnnteam.errors import ConfigError, DataError
from gnnteam.reviewers import AssignmentConfig, Conference, Weights, assign_reviewers
from gnnteam.reviewers.learning.ordinal import fit_confidences, ordered_logit
from gnnteam.reviewers.pairs import PairValues

PLANTED = Weights(affinity=4, citations=1.5, disappointment=0.3, irritation=0.6)
LOADS = {"per_paper": 3, "max_load": 5}
SETTINGS = AssignmentConfig(**LOADS)


def conference(seed: int) -> Conference:
    random = np.random.default_rng(seed)
    scores, bidding, citing = random.random((3, 40, 30))
    bid, cited = np.flatnonzero(bidding < 0.4), np.flatnonzero(citing < 0.15)
    return replace(
        Conference.from_scores(scores),
        bids=PairValues(bid, random.choice([1, 0.5, -1], len(bid))),
        citations=PairValues(cited, random.integers(1, 4, len(cited))),
    )


def assigned(seed: int, weights: Weights) -> np.ndarray:
    return assign_reviewers(conference(seed), AssignmentConfig(**LOADS, weights=weights)).pairs


def test_weights_learned_from_one_assignment_recover_another():
    learned = assign_reviewers(replace(conference(0), past=assigned(0, PLANTED)), SETTINGS)
    truth = assigned(1, PLANTED)
    assert learned.report()["learning"]["past_pairs_recovered"] > 0.95
    assert np.isin(assigned(1, learned.weights), truth).mean() > 0.93
    assert np.isin(assigned(1, Weights()), truth).mean() < 0.7


def test_a_bid_that_was_never_overruled_keeps_its_weight():
    past = assigned(0, PLANTED.model_copy(update={"irritation": 50}))
    settings = AssignmentConfig(**LOADS, weights=Weights(irritation=20))
    assert assign_reviewers(replace(conference(0), past=past), settings).weights.irritation >= 20


def test_confidences_recover_planted_weights_and_leave_unobserved_ones_alone():
    random, base = np.random.default_rng(0), conference(0)
    scores = assign_reviewers(base, SETTINGS).evidence.scores(PLANTED)
    rated = np.setdiff1d(np.arange(0, 1200, 2), base.bids.pairs[base.bids.values < 0])
    stated = np.digitize(4 * scores.at(rated) + random.logistic(size=len(rated)), [4, 6, 8, 10])
    result = assign_reviewers(replace(base, confidences=PairValues(rated, stated)), SETTINGS)
    weights = dict(result.weights)
    for name in "citations", "disappointment":
        planted = getattr(PLANTED, name) / PLANTED.affinity
        assert weights[name] / weights["affinity"] == pytest.approx(planted, abs=0.05)
    assert weights["irritation"] == Weights().irritation
    learning = result.report()["learning"]
    assert min(learning["observed_tau"], learning["transductive_tau"]) > 0.5


def test_two_levels_give_logistic_regression():
    random = np.random.default_rng(0)
    features, importance = random.normal(size=(300, 2)), random.random(300)
    levels = (features @ [2, 1] + random.logistic(size=300) > 0.5).astype(int)
    expected = LogisticRegression(tol=1e-8).fit(features, levels, importance).coef_[0]
    assert ordered_logit(features, levels, importance) == pytest.approx(expected, rel=1e-3)


def test_a_misleading_feature_gets_no_weight():
    random = np.random.default_rng(0)
    features, unlabelled = random.normal(size=(2, 200, 2))
    levels = np.digitize(features @ [1, -1], [-1, 0, 1])
    weights = fit_confidences(features, levels, np.arange(200) % 10, unlabelled).weights
    assert weights[0] > 0
    assert weights[1] == 0


@pytest.mark.parametrize("values", [np.arange(5), np.ones(100)])
def test_too_few_or_identical_confidences_are_refused(values):
    confidences = PairValues(np.arange(len(values)), values)
    with pytest.raises(DataError, match="at least 10 confidences"):
        assign_reviewers(replace(conference(0), confidences=confidences), SETTINGS)


def test_one_kind_of_evidence_leaves_nothing_to_learn():
    plain = replace(Conference.from_scores(np.eye(4)), past=np.array([0, 5]))
    with pytest.raises(ConfigError, match="no weights to learn"):
        assign_reviewers(plain, SETTINGS)
