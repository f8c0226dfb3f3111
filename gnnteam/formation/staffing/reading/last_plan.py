"""Tells the seats of the last plan from other bookings, so that no project is booked twice."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnteam.data.tables.dates import ONE_DAY
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.plan import Assignment
from gnnteam.formation.staffing.reading.bookings import BookingRows
from gnnteam.formation.staffing.reading.people import NOBODY
from gnnteam.formation.staffing.reading.projects import ProjectRow
from gnnteam.formation.staffing.reading.roles import find_role, role_names

logger = logging.getLogger(__name__)

_WHOLE_SEAT = ("projects", "experts", "starts", "ends")


def separate_seats(
    bookings: BookingRows, previous: BookingRows | None, projects: Sequence[ProjectRow]
) -> tuple[BookingRows, BookingRows]:
    """The bookings for other work, and the seats that people hold so far.

    A booking for one of the projects is a seat on it, if it comes from a plan or falls in the
    project's period. Days of such a booking before or after that period stay booked.
    """
    previous = BookingRows.joined([]) if previous is None else previous
    if (unnamed := previous.projects == "").any():
        place = previous.place(int(unnamed.argmax()))
        raise DataError(f"{place}: it names no project; give a plan as staff writes it")
    previous, bookings = _with_ids_of(projects, previous), _with_ids_of(projects, bookings)
    periods = {project.id: (project.start, project.end) for project in projects}
    days = [periods.get(id_, (None, None)) for id_ in bookings.projects]
    starts, ends = np.array(days, "datetime64[D]").reshape(-1, 2).T
    is_ours = ~np.isnat(starts) & ~bookings.is_leave
    # Once a plan has been entered in the booking system, that has copies of its seats.
    is_planned = is_ours & (bookings.is_planned | _among(bookings, previous, *_WHOLE_SEAT))
    overlaps = is_ours & ~is_planned & (bookings.starts <= ends) & (starts <= bookings.ends)
    others = BookingRows.joined(
        [
            bookings[~is_planned & ~overlaps],
            replace(bookings, ends=starts - ONE_DAY)[overlaps & (bookings.starts < starts)],
            replace(bookings, starts=ends + ONE_DAY)[overlaps & (bookings.ends > ends)],
        ]
    )
    within = replace(
        bookings, starts=np.maximum(bookings.starts, starts), ends=np.minimum(bookings.ends, ends)
    )
    seats = BookingRows.joined([bookings[is_planned], within[overlaps]])
    seats = seats[~_among(seats, previous, "projects", "experts")]
    if len(seats):
        logger.info(
            f"Bookings for the projects being staffed, such as {seats.projects[0]!r}, count as "
            f"seats to keep: {len(seats):,} in all"
        )
    # A project that has left the table but is still booked goes on, and is no change.
    previous = previous[~_among(previous, others, *_WHOLE_SEAT)]
    return others[others.experts != NOBODY], BookingRows.joined([previous, seats])


def as_assignments(seats: BookingRows, pool: Pool) -> list[Assignment]:
    """The seats as the solver takes them. A person has one on a project, however many rows."""
    roles = role_names(pool)
    rows: dict[tuple[str, object], Assignment] = {}
    for index, expert in enumerate(seats.experts.tolist()):
        project, role = seats.projects[index], seats.roles[index]
        row = Assignment(
            project,
            (find_role(role, roles) or role) if role else None,
            None if expert == NOBODY else pool.experts.ids[expert],
            seats.starts[index].item(),
            seats.ends[index].item(),
            float(seats.allocations[index]),
        )
        key = project, row.expert or index
        first = rows.setdefault(key, row)
        rows[key] = replace(first, start=min(first.start, row.start), end=max(first.end, row.end))
    return list(rows.values())


def _with_ids_of(projects: Sequence[ProjectRow], bookings: BookingRows) -> BookingRows:
    """The projects' own ids, where a booking has one in another letter case."""
    ids = {FoldedVocabulary.key(project.id): project.id for project in projects}
    exact = {project.id for project in projects}
    spelt = {
        label: label if label in exact else ids.get(FoldedVocabulary.key(label), label)
        for label in set(bookings.projects)
    }
    return replace(bookings, projects=np.array([spelt[each] for each in bookings.projects], object))


def _among(bookings: BookingRows, others: BookingRows, *names: str) -> np.ndarray:
    """Marks the bookings that agree with one of ``others`` in all these fields."""
    known = set(others.values(*names))
    return np.array([key in known for key in bookings.values(*names)], bool)
