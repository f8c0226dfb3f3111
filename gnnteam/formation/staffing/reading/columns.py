"""The columns that projects and bookings share: days, allocation and status."""

import logging

import numpy as np
import pyarrow as pa

from gnnteam.data.tables import Column, RawTable, Table
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.text import matches

logger = logging.getLogger(__name__)

START = Column(
    "start", "first day", aliases=("start_date", "from", "from_date", "date_from", "first_day")
)
END = Column(
    "end",
    "last day",
    nullable=True,  # The year 9999 is read as empty.
    aliases=("end_date", "to", "to_date", "date_to", "last_day", "until", "finish", "finish_date"),
)
ALLOCATION = Column(
    "allocation",
    "allocation",
    required=False,
    aliases=(
        *("allocation %", "% allocation", "allocated", "allocated %", "allocation percent"),
        *("fte", "fte %", "percent", "percentage", "%", "share"),
    ),
)
NO_END = np.datetime64("9999-12-31")
_STATUS_HEADERS = ("status", "stage")
_CALLED_OFF = r"^(cancell?ed|rejected|declined|denied|withdrawn|deleted|(closed\W+)?lost)$"


def days_of(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last day, as ``datetime64[D]``. An empty end is ``NO_END``."""
    starts = table["start"].cast(pa.date32()).to_numpy()
    ends = table["end"].fill_null(str(NO_END)).cast(pa.date32()).to_numpy()
    for row in np.flatnonzero(ends < starts)[:1].tolist():
        table.fail(
            row, f"it ends on {ends[row]}, before its start on {starts[row]}; correct one of them"
        )
    return starts, ends


def allocations_of(table: Table) -> np.ndarray:
    """Each row's share of full time, which is 1 unless it gives another."""
    if "allocation" not in table:
        return np.ones(len(table))
    return table["allocation"].fill_null(1).to_numpy()


def warn_of_unread(table: Table) -> None:
    """Name the columns that have no effect, since one may be a budget or a share of time."""
    unread = [header for header in table.ignored if header_key(header) not in _STATUS_HEADERS]
    if unread:
        full_time = "; without a column 'allocation', every row is full time"
        logger.warning(
            f"{table.path}: not read: {', '.join(repr(header[:40]) for header in unread[:20])}"
            + ("" if "allocation" in table else full_time)
        )


def called_off(raw: RawTable) -> np.ndarray:
    """Marks the rows whose status says that they will not happen."""
    marks = np.zeros(len(raw), bool)
    for header in raw.headers:
        if header_key(header) in _STATUS_HEADERS:
            marks |= matches(raw.cells(header).words(), _CALLED_OFF)
    return marks


def without_total(raw: RawTable) -> RawTable:
    """A last row may say ``Total`` and nothing else, where a formula was not saved."""
    last = [str(cell) for column in raw.sheet.cells.columns for cell in column[-1:].drop_null()]
    is_total = len(last) == 1 and header_key(last[0]) in ("total", "totals", "grandtotal")
    return raw.filter(np.arange(len(raw)) < len(raw) - is_total)
