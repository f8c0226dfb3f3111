"""Fixed sizes for the tensors of a training step whose real size varies with the batch."""

import math

from torch import Tensor, nn

from gnnteam.graph.csr import Csr
from gnnteam.ranks import this_rank

# A capacity is the size first seen, plus this share of it and so many standard deviations.
MARGIN, DEVIATIONS = 0.02, 5


class Capacities(nn.Module):
    """Measures each ragged tensor of the first step, and gives it one size in all later steps.

    The host then never waits for a shape, and a step can be compiled or replayed. A smaller tensor
    is padded with entries of value 0. In the rare step that needs more, each row loses a share of
    its entries. Outside training, and for another number of rows than at first, sizes are exact.

    Attributes:
        sizes: for each name, the number of rows and the capacity. A checkpoint keeps them, so that
            a resumed run draws the same random numbers as an unbroken one.
    """

    def __init__(self) -> None:
        super().__init__()
        self.sizes: dict[str, tuple[int, int]] = {}

    def take(self, name: str, matrix: Csr, rows: Tensor, most: int | None = None) -> Csr:
        """``matrix.take(rows, most)``, with a fixed number of entries."""
        if self._is_unmeasured(name) and len(rows):
            longest = min(int(matrix.lengths.max()), most or len(matrix.col))
            lengths = matrix.lengths[rows].clamp(max=longest).double()
            usual = _with_margin(float(lengths.sum()), float(lengths.square().sum()))
            self._fix(name, len(rows), min(usual + longest, len(rows) * longest))
        return matrix.take(rows, most, self._capacity(name, len(rows)))

    def compact(self, name: str, matrix: Csr) -> tuple[Tensor, Csr]:
        """``matrix.compact()``, with a fixed number of columns."""
        if self._is_unmeasured(name) and len(matrix):
            used = len(matrix.compact()[0])
            variance = float(matrix.lengths.double().var(correction=0)) * len(matrix) + used
            usual = _with_margin(used, variance)
            self._fix(name, len(matrix), min(usual, len(matrix.col), matrix.width))
        return matrix.compact(self._capacity(name, len(matrix)))

    def _is_unmeasured(self, name: str) -> bool:
        return self.training and name not in self.sizes

    def _fix(self, name: str, rows: int, capacity: int) -> None:
        self.sizes[name] = rows, max(this_rank().gather(capacity))

    def _capacity(self, name: str, rows: int) -> int | None:
        measured_rows, capacity = self.sizes.get(name, (None, None))
        return capacity if self.training and rows == measured_rows else None


def _with_margin(size: float, variance: float) -> int:
    return math.ceil(size * (1 + MARGIN) + DEVIATIONS * math.sqrt(variance))
