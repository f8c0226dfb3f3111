"""The table of projects to staff."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from typing import Any

import numpy as np

from gnnteam.data.columns import AMOUNT, PROJECT_NUMBERS
from gnnteam.data.queries import beside_context
from gnnteam.data.tables import Column, Table, TableSource, open_source
from gnnteam.data.tables.cells import NO_VALUE
from gnnteam.data.tables.headers import header_key
from gnnteam.errors import ConfigError, DataError
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.problem import MOST_SEATS, Seat, check_size
from gnnteam.formation.staffing.reading import columns
from gnnteam.formation.staffing.reading.layouts import in_standard_layout
from gnnteam.formation.staffing.reading.people import Directory
from gnnteam.formation.staffing.reading.priorities import ranks_of
from gnnteam.formation.staffing.reading.roles import parse_seats, role_names
from gnnteam.formation.staffing.reading.skills import MOST_UNKNOWN, SkillParser

logger = logging.getLogger(__name__)

_NAMES = ("project_name", "name", "title")
_NEEDS = ("roles", "size", "skills", "text")
_optional = partial(Column, required=False)
PROJECT_COLUMNS = (
    Column(
        "id", aliases=("project_id", "project_code", "project", *PROJECT_NUMBERS, "code", *_NAMES)
    ),
    columns.START,
    replace(columns.END, nullable=False),
    _optional("roles", "labels", aliases=("required_roles", "roles_needed", "role")),
    _optional(
        "size",
        "integer",
        aliases=("team_size", "headcount", "seats", "count", "quantity"),
        within=(1, MOST_SEATS),
    ),
    _optional(
        "skills",
        "labels",
        aliases=(
            "skill",
            "required_skills",
            "skills_needed",
            "tags",
            "competences",
            "competencies",
        ),
    ),
    _optional("title", aliases=_NAMES),
    _optional("text", aliases=("description", "abstract", "brief", "summary")),
    columns.ALLOCATION,
    _optional("budget", "number", aliases=("day_budget", "daily_budget"), within=AMOUNT),
    _optional("priority", aliases=("prio", "rank")),
    _optional("with", "labels", aliases=("with_members", "include", "pinned", "must_include")),
    _optional("without", "labels", aliases=("exclude", "excluded", "must_exclude")),
)
# A budget this many times what the dearest team costs was meant for the whole project.
_TOTAL_BUDGET_RATIO = 5


@dataclass(frozen=True)
class ProjectRow:
    """A project as its table gives it, checked against a pool.

    Attributes:
        seats: empty if the row has neither roles nor a size.
        skills: each with the level that it asks for, if any.
        given: the values of the context columns.
        priority: as typed, and ``rank`` its place in the queue, where lower goes first.
        place: such as ``upcoming.csv, row 3``.
    """

    id: str
    start: date
    end: date
    seats: tuple[Seat, ...]
    skills: dict[str, float | None]
    title: str | None
    text: str | None
    given: dict[str, tuple[str, ...]]
    allocation: float
    budget: float | None
    priority: str | None
    rank: float
    with_members: tuple[str, ...]
    without: tuple[str, ...]
    place: str

    @property
    def description(self) -> str:
        """The title and the text together, as the model reads them."""
        return "\n".join(filter(None, (self.title, self.text)))


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put a file and row in front of any error about users' input."""
    try:
        yield
    except (DataError, ConfigError) as error:
        raise DataError(f"{place}: {error}") from None


def read_projects(
    source: TableSource,
    pool: Pool,
    context: Sequence[str] = (),
    list_separator: str | None = None,
) -> list[ProjectRow]:
    """The projects of a table with a row for each, or with a row for each ``role`` of each.

    Args:
        context: the run's context columns, such as the client.
    """
    own_names = {header_key(column.name) for column in PROJECT_COLUMNS}
    others = [name for name in context if header_key(name) not in own_names]
    own, given = beside_context(PROJECT_COLUMNS, others)
    # A workbook's sheet of bookings has projects and dates too, but not what they need.
    sought = [replace(column, required=column.required or column.name in _NEEDS) for column in own]
    raw = open_source(source, [*sought, *given], "projects")
    check_size(len(raw), len(pool))
    raw = in_standard_layout(raw, [*own, *given], role_names(pool))
    keys = set(map(header_key, raw.headers))
    by_role = "role" in keys and "roles" not in keys
    table = raw.read([replace(own[0], unique=not by_role), *own[1:], *given])
    columns.warn_of_unread(table)
    rows = list(_RowReader(pool, context, list_separator, by_role).read(table))
    _warn_of_slips(rows, pool)
    return _merged(rows) if by_role else rows


