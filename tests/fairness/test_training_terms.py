import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from gnnteam.data.groups import Groups
from gnnteam.fairness.config import FairnessConfig
from gnnteam.fairness.offsets import fit_offsets, shortfalls
from gnnteam.fairness.rebalance import balancing_weights
from gnnteam.fairness.shares import DueShares
from gnnteam.fairness.terms import TERMS
from gnnteam.fairness.terms.exposure import soft_seats
from gnnteam.graph.candidates import CandidateLogits
from gnnteam.metrics import fairness

ROWS = torch.arange(40)


def slate_of(teams, logits=None):
    shape = len(ROWS), teams.num_experts
    if logits is None:
        logits = torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_()
    members = torch.tensor(teams.members[ROWS.numpy()].toarray() > 0)
    return CandidateLogits(
        teams, torch.arange(shape[1]).expand(shape), logits, members, torch.ones(shape), logsigmoid
    )


def term_of(teams, **settings):
    config = FairnessConfig(**settings)
    return TERMS.load(config.term)(config, teams)


def test_seats_are_exact_and_a_sampled_expert_takes_those_of_all_it_stands_for():
    logits, counts = torch.tensor([[5.0, 4, 3, 2]]), torch.tensor([[1.0, 2.5, 4, 1]])
    assert soft_seats(logits, counts, 5).tolist() == [[1, 2.5, 1.5, 0]]


def test_only_a_short_group_is_raised_and_most_near_the_last_seat(small_teams):
    popular = torch.tensor(Groups.of(small_teams, "popularity").labels).bool()
    logits = (slate_of(small_teams).logits.detach() + 2 * popular - 8).requires_grad_()
    term_of(small_teams)(slate_of(small_teams, logits), ROWS).backward()
    assert not logits.grad[:, popular].any()
    distances = (logits - logits.topk(10).values[:, -1:]).abs().masked_fill(popular, torch.inf)
    assert (logits.grad.argmin(1) == distances.argmin(1)).float().mean() > 0.9
    assert logits.grad.max() == 0


@pytest.mark.parametrize("notion", ["parity", "opportunity"])
@pytest.mark.parametrize("groups", ["popularity", "gender", "location"])
def test_the_term_sees_the_gap_that_an_audit_reports(small_teams, groups, notion):
    candidates, due = slate_of(small_teams), DueShares.of(small_teams, groups, notion)
    labels = due.groups.labels[candidates.logits.topk(10).indices.numpy()]
    shares = due(small_teams.skills[ROWS.numpy()])
    expected = fairness.gap(*fairness.pooled_shares(labels, shares))
    found = term_of(small_teams, groups=groups, notion=notion).shortfalls(candidates, ROWS)
    assert found.max().item() == pytest.approx(expected, abs=1e-5)


def test_the_multiplier_drives_the_gap_to_its_target_and_rests_where_that_is_met(small_teams):
    popular = torch.tensor(Groups.of(small_teams, "popularity").labels).float()
    start = slate_of(small_teams).logits.detach() + 2 * popular - 8
    term, bonus = term_of(small_teams, target_gap=0.2), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.SGD([bonus], 0.3)
    for _ in range(400):
        candidates = slate_of(small_teams, start + bonus * (1 - popular))
        optimizer.zero_grad()
        (0.05 * bonus**2 + term(candidates, ROWS)).backward()
        optimizer.step()
    assert term.shortfalls(candidates, ROWS)[0].item() == pytest.approx(0.2, abs=0.02)
    assert term.multipliers[0] > 0
    assert term.multipliers[1] == 0


def test_vivafemmes_terms_are_the_published_sums(small_teams):
    candidates, groups = slate_of(small_teams), Groups.of(small_teams, "gender")
    logs = logsigmoid(candidates.logits) * torch.tensor(groups.labels == groups.protected())
    missed = -16 * logs[candidates.is_member].sum().item() / len(ROWS)
    promoted = -64 * logs.sum().item() / len(ROWS)
    found = {name: term_of(small_teams, groups="gender", term=name) for name in TERMS}
    assert found["vivafemme_missed"](candidates, ROWS).item() == pytest.approx(missed, rel=1e-4)
    assert found["vivafemme_promote"](candidates, ROWS).item() == pytest.approx(promoted, rel=1e-4)
    torch.manual_seed(0)
    both = np.mean([found["vivafemme"](candidates, ROWS).item() for _ in range(100)])
    assert both == pytest.approx(missed + promoted * 3 / groups.totals()[groups.protected()], 0.05)


def test_rebalancing_gives_each_group_its_due_share_of_the_training_seats(small_teams):
    groups = Groups.of(small_teams, "gender")
    weights = balancing_weights(small_teams, FairnessConfig(groups="gender"))
    before, after = (groups.totals(w @ small_teams.members) for w in (np.ones(600), weights))
    due = groups.totals() / groups.totals().sum()
    assert after / after.sum() == pytest.approx(due, abs=0.002)
    assert before / before.sum() != pytest.approx(due, abs=0.02)
    assert weights.mean() == pytest.approx(1)


def test_offsets_leave_each_of_three_groups_short_by_at_most_the_target():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 3, (300, 120))
    logits, due = rng.normal(size=labels.shape) + labels, np.full((300, 3), 1 / 3)
    offsets = fit_offsets(lambda o: logits + np.append(o, 0)[labels], labels, due, 10, 0.05)
    order = np.argsort(-(logits + np.append(offsets, 0)[labels]), axis=1)[:, :10]
    assert shortfalls(np.take_along_axis(labels, order, 1), due) == pytest.approx(
        [0.05, 0.05, -0.1], abs=0.01
    )
    assert offsets[2] == 0
