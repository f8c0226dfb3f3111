"""The field's loss: weighted binary cross-entropy of every team against every expert."""

import torch
from torch import Tensor
from torch.nn import functional

from gnnteam.graph.csr import Csr
from gnnteam.models.model import Scores
from gnnteam.training.losses.base import Loss, team_weights
from gnnteam.training.losses.negatives import draw_non_members

# Odds of being drawn are whole numbers, so fractional ones are counted in parts this small.
ODDS_RESOLUTION = 1024


class WeightedCrossEntropy(Loss):
    """Members and a few drawn non-members have one weight, and all other experts another.

    Where only some experts are scored, each non-member stands for all who might have been in
    their place. The loss then estimates the full one, in memory that does not grow with the pool.
    """

    def forward(self, scores: Scores) -> Tensor:
        experts, members, log_chances = self.candidates(scores)
        weights = self._weights(members, self.odds(scores)[experts], torch.exp(-log_chances))
        logits = scores.against(experts).float()
        return self.weighted_sum(logits, members, weights, experts) / len(members)

    def weighted_sum(
        self, logits: Tensor, members: Csr, weights: Tensor, experts: Tensor
    ) -> Tensor:
        """The batch's total, from ``[teams, experts]`` logits, answers and weights."""
        return (cross_entropies(logits, members) * weights).sum()

    def _weights(self, members: Csr, odds: Tensor, represented: Tensor) -> Tensor:
        config = self.config
        odds = (odds * represented * ODDS_RESOLUTION).long()
        negatives, _ = draw_non_members(odds, members, config.negatives)
        others = config.other_weight * represented
        drawn = others[negatives] + config.member_weight - config.other_weight
        weights = others.repeat(len(members), 1).scatter_(1, negatives, drawn)
        weights[members.row, members.col] = others.new_zeros(())
        seats = config.member_weight * members.values
        weights.mul_(team_weights(members)[:, None])
        return weights.index_put_((members.row, members.col), seats, accumulate=True)


def cross_entropies(logits: Tensor, members: Csr) -> Tensor:
    """The binary cross-entropy of each cell."""
    signs = torch.ones_like(logits)
    signs[members.row, members.col] = logits.new_full((), -1)
    return functional.softplus(logits * signs)
