"""The weighted cross-entropy and the curricula on top of it."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar
from scipy.special import lambertw
from torch.nn.functional import binary_cross_entropy_with_logits

from gnnteam.data.datasets.generator import generate
from gnnteam.graph.csr import Csr
from gnnteam.training.losses import LOSSES
from gnnteam.training.losses.base import LossConfig
from gnnteam.training.losses.curriculum import confidence, lambert_w

TEAMS = generate(teams=200, skills=20, experts=300)
MEMBERS = Csr.from_scipy(TEAMS.members)


@dataclass
class Table:
    members: Csr
    logits: torch.Tensor

    def against(self, experts):
        return self.logits[:, experts]


@pytest.fixture
def scores():
    torch.manual_seed(0)
    return Table(MEMBERS.take(torch.arange(8)), torch.randn(8, MEMBERS.width, requires_grad=True))


def make(name, **settings):
    return LOSSES.load(name)(LossConfig(name=name, **settings), TEAMS)


def cells(logits, scores):
    return binary_cross_entropy_with_logits(logits, scores.members.to_dense(), reduction="none")


def gradient(value, scores):
    return torch.autograd.grad(value, scores.logits, retain_graph=True)[0]


@pytest.mark.parametrize("other_weight", [0, 1])
def test_members_and_drawn_negatives_have_one_weight_and_the_rest_another(scores, other_weight):
    value = make("weighted", other_weight=other_weight, negatives=3)(scores)
    plain = cells(scores.logits, scores)
    weights = (8 * gradient(value, scores) / gradient(plain.sum(), scores)).round()
    is_member = scores.members.to_dense().bool()
    drawn = ((weights == 10) & ~is_member).sum(1)
    assert set(weights.flatten().tolist()) == {other_weight, 10}
    assert (weights[is_member] == 10).all()
    assert (drawn.min() >= 1, drawn.max()) == (True, 3)
    torch.testing.assert_close(value, (weights * plain).sum() / 8)


def test_a_member_counts_by_the_value_of_their_seat(scores):
    members = scores.members
    values = torch.ones_like(members.values).index_fill(0, members.rowptr[:-1], 0.1)
    value = make("weighted")(Table(members.with_values(values), scores.logits))
    weights = 8 * gradient(value, scores) / gradient(cells(scores.logits, scores).sum(), scores)
    torch.testing.assert_close(weights[members.row, members.col], 10 * values)


def test_scoring_a_sample_of_experts_estimates_the_full_loss():
    torch.manual_seed(0)
    logits = torch.randn(len(TEAMS), MEMBERS.width)
    losses = [make("weighted", shared_negatives=count, negatives=1) for count in (20, None)]
    totals = torch.zeros(2)
    for rows in torch.randint(len(TEAMS), (100, 20)):
        batch = Table(MEMBERS.take(rows), logits[rows])
        totals += torch.stack([loss(batch) for loss in losses])
    assert totals[0] == pytest.approx(totals[1].item(), rel=0.04)


def test_temperatures_divide_logits_and_are_held_near_one(scores):
    loss = make("data_parameters", member_weight=1)
    logs = torch.nn.init.normal_(loss.log_temperatures)
    expected = cells(scores.logits / logs.exp(), scores).sum() / 8 + 0.45 * logs.square().sum()
    value = loss(scores)
    torch.testing.assert_close(value, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, logs) for each in (value, expected)))


def test_lambert_w_equals_scipy():
    x = torch.cat([torch.linspace(-0.3678, 3, 500), torch.logspace(0, 6, 50)])
    np.testing.assert_allclose(lambert_w(x), lambertw(x.numpy()).real, atol=1e-4, rtol=1e-4)
    assert lambert_w(torch.tensor(-1 / math.e)) == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize("excess", [-5, -0.5, 0, 0.3, 8])
def test_confidence_minimises_its_objective(excess):
    best = minimize_scalar(lambda c: excess * c + 0.9 * math.log(c) ** 2, bounds=(1e-6, math.e))
    assert confidence(torch.tensor(float(excess)), 0.9) == pytest.approx(best.x, rel=2e-3)


@pytest.mark.parametrize("easy_below", [None, 0.4])
def test_superloss_weights_terms_without_a_gradient_through_the_weights(scores, easy_below):
    plain = cells(scores.logits, scores)
    excess = (plain - (easy_below or plain.mean())).detach().double().numpy()
    weights = np.exp(-lambertw(np.maximum(excess / 1.8, -0.36787944)).real)
    expected = (torch.tensor(weights).float() * plain).sum() / 8
    value = make("superloss", member_weight=1, easy_below=easy_below)(scores)
    torch.testing.assert_close(
        gradient(value, scores), gradient(expected, scores), rtol=2e-3, atol=0
    )


def test_superloss_follows_the_mean_loss_slowly(scores):
    loss, first = make("superloss", member_weight=1), cells(scores.logits, scores).mean().item()
    loss(scores)
    loss(Table(scores.members, torch.zeros_like(scores.logits)))
    assert loss.mean_loss == pytest.approx(0.9 * first + 0.1 * math.log(2), rel=1e-5)
