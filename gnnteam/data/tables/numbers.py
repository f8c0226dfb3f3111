"""Numbers, with a decimal point or comma, grouped thousands or a currency sign."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.cells import Cells
from gnnteam.data.tables.text import blank_out, flags, matches

# Three digits after a lone mark may be decimals or thousands.
UNCERTAIN = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_LEAST_BARE_PERCENT = 5
_DURATION = r"^(?P<h>\d+):(?P<m>[0-5]\d)(?::[0-5]\d)?$"


def to_numbers(cells: Cells) -> pa.Array:
    if pa.types.is_floating(cells.values.type) or pa.types.is_integer(cells.values.type):
        numbers = cells.values.cast(pa.float64(), safe=False)
    else:
        numbers = _parse(cells)
    cells.refuse(flags(pc.is_inf(numbers)), "is not finite; write an ordinary number")
    return blank_out(numbers, pc.is_nan(numbers))


def to_shares(cells: Cells) -> pa.Array:
    """Numbers, of which ``80%`` is 0.8. So is 80 under a header such as ``FTE %``."""
    percent = np.zeros(len(cells.values), bool)
    if cells.values.type == pa.string():
        percent = matches(cells.values, "%$")
        cells = replace(cells, values=pc.replace_substring_regex(cells.values, r"\pZ*%$", ""))
    numbers = to_numbers(cells)
    # A workbook shows 80% under such a header, and stores 0.8.
    percent |= "%" in cells.header and flags(pc.greater(numbers, 2)).any()
    return pc.divide(numbers, np.where(percent, 100.0, 1.0))


def to_allocations(cells: Cells) -> pa.Array:
    """Shares of full time. A bare ``50`` is 0.5 only beside a ``100`` or a percent sign."""
    shares = to_shares(cells).to_numpy(zero_copy_only=False)
    marked = matches(cells.words(), "%$")
    bare = ~marked & (shares > 1)
    in_percent = marked.any() or (shares == 100).any() or "percent" in cells.header.casefold()
    cells.refuse(
        bare & ((shares < _LEAST_BARE_PERCENT) | (not in_percent)),
        "may be percent, hours or days; write a share of full time, such as 50% or 0.5",
    )
    shares = np.where(bare, shares / 100, shares)
    cells.refuse((shares < 0) | (shares > 1), "is out of range; give a share from 0% to 100%")
    return pa.array(shares, from_pandas=True)


def to_hours(cells: Cells) -> pa.Array:
    """Numbers, of which ``7:30`` is 7.5."""
    if cells.values.type != pa.string() or not (clocked := matches(cells.values, _DURATION)).any():
        return to_numbers(cells)
    parts = pc.extract_regex(cells.values, _DURATION)
    hours, minutes = (pc.struct_field(parts, part).cast(pa.float64()) for part in ("h", "m"))
    others = to_numbers(replace(cells, values=blank_out(cells.values, clocked)))
    return pc.coalesce(others, pc.add(hours, pc.divide(minutes, 60)))


def to_integers(cells: Cells) -> pa.Array:
    # Directly where possible, as a float holds only 15 digits.
    words = cells.words()
    if not matches(words, "x").any():  # Arrow would read 0x10 as sixteen.
        with suppress(pa.ArrowInvalid):
            return words.cast(pa.int64())
    numbers = to_numbers(cells)
    cells.refuse(flags(pc.not_equal(numbers, pc.floor(numbers))), "is not a whole number")
    cells.refuse(flags(pc.greater(pc.abs(numbers), 2.0**53)), "is too large")
    return numbers.cast(pa.int64())


def _parse(cells: Cells) -> pa.Array:
    words = cells.words()
    if not cells.sheet.european:
        with suppress(pa.ArrowInvalid):
            return words.cast(pa.float64())
    words = _without_currency(cells, pc.replace_substring(words, "\N{MINUS SIGN}", "-"))
    # Spaces and apostrophes can only group thousands; an underscore stands for them below.
    words = pc.replace_substring_regex(words, r"[\pZ'\x{2019}]", "_")
    decimal, thousands = (",", ".") if _has_decimal_commas(cells, words) else (".", ",")
    digits = pc.replace_substring_regex(words, f"[{thousands}_]", "")
    return pc.replace_substring(digits, decimal, ".").cast(pa.float64())


def _without_currency(cells: Cells, words: pa.Array) -> pa.Array:
    signs = pc.struct_field(pc.extract_regex(words, r"(?P<sign>\p{Sc})"), "sign")
    if signs.null_count == len(signs):
        return words
    other = flags(pc.not_equal(signs, signs.drop_null()[0]))
    cells.refuse(other, "is in another currency than the rows above; use one throughout")
    return pc.replace_substring_regex(words, r"^([+-]?)\p{Sc}\pZ*|\pZ*\p{Sc}$", r"\1")


def _has_decimal_commas(cells: Cells, words: pa.Array) -> bool:
    """One cell that reads only one way settles the column."""
    with_point, with_comma = matches(words, _number(".", ",")), matches(words, _number(",", "."))
    cells.refuse(
        flags(words.is_valid()) & ~with_point & ~with_comma,
        "is not a number; write one such as 1250.5, without a unit",
    )
    only_point, only_comma = with_point & ~with_comma, with_comma & ~with_point
    if only_point.any() and only_comma.any():
        later = max(only_point, only_comma, key=lambda where: int(np.argmax(where)))
        cells.refuse(later, "has another decimal mark than the rows above; use one throughout")
    if only_point.any() or only_comma.any() or matches(cells.words(), "[$£]").any():
        return bool(only_comma.any())
    doubtful = matches(words, UNCERTAIN) & (cells.sheet.european | matches(words, ","))
    cells.refuse(
        doubtful,
        "may have decimals or a thousands separator; "
        "remove the separator, or add a 0 to the decimals",
    )
    return False


def _number(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}_]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?$"
