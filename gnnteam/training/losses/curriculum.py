"""Two ways to learn from easy cases first, both on top of the weighted cross-entropy."""

import math

import torch
from torch import Tensor, nn

from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.training.losses.base import LossConfig
from gnnteam.training.losses.weighted import WeightedCrossEntropy, cross_entropies

MOMENTUM = 0.1


class DataParameters(WeightedCrossEntropy):
    """Each expert's logit is divided by a learned temperature (Saxena et al., 2019).

    An expert who is hard to place gets a high one, which softens their gradient. Temperatures
    belong to the loss, and play no part in serving.
    """

    def __init__(self, config: LossConfig, teams: Teams) -> None:
        super().__init__(config, teams)
        self.log_temperatures = nn.Parameter(torch.zeros(teams.num_experts))

    def weighted_sum(
        self, logits: Tensor, members: Csr, weights: Tensor, experts: Tensor
    ) -> Tensor:
        tempered = logits * torch.exp(-self.log_temperatures.index_select(0, experts))
        penalty = self.config.restraint / 2 * self.log_temperatures.square().sum()
        return super().weighted_sum(tempered, members, weights, experts) + len(members) * penalty


class SuperLoss(WeightedCrossEntropy):
    """A confidence that falls as its loss rises weights each term (Castells et al., 2020)."""

    mean_loss: Tensor

    def __init__(self, config: LossConfig, teams: Teams) -> None:
        super().__init__(config, teams)
        self.register_buffer("mean_loss", torch.tensor(math.nan))

    def weighted_sum(
        self, logits: Tensor, members: Csr, weights: Tensor, experts: Tensor
    ) -> Tensor:
        losses = cross_entropies(logits, members)
        with torch.no_grad():
            excess = losses - self._threshold(losses, weights)
            weights = weights * confidence(excess, self.config.restraint)
        return (losses * weights).sum()

    def _threshold(self, losses: Tensor, weights: Tensor) -> Tensor | float:
        if self.config.easy_below is not None:
            return self.config.easy_below
        mean = (losses * weights).sum() / weights.sum().clamp(min=1e-9)
        running = self.mean_loss.lerp(mean, MOMENTUM)
        return self.mean_loss.copy_(mean.where(running.isnan(), running))


def confidence(excess: Tensor, restraint: float) -> Tensor:
    """The ``c``, at most e, that minimises ``excess * c + restraint * log(c) ** 2``."""
    return lambert_w((excess / (2 * restraint)).clamp_(min=-1 / math.e)).neg_().exp_()


def lambert_w(x: Tensor) -> Tensor:
    """The ``w`` of at least -1 with ``w * exp(w) = x``, for ``x`` of at least -1/e.

    Iacono and Boyd's closed form (2017) is close enough for one Newton step to finish it.
    """
    root = (math.e * x).add_(1).clamp_(min=0).sqrt_()
    w = (1.14956131 * root).add_(1).div_(root.log1p_().mul_(0.4549574).add_(1))
    w = w.log_().mul_(2.036).sub_(1)
    # The slope vanishes at -1/e, where the closed form is exact.
    return w.sub_(torch.exp(-w).mul_(x).neg_().add_(w).div_((w + 1).clamp_(min=0.01)))
