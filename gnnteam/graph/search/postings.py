"""Products of sparse requests with a long-tailed sparse matrix."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.graph.csr import Csr

# Streaming a dense row beats scattering its entries once it is about this full.
DENSE_FROM_SHARE = 1 / 32
MOST_DENSE_VALUES = 2**25
# A CPU is fastest on dense scores that stay in its cache. A GPU takes all requests at once.
CACHED_SCORES = 2**21


class Postings:
    """A matrix such as skill x team, in which a few rows are full and most are nearly empty.

    The fullest rows are kept dense, in at most 32 floats for each entry that they hold.
    """

    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        lengths = np.diff(matrix.indptr)
        full = lengths > DENSE_FROM_SHARE * matrix.shape[1]
        full[np.argsort(-lengths, kind="stable")[MOST_DENSE_VALUES // matrix.shape[1] :]] = False
        full[lengths.argmax()] = True  # Spares the product a case without dense rows.
        self._sparse = Csr.for_taking(matrix, device)
        self._dense = torch.as_tensor(matrix[np.flatnonzero(full)].toarray(), device=device).float()
        self._dense_row = torch.tensor(np.where(full, full.cumsum() - 1, -1), device=device)

    def weigh(self, requests: Csr) -> Tensor:
        """``requests @ matrix``, dense."""
        dense_rows = self._dense_row[requests.col]
        renumbered = Csr(requests.rowptr, dense_rows, requests.values, len(self._dense))
        product = renumbered.keep(dense_rows >= 0) @ self._dense
        return add_product(product, requests, self._sparse, self._sparse_lengths(requests.col))

    def pick(self, rows: Tensor, columns: "Selection") -> Tensor:
        """``[requests, rows, columns]``: each request's own small part of the matrix.

        A row of -1 gives zeros.
        """
        is_row, rows = rows.flatten() >= 0, rows.flatten().clamp(min=0)
        picked = columns.pick(self._sparse.take(rows, self._sparse_lengths(rows) * is_row))
        dense_rows = self._dense_row[rows]
        [places] = (is_row & (dense_rows >= 0)).nonzero(as_tuple=True)
        requests = places // picked.shape[1]
        cells = dense_rows[places, None] * self._dense.shape[1] + columns.nodes[requests]
        picked.flatten(0, 1)[places] = self._dense.take(cells)
        return picked

    def _sparse_lengths(self, rows: Tensor) -> Tensor:
        return self._sparse.lengths[rows] * (self._dense_row[rows] < 0)


class Selection:
    """A few of ``count`` nodes for each request: ``nodes`` is ``[requests, size]``.

    The table of their places has a column only for the nodes that some request has, and
    column 0 for all others, so that it stays small among many nodes.
    """

    def __init__(self, nodes: Tensor, count: int, present: Tensor | None = None) -> None:
        self.nodes, self.size, device = nodes, nodes.shape[1], nodes.device
        distinct, columns = nodes.unique(return_inverse=True)
        self._columns = torch.zeros(count, dtype=torch.int32, device=device)
        self._columns[distinct] = torch.arange(1, len(distinct) + 1, device=device).int()
        places = torch.arange(self.size, dtype=torch.int16, device=device).expand_as(nodes)
        self._places = places.new_full((len(nodes), len(distinct) + 1), self.size)
        if present is None:
            self._places.scatter_(1, columns + 1, places)
        else:
            self._places.scatter_(1, (columns + 1) * present, places.where(present, self.size))

    def places(self, requests: Tensor, nodes: Tensor) -> Tensor:
        """Where each node stands in its request's selection, or ``size`` if it is not in it."""
        columns = self._columns.index_select(0, nodes).long()
        cells = columns.add_(requests, alpha=self._places.shape[1])
        return self._places.view(-1).index_select(0, cells).long()

    def places_in_runs(self, matrix: Csr) -> Tensor:
        """``places`` of the entries of ``matrix``, in which requests own equal runs of rows."""
        owners = torch.arange(len(matrix), device=matrix.device) // (len(matrix) // len(self.nodes))
        return self.places(owners.index_select(0, matrix.row), matrix.col)

    def pick(self, matrix: Csr) -> Tensor:
        """``[requests, n, size]``: the selected columns of ``n`` consecutive rows per request."""
        places = self.places_in_runs(matrix)
        picked = matrix.values.new_zeros(len(matrix) * (self.size + 1))
        picked.scatter_(0, places.add_(matrix.row, alpha=self.size + 1), matrix.values)
        return picked.view(len(self.nodes), -1, self.size + 1)[:, :, :-1]

    def product(self, left: Csr, right: Csr) -> Tensor:
        """``[requests, size, n]``: selected columns of ``left @ right``, for ``n`` values each."""
        reached = right.take(left.col)
        requests = left.row.index_select(0, reached.row)
        places = self.places(requests, reached.col)
        hits = (places < self.size).nonzero().squeeze(1)
        terms = left.values[reached.row[hits]] * reached.values[hits, None]
        sums = terms.new_zeros(len(self.nodes) * self.size, terms.shape[1])
        sums.index_add_(0, requests[hits] * self.size + places[hits], terms)
        return sums.view(len(self.nodes), self.size, -1)


def add_product(out: Tensor, left: Csr, right: Csr, most: int | Tensor | None = None) -> Tensor:
    """Add ``left @ right`` to ``out``, reading at most ``most`` entries of a row of ``right``."""
    reached = right.take(left.col, most)
    cells = (left.row * out.shape[1]).index_select(0, reached.row).add_(reached.col)
    terms = reached.values * left.values.index_select(0, reached.row)
    out.view(-1).scatter_add_(0, cells, terms)
    return out


def cached_rows(count: int, width: int, device: torch.device) -> list[slice]:
    """The parts in which to work through ``[count, width]`` dense scores."""
    size = max(1, CACHED_SCORES // width if device.type == "cpu" else count)
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def row_slice(matrix: Csr, rows: slice) -> Csr:
    """Consecutive rows, which share the memory of ``matrix``."""
    if rows.stop - rows.start == len(matrix):
        return matrix
    rowptr = matrix.rowptr[rows.start : rows.stop + 1]
    entries = slice(int(rowptr[0]), int(rowptr[-1]))
    return Csr(rowptr - entries.start, matrix.col[entries], matrix.values[entries], matrix.width)
