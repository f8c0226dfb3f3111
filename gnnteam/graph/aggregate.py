"""Sparse aggregation that is as fast backwards as forwards."""

from typing import Any

import torch
from torch import Tensor

from gnnteam.graph.csr import Csr

CELLS_AT_ONCE = {"cpu": 2**19, "cuda": 2**25}


def aggregate(adjacency: Csr, x: Tensor, weights: Tensor | None = None) -> Tensor:
    """``adjacency @ x``, with ``weights`` in place of its values if given.

    No tensor with a row per edge is made in either direction. Gradients reach ``x`` and
    ``weights``.
    """
    weights = adjacency.values if weights is None else weights
    return _WeightedSum.apply(x.to(working_dtype(x)), weights.float(), adjacency)


def unit_bags(bags: Csr, x: Tensor) -> Tensor:
    """Rows of ``bags @ x`` scaled to length one, or left at zero.

    The lengths count as constants for the gradient. That spares the backward pass all but one
    sweep over the result.
    """
    return _UnitBags.apply(x.to(working_dtype(x)), bags)


def working_dtype(x: Tensor) -> torch.dtype:
    """The precision in which autocast would multiply ``x``."""
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


def softmax_by_row(adjacency: Csr, logits: Tensor) -> Tensor:
    """Normalise per-edge ``logits`` over each target. An edge counts as often as its value."""
    rows, logits = adjacency.row, logits.float() + adjacency.values.log()
    peaks = logits.new_full((len(adjacency),), torch.finfo(logits.dtype).min)
    peaks.scatter_reduce_(0, rows, logits.detach(), "amax")
    return normalise_rows(adjacency, (logits - peaks.index_select(0, rows)).exp())


def normalise_rows(adjacency: Csr, weights: Tensor) -> Tensor:
    """Per-edge ``weights``, scaled to sum to one over each target for which any is above 0."""
    sums = adjacency.row_sums(weights)
    return weights / sums.masked_fill(sums == 0, 1).index_select(0, adjacency.row)


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, adjacency: Csr) -> Tensor:
        ctx.adjacency = adjacency
        ctx.save_for_backward(x, weights)
        return adjacency.with_values(weights.detach()).times(x.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (x, weights), adjacency, grad = ctx.saved_tensors, ctx.adjacency, grad.contiguous()
        x_grad = weights_grad = None
        if ctx.needs_input_grad[0]:
            x_grad = _transposed_product(adjacency, weights, grad)
        if ctx.needs_input_grad[1]:
            weights_grad = _edge_products(adjacency, grad, x)
        return x_grad, weights_grad, None


class _UnitBags(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, bags: Csr) -> Tensor:
        sums = bags.times(x.detach())
        scales = 1 / torch.linalg.vector_norm(sums, dim=1).float().clamp(min=1e-4)
        ctx.bags, ctx.weights = bags, bags.values * scales.index_select(0, bags.row)
        scales = scales[:, None].to(sums.dtype)
        # Compiled, torch 2.11 loses the gradient of a result that was changed in place.
        return sums * scales if torch.compiler.is_compiling() else sums.mul_(scales)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _transposed_product(ctx.bags, ctx.weights, grad.contiguous()), None


def _transposed_product(adjacency: Csr, weights: Tensor, dense: Tensor) -> Tensor:
    transposed, order = adjacency.transposition
    return transposed.with_values(weights.index_select(0, order)).times(dense)


def _edge_products(adjacency: Csr, targets: Tensor, sources: Tensor) -> Tensor:
    """Each edge's dot product of its two ends, a slice at a time so that they stay in cache."""
    size = max(1, CELLS_AT_ONCE[targets.device.type] // targets.shape[1])
    ends = zip(adjacency.row.split(size), adjacency.col.split(size), strict=True)
    parts = [targets.index_select(0, r).mul_(sources.index_select(0, c)).sum(1) for r, c in ends]
    return torch.cat(parts).float()
