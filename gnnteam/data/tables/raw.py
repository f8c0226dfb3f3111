"""A table as its file holds it, and the conversion of its columns to their declared kinds."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.booleans import to_booleans, to_statuses
from gnnteam.data.tables.cells import Cells
from gnnteam.data.tables.column import Column
from gnnteam.data.tables.dates import shared_day_order, to_dates, to_days
from gnnteam.data.tables.headers import header_key, locate_columns, warn_of_misspellings
from gnnteam.data.tables.inference import infer
from gnnteam.data.tables.levels import to_levels
from gnnteam.data.tables.lists import is_list, to_labels, to_lists, to_positional_lists
from gnnteam.data.tables.numbers import (
    to_allocations,
    to_hours,
    to_integers,
    to_numbers,
    to_shares,
)
from gnnteam.data.tables.sheet import Sheet
from gnnteam.data.tables.table import Table
from gnnteam.data.tables.text import flags
from gnnteam.data.tables.years import to_years
from gnnteam.errors import DataError

logger = logging.getLogger(__name__)

_VALUES_TRIED = 3
_DAY_KINDS = ("first day", "last day")
_CONVERTERS: dict[str, Callable[[Cells], pa.Array]] = {
    "text": Cells.text,
    "labels": to_labels,
    "integer": to_integers,
    "number": to_numbers,
    "share": to_shares,
    "allocation": to_allocations,
    "hours": to_hours,
    "level": to_levels,
    "boolean": to_booleans,
    "status": to_statuses,
    "year": to_years,
    "date": to_dates,
    "first day": partial(to_days, last=False),
    "last day": partial(to_days, last=True),
}
_ITEM_CONVERTERS: dict[str, Callable[[Cells], pa.Array]] = {
    "texts": Cells.text,
    "numbers": to_hours,
}


@dataclass(frozen=True, eq=False)
class RawTable:
    """A parsed table whose columns have no meaning yet. It can be read in several ways."""

    path: Path
    sheet: Sheet

    def __len__(self) -> int:
        return len(self.sheet.row_numbers)

    @property
    def headers(self) -> list[str]:
        return self.sheet.cells.column_names

    def cells(self, header: str) -> Cells:
        return self._cells(self.headers.index(header))

    def cells_under(self, header: str) -> list[Cells]:
        """Every column with this header."""
        return [self._cells(place) for place, name in enumerate(self.headers) if name == header]

    def filter(self, rows: np.ndarray) -> Self:
        """The rows that a boolean array marks."""
        return replace(self, sheet=self.sheet.filter(rows))

    def read(
        self,
        columns: Sequence[Column],
        *,
        list_separator: str | None = None,
        keep_other: bool = False,
        allow_empty: bool = False,
        warn_of_others: bool = True,
    ) -> Table:
        """Convert and check the declared columns. ``read_table`` explains the arguments."""
        names = self.headers
        if not any(names):
            raise DataError(
                f"{self.path}: the file is empty; it needs a header and at least one row"
            )
        positions = locate_columns(self.path, names, columns)
        if not (len(self) or allow_empty):
            raise DataError(
                f"{self.path}: the table is empty below its header; add at least one row"
            )
        result = self._convert_all(positions, columns, list_separator)
        positions = {name: position for name, position in positions.items() if name in result}
        others = [i for i, name in enumerate(names) if name and i not in positions.values()]
        ignored = tuple(names[position] for position in others)
        if keep_other:
            declared = {header_key(column.name) for column in columns}
            for position in others:
                name = names[position]
                # Under its own header it would pass for a declared column, or hide another.
                while name in result or header_key(name) in declared:
                    name += "_as_given"
                result[name] = infer(self._cells(position))
        elif warn_of_others:
            absent = [column.name for column in columns if column.name not in positions]
            warn_of_misspellings(self.path, ignored, absent)
        headers = {name: names[position] for name, position in positions.items()}
        return Table(pa.table(result), self.path, self.sheet.row_numbers, headers, ignored)

    @staticmethod
    def convert(cells: Cells, column: Column, list_separator: str | None = None) -> pa.Array:
        if column.kind == "list":
            values = to_lists(cells, list_separator)
        elif column.kind in _ITEM_CONVERTERS:
            values = to_positional_lists(cells, list_separator, _ITEM_CONVERTERS[column.kind])
        else:
            values = _CONVERTERS[column.kind](cells)
        listed = is_list(values.type)
        empty = flags(pc.equal(pc.list_value_length(values), 0) if listed else values.is_null())
        if empty.any() and not column.allows_empty:
            message = f"column {cells.header!r} has no value; fill it in or delete the row"
            cells.source.fail(int(empty.argmax()), message)
        if column.unique:
            _refuse_duplicates(cells, values)
        if column.within and listed:
            _refuse_outside(replace(cells, values=values).items(), values.flatten(), *column.within)
        elif column.within:
            _refuse_outside(cells, values, *column.within)
        return values

    def _convert_all(
        self, positions: dict[str, int], columns: Sequence[Column], list_separator: str | None
    ) -> dict[str, pa.Array]:
        """The columns that the table has, without those whose header was a wrong guess."""
        found = {c: self._cells(positions[c.name]) for c in columns if c.name in positions}
        day_first = shared_day_order([found[c] for c in found if c.kind in _DAY_KINDS])
        result: dict[str, pa.Array] = {}
        wrong: set[int] = set()
        for column, cells in found.items():
            if positions[column.name] in wrong:
                continue
            try:
                result[column.name] = self.convert(
                    replace(cells, day_first=day_first), column, list_separator
                )
            except DataError:
                is_guess = header_key(cells.header) in map(header_key, column.guesses)
                if not is_guess or self._begins_as(cells, column):
                    raise
                wrong.add(positions[column.name])
                logger.warning(
                    f"{self.path}: column {cells.header!r} is not read as {column.name!r}, since "
                    "its first values are of another kind or unclear"
                )
        return {name: values for name, values in result.items() if positions[name] not in wrong}

    def _begins_as(self, cells: Cells, column: Column) -> bool:
        """Whether one of the first values, taken alone, is of the column's kind."""
        if pa.types.is_nested(cells.values.type):
            return False
        for value in pc.unique(cells.values.drop_null())[:_VALUES_TRIED]:
            with suppress(DataError):
                alone = replace(cells, values=pa.array([value], cells.values.type))
                if not self.convert(alone, column).null_count:
                    return True
        return False

    def _cells(self, position: int) -> Cells:
        values = self.sheet.cells.column(position).combine_chunks()
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        source = Table(self.sheet.cells, self.path, self.sheet.row_numbers)
        return Cells(values, self.headers[position], self.sheet, source)


def _refuse_outside(cells: Cells, values: pa.Array, low: float, high: float) -> None:
    numbers = values.to_numpy(zero_copy_only=False)
    wanted = f"from {low:,.15g} to {high:,.15g}" if high < 1e15 else f"of at least {low:,.15g}"
    cells.refuse(numbers < low, f"is out of range; give a number {wanted}")
    cells.refuse(numbers > high, f"is out of range; give a number from {low:,.15g} to {high:,.15g}")


def _refuse_duplicates(cells: Cells, values: pa.Array) -> None:
    if pc.count_distinct(values).as_py() == len(values) - values.null_count:
        return
    first = pc.index_in(values, values).to_numpy()
    index = int(np.argmax((first != np.arange(len(values))) & flags(values.is_valid())))
    earlier = cells.source.row_numbers[first[index]]
    cells.fail(index, f"is a duplicate of row {earlier}; change or delete one of the two")
