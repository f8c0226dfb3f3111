"""Existing work and holidays. A plan that gnnteam wrote is such a table too."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.columns import PROJECT_NUMBERS, STAFF_NUMBERS
from gnnteam.data.tables import Column, RawTable, Table, TableSource, open_source
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.text import flags, matches
from gnnteam.formation.calendar import Booking
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.reading.columns import (
    ALLOCATION,
    END,
    START,
    allocations_of,
    called_off,
    days_of,
    warn_of_unread,
    without_total,
)
from gnnteam.formation.staffing.reading.people import NOBODY, Directory
from gnnteam.guard import spares_inputs

logger = logging.getLogger(__name__)

_LEAVE_HEADERS = ("leave_type", "absence_type", "time_off_type", "leave", "absence", "holiday")
BOOKING_COLUMNS = (
    Column(
        "expert",
        nullable=True,
        aliases=(
            *("expert_id", "employee_id", "employee_number", "staff_id", "person_id", "member_id"),
            *STAFF_NUMBERS,
            *("resource_id", "person", "employee", "member", "resource", "consultant", "who"),
            *("employee_name", "resource_name", "full_name", "name", "id"),
        ),
    ),
    START,
    END,
    ALLOCATION,
    Column(
        "project",
        required=False,
        aliases=(
            *("project_id", "project_code", "project_name", "booking", "assignment", "activity"),
            *PROJECT_NUMBERS,
            *(*_LEAVE_HEADERS, "reason", "type"),
        ),
    ),
    Column("role", required=False),
    Column("covers", "labels", required=False),
)
_LEAVE = (
    r"(?i)^((\pL+ )?(holidays?|leave)|vacation|pto|ooo|(time |day )?off|out of office|"
    r"sick(ness)?|absen(t|ce)|sabbatical|urlaub|congés?|vacaciones)$"
)


@dataclass(frozen=True, eq=False)
class BookingRows:
    """Bookings as parallel arrays.

    Attributes:
        experts: indexes in the pool. An empty seat of a plan has ``NOBODY``.
        starts, ends: the first and the last day, as ``datetime64[D]``.
        allocations: shares of full time.
        projects, roles: as the table has them, or ``""``.
        is_leave: whether each is a holiday or another absence.
        is_planned: whether each is a seat of a plan that gnnteam wrote.
        tables, rows: where each was read, for messages.
    """

    experts: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    allocations: np.ndarray
    projects: np.ndarray
    roles: np.ndarray
    is_leave: np.ndarray
    is_planned: np.ndarray
    tables: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.experts)

    def __getitem__(self, which: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of all parts, of which there may be none."""
        kinds = "int64", *["datetime64[D]"] * 2, "float64", "O", "O", "bool", "bool", "O", "int64"
        return cls(
            *(
                np.concatenate([np.empty(0, kind), *(getattr(part, field.name) for part in parts)])
                for field, kind in zip(fields(cls), kinds, strict=True)
            )
        )

    @classmethod
    def combined(cls, tables: Sequence[Self]) -> Self:
        """As ``joined``, but a row that two tables share counts once.

        Once a plan is in the booking system, its export and the plan have the same rows.
        """
        rows = cls.joined(tables)
        if len(tables) < 2:
            return rows
        table_of_row = np.repeat(range(len(tables)), list(map(len, tables)))
        keys = rows.values("experts", "starts", "ends", "allocations", "projects")
        chosen: dict[tuple[Any, ...], int] = {}
        for key, table, is_planned in zip(keys, table_of_row, rows.is_planned, strict=True):
            if is_planned or key not in chosen:  # A plan's row also has the role.
                chosen[key] = table
        return rows[np.array([chosen[key] for key in keys]) == table_of_row]

    def to_bookings(self, pool: Pool) -> tuple[Booking, ...]:
        """As a ``Calendar`` takes them."""
        rows = self.values("experts", "starts", "ends", "allocations", "projects")
        return tuple(Booking(pool.experts.ids[expert], *rest) for expert, *rest in rows)

    def is_short_leave(self, days: int) -> np.ndarray:
        """Marks the absences that last up to so many days."""
        return self.is_leave & ((self.ends - self.starts).astype(int) < days)

    def values(self, *names: str) -> list[tuple[Any, ...]]:
        """Some fields of each row, as plain Python values."""
        return list(zip(*(getattr(self, name).tolist() for name in names), strict=True))

    def place(self, index: int) -> str:
        """Such as ``bookings.csv, row 7``."""
        return f"{self.tables[index]}, row {self.rows[index]}"


@spares_inputs
def read_bookings(
    sources: TableSource | Sequence[TableSource] | None,
    pool: Pool,
    *,
    name: str = "bookings",
    empty_seats: bool = False,
    since: date = date.min,
) -> BookingRows:
    """The bookings in one table or in several. A row that two tables share counts once.

    Args:
        name: what messages call a table in memory.
        empty_seats: keep the rows of a plan that have no expert.
        since: leave out what ends before this day, as it may be that of somebody long gone. The
            rows of a plan stay, since their project may have been put off.
    """
    directory = Directory(pool)
    parts = [
        _read(open_source(source, BOOKING_COLUMNS, name), directory, since)
        for source in _each(sources)
    ]
    bookings = BookingRows.combined(parts)
    return bookings if empty_seats else bookings[bookings.experts != NOBODY]


def _each(sources: TableSource | Sequence[TableSource] | None) -> list[TableSource]:
    if not isinstance(sources, list | tuple):
        return [] if sources is None else [sources]
    return [sources] if sources and isinstance(sources[0], Mapping) else list(sources)


def _read(raw: RawTable, directory: Directory, since: date) -> BookingRows:
    if not any(raw.headers) and not raw.path.is_file():  # An empty list has no headers.
        return BookingRows.joined([])
    raw = without_total(raw.filter(~called_off(raw)))
    table = raw.read(BOOKING_COLUMNS, allow_empty=True)
    if "allocation" not in table:
        warn_of_unread(table)
    is_plan = "covers" in table and "project" in table
    kept = flags(table["expert"].is_valid()) | is_plan
    _warn_of_nobody(table.filter(~kept))
    no_end = flags(raw.cells(table.headers["end"]).words().is_null())
    for row in np.flatnonzero(no_end & kept)[:1].tolist():
        table.fail(
            row, f"column {table.headers['end']!r} has no value; give the last day, or 9999-12-31"
        )
    table = table.filter(kept)
    table = table.filter((days_of(table)[1] >= since) | is_plan)
    lists_leave = header_key(table.headers.get("project", "")) in map(header_key, _LEAVE_HEADERS)
    projects = _texts(table, "project")
    return BookingRows(
        directory.find_column(table, "expert"),
        *days_of(table),
        allocations_of(table),
        projects.to_numpy(),
        _texts(table, "role").to_numpy(),
        is_leave=matches(projects, _LEAVE) | lists_leave,
        is_planned=np.full(len(table), is_plan),
        tables=np.full(len(table), str(table.path), object),
        rows=table.row_numbers,
    )


def _warn_of_nobody(table: Table) -> None:
    if len(rows := table.row_numbers):
        others = f", like {len(rows) - 1:,} more" if len(rows) > 1 else ""
        logger.warning(f"{table.path}, row {rows[0]}: it names nobody and is left out{others}")


def _texts(table: Table, column: str) -> pa.ChunkedArray:
    if column not in table:
        return pa.chunked_array([pa.repeat("", len(table))])
    return pc.fill_null(table[column], "")
