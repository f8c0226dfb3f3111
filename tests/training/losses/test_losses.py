from dataclasses import dataclass

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from gnnteam.graph.csr import Csr
from gnnteam.training.losses import LOSSES, SAMPLERS
from gnnteam.training.losses.base import LossConfig
from gnnteam.training.losses.negatives import draw_non_members, draw_shared

MEMBERS = np.array([[1, 1, 0, 0, 0], [0, 1, 0, 0, 1], [0, 0, 0, 0, 1], [1, 1, 1, 1, 1]], "f")
COUNTS = torch.tensor([5, 9, 0, 2, 4])
ODDS = {"uniform": [1, 1, 1, 1, 1], "unigram": [5, 9, 0, 2, 4], "batch_unigram": [3, 4, 2, 2, 4]}


@dataclass
class FixedScores:
    members: Csr
    logits: torch.Tensor

    def against(self, experts):
        return self.logits[:, experts]

    def pairs(self, requests, experts):
        return self.logits[requests, experts]


def make_loss(teams, **settings):
    return LOSSES.load(settings["name"])(LossConfig(**settings), teams)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_negatives_follow_their_distribution_and_are_never_members(sampler):
    torch.manual_seed(0)
    members = Csr.from_scipy(csr_array(MEMBERS))
    odds = SAMPLERS.load(sampler)().odds(COUNTS, members)
    negatives, drawn = draw_non_members(odds, members, 20_000)
    assert drawn.tolist() == [True, True, True, False]
    for row in range(3):
        expected = ODDS[sampler] * (1 - MEMBERS[row])
        shares = negatives[row].bincount(minlength=5).numpy() / 20_000
        assert not shares[expected == 0].any()
        np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.015)


def test_shared_negatives_join_the_members_by_their_odds():
    torch.manual_seed(0)
    members = Csr.from_scipy(csr_array(MEMBERS[2:3]))
    drawn = torch.stack([draw_shared(COUNTS, members, 2) for _ in range(3000)])
    assert (drawn[:, 1] == 4).all()
    np.testing.assert_allclose(drawn[:, 0].bincount() / 3000, COUNTS[:4] / 16, atol=0.025)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("name", LOSSES)
def test_padding_changes_no_loss_and_no_gradient(small_teams, name, sampler):
    matrix, rows = Csr.from_scipy(small_teams.members), torch.arange(9)
    logits, results = torch.randn(9, small_teams.num_experts, requires_grad=True), []
    for room in None, 100:
        torch.manual_seed(0)
        loss = make_loss(small_teams, name=name, sampler=sampler, shared_negatives=40)
        value = loss(FixedScores(matrix.take(rows, room=room), logits))
        results.append((value, *torch.autograd.grad(value, logits)))
    torch.testing.assert_close(*results)


def test_members_who_do_not_fit_among_the_candidates_are_left_out(small_teams):
    everyone = Csr.from_scipy(csr_array(np.tri(2, small_teams.num_experts, 120)))
    loss = make_loss(small_teams, name="softmax", shared_negatives=10)
    experts, members, _ = loss.candidates(FixedScores(everyone, None))
    assert len(experts) < 20
    assert torch.equal(members.to_dense(), everyone.to_dense()[:, experts])


def test_full_softmax_equals_torchs_cross_entropy(small_teams):
    members = Csr.from_scipy(small_teams.members[:9])
    logits = torch.randn(9, small_teams.num_experts, requires_grad=True)
    ours = make_loss(small_teams, name="softmax", shared_negatives=None)(
        FixedScores(members, logits)
    )
    expected = functional.cross_entropy(logits, members.to_dense() / members.lengths[:, None])
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(3 * loss, logits) for loss in (ours, expected))
    )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_sampled_softmax_estimates_the_full_one(small_teams, sampler):
    torch.manual_seed(0)
    teams, rng = small_teams.compact(), np.random.default_rng(0)
    logits = torch.randn(8, teams.num_experts) / 2
    sampled, full = (
        make_loss(teams, name="softmax", sampler=sampler, shared_negatives=n) for n in (50, None)
    )
    batches = [
        FixedScores(Csr.from_scipy(teams.members[rng.choice(len(teams), 8)]), logits)
        for _ in range(100)
    ]
    assert np.mean([sampled(each) - full(each) for each in batches]) == pytest.approx(0, abs=0.08)


def test_pairwise_losses_have_the_values_worked_out_by_hand(small_teams):
    members = Csr.from_scipy(small_teams.members[:9])
    scores = FixedScores(members, 3 * members.to_dense() - 1)
    size = members.lengths.float().mean().item()
    bce, bpr = (
        make_loss(small_teams, name=name, negatives=4)(scores).item() for name in ("bce", "bpr")
    )
    assert bce == pytest.approx(size * np.log1p(np.exp(-2)) + 4 * np.log1p(np.exp(-1)))
    assert bpr == pytest.approx(size * np.log1p(np.exp(-3)))
