"""One column on its way to a declared kind."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.sheet import Sheet
from gnnteam.data.tables.table import Table
from gnnteam.data.tables.text import PADDING, blank_out, flags, matches, rewrite

_WIDE_CHARACTER = r"[\x{ff01}-\x{ff5e}]"  # As East Asian keyboards type digits.
NO_VALUE = ("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "unknown", "-", "?", r"\n")


@dataclass(frozen=True)
class Cells:
    """The values under one header, and their source, so that an error can name a row.

    Attributes:
        day_first: how the table's other columns write dates, for a column that cannot tell.
    """

    values: pa.Array
    header: str
    sheet: Sheet
    source: Table
    day_first: bool | None = None

    def fail(self, index: int, problem: str) -> NoReturn:
        shown = str(self.values[index].as_py())
        shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
        self.source.fail(index, f"{shown!r} in column {self.header!r} {problem}")

    def refuse(self, where: np.ndarray, problem: str) -> None:
        """Fail at the first marked cell, if there is one."""
        if where.any():
            self.fail(int(where.argmax()), problem)

    def items(self) -> Self:
        """The items of a column of lists, each blamed on its list's row."""
        lengths = pc.list_value_length(self.values).fill_null(0).to_numpy()
        source = replace(self.source, row_numbers=np.repeat(self.source.row_numbers, lengths))
        return replace(self, values=self.values.flatten(), source=source)

    def text(self) -> pa.Array:
        """The values as text, null where there is none."""
        if pa.types.is_floating(self.values.type):
            return self._floats_as_text()
        try:
            texts = self.values.cast(pa.string())
        except pa.ArrowException:
            self.refuse(flags(self.values.is_valid()), "is not plain text; give a single value")
            return pa.nulls(len(self.values), pa.string())
        return blank_out(texts, pc.equal(pc.utf8_trim(texts, PADDING), ""))

    def words(self) -> pa.Array:
        """Lower-case text for kinds other than text, in which ``n/a`` and the like mean empty."""
        floating = pa.types.is_floating(self.values.type)
        texts = self.values.cast(pa.string()) if floating else self.text()
        words = pc.utf8_lower(pc.utf8_trim(texts, PADDING))
        words = rewrite(words, matches(words, _WIDE_CHARACTER), partial(normalize, "NFKC"))
        return blank_out(words, pc.is_in(words, pa.array(NO_VALUE)))

    def _floats_as_text(self) -> pa.Array:
        numbers = self.values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        self.refuse(np.abs(numbers) >= 2**53, "has lost digits as a number; store it as text")
        whole = numbers == np.round(numbers)
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64))
        texts = pc.if_else(whole, integers.cast(pa.string()), self.values.cast(pa.string()))
        return blank_out(texts, np.isnan(numbers))
