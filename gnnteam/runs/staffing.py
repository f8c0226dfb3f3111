"""``staff``: from tables of projects and bookings to a plan."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gnnteam.data.tables import TableSource
from gnnteam.errors import ConfigError
from gnnteam.formation import Pool, sources, staffing
from gnnteam.formation.calendar import Booking, Calendar
from gnnteam.formation.staffing import Assignment, Plan, Project, StaffingOptions, StaffingProblem
from gnnteam.formation.staffing.output.result import StaffingPlan
from gnnteam.formation.staffing.reading.bookings import BookingRows, read_bookings
from gnnteam.formation.staffing.reading.last_plan import as_assignments, separate_seats
from gnnteam.formation.staffing.reading.overbooking import describe_overbooking
from gnnteam.formation.staffing.reading.projects import ProjectRow, read_projects
from gnnteam.guard import spares_inputs
from gnnteam.runs.composing import Composer
from gnnteam.runs.search import recording_warnings
from gnnteam.runs.staffing_fit import learned_fit
from gnnteam.runs.staffing_projects import complete_projects
from gnnteam.runs.staffing_settings import check_skills_of_rules, split_settings

if TYPE_CHECKING:
    from gnnteam.runs.run import Run

logger = logging.getLogger(__name__)

Tables: TypeAlias = TableSource | Sequence[TableSource] | None


@dataclass(frozen=True)
class StaffingJob:
    """A problem that is ready to solve, without its pool. It can go to a process without torch.

    Attributes:
        bookings: those of ``work`` and ``leave`` that keep people from seats.
    """

    projects: tuple[Project, ...]
    bookings: tuple[Booking, ...]
    fit: np.ndarray
    options: StaffingOptions
    last: list[Assignment] | None
    work: tuple[Booking, ...]
    leave: tuple[Booking, ...]

    def problem(self, pool: Pool) -> StaffingProblem:
        if pool.bookings:  # They are among this job's, or are seats of the last plan.
            pool = replace(pool, bookings=())
        return StaffingProblem(pool, self.projects, self.bookings, self.fit)

    def solve(self, pool: Pool) -> Plan:
        return staffing.staff(self.problem(pool), self.options, self.last)

    def present(self, plan: Plan, pool: Pool, notes: Sequence[str]) -> StaffingPlan:
        """The solved plan with its people and bookings, and the warnings of its preparation."""
        fields = vars(replace(plan, notes=tuple(dict.fromkeys([*notes, *plan.notes]))))
        return StaffingPlan(**fields, problem=self.problem(pool), work=self.work, leave=self.leave)


@spares_inputs
def staff(
    source: "Run | Composer | str | Path | None",
    projects: TableSource,
    bookings: Tables = None,
    previous: TableSource | None = None,
    *,
    experts: str | Path | None = None,
    skill_table: str | Path | None = None,
    list_separator: str | None = None,
    **settings: Any,
) -> StaffingPlan:
    """Fill the seats of many projects together, under calendars, budgets and rules.

    A table is a file, an Arrow table, a data frame, a list of dicts, or an earlier plan.

    Args:
        source: a run or its folder, past teams, a ``Composer``, or ``None`` for ``experts`` alone.
        projects: ``id``, ``start``, ``end``, ``roles`` or ``size``, ``skills`` or ``text``, and
            perhaps ``allocation``, ``budget``, ``priority``, ``with``, ``without`` and context.
        bookings: one table or several of ``expert``, ``start``, ``end`` and ``allocation``.
        previous: the last plan, which is changed as little as possible.
        experts, skill_table: files that amend the people's attributes and skills.
        list_separator: what separates the items of a list in a text cell.
        settings: ``weights`` (of ``fit``, ``price`` and ``load``), ``seconds``, ``seed`` and
            ``ignore_leave``; and for every project the rules ``without``, ``apart``, ``holders``,
            ``min_level``, ``quotas``, ``where`` and ``max_load`` of ``form``.

    Raises:
        DataError: a table has a bad row, which the message names.
        InfeasibleError: a pinned person cannot take a seat.
    """
    with recording_warnings() as notes:
        composer = _composer(source, experts, skill_table, list_separator)
        pool, context = composer.pool, () if composer.teams is None else composer.teams.context
        rows = read_projects(projects, pool, context, list_separator)
        booked = read_bookings(bookings, pool, since=min(row.start for row in rows))
        job = prepare(
            composer,
            rows,
            BookingRows.combined([_bookings_of(pool), booked]),
            read_previous(previous, pool),
            settings,
        )
    plan = job.solve(pool)
    for note in plan.notes:
        logger.warning(note)
    return job.present(plan, pool, notes)


def read_previous(previous: TableSource | None, pool: Pool) -> BookingRows | None:
    """The last plan, with its empty seats."""
    if previous is None:
        return None
    return read_bookings(previous, pool, name="previous", empty_seats=True)


def prepare(
    composer: Composer,
    rows: Sequence[ProjectRow],
    bookings: BookingRows,
    previous: BookingRows | None,
    given: dict[str, Any],
    hidden: BookingRows | None = None,
) -> StaffingJob:
    """The part of ``staff`` that needs the model.

    Args:
        given: the settings and rules of ``staff``.
        hidden: further bookings, which take time but are named in no warning or change.
    """
    pool = composer.pool
    settings, shared = split_settings(given, pool)
    others, seats = separate_seats(bookings, previous, rows)
    first, last_day = min(row.start for row in rows), max(row.end for row in rows)
    current = others[(others.ends >= first) & (others.starts <= last_day)]
    for sentence in describe_overbooking(current, pool):
        logger.warning(sentence)
    last = as_assignments(seats, pool)
    projects = complete_projects(composer, rows, shared, last)
    check_skills_of_rules(shared, {skill for each in projects for skill in each.rules.skills})
    if hidden is not None:
        others = BookingRows.joined([others, hidden])
    blocking = others[~others.is_short_leave(settings.ignore_leave)].to_bookings(pool)
    return StaffingJob(
        projects,
        blocking,
        learned_fit(composer, rows, projects, Calendar(pool, blocking), last),
        settings.for_solver,
        last if last or previous is not None else None,
        work=others[~others.is_leave].to_bookings(pool),
        leave=others[others.is_leave].to_bookings(pool),
    )


def _composer(
    source: "Run | Composer | str | Path | None",
    experts: str | Path | None,
    skill_table: str | Path | None,
    list_separator: str | None,
) -> Composer:
    if not all(isinstance(each, str | Path | None) for each in (experts, skill_table)):
        raise ConfigError("experts and skill_table are files; save the table, and give its path")
    if source is None or isinstance(source, str | Path):
        return Composer.open(
            source, experts=experts, skill_table=skill_table, list_separator=list_separator
        )
    composer = source if isinstance(source, Composer) else source.composer
    pool = composer.pool
    if experts:
        pool = sources.with_attributes(pool, experts, list_separator)
    if skill_table:
        pool = sources.with_skill_table(pool, skill_table)
    return composer if pool is composer.pool else replace(composer, pool=pool)


def _bookings_of(pool: Pool) -> BookingRows:
    """Those that a composer was opened with."""
    rows = [vars(booking) | {"project": booking.label} for booking in pool.bookings]
    return read_bookings(rows, pool, name="the composer's bookings")
