"""AdamW, with Muon for small weight matrices and a row-wise rule for large tables."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from gnnteam.models.model import overlay
from gnnteam.training.config.schema import TrainConfig

BETAS = (0.9, 0.99)
# Narrower matrices are little more than vectors, and longer ones are embedding tables.
MATRIX_SIDES = range(10, 1025)
# The quintic that drives singular values towards 1 fastest (Jordan et al., 2024).
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
# Gives an orthogonal update the root mean square of a typical one of AdamW's.
ADAMW_RMS = 0.2
MOMENTS = "moments/"
# In a large table's state: each row's running mean of its squared gradient.
ROW_SQUARES = "row_squares"


def make_optimizer(
    groups: list[tuple[list[nn.Parameter], float]], config: TrainConfig, fused: bool = True
) -> torch.optim.Optimizer:
    """``groups`` are parameters with their share of the learning rate."""
    settings = [{"params": ps, "lr": config.learning_rate * share} for ps, share in groups if ps]
    kind = MuonWithAdamW if config.optimizer == "muon" else AdamWithSparseRows
    return kind(settings, betas=BETAS, weight_decay=config.weight_decay, fused=fused)


def moments_of(optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    """Its state, in half the space. float16 would round the squared gradients to zero."""
    return {
        f"{MOMENTS}{index}/{name}": value.long() if name == "step" else value.bfloat16()
        for index, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }


def load_moments(optimizer: torch.optim.Optimizer, moments: Mapping[str, Tensor]) -> None:
    """Take over ``moments_of`` an optimiser whose tables were shorter. New rows start at rest."""
    parameters = [p for group in optimizer.param_groups for p in group["params"]]
    states = {}
    for index, parameter in enumerate(parameters):
        prefix = f"{MOMENTS}{index}/"
        if prefix + "step" not in moments:
            continue
        if prefix + ROW_SQUARES in moments:
            state = {ROW_SQUARES: parameter.new_zeros(len(parameter))}
        else:
            state = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        for name, tensor in state.items():
            if prefix + name in moments:
                overlay(tensor, moments[prefix + name])
        states[index] = state | {"step": moments[prefix + "step"].float()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})


class AdamWithSparseRows(torch.optim.AdamW):
    """AdamW, but a table with a sparse gradient moves only in the rows that a step has read.

    Such a row moves at once as far as momentum would carry it in the following steps, and keeps
    one second moment for all its columns. So a step costs nothing per unread row but one product,
    and the state is a number per row. ``torch.optim.SparseAdam`` would make the host wait, keep two
    more tables, and move a rarely read row a tenth as far as AdamW does.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for parameter in self._step_own(group):
                    parameter.grad = None  # Which makes AdamW pass over it.
        super().step()
        return loss

    def _step_own(self, group: dict[str, Any]) -> list[Tensor]:
        """Move the parameters that are not left to AdamW, and return them."""
        tables = [p for p in group["params"] if p.grad is not None and p.grad.is_sparse]
        for table in tables:
            self._step_rows(table, table.grad._indices()[0], table.grad._values(), group)
        return tables

    def _step_rows(
        self, table: Tensor, rows: Tensor, gradients: Tensor, group: dict[str, Any]
    ) -> None:
        state, decay = self.state[table], group["betas"][1]
        if ROW_SQUARES not in state:
            state.clear()  # In a stream, a table may have outgrown AdamW.
            state |= {"step": table.new_zeros(()), ROW_SQUARES: table.new_zeros(len(table))}
        # A row may be listed several times. Its last listing gets the sum, and the others 0.
        listings = torch.arange(len(rows), device=rows.device)
        last = rows.new_empty(len(table)).scatter_reduce_(
            0, rows, listings, "amax", include_self=False
        )
        sums = torch.zeros_like(gradients).index_add_(0, last[rows], self._unscaled(gradients))
        squares = state[ROW_SQUARES].mul_(decay)
        squares.index_add_(0, rows, sums.square().mean(1), alpha=1 - decay)
        spreads = (squares[rows] / (1 - decay ** state["step"].add_(1))).sqrt_()
        if group["weight_decay"]:
            table.mul_(1 - group["lr"] * group["weight_decay"])
        table.index_add_(0, rows, sums.mul_((-group["lr"] / (spreads + group["eps"]))[:, None]))

    def _unscaled(self, gradients: Tensor) -> Tensor:
        """Without float16's loss scale, and 0 after an overflow. The host waits for neither."""
        if (scale := getattr(self, "grad_scale", None)) is not None:
            gradients = gradients / scale
        if (overflowed := getattr(self, "found_inf", None)) is not None:
            gradients = gradients.masked_fill(overflowed > 0, 0)
        return gradients


