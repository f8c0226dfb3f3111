"""The year, quarter or month in which each team worked."""

import logging
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.dates import Dates
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

logger = logging.getLogger(__name__)

Period = Literal["year", "quarter", "month"]
_PER_YEAR = {"year": 1, "quarter": 4, "month": 12}


def periods_of(teams: Teams, period: Period) -> np.ndarray:
    """The start of each team's period in years, such as 2020.25; NaN where it is not known."""
    if period == "year":
        return teams.years
    texts = teams.columns["date"] if "date" in teams.columns.column_names else pa.nulls(len(teams))
    if len(teams) and texts.null_count == len(teams):
        raise DataError(
            f"{teams.name}: cutting by {period} needs dates, and no team has one; "
            "add a column 'date' with values such as 2024-01-31, or cut by year"
        )
    dates = Dates.of(texts)
    parts = dates.quarters if period == "quarter" else dates.months
    unusable = np.isnan(parts) & pc.is_valid(texts).to_numpy(zero_copy_only=False)
    if unusable.any():
        row = int(unusable.argmax())
        cause = "could have the day or the month first" if dates.ambiguous[row] else ""
        raise DataError(
            f"{teams.name}: the date {texts[row].as_py()!r} of team "
            f"{teams.columns['id'][row].as_py()!r} {cause or f'names no {period}'}; "
            "write dates as 2024-01-31, or cut by year"
        )
    if vague := int((np.isnan(parts) & ~np.isnan(teams.years)).sum()):
        logger.warning(f"{teams.name}: {vague:,} teams have a year but no date, so no {period}")
    return dates.years + (parts - 1) / _PER_YEAR[period]


def period_name(start: float, period: Period) -> str:
    """``2020``, ``2020-Q2`` or ``2020-03``, for a value of ``periods_of``."""
    year, part = divmod(round(start * _PER_YEAR[period]), _PER_YEAR[period])
    suffixes = {"year": "", "quarter": f"-Q{part + 1}", "month": f"-{part + 1:02}"}
    return f"{year}{suffixes[period]}"
