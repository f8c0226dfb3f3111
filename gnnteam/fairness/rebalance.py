"""Weights for the training teams under which each group holds its due share of their seats."""

import numpy as np

from gnnteam.data.incidence import incidence
from gnnteam.data.splits import sample_rows
from gnnteam.data.teams import Teams
from gnnteam.fairness.config import FairnessConfig
from gnnteam.fairness.shares import DueShares, with_everyone_available

ROUNDS = 100
# No team counts more than this many times as much as another.
WIDEST_RATIO = 100
REQUESTS_FOR_SHARES = 1000


def balancing_weights(teams: Teams, config: FairnessConfig) -> np.ndarray:
    """A weight per team, with a mean of one, by raking: a team's weight is the geometric mean
    of a factor for each member's group."""
    shares = DueShares.of(with_everyone_available(teams), config.groups, config.notion)
    due = shares(teams.skills[sample_rows(len(teams), REQUESTS_FOR_SHARES, seed=0)]).mean(axis=0)
    shape = teams.num_experts, len(due)
    seats = teams.members @ incidence(np.arange(shape[0]), shares.groups.labels, shape)
    sizes, log_factors = seats.sum(axis=1).clip(min=1), np.zeros(len(due))
    bound = np.log(WIDEST_RATIO) / 2
    for _ in range(ROUNDS):
        held = np.exp(seats @ log_factors / sizes) @ seats + 1e-9
        log_factors = (log_factors + np.log(due * held.sum() / held + 1e-9)).clip(-bound, bound)
    weights = np.exp(config.strength * (seats @ log_factors) / sizes)
    return weights / weights.mean()