class MuonWithAdamW(AdamWithSparseRows):
    """Matrices move along their orthogonalised momentum; all else is left to AdamW.

    ``torch.optim.Muon`` takes only matrices, and one at a time, which costs a small network a
    quarter of its step. Here they are padded into one batch.
    """

    def _step_own(self, group: dict[str, Any]) -> list[Tensor]:
        dense = [p for p in group["params"] if p.grad is not None and not p.grad.is_sparse]
        if matrices := list(filter(_is_matrix, dense)):
            self._step_matrices(matrices, group)
        return matrices + super()._step_own(group)

    def _step_matrices(self, matrices: list[Any], group: dict[str, Any]) -> None:
        momentum, shapes = group["betas"][0], tuple(matrix.shape for matrix in matrices)
        for matrix in matrices:
            if not self.state[matrix]:  # Under AdamW's names, which it expects in a checkpoint.
                self.state[matrix] = {
                    "step": matrix.new_zeros(()),
                    "exp_avg": torch.zeros_like(matrix),
                }
        averages = [self.state[matrix]["exp_avg"] for matrix in matrices]
        flat = self._unscaled(torch.cat([matrix.grad.flatten() for matrix in matrices]))
        gradients = _as_matrices(flat, shapes)
        torch._foreach_lerp_(averages, gradients, 1 - momentum)
        torch._foreach_lerp_(gradients, averages, momentum)
        batch_shape, cells, scales = _batch_layout(shapes, flat.device)
        batch = flat.new_zeros(batch_shape.numel()).index_copy_(0, cells, flat).view(batch_shape)
        updates = _as_matrices(orthogonalise(batch).take(cells) * scales, shapes)
        torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(matrices, updates, alpha=-group["lr"])


def orthogonalise(batch: Tensor) -> Tensor:
    """Each matrix with its singular values brought near 1. Padding with zeros changes none."""
    x = batch / torch.linalg.matrix_norm(batch, keepdim=True).clamp(min=1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear
        )
    return x


@lru_cache(maxsize=8)
def _batch_layout(
    shapes: tuple[torch.Size, ...], device: torch.device
) -> tuple[torch.Size, Tensor, Tensor]:
    """The shape of a batch of padded matrices, and each of their numbers' cell in it and scale.

    A tall matrix lies on its side, since the cost grows with the square of the height.
    """
    batch_shape = torch.Size([len(shapes), max(map(min, shapes)), max(map(max, shapes))])
    numbers = torch.arange(batch_shape.numel(), device=device).view(batch_shape)
    cells = [
        (own if height <= width else own.T)[:height, :width].flatten()
        for own, (height, width) in zip(numbers, shapes, strict=True)
    ]
    scales = [
        torch.full([shape.numel()], ADAMW_RMS * max(shape) ** 0.5, device=device)
        for shape in shapes
    ]
    return batch_shape, torch.cat(cells), torch.cat(scales)


def _as_matrices(flat: Tensor, shapes: tuple[torch.Size, ...]) -> list[Tensor]:
    parts = flat.split([shape.numel() for shape in shapes])
    return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and all(side in MATRIX_SIDES for side in parameter.shape)