class _RowReader:
    """Reads the cells that name roles, skills and people. Many rows repeat the same text."""

    def __init__(
        self,
        pool: Pool,
        context: Sequence[str],
        list_separator: str | None,
        by_role: bool,
    ) -> None:
        self._pool, self._context, self._by_role = pool, context, by_role
        self._roles = cache(partial(parse_seats, known=role_names(pool)))
        self._skills = cache(SkillParser(pool.skills, list_separator).parse)
        self._people = partial(Directory(pool).find_listed, separator=list_separator)

    def read(self, table: Table) -> Iterator[ProjectRow]:
        starts, ends = (days.tolist() for days in columns.days_of(table))
        allocations, ranks = columns.allocations_of(table).tolist(), ranks_of(table).tolist()
        is_file = bool(table.path.suffix)  # Rows in memory have no numbers that a user can see.
        for index, cells in enumerate(table.arrow.to_pylist()):
            place = f"{table.path}, row {table.row_numbers[index]}"
            if not is_file:
                place += f" ({cells['id']!r})"
            with blaming(place):
                row = ProjectRow(
                    id=cells["id"],
                    start=starts[index],
                    end=ends[index],
                    seats=self._seats(_list_in(cells, "roles"), cells.get("size")),
                    skills=self._skills(_list_in(cells, "skills")),
                    title=_title(cells),
                    text=cells.get("text"),
                    given=self._given(cells),
                    allocation=allocations[index],
                    budget=cells.get("budget"),
                    priority=cells.get("priority"),
                    rank=ranks[index],
                    with_members=self._people(_list_in(cells, "with")),
                    without=self._people(_list_in(cells, "without")),
                    place=place,
                )
                self._check(row)
            yield row

    def _seats(self, roles: str, size: int | None) -> tuple[Seat, ...]:
        seats = self._roles(roles)
        if roles and not (seats or size):
            raise DataError(f"{roles!r} asks for nobody; give a seat, or delete the row")
        if size is None:
            return seats
        if self._by_role and len(seats) == 1:
            return seats * size
        if size < len(seats):
            raise DataError(
                f"the roles add up to {len(seats)} seats, but the size is {size}; make them "
                "agree, or leave the size empty"
            )
        return seats + (Seat(),) * (size - len(seats))

    def _given(self, cells: dict[str, Any]) -> dict[str, tuple[str, ...]]:
        by_key = {header_key(name): cell for name, cell in cells.items()}
        values = {name: by_key.get(header_key(name)) for name in self._context}
        return {
            name: tuple(filter(None, map(str.strip, str(value).split(";"))))
            for name, value in values.items()
            if value is not None
        }

    def _check(self, row: ProjectRow) -> None:
        if not (row.seats or row.skills or row.text or row.title):
            raise DataError("it does not say what is needed; give roles, a size, skills or a text")
        if not row.allocation:
            raise DataError("the allocation is 0; give a share such as 50%, or delete the row")
        if row.budget is not None and not self._pool.has("price"):
            raise DataError(
                "it has a budget, but the experts have no prices; give them a column 'price', "
                "or drop the budget"
            )
        for both in set(row.with_members).intersection(row.without):
            raise DataError(f"{both!r} is both pinned and excluded; keep one")


def _list_in(cells: dict[str, Any], column: str) -> str:
    """Empty also where the cell says ``n/a`` or the like."""
    text = cells.get(column) or ""
    return "" if text.casefold() in NO_VALUE else text


def _title(cells: dict[str, Any]) -> str | None:
    """A name that serves as the id may be a mere code, and counts only if nothing else tells."""
    is_id = cells.get("title") == cells["id"]
    return None if is_id and (cells.get("skills") or cells.get("text")) else cells.get("title")


def _merged(rows: list[ProjectRow]) -> list[ProjectRow]:
    """One project from its rows. Each seat keeps the allocation of its own row."""
    projects: dict[str, ProjectRow] = {}
    for row in rows:
        if (first := projects.setdefault(row.id, row)) is row:
            continue
        if (row.start, row.end) != (first.start, first.end):
            raise DataError(
                f"{row.place}: project {row.id!r} has other dates in an earlier row; give it one "
                "period, or give each phase an id of its own"
            )
        if None not in (row.budget, first.budget) and row.budget != first.budget:
            raise DataError(
                f"{row.place}: project {row.id!r} has another budget in an earlier row; give one "
                "for the whole team"
            )
        own = None if row.allocation == first.allocation else row.allocation
        seats = [Seat(seat.role, seat.allocation or own) for seat in row.seats]
        projects[row.id] = replace(
            first,
            seats=(*first.seats, *seats),
            skills=_highest_levels(first.skills, row.skills),
            text=first.text or row.text,
            budget=row.budget if first.budget is None else first.budget,
            with_members=tuple(dict.fromkeys(first.with_members + row.with_members)),
            without=tuple(dict.fromkeys(first.without + row.without)),
        )
    return list(projects.values())


def _highest_levels(*lists: dict[str, float | None]) -> dict[str, float | None]:
    skills = dict.fromkeys(skill for levels in lists for skill in levels)
    return {skill: max(levels.get(skill) or 0 for levels in lists) or None for skill in skills}


def _warn_of_slips(rows: list[ProjectRow], pool: Pool) -> None:
    """Each kind once, at its first row."""
    first_rows = {skill: row for row in reversed(rows) for skill in row.skills}
    found = pool.skills.find(first_rows)
    unknown = [skill for skill, row in zip(first_rows, found, strict=True) if row < 0]
    for skill in unknown[:MOST_UNKNOWN]:
        place = first_rows[skill].place
        word = skill.casefold()
        wider = [each for each in pool.skills.ids if word in each.casefold().split()]
        hint = f" (did you mean {wider[0]!r}?)" if wider else ""
        logger.warning(f"{place}: nobody has the skill {skill!r}{hint}, so it takes a hire")
    dearest = np.nan_to_num(pool.numbers("price")).max() if pool.has("price") else 0
    for row in rows:
        if (
            dearest
            and row.seats
            and (row.budget or 0) > (_TOTAL_BUDGET_RATIO * dearest * len(row.seats))
        ):
            logger.warning(
                f"{row.place}: the budget of {row.budget:,.0f} limits nothing. It is compared with "
                "the sum of the team's prices, such as day rates; divide a total by the days"
            )
            break
