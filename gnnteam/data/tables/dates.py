"""Dates, kept as text that says no more than the file did.

The standard forms are ``2024-01-31``, ``2024-01``, ``2024-Q1`` and, where nothing tells the day
from the month, ``03/04/2024``. Anything else stays as written, since few commands need more
than the year, and those that do can then quote it.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.cells import Cells
from gnnteam.data.tables.text import blank_out, flags, matches, rewrite
from gnnteam.data.tables.years import day_spellings, parse_floats, to_years, years_of

ONE_DAY = np.timedelta64(1, "D")
# How the names begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "j[aä]n|ene|gen",
    "f[eé][bv]",
    "m[aä]r|maer|maa|mr[tz]",
    "a[pvb]r",
    "ma[yig]|mei",
    "jui?n|giu",
    "jui?l|lug",
    "aug|ao[uû]|ago",
    "se[pt]",
    "o[cktu]t",
    "nov",
    "d[eéi][cz]",
)
_MONTH_NAME = re.compile(r"(?<![^\W\d])(?:" + "|".join(f"({names})" for names in _MONTHS) + ")")
_QUARTER = re.compile(r"q\W?([1-4])(?!\d)|(?<!\d)([1-4])\W?q")
_NO_MONTH = re.compile(r"(?<![a-z])(k?w|wk|week|[hst])\W?\d\d?(?!\d)|^\d{4}\.[1-9]$")
_YEAR_LAST = r"^\D*(?P<first>\d\d?)\D+(?P<second>\d\d?)\D+\d{4}\D*$"
_STANDARD = r"^(?P<year>\d{4})(?:-(?P<month>0[1-9]|1[0-2])|-Q(?P<quarter>[1-4]))"
_OPEN_END = r"^9999|\D9999( |$)"
_AMBIGUOUS = r"^(0[1-9]|1[0-2])/(0[1-9]|1[0-2])/\d{4}$"


@dataclass(frozen=True)
class Dates:
    """What standard dates say. Quarters and months count from 1, and NaN is unknown."""

    years: np.ndarray
    quarters: np.ndarray
    months: np.ndarray
    ambiguous: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array | pa.ChunkedArray) -> Self:
        texts = texts.cast(pa.string())
        distinct = pc.unique(texts)
        rows = pc.index_in(texts, distinct).to_numpy()
        fields = pc.extract_regex(distinct, _STANDARD)
        years, quarters, months = (
            parse_floats(pc.struct_field(fields, name)) for name in ("year", "quarter", "month")
        )
        ambiguous = matches(distinct, _AMBIGUOUS)
        years[ambiguous] = years_of(distinct.filter(ambiguous))
        quarters = np.fmax(quarters, np.ceil(months / 3))
        return cls(years[rows], quarters[rows], months[rows], ambiguous[rows])


def to_dates(cells: Cells) -> pa.Array:
    """Each cell in a standard form if it has one, and null if it is just a year."""
    words, rows = day_spellings(cells)
    day_first = _day_comes_first(words)
    if day_first is None:
        day_first = cells.day_first
    dates = rewrite(words, years_of(words) > 0, lambda word: standard_date(word, day_first))
    return pc.if_else(matches(dates, r"^\d{4}$"), None, dates).take(rows)


def to_days(cells: Cells, last: bool) -> pa.Array:
    """ISO dates. A year, quarter or month stands for its first day, or for its ``last``."""
    if last:  # Personnel systems write 31 December 9999 for somebody who has not left.
        cells = replace(cells, values=blank_out(cells.values, matches(cells.words(), _OPEN_END)))
    dates = pc.coalesce(to_dates(cells), to_years(cells).cast(pa.string()))
    cells.refuse(
        matches(dates, _AMBIGUOUS), "could have the day or the month first; write it as 2024-01-31"
    )
    distinct = dates.dictionary_encode()
    days = pa.array([_day(text, last) for text in distinct.dictionary.to_pylist()], pa.string())
    days = days.take(distinct.indices)
    unreadable = flags(dates.is_valid()) & flags(days.is_null())
    cells.refuse(unreadable, "is not a date; write one such as 2024-01-31")
    return days


def _day(standard: str, last: bool) -> str | None:
    if not re.fullmatch(r"\d{4}(-Q[1-4]|-\d\d(-\d\d)?)?", standard):
        return None
    year, _, quarter = standard.partition("-Q")
    try:
        start = np.datetime64(f"{year}-{3 * int(quarter) - 2:02}" if quarter else standard)
    except ValueError:  # Such as 30 February.
        return None
    unit: Any = np.datetime_data(start.dtype)  # A year, a month or a day.
    after = start + np.timedelta64(3 if quarter else 1, unit)
    return str(after.astype("datetime64[D]") - ONE_DAY if last else start.astype("datetime64[D]"))


def with_years_of_dates(table: pa.Table) -> pa.Table:
    """Drop a ``date`` column that says nothing, or let it fill the gaps in ``year``."""
    if "date" not in table.column_names:
        return table
    if table["date"].null_count == len(table):
        return table.drop_columns("date")
    if "year" not in table.column_names or not table["year"].null_count:
        return table
    years = pa.array(Dates.of(table["date"]).years, from_pandas=True).cast(pa.int32())
    position = table.column_names.index("year")
    return table.set_column(position, "year", pc.coalesce(table["year"], years))


def shared_day_order(columns: Sequence[Cells]) -> bool | None:
    """Whether the day comes first in several columns, as 01/03 to 28/05 shows for both."""
    if len(columns) < 2:
        return None
    return _day_comes_first(pa.concat_arrays([day_spellings(cells)[0] for cells in columns]))


def _day_comes_first(words: pa.Array) -> bool | None:
    """Whether a column has 31/01 or 01/31. With neither, full stops put the day first."""
    numeric = words.filter(matches(words, _YEAR_LAST) & ~matches(words, r"\d\D*\pL{3}\D*\d"))
    fields = pc.extract_regex(numeric, _YEAR_LAST)
    days_first, days_second = (
        bool((parse_floats(pc.struct_field(fields, name)) > 12).any())
        for name in ("first", "second")
    )
    if days_first or days_second:
        return None if days_first and days_second else days_first
    return True if matches(numeric, r"\d\. ?\d+\.").all() else None


def standard_date(word: str, day_first: bool | None = None) -> str:
    """The standard form of a spelling in lower case, or else the spelling itself."""
    numbers = re.findall(r"\d+", word)
    years = [number for number in numbers if len(number) == 4]
    if not years or _NO_MONTH.search(word):
        return word
    year = years[0]
    rest = [int(number) for number in numbers if len(number) < 3]
    if quarter := _QUARTER.search(word):
        return f"{year}-Q{quarter[1] or quarter[2]}"
    # The last name, as the French and Spanish Tuesday looks like March.
    named = [match.lastindex or 0 for match in _MONTH_NAME.finditer(word)][-1:]
    if named and len(rest) < 2:
        rest = named + rest
    elif rest in ([], [0]):
        return year if re.fullmatch(r"[\d.]+", word) else word
    elif len(rest) == 2 and numbers[0] != year:
        first, second = rest
        if max(rest) <= 12 and first != second and day_first is None:
            return f"{first:02}/{second:02}/{year}"
        if first > 12 or (second <= 12 and day_first):
            rest.reverse()
    with suppress(ValueError):
        month, day = (*rest, 1)[:2]
        written = date(int(year), month, day).isoformat()
        return written if len(rest) == 2 else written[:7]
    return word
