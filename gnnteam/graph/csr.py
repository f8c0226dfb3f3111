"""Sparse rows as plain tensors, with operations that run on CPU and CUDA alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

Value = TypeVar("Value")

# A GPU thread adds up one bag serially, so longer ones are cut into pieces of this length.
LONGEST_BAG = 256


class _Derived(Generic[Value]):
    """A ``cached_property`` that ``torch.compile`` can trace. While tracing, it keeps nothing."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self.compute(instance)
        if not torch.compiler.is_compiling():
            instance.__dict__[self.name] = value
        return value


def rowptr_of(lengths: Tensor) -> Tensor:
    """Where each row of these lengths starts, and then where the last one ends."""
    return functional.pad(lengths.cumsum(0), (1, 0))


def count_each(numbers: Tensor, count: int) -> Tensor:
    """``numbers.bincount(minlength=count)``, for which the host would wait."""
    return numbers.new_zeros(count).index_add_(0, numbers, torch.ones_like(numbers))


@dataclass(frozen=True, eq=False)
class Csr:
    """A sparse matrix. Row ``i`` holds the entries from ``rowptr[i]`` to ``rowptr[i + 1]``.

    In a training step it may end in padding, so that all steps have the same shapes: copies of its
    last entry with the value 0, which ``lengths`` does not count.
    """

    rowptr: Tensor
    col: Tensor
    values: Tensor
    width: int

    @classmethod
    def from_scipy(cls, matrix: csr_array, device: torch.device | str = "cpu") -> Self:
        return cls(
            torch.tensor(matrix.indptr, dtype=torch.long, device=device),
            torch.tensor(matrix.indices, dtype=torch.long, device=device),
            torch.tensor(matrix.data, dtype=torch.float32, device=device),
            matrix.shape[1],
        )

    @classmethod
    def for_taking(cls, matrix: csr_array, device: torch.device | str) -> Self:
        """A view that shares the memory of ``matrix``, to be read only through ``take``.

        Its ``col`` may be 32-bit; that of the rows taken is 64-bit.
        """
        columns, values = (torch.as_tensor(a, device=device) for a in (matrix.indices, matrix.data))
        rowptr = torch.tensor(matrix.indptr, dtype=torch.long, device=device)
        return cls(rowptr, columns, values.float(), matrix.shape[1])

    @classmethod
    def from_sorted(
        cls, rows: Tensor, columns: Tensor, values: Tensor, shape: Sequence[int]
    ) -> Self:
        """From entries whose ``rows`` ascend."""
        return cls(rowptr_of(count_each(rows, shape[0])), columns, values, shape[1])

    @classmethod
    def from_padded(cls, columns: Tensor, values: Tensor, present: Tensor, width: int) -> Self:
        """From ``[rows, length]`` tensors, of which ``present`` marks the real entries."""
        return cls(rowptr_of(present.sum(1)), columns[present], values[present], width)

    def __len__(self) -> int:
        return len(self.rowptr) - 1

    @property
    def device(self) -> torch.device:
        return self.rowptr.device

    @_Derived
    def lengths(self) -> Tensor:
        return self.rowptr.diff()

    @_Derived
    def row(self) -> Tensor:
        """The row of each entry."""
        starts = self.rowptr[1:-1]
        begun = starts.new_zeros(len(self.col) + 1)
        return begun.index_add_(0, starts, (starts < self.rowptr[-1]).long())[:-1].cumsum(0)

    @_Derived
    def is_real(self) -> Tensor:
        """Marks the entries that are no padding."""
        return torch.arange(len(self.col), device=self.device) < self.rowptr[-1]

    @_Derived
    def places(self) -> Tensor:
        """The position of each entry within its row."""
        starts = self.rowptr.index_select(0, self.row)
        return torch.arange(len(self.col), device=self.device) - starts

    @_Derived
    def bounds(self) -> Tensor:
        """Where each entry starts on a line on which it is as long as its value, and the end."""
        return rowptr_of(self.values.double())

    @_Derived
    def transposition(self) -> tuple["Csr", Tensor]:
        """The transposed matrix, and where each of its entries stands in this one."""
        order = self.col.int().argsort(stable=True)  # A radix sort is faster on fewer bits.
        shape = self.width, len(self)
        rows, values = self.row.index_select(0, order), self.values.index_select(0, order)
        return self.from_sorted(self.col, rows, values, shape), order

    def with_values(self, values: Tensor) -> Self:
        """The same entries with other values. Padding has to keep the value 0."""
        return self._sharing_rows(replace(self, values=values))

    def with_columns(self, columns: Tensor, width: int) -> Self:
        """The same rows and values, with another column for each entry."""
        return self._sharing_rows(replace(self, col=columns, width=width))

    def _sharing_rows(self, other: Self) -> Self:
        if not torch.compiler.is_compiling():
            shared = self.__dict__.keys() & {"row", "lengths", "is_real"}
            other.__dict__.update({name: self.__dict__[name] for name in shared})
        return other

    def take(self, rows: Tensor, most: int | Tensor | None = None, room: int | None = None) -> Self:
        """The given rows, cut to ``most`` entries each.

        With ``room`` the result has exactly so many entries, and the host need not wait for their
        number. It is padded if there are fewer, and if there are more, each row loses a share.
        """
        starts, lengths = self.rowptr.index_select(0, rows), self.lengths.index_select(0, rows)
        rowptr = rowptr_of(lengths if most is None else lengths.clamp(max=most))
        if room is None:
            positions = torch.arange(int(rowptr[-1]), device=self.device)
        else:
            rowptr = rowptr * room // rowptr[-1].clamp(min=max(room, 1))
            positions = torch.arange(room, device=self.device).minimum(rowptr[-1] - 1)
        layout = type(self)(rowptr, positions, positions, self.width)
        positions = positions + (starts - rowptr[:-1]).index_select(0, layout.row)
        if room is None:
            return layout._filled_from(self, positions)
        taken = layout._filled_from(self, positions.clamp(min=0))
        return taken.with_values(taken.values * taken.is_real)

    def _filled_from(self, other: "Csr", positions: Tensor) -> Self:
        columns = other.col.index_select(0, positions).long()
        values = other.values.index_select(0, positions)
        return self._sharing_rows(replace(self, col=columns, values=values))

    def keep(self, mask: Tensor, padded: bool = False) -> Self:
        """Only the entries that ``mask`` marks; with ``padded``, padded to their former number."""
        counts = rowptr_of(mask)
        rowptr = counts.index_select(0, self.rowptr)
        if padded:
            numbers = torch.arange(1, len(mask) + 1, device=self.device)
            kept = torch.searchsorted(counts[1:], numbers.minimum(rowptr[-1]))
            values = self.values.index_select(0, kept) * (numbers <= rowptr[-1])
        else:
            kept = mask.nonzero().squeeze(1)
            values = self.values.index_select(0, kept)
        return type(self)(rowptr, self.col.index_select(0, kept), values, self.width)

    def compact(self, room: int | None = None) -> tuple[Tensor, Self]:
        """The columns in use, ascending, and the matrix of those alone.

        With ``room`` there are exactly so many: unused ones fill it, and the entries of any that do
        not fit get the value 0.
        """
        used = self.col.new_zeros(self.width, dtype=torch.bool).index_fill_(0, self.col, True)
        if room is None:
            columns = used.nonzero().squeeze(1)
        else:
            used = used | ((~used).cumsum(0) <= room - used.sum())
            columns = torch.nonzero_static(used, size=room).squeeze(1)
        places = used.cumsum(0).index_select(0, self.col) - 1
        if room is None:
            return columns, self.with_columns(places, len(columns))
        fitting = self.with_values(self.values * (places < room))
        return columns, fitting.with_columns(places.clamp(max=room - 1), room)

    def row_sums(self, values: Tensor | None = None) -> Tensor:
        """Each row's sum of the values, or of other per-entry ``values``."""
        values = self.values if values is None else values
        return values.new_zeros(len(self), *values.shape[1:]).index_add_(0, self.row, values)

    def column_sums(self) -> Tensor:
        return self.values.new_zeros(self.width).index_add_(0, self.col, self.values)

    def padded(self, length: int, fill: int) -> Tensor:
        """``[rows, length]``: the first columns of each row, followed by ``fill``."""
        dense = self.col.new_full((len(self), length + 1), fill)
        dense[self.row, self.places.clamp(max=length)] = self.col
        return dense[:, :length]

    def sorted_by_value(self) -> Self:
        """Each row's entries from the highest value down. Values are float32 and not negative."""
        order = ((self.row << 32) - self.values.view(torch.int32)).argsort(stable=True)
        return type(self)(self.rowptr, self.col[order], self.values[order], self.width)

    def to_dense(self) -> Tensor:
        dense = self.values.new_zeros(len(self), self.width)
        return dense.index_put_((self.row, self.col), self.values, accumulate=True)

    @_Derived
    def _keys(self) -> Tensor:
        """Each entry's place in the dense matrix, and then one past its end."""
        starts = torch.arange(len(self) + 1, device=self.device) * self.width
        counts = functional.pad(self.lengths, (0, 1), value=1)
        keys = starts.repeat_interleave(counts, output_size=len(self.col) + 1)
        keys[:-1] += self.col
        return keys

    def locate(self, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each pair is an entry, and if so its position. Rows must be sorted by column."""
        keys = rows * self.width + columns
        positions = torch.searchsorted(self._keys, keys)
        return self._keys.take(positions) == keys, positions

    def lookup(self, rows: Tensor, columns: Tensor) -> Tensor:
        """The value at each pair, or zero. Rows must be sorted by column."""
        found, positions = self.locate(rows, columns)
        if not len(self.values):
            return self.values.new_zeros(found.shape)
        return self.values.take(positions * found) * found

    def __matmul__(self, dense: Tensor) -> Tensor:
        """The product with a dense matrix. ``graph.aggregate`` has the one to train through."""
        return self.times(dense)

    def times(self, dense: Tensor) -> Tensor:
        """``self @ dense``, as ``torch.compile`` can trace it."""
        starts, weights = self.rowptr[:-1], self.values.to(dense.dtype)
        if self.device.type == "cpu" or len(self.col) <= LONGEST_BAG:
            return _bag_sums(self.col, dense, starts, weights)
        cuts = torch.arange(LONGEST_BAG, len(self.col), LONGEST_BAG, device=self.device)
        pieces = _bag_sums(self.col, dense, torch.cat([starts, cuts]).sort().values, weights)
        numbers = torch.arange(len(pieces), device=self.device)
        return _bag_sums(numbers, pieces, numbers[: len(self)] + torch.searchsorted(cuts, starts))


def _bag_sums(rows: Tensor, dense: Tensor, starts: Tensor, weights: Tensor | None = None) -> Tensor:
    return functional.embedding_bag(rows, dense, starts, mode="sum", per_sample_weights=weights)
