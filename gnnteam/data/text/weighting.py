"""Sparse rows of weighted terms."""

import numpy as np
from scipy.sparse import csr_array


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same entries with other values."""
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return _scaled(matrix, factors.repeat(np.diff(matrix.indptr)))


def scale_columns(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return _scaled(matrix, factors[matrix.indices])


def _scaled(matrix: csr_array, factors: np.ndarray) -> csr_array:
    values = np.multiply(matrix.data, factors, out=np.empty(len(factors), np.float32))
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def unit_rows(matrix: csr_array) -> csr_array:
    """Each row scaled to length 1, unless it is empty."""
    lengths = np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1))
    return scale_rows(matrix, 1 / lengths.clip(min=1e-12))


def shares(matrix: csr_array) -> csr_array:
    """Each row scaled to add up to 1, unless it is empty."""
    return scale_rows(matrix, 1 / matrix.sum(axis=1).clip(min=1e-12))


def heaviest(matrix: csr_array, count: int) -> csr_array:
    """Each row's ``count`` highest values, which must be positive. Equal ones go by position."""
    lengths = np.diff(matrix.indptr)
    if lengths.max(initial=0) <= count:
        return matrix
    # A row's number and a value's bits make one integer, and those NumPy sorts very quickly.
    keys = (np.arange(len(lengths)) << 32).repeat(lengths)
    keys -= matrix.data.astype(np.float32, copy=False).view(np.int32)
    last = (matrix.indptr[:-1] + lengths.clip(max=count) - 1).clip(min=0)
    bounds = np.sort(keys)[last].repeat(lengths)
    kept, tied = keys < bounds, np.flatnonzero(keys == bounds)
    rows = np.searchsorted(matrix.indptr, tied, "right") - 1
    room = count - np.diff(np.concatenate([[0], kept.cumsum()])[matrix.indptr])
    kept[tied[np.arange(len(tied)) - np.searchsorted(rows, rows) < room[rows]]] = True
    return only(matrix, kept)


def only(matrix: csr_array, kept: np.ndarray) -> csr_array:
    """The entries that ``kept`` marks."""
    starts = np.concatenate([[0], kept.cumsum()])[matrix.indptr].astype(matrix.indices.dtype)
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)
