"""Years, from numbers or from dates. Whether the day or the month comes first never matters."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.cells import Cells
from gnnteam.data.tables.text import blank_out, flags, matches

FIRST_YEAR, LAST_YEAR = 1000, 2999
_NUMBER = r"^\d+(\.\d*)?(e[+-]?\d+)?$"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt)? ?([+-]\d\d:?(\d\d)?)?"
_ISO_MOMENT = rf"^\d{{4}}-\d\d-\d\d[t ]{_TIME}$"
_COMPACT_DATE = r"^(\d{4})(0[1-9]|1[0-2])(?:([0-3]\d)(t?\d{4,6}z?|\.0)?)?$"
_DATE = r"^[^\d-]*(?:\d{1,2}\D+){0,2}(?P<year>\d{4})(?:\D+\d{1,2}){0,2}\D*$"
_SHORT_DATE = r"^(\d{1,2}|\pL+)([-/. ]+(\d{1,2}|\pL+))?[-/. ]+\d\d\s*$"
_DAY_ZERO = np.datetime64("1899-12-30")  # Spreadsheets count days from here.


def to_years(cells: Cells) -> pa.Array:
    words, rows = day_spellings(cells)
    years = pa.array(years_of(words)).take(rows)
    unreadable = flags(pc.equal(years, 0))
    if unreadable.any():
        short = matches(words.take(rows), _SHORT_DATE)
        cells.refuse(unreadable & short, "has a year of two digits; write all four")
        cells.refuse(unreadable, "is not a year or a date; write 2024 or 2024-01-31")
    return years


def day_spellings(cells: Cells) -> tuple[pa.Array, pa.Array]:
    """The distinct values without their times of day, and each cell's place among them.

    Compact dates and spreadsheets' day counts are written out.
    """
    values = cells.values
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        days = values.cast(pa.date32()).dictionary_encode()
        return days.dictionary.cast(pa.string()), days.indices
    words = cells.words()
    # Timestamps are all distinct, and cutting the usual kind short is far quicker than rewriting.
    if matches(words[:1], _ISO_MOMENT).any():
        words = pc.if_else(
            matches(words, _ISO_MOMENT), pc.utf8_slice_codeunits(words, 0, 10), words
        )
    moments = words.dictionary_encode()
    words = pc.replace_substring_regex(moments.dictionary, _TIME, "")
    days = pc.replace_substring_regex(words, _COMPACT_DATE, r"\1-\2-\3")
    days = _without_day_counts(days).dictionary_encode()
    return days.dictionary, days.indices.take(moments.indices)


def years_of(words: pa.Array) -> np.ndarray:
    """The year of each spelling, or 0."""
    numbers = _numbers(words)
    years = parse_floats(pc.struct_field(pc.extract_regex(words, _DATE), "year"))
    years = np.where(np.isnan(years), np.where(numbers % 1 == 0, numbers, 0), years)
    return np.where((years >= FIRST_YEAR) & (years <= LAST_YEAR), years, 0).astype(np.int32)


def parse_floats(digits: pa.Array) -> np.ndarray:
    """NaN for a null or an empty text."""
    numbers = blank_out(digits, pc.equal(digits, "")).cast(pa.float64())
    numbers = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _without_day_counts(words: pa.Array) -> pa.Array:
    numeric = matches(words, _NUMBER)
    numbers = _numbers(words)[numeric]
    # Beside plain years, 20211 is a slip of the finger rather than a day in 1955.
    if not (numeric.any() and ((numbers >= 10_000) & (numbers < 80_000)).all()):
        return words
    dates = pa.array(_DAY_ZERO + numbers.astype("timedelta64[D]")).cast(pa.string())
    return pc.replace_with_mask(words, pa.array(numeric), dates)


def _numbers(words: pa.Array) -> np.ndarray:
    return parse_floats(blank_out(words, ~matches(words, _NUMBER)))
