"""What `path` promises for any seed, however few teams it has learned from."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from scipy.sparse import csr_array

import gnnteam
from gnnteam.data.incidence import incidence
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import top_metrics
from gnnteam.evaluation.shapes import reshaped
from gnnteam.graph.partners import partner_shares
from gnnteam.models.calibration import Kind
from gnnteam.models.path.trust import LEAST_TRUST, Opinions, fit_blend
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.models.shapes import with_few_skills, with_parts
from gnnteam.models.weights import Weights

CPU = torch.device("cpu")


STREAM = {"stream.snapshots": 2, "stream.passes": 1}
FAIR = {"fairness.target_gap": 0.02}


@pytest.fixture(scope="module")
def trained(train_quickly):
    def train(seed, settings):
        teams = gnnteam.generate(200, skills=60, experts=80, seed=seed)
        return train_quickly("path", teams, {"train.epochs": 2} | settings, seed=seed)

    return train


@pytest.fixture(scope="module", params=[(0, {}), (1, {}), (2, {}), (3, STREAM)], ids=str)
def run(request, trained):
    return trained(*request.param)


def scores_of(scorer, requests):
    return scorer.score_all(scorer.encode(requests)).numpy()


def skills_of(teams, history):
    return with_parts(Requests.of_teams(teams, history), skills=True, text=False, context=False)


def scrambled(weights, seed):
    """A network that is fully trusted, and has learned nonsense."""
    generator = torch.Generator().manual_seed(seed)
    tensors = {
        name: tensor + 0.3 * torch.randn(tensor.shape, generator=generator)
        for name, tensor in weights.tensors.items()
        if name.endswith("believe.weight")
    }
    return replace(weights, tensors=weights.tensors | tensors | {"trust": torch.ones(len(Kind))})


def test_a_team_with_the_requested_skills_never_lowers_its_members(run):
    check_that_a_team_lifts_its_members(run)


@pytest.mark.parametrize("groups", ["popularity", "gender"])
def test_nor_does_it_in_a_fair_run(trained, groups):
    check_that_a_team_lifts_its_members(trained(0, FAIR | {"fairness.groups": groups}))


def check_that_a_team_lifts_its_members(run):
    teams, weights = run.teams, run.scorer.weights
    newest = np.flatnonzero(teams.years == teams.years.max())
    gains = []
    for row in newest[:5]:
        team, others = (
            teams.take(np.array([row])),
            teams.take(np.delete(np.arange(len(teams)), row)),
        )
        before, after = (
            scores_of(make_scorer(weights, history, CPU), skills_of(team, history))[0]
            for history in (others, teams)
        )
        members = team.members.indices
        strangers_ahead = [
            (np.delete(scores, members) > scores[members, None]).sum(1)
            for scores in (before, after)
        ]
        assert (strangers_ahead[1] <= strangers_ahead[0]).all()
        gains.append(after[members].mean() - before[members].mean())
    assert np.mean(gains) > 0.05


def test_not_even_a_broken_network_buries_a_team_that_the_history_holds(run):
    teams = run.teams
    held = HeldOut.of(teams.take(np.flatnonzero(teams.years == teams.years.max())), teams, False)
    broken = make_scorer(scrambled(run.scorer.weights, run.manifest.seed), teams, CPU)
    assert top_metrics(broken, held)["ndcg@10"].mean() > 0.85
    own, knn = (each["shapes"]["held"] for each in (run.metrics, run.metrics["baselines"]["knn"]))
    assert own["ndcg@10"] >= 0.95 * knn["ndcg@10"]


def test_chances_add_up_to_about_a_team_in_every_shape(run):
    tested = gnnteam.open_run(run.path, "tested")
    held_out = HeldOut.of(tested.test_teams, tested.teams, True)
    for name, shape in reshaped(held_out, 100, 0).items():
        chances = scores_of(tested.scorer, shape.requests) * (shape.requests.chosen.toarray() == 0)
        assert 0.6 < chances.sum(1).mean() / shape.sizes.mean() < 1.5, name


@pytest.mark.parametrize("seed", range(2))
def test_so_do_they_for_a_context_value_which_repeats_no_team(train_quickly, seed):
    teams = gnnteam.generate(400, skills=60, experts=80, seed=seed).with_context(["location"])
    run = train_quickly("path", teams, {"train.epochs": 2}, seed=seed)
    measured = run.metrics["shapes"]["context"]
    assert 0.6 < measured["promised"] / measured["found"] < 1.5
    alone = reshaped(HeldOut.of(teams, run.teams, False), 50, 0)["context"]
    [(_, _, graph)] = run.scorer._subgraphs(alone.requests)
    assert not graph.repeats.any()
    assert 0.6 < scores_of(run.scorer, alone.requests).sum(1).mean() / alone.sizes.mean() < 1.5


def test_members_alone_bring_their_partners(run):
    teams = run.teams
    veterans = np.flatnonzero(teams.members.sum(axis=0) >= 5)
    nothing = incidence(veterans[:0], veterans[:0], (len(veterans), teams.num_skills))
    chosen = incidence(np.arange(len(veterans)), veterans, (len(veterans), teams.num_experts))
    requests = replace(Requests.of_skills(nothing, teams.num_experts), chosen=chosen)
    firsts = rank(run.scorer, requests, 1)[0][:, 0]
    assert partner_shares(teams.members, np.ones(len(teams)))[veterans, firsts].min() > 0


def test_a_newcomer_ranks_on_merit_and_a_veterans_new_skill_counts(run):
    old = run.teams
    skill = old.skill_vocabulary.ids[old.skills.sum(axis=0).argmax()]
    before = run.score([skill])
    veteran = old.expert_vocabulary.ids[before.argmin()]
    declared = {"id": ["fit", "unfit", veteran], "skills": [[skill], ["falconry"], [skill]]}
    teams = old.with_experts(pa.table(declared))
    [fit, unfit, veteran] = teams.expert_vocabulary.find(declared["id"])
    scorer = make_scorer(replace(run.scorer.weights, encoder=Weights("popularity")), teams, CPU)
    skills = teams.skill_vocabulary.find([skill, "falconry"])
    requests = Requests.of_skills(
        incidence(np.arange(2), skills, (2, teams.num_skills)), teams.num_experts
    )
    common, rare = scores_of(scorer, requests)
    assert min(common[fit], common[veteran]) > max(common[unfit], np.quantile(common, 0.75))
    assert rare.argmax() == unfit
    shares = scorer.credit_declarations(requests[:1], torch.tensor([fit, before.argmax()]))
    assert shares.tolist() == pytest.approx([1, 0])


def test_each_kind_trusts_the_network_as_far_as_validation_shows_a_gain():
    """Each request has one member. An opinion is right if it puts them first."""
    kinds = torch.tensor([Kind.DESCRIBED, Kind.TWO_SKILLS, Kind.MEMBERS_ALONE]).repeat_interleave(
        200
    )
    right, wrong = 0.5 * torch.eye(30)[0], torch.linspace(0, 0.001, 30)
    right_in_turn = torch.stack([right, wrong] * 100)
    learned = torch.cat([right.expand(200, -1), right_in_turn, wrong.expand(200, -1)])
    experts, nothing = torch.arange(30).expand(600, -1), torch.zeros(600, 30)
    opinions = Opinions(experts, learned, learned.flip(0), nothing, nothing, kinds)
    members = incidence(np.arange(600), np.zeros(600, int), (600, 30))
    trust, _ = fit_blend(opinions, members, np.ones(600, int), 200, torch.tensor(1.0))
    assert trust[kinds.unique()].tolist() == pytest.approx([1, LEAST_TRUST, 0.5], abs=1e-3)
    assert trust[Kind.TEXT_ALONE] == 0.5


def test_the_factor_of_a_kind_follows_its_own_teams_only_if_they_are_many():
    counts = {Kind.DESCRIBED: 3000, Kind.ONE_SKILL: 3000, Kind.TWO_SKILLS: 3}
    rates = np.repeat([0.05, 0.1, 0.3], list(counts.values()))
    kinds = torch.tensor(np.repeat(list(counts), list(counts.values())))
    chances, experts = torch.full((len(kinds), 10), 0.1), torch.arange(10).expand(len(kinds), -1)
    opinions = Opinions(experts, chances, chances, 0 * chances, 0 * chances, kinds)
    members = csr_array(np.random.default_rng(0).random(chances.shape) < rates[:, None], dtype=int)
    _, factors = fit_blend(opinions, members, np.full(len(kinds), 10), 3000, torch.tensor(1.0))
    assert factors[:2].tolist() == pytest.approx([0.5, 1], rel=0.06)
    assert 0.6 < factors[Kind.TEXT_ALONE] < factors[Kind.TWO_SKILLS] < 2


def test_a_run_that_knows_four_kinds_of_request_answers_as_it_did(run):
    weights = run.scorer.weights
    requests = with_few_skills(
        skills_of(run.teams, run.teams)[:9], np.arange(1, 10), np.random.default_rng(0)
    )
    is_short = np.diff(requests.skills.indptr) <= 2

    def scores(trust):
        numbers = {"trust": torch.tensor(trust), "boldness": torch.ones(len(trust))}
        stored = replace(weights, tensors=weights.tensors | numbers)
        return scores_of(make_scorer(stored, run.teams, CPU), requests)

    expected = np.where(is_short[:, None], scores([0.0] * len(Kind)), scores([1.0] * len(Kind)))
    np.testing.assert_allclose(scores([1.0, 0, 1, 1]), expected, atol=1e-6)
