"""All that a step minimises: the model's loss, weighted by team, and the terms added to it."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError
from gnnteam.fairness.rebalance import balancing_weights
from gnnteam.fairness.terms import TERMS
from gnnteam.graph.candidates import CandidateLogits
from gnnteam.graph.csr import Csr
from gnnteam.models.model import Scores, Step
from gnnteam.training.config.schema import Recipe
from gnnteam.training.losses import LOSSES

# Keeps the penalty on a member of whom the model is certain finite.
HIGHEST_LOG_CHANCE = -1e-4


class TotalLoss(nn.Module):
    """The model's own loss and the configured one, with terms for fairness and failed teams."""

    team_weights: Tensor

    def __init__(self, recipe: Recipe, teams: Teams) -> None:
        super().__init__()
        self.teams, self.terms, weights = teams, nn.ModuleDict(), np.ones(len(teams))
        self.loss = LOSSES.load(recipe.loss.name)(recipe.loss, teams) if recipe.loss else None
        fairness = recipe.fairness
        if fairness and fairness.term:
            self.terms["fairness"] = TERMS.load(fairness.term)(fairness, teams)
        if fairness and fairness.rebalance == "reweight":
            weights = balancing_weights(teams, fairness)
        if recipe.success:
            self.terms["failure"] = Failures(recipe.success.failure_weight, teams)
            weights = weights * (teams.outcomes >= 0)
        self.is_weighted = bool((weights != 1).any())
        self.register_buffer("team_weights", torch.tensor(weights).float(), persistent=False)

    def forward(self, step: Step, rows: Tensor) -> dict[str, Tensor]:
        """The parts of the loss by name, for a batch of the teams ``rows``."""
        weights, candidates = self.team_weights[rows], step.candidates
        if self.is_weighted and step.scores is None and not torch.as_tensor(step.own_loss).ndim:
            raise ConfigError(
                "reweighting and `success` need a Step with an own_loss for each team"
            )
        parts = {"model": (step.own_loss * weights).mean()}
        if step.scores is not None:
            if self.loss is None:
                raise ConfigError('a model that gives scores needs "loss": {} among its defaults')
            scores = _Weighted(step.scores, weights)
            parts["model"] = parts["model"] + self.loss(scores)
            if self.terms:
                candidates = self.loss.candidate_logits(scores, self.teams, scores.last)
        if self.terms and candidates is None:
            raise ConfigError(
                "fairness terms and `success` need a model whose Step has scores or candidates; "
                "leave those sections out, or choose another model"
            )
        return parts | {name: term(candidates, rows) for name, term in self.terms.items()}

    def statistics(self) -> dict[str, float]:
        """What the fairness term wants logged after an epoch."""
        term = getattr(self.terms, "fairness", None)
        return term.statistics() if term else {}


class Failures(nn.Module):
    """Having been on a failed team is evidence against being right for its skills."""

    failed: Tensor

    def __init__(self, weight: float, teams: Teams) -> None:
        super().__init__()
        if (teams.outcomes < 0).all():
            raise DataError(f"{teams.name}: every training team failed, which leaves none to copy")
        self.weight = weight
        self.register_buffer("failed", torch.tensor(teams.outcomes < 0), persistent=False)

    def forward(self, candidates: CandidateLogits, rows: Tensor) -> Tensor:
        blamed = candidates.is_member & self.failed[rows, None]
        log_chances = candidates.log_chances.clamp(max=HIGHEST_LOG_CHANCE)
        log_absent = torch.log(-torch.expm1(log_chances)).where(blamed, 0)
        return -self.weight * log_absent.sum() / len(rows)


@dataclass
class _Weighted:
    """Scores whose memberships carry their team's weight. It keeps the last logits for reuse."""

    scores: Scores
    weights: Tensor
    members: Csr = field(init=False)
    last: tuple[Tensor, Tensor] | None = None

    def __post_init__(self) -> None:
        members = self.scores.members
        self.members = members.with_values(self.weights[members.row] * members.values)

    def against(self, experts: Tensor) -> Tensor:
        self.last = experts, self.scores.against(experts)
        return self.last[1]

    def pairs(self, requests: Tensor, experts: Tensor) -> Tensor:
        return self.scores.pairs(requests, experts)
