from dataclasses import replace

import numpy as np
import pytest
import torch

from gnnteam.data.incidence import incidence
from gnnteam.models.baselines.knn import Knn, KnnScorer
from gnnteam.models.requests import Requests
from gnnteam.models.shapes import with_parts
from gnnteam.models.weights import Weights
from tests.similarity import similarities

CPU = torch.device("cpu")


@pytest.mark.parametrize(("power", "recency"), [(6, 0), (2, 1)])
def test_scores_are_the_weighted_votes_of_a_brute_force_search(small_teams, power, recency):
    teams = small_teams.compact()
    scorer = KnnScorer(
        Weights(
            "knn",
            settings={
                "neighbours": 10**4,
                "power": power,
                "length_power": 0.25,
                "recency": recency,
            },
        ),
        teams,
        CPU,
    )
    dense = teams.skills.toarray()
    votes = (
        similarities(dense[:9], dense, dense, 0.25) ** power
        / (1 + teams.years.max() - teams.years) ** recency
    )
    scores = scorer.score_all(
        scorer.encode(Requests.of_skills(teams.skills[:9], teams.num_experts))
    )
    np.testing.assert_allclose(
        scores, votes @ teams.members / votes.sum(axis=1, keepdims=True), atol=1e-5
    )


def test_tuning_finds_the_peak_and_keeps_what_is_fixed(small_teams):
    def validate(weights):
        return -abs(weights.settings["power"] - 9) - abs(weights.settings["recency"] - 0.5)

    def tuned(teams, **fixed):
        settings = Knn(Knn.Config(name="knn", **fixed), teams, CPU).tune(validate, 0).settings
        return settings["power"], settings["recency"]

    assert tuned(small_teams) == (9, 0.5)
    assert tuned(small_teams.undated()) == (9, 0)
    assert tuned(small_teams, power=3) == (3, 0.5)


@pytest.mark.parametrize("parts", [(True, False), (False, True), (True, True)])
@pytest.mark.parametrize("chosen", [0, 2])
def test_the_credits_of_past_teams_add_up_to_the_score(shared_run, parts, chosen):
    scorer = shared_run("knn").scorer
    teams = scorer.teams
    request = with_parts(Requests.of_teams(teams.take(np.array([7])), teams), *parts, True)
    members = incidence(np.zeros(chosen, int), np.arange(chosen), (1, teams.num_experts))
    request = replace(request, chosen=members)
    rows, credits = scorer.credit_teams(request, torch.arange(teams.num_experts))
    [scores] = scorer.score_all(scorer.encode(request))
    np.testing.assert_allclose(credits.sum(1), scores, atol=1e-5)
    assert ((credits.numpy() > 0) <= teams.members[rows.numpy()].toarray().T).all()


def test_only_a_text_alone_takes_the_text_power(small_teams):
    whole = Requests.of_teams(small_teams.take(np.arange(6)), small_teams)
    keeps_skills = np.arange(6) % 2 == 0
    requests = with_parts(whole, keeps_skills, text=True, context=False)

    def scores(*powers):
        settings = {"power": 4, "length_power": 0.25, "recency": 0, "text": True}
        weights = Weights("knn", settings=settings | {"joint": (1, 1, *powers)})
        scorer = KnnScorer(weights, small_teams, CPU)
        return scorer.score_all(scorer.encode(requests)).numpy()

    assert not np.allclose(scores(8)[~keeps_skills], scores(2)[~keeps_skills])
    np.testing.assert_allclose(scores(8, 2), np.where(keeps_skills[:, None], scores(8), scores(2)))
