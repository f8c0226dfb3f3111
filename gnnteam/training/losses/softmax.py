"""Cross-entropy between a softmax over experts and equal shares for a team's members."""

from typing import Any

import torch
from torch import Tensor

from gnnteam.models.model import Scores
from gnnteam.training.losses.base import Loss


class SoftmaxLoss(Loss):
    """The softmax runs over the batch's members and shared negatives, or over everyone.

    A sampled non-member stands for all who might have been in their place, so their logit loses
    the log of their chance of being included (the log-Q correction). A team's own members are
    always targets, never negatives.
    """

    def forward(self, scores: Scores) -> Tensor:
        experts, members, log_chances = self.candidates(scores)
        shares = members.values / (members.lengths.clamp(min=1)[members.row] * len(members))
        logits = scores.against(experts)
        return _CrossEntropy.apply(logits, log_chances, members.row, members.col, shares)

    def log_chances(self, log_included: Tensor, logits: Tensor) -> Tensor:
        return logits - (logits - log_included).logsumexp(1, keepdim=True)


class _CrossEntropy(torch.autograd.Function):
    """Cross-entropy with sparse targets, which keeps one matrix and turns it into the gradient."""

    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, log_chances: Tensor, rows: Tensor, places: Tensor, shares: Tensor
    ) -> Tensor:
        with torch.autocast(logits.device.type, enabled=False):
            corrected = logits - log_chances.to(logits.dtype)
            corrected[rows, places] = logits[rows, places]
            chances = corrected.softmax(dim=1)
        ctx.save_for_backward(chances, rows, places, shares)
        return -(chances[rows, places].float().clamp(min=1e-30).log() * shares).sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None, None]:
        chances, rows, places, shares = ctx.saved_tensors
        totals = shares.new_zeros(len(chances)).index_add_(0, rows, shares * grad)
        logits_grad = chances * totals[:, None].to(chances.dtype)
        cells = rows * chances.shape[1] + places
        logits_grad.view(-1).index_add_(0, cells, (shares * grad).to(chances.dtype), alpha=-1)
        return logits_grad, None, None, None, None
