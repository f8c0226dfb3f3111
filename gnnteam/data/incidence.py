"""Sparse 0/1 matrices, such as team x skill, and their Arrow form as lists of ids."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnnteam.data.vocabulary import Vocabulary

ENTRIES_AT_ONCE = 2**24


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A float32 matrix with sorted rows and a 1 at each pair. A column of -1 is left out."""
    known = columns >= 0
    pairs = rows[known].astype(np.int32), columns[known].astype(np.int32)
    matrix = csr_array((np.ones(len(pairs[0]), np.float32), pairs), shape=shape)
    matrix.data[:] = 1  # A pair given twice was summed.
    return matrix


def row_indexes(matrix: csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def column_counts(matrix: csr_array) -> np.ndarray:
    # In parts, since NumPy counts on a 64-bit copy.
    first, *others = np.array_split(matrix.indices, 1 + matrix.nnz // ENTRIES_AT_ONCE)
    count = partial(np.bincount, minlength=matrix.shape[1])
    return sum(map(count, others), count(first))


def translate(matrix: csr_array, source: Vocabulary, target: Vocabulary) -> csr_array:
    """Renumber columns from one vocabulary to another, dropping ids that ``target`` lacks."""
    columns = target.find_all(source)[matrix.indices]
    return incidence(row_indexes(matrix), columns, (matrix.shape[0], len(target)))


def from_lists(lists: pa.Array | pa.ChunkedArray, vocabulary: Vocabulary) -> csr_array:
    """One row per list of ids, dropping those that the vocabulary lacks."""
    return incidence(*list_pairs(lists, vocabulary), (len(lists), len(vocabulary)))


def list_pairs(
    lists: pa.Array | pa.ChunkedArray, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """The row of each listed id, and its index in the vocabulary or -1."""
    items = pc.list_flatten(lists)
    distinct = pc.unique(items)
    columns = vocabulary.find(distinct.to_pylist())[pc.index_in(items, distinct).to_numpy()]
    return pc.list_parent_indices(lists).to_numpy(), columns


def highest_values(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """A matrix in which a repeated pair keeps its highest value. A column of -1 is left out."""
    order = np.argsort(-values, kind="stable")
    order = order[columns[order] >= 0]
    keys = rows[order].astype(np.int64) * shape[1] + columns[order]
    firsts = order[np.unique(keys, return_index=True)[1]]
    pairs = rows[firsts].astype(np.int32), columns[firsts].astype(np.int32)
    return csr_array((values[firsts], pairs), shape=shape)


def to_lists(matrix: csr_array, vocabulary: Vocabulary) -> pa.ListArray:
    items = pa.array(vocabulary.ids, pa.string()).take(matrix.indices)
    return pa.ListArray.from_arrays(matrix.indptr.astype(np.int32), items)


def row_fingerprints(matrix: csr_array, seed: int = 0) -> np.ndarray:
    """A 64-bit number per row, equal for rows with the same columns.

    Two different rows share one with probability 2^-64. Adding columns changes none.
    """
    codes = np.random.default_rng(seed).integers(2**64, size=matrix.shape[1], dtype=np.uint64)
    ones = np.ones(matrix.nnz, np.uint64)
    return csr_array((ones, matrix.indices, matrix.indptr), matrix.shape) @ codes
