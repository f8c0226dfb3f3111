"""The mean over processes of a large table's gradient, of which each has only a few rows."""

import torch
from torch import Tensor, distributed
from torch.nn import functional

from gnnteam.ranks import mean_over_ranks, this_rank


def mean_gradient(gradient: Tensor) -> Tensor:
    """A sparse gradient is exchanged as its rows, since NCCL cannot add up sparse tensors."""
    rank = this_rank()
    if rank.count == 1 or not gradient.is_sparse:
        return mean_over_ranks(gradient)
    rows, values = gradient._indices()[0], gradient._values() / rank.count
    missing = max(rank.gather(len(rows))) - len(rows)
    rows = _gathered(functional.pad(rows, (0, missing)), rank.count)
    values = _gathered(functional.pad(values, (0, 0, 0, missing)), rank.count)
    return torch.sparse_coo_tensor(rows[None], values, gradient.shape, check_invariants=False)


def _gathered(own: Tensor, ranks: int) -> Tensor:
    everyones = [torch.empty_like(own) for _ in range(ranks)]
    distributed.all_gather(everyones, own)
    return torch.cat(everyones)
