"""Non-members to train against, drawn on the device."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from gnnteam.graph.csr import Csr, rowptr_of


class NegativeSampler(ABC):
    """Says how likely each expert is to be drawn as a negative."""

    @abstractmethod
    def odds(self, counts: Tensor, members: Csr) -> Tensor:
        """A whole number for each expert, to which their chance is proportional.

        Args:
            counts: each expert's number of training teams.
            members: the batch's teams x experts.
        """


class Uniform(NegativeSampler):
    def odds(self, counts: Tensor, members: Csr) -> Tensor:
        return torch.ones_like(counts)


class Unigram(NegativeSampler):
    def odds(self, counts: Tensor, members: Csr) -> Tensor:
        return counts


class BatchUnigram(NegativeSampler):
    def odds(self, counts: Tensor, members: Csr) -> Tensor:
        return torch.ones_like(counts).index_add_(0, members.col, members.is_real.long())


def draw_shared(odds: Tensor, members: Csr, count: int) -> Tensor:
    """``count`` distinct experts, ascending: the batch's members, and others drawn by their odds.

    It is the same as drawing with replacement until there are so many.
    """
    luck = torch.rand(len(odds), device=odds.device)
    priorities = (luck.log() / odds).index_copy_(0, members.col, luck[members.col])
    return priorities.topk(count, sorted=False).indices.sort().values


def draw_non_members(odds: Tensor, members: Csr, count: int) -> tuple[Tensor, Tensor]:
    """``[teams, count]`` experts drawn with replacement, and which teams had any to draw.

    Experts lie side by side on a line, each as long as their odds. A team's point falls on that
    line with its members cut out, and is then moved past the cuts. No draw is ever rejected.
    """
    bounds = rowptr_of(odds)
    total = bounds[-1]
    cut = rowptr_of(odds[members.col] * members.is_real)
    cut_before_team = cut[members.rowptr]
    free = total - cut_before_team.diff()
    points = _below(free[:, None], (len(members), count))
    # Each team has a stretch of its own, so that one search serves the batch.
    offsets = torch.arange(len(members), device=odds.device) * (total + 1) - cut_before_team[:-1]
    cuts = bounds[members.col] - cut[:-1] + members.row * (total + 1)
    cuts.masked_fill_(~members.is_real, torch.iinfo(cuts.dtype).max)
    passed = torch.searchsorted(cuts, points + offsets[:, None], right=True)
    points += cut[passed] - cut_before_team[:-1, None]
    experts = torch.searchsorted(bounds, points, right=True) - 1
    return experts.clamp(max=len(odds) - 1), free > 0


def _below(limit: Tensor, shape: tuple[int, ...]) -> Tensor:
    return (torch.rand(shape, dtype=torch.float64, device=limit.device) * limit).long()
