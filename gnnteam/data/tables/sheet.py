"""A file's cells under their headers, before any column is interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.text import trim


@dataclass(frozen=True)
class Sheet:
    """What every format is read into.

    Attributes:
        cells: named by the file's headers, which may be blank or repeated.
        row_numbers: each row's number as the user sees it.
        verbatim: whether a program chose the types and text, so that neither is tidied.
        european: whether the file bears the mark of a locale in which 1.234 exceeds a thousand.
    """

    cells: pa.Table
    row_numbers: np.ndarray
    verbatim: bool = False
    european: bool = False

    def without_filler(self) -> Self:
        """Drop empty rows, and the copies of the header that joining files leaves behind."""
        filled = np.zeros(len(self.cells), bool)
        repeats_header = np.full(len(self.cells), self.cells.num_columns > 1)
        for name, column in zip(self.cells.column_names, self.cells.columns, strict=True):
            filled |= column.is_valid().to_numpy()
            if column.type == pa.string():
                repeats_header &= pc.equal(column.fill_null(""), name).to_numpy()
            else:
                repeats_header[:] = False
        return self.filter(filled & ~repeats_header)

    def filter(self, kept: np.ndarray) -> Self:
        """The rows that a boolean array marks."""
        if kept.all():
            return self
        return replace(self, cells=self.cells.filter(kept), row_numbers=self.row_numbers[kept])


EMPTY_SHEET = Sheet(pa.table({}), np.arange(0))


def text_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """The first ``width`` columns of rows that may be shorter or longer, trimmed."""
    columns = list(zip_longest(*rows))[:width]
    missing = [pa.nulls(len(rows), pa.string())] * (width - len(columns))
    return [trim(pa.array(column, pa.string())) for column in columns] + missing
