"""What each of several tables is, as told by the ids that it shares with the main one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.column_mapping import ColumnMapping
from gnnteam.data.columns import EXPORT_EXPERT_COLUMNS, EXPORT_TEAM_COLUMNS
from gnnteam.data.importers.importer import Options
from gnnteam.data.skill_tables import sort_matrix_headers
from gnnteam.data.tables import Column, RawTable
from gnnteam.data.tables.headers import header_key, missing_column
from gnnteam.data.tables.text import matches
from gnnteam.errors import DataError

_REPEATS_AMONG_MEMBERSHIPS = 0.2
_CLEARLY_MORE_OVERLAP = 0.25
_FEWEST_SKILL_COLUMNS = 3
_OTHER_MARKS = r"[,|\n]"
_PLURALS = ("members", "teammembers", "experts", "people", "authors")
_OF_EMPLOYMENT = {"price", "capacity", "until", "available", "gender", "timezone", "lat"}


class Kind(StrEnum):
    TEAMS = "teams, one in each row"
    MEMBERSHIPS = "memberships, one in each row"
    DETAILS = "details of the teams"
    EXPERTS = "a list of people"
    SKILLS = "people's skills"


HISTORY = Kind.TEAMS, Kind.MEMBERSHIPS


@dataclass(frozen=True)
class Ids:
    teams: frozenset[str] = frozenset()
    people: frozenset[str] = frozenset()

    def __or__(self, other: "Ids") -> "Ids":
        return Ids(self.teams | other.teams, self.people | other.people)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A table, with what its headers and ids say about it."""

    raw: RawTable
    mapping: ColumnMapping
    options: Options

    @cached_property
    def of_teams(self) -> dict[str, str]:
        """The header of each field that the table would give if it were about teams."""
        located = self.mapping.locate(EXPORT_TEAM_COLUMNS, self.raw.headers)
        return {column.name: column.header for column in located if column.header}

    @cached_property
    def of_experts(self) -> set[str]:
        located = self.mapping.locate(EXPORT_EXPERT_COLUMNS, self.raw.headers, "members")
        return {column.name for column in located if column.header}

    @cached_property
    def team_ids(self) -> pa.Array:
        if "id" not in self.of_teams:
            return pa.array([], pa.string())
        return self.raw.cells(self.of_teams["id"]).text().drop_null()

    @cached_property
    def member_lists(self) -> pa.Array:
        if "members" not in self.of_teams:
            return pa.array([], pa.list_(pa.string()))
        column = Column("members", "list", nullable=True)
        cells = self.raw.cells(self.of_teams["members"])
        return self.raw.convert(cells, column, self.options.list_separator or ";")

    @cached_property
    def ids(self) -> Ids:
        return Ids(_distinct(self.team_ids), _distinct(self.member_lists.flatten()))

    @property
    def lists_members(self) -> bool:
        """Whether some cell names several people."""
        return (pc.max(pc.list_value_length(self.member_lists)).as_py() or 0) > 1

    @property
    def people_repeat(self) -> bool:
        return len(self.ids.people) < len(self.member_lists.flatten())

    @property
    def lacks_members(self) -> bool:
        """Whether it seems to be a timesheet whose people are under an unknown header."""
        has_seats = self.has("hours") or self.has("roles")
        return has_seats and not self.has("members") and len(self.ids.teams) < len(self.team_ids)

    @property
    def names_one_person(self) -> bool:
        """Whether nothing hints at lists of members, or at rows that describe whole teams."""
        plural = header_key(self.of_teams["members"]) in _PLURALS
        marked = matches(self.member_lists.flatten(), _OTHER_MARKS).any()
        return not (plural or marked or self.has("text") or self.has("title"))

    def shares(self, known: Ids) -> bool:
        """Whether its column of teams or of people holds any of these."""
        mine = self.ids.teams | self.ids.people
        return not (mine.isdisjoint(known.teams) and mine.isdisjoint(known.people))

    def has(self, *fields: str) -> bool:
        return all(field in self.of_teams for field in fields)


def sort_tables(
    tables: list[Candidate], known: Ids
) -> Iterator[tuple[Candidate, Kind | DataError]]:
    """Each table's kind, or why it has none. The main table, which has the teams, comes first.

    Args:
        known: the ids of a run that these tables are to join.
    """
    with_members = [table for table in tables if table.has("members")]
    main = max(with_members, key=_claim_to_be_main, default=None)
    if main is not None and known.people and _is_about_people(main, None, known):
        main = None
    if main is not None and _is_about_people(main, None, known):
        # A staff list would otherwise pass for the teams, and take the blame for what they lack.
        for timesheet in (table for table in tables if table.lacks_members):
            refuse_unnamed_key(timesheet, main, Ids(people=main.ids.people))
            raise no_column(timesheet.raw, "members", timesheet.of_teams)
    if main is not None:
        yield main, _layout(main, known)
        known |= main.ids
    for table in tables:
        if table is not main:
            yield table, _kind(table, main, known)


def _claim_to_be_main(table: Candidate) -> tuple[int, ...]:
    has_teams = table.has("id") or table.lists_members
    has_work = table.has("hours") or table.has("skills")
    is_timesheet = table.has("hours") and table.people_repeat
    return is_timesheet, has_teams, has_work, table.people_repeat, len(table.raw)


def _kind(table: Candidate, main: Candidate | None, known: Ids) -> Kind | DataError:
    if not table.has("members"):
        return _kind_without_members(table, known)
    if _is_about_people(table, main, known):
        return _kind_of_people(table)
    if table.ids.teams & known.teams and _only_seems_to_have_members(table, main, known):
        return Kind.DETAILS
    if main is None or table.options.rows_per or table.has("skills") or _is_alike(table, main):
        return _layout(table, known)
    return DataError(
        f"{table.raw.path}: has teams and members, but other columns than {main.raw.path.name}, "
        "so it may not be past work; if it is, pass --rows-per member or --rows-per team"
    )


def _kind_without_members(table: Candidate, known: Ids) -> Kind | DataError:
    """A plain ``id`` is a team's or a person's, and numbered ids may match both."""
    ids = table.ids.teams
    as_teams, as_people = (
        len(ids & others) / max(len(ids | others), 1) for others in (known.teams, known.people)
    )
    if header_key(table.of_teams.get("id", "")) != "id":
        as_people = 0
    if not (as_teams or as_people):
        return _why_not(table, known)
    if as_teams and as_people and abs(as_teams - as_people) < _CLEARLY_MORE_OVERLAP:
        raise DataError(
            f"{table.raw.path}: its ids could be those of teams or of people; call the column "
            "'team_id' or 'expert_id', or give a list of people with --experts"
        )
    return Kind.DETAILS if as_teams > as_people else _kind_of_people(table)


def _layout(table: Candidate, known: Ids) -> Kind:
    """Memberships, if rows repeat a team's id or give a role or hours, and none lists people."""
    if table.options.rows_per:
        return Kind.MEMBERSHIPS if table.options.rows_per == "member" else Kind.TEAMS
    if table.lists_members:
        return Kind.TEAMS
    if not table.has("id"):
        # Without the teams' ids a timesheet cannot be read, and reading it as one says so.
        describes_seats = table.has("hours") or table.has("roles") or table.names_one_person
        is_timesheet = table.people_repeat and describes_seats and not table.has("skills")
        return Kind.MEMBERSHIPS if is_timesheet else Kind.TEAMS
    repeats = len(table.team_ids) - len(table.ids.teams)
    if not repeats:
        _refuse_entry_numbers(table)
    # "Ann, Bo" may be one person or two, so there a few repeats may be slips.
    strangers = pa.array(table.ids.people - known.people, pa.string())
    if matches(strangers, _OTHER_MARKS).any():
        is_long = repeats > _REPEATS_AMONG_MEMBERSHIPS * len(table.raw)
    else:
        is_long = repeats > 0 or table.has("roles") or table.has("hours")
    return Kind.MEMBERSHIPS if is_long else Kind.TEAMS


def _refuse_entry_numbers(table: Candidate) -> None:
    """A timesheet's own ``ID`` numbers its entries, each of which would become a team of one."""
    if table.mapping.headers("id") or not (table.has("hours") or table.has("roles")):
        return
    rest = [header for header in table.raw.headers if header != table.of_teams["id"]]
    [other] = table.mapping.locate(EXPORT_TEAM_COLUMNS[:1], rest)
    if other.header and len(_distinct(table.raw.cells(other.header).text())) < len(table.raw):
        raise DataError(
            f"{table.raw.path}: both {table.of_teams['id']!r} and {other.header!r} could be the "
            f'ids of teams; say which, as in --column id="{other.header}"'
        )


def _is_about_people(table: Candidate, main: Candidate | None, known: Ids) -> bool:
    if table.lists_members or header_key(table.of_teams["members"]) in _PLURALS:
        return False
    of_employment = bool(table.of_experts & _OF_EMPLOYMENT)
    if table.has("id"):
        # In a staff list, a column such as "Team" names a department.
        is_timesheet = table.has("hours") and (main is None or _is_alike(table, main))
        is_work = is_timesheet or table.people_repeat or table.ids.teams & known.teams
        return not is_work and (of_employment or _is_matrix(table))
    if table.has("hours"):
        return of_employment and not table.people_repeat
    could_be_teams = table.has("skills") or table.has("text")
    main_has_ids = main is not None and main.has("id")
    return main_has_ids or of_employment or _has_levels(table) or not could_be_teams


def _only_seems_to_have_members(table: Candidate, main: Candidate | None, known: Ids) -> bool:
    """A header such as ``Name`` holds people in a timesheet, and titles in a project list."""
    beside_memberships = main is not None and _layout(main, known) == Kind.MEMBERSHIPS
    one_row_each = len(table.team_ids) == len(table.ids.teams) and not table.lists_members
    unknown_people = table.ids.people.isdisjoint(known.people)
    return beside_memberships and one_row_each and unknown_people and not table.has("hours")


def _is_alike(table: Candidate, main: Candidate) -> bool:
    """Whether both seem to come from one export, which may have gained a column meanwhile."""
    mine, theirs = ({header_key(h) for h in each.raw.headers if h} for each in (table, main))
    return mine <= theirs or theirs <= mine


def _kind_of_people(table: Candidate) -> Kind:
    skills = header_key(table.of_teams.get("skills", ""))
    repeats = table.people_repeat if table.has("members") else len(table.ids.teams) < len(table.raw)
    is_long = skills == "skill" or (bool(skills) and repeats)
    return Kind.SKILLS if is_long or _is_matrix(table) else Kind.EXPERTS


def _has_levels(table: Candidate) -> bool:
    [level] = table.mapping.locate([Column("level", aliases=("proficiency",))], table.raw.headers)
    return bool(level.header)


def _is_matrix(table: Candidate) -> bool:
    """Whether most columns hold levels, and none is particular to a staff list."""
    if table.of_experts & {"skills", *_OF_EMPLOYMENT}:
        return False
    key = table.of_teams.get("members") or table.of_teams["id"]
    skills, others = sort_matrix_headers(table.raw, key, table.mapping)
    return len(skills) >= max(_FEWEST_SKILL_COLUMNS, len(others))


def _why_not(table: Candidate, known: Ids) -> DataError:
    if any(table.raw.headers) and not len(table.raw):
        return DataError(f"{table.raw.path}: the table is empty below its header")
    if any(table.raw.headers) and (known.teams or known.people):
        return DataError(
            f"{table.raw.path}: no column of it holds ids of the teams or of their members"
        )
    return no_column(table.raw, "members", table.of_teams)


def no_column(raw: RawTable, field: str, taken: dict[str, str]) -> DataError:
    if not any(raw.headers):
        return DataError(f"{raw.path}: the file is empty; it needs a header and at least one row")
    spare = [header for header in raw.headers if header not in taken.values()]
    finding = missing_column(raw.path, field, raw.headers, spare).finding
    return DataError(f"{finding}. Say which to use: --column {field}=HEADER")


def refuse_unnamed_key(table: Candidate, main: Candidate | None, known: Ids) -> None:
    """Refuse a table that clearly belongs to the others, but under a header that nobody named."""
    for header in filter(None, table.raw.headers):
        values: frozenset[str] = frozenset()
        with suppress(DataError):  # Lists and objects are no ids.
            values = _distinct(table.raw.cells(header).text())
        for field, ids, whose in ("members", known.people, "people"), ("id", known.teams, "teams"):
            if 2 * len(values & ids) > len(values) > 1 and not _are_counts(values):
                usual = main.of_teams.get(field) if main else None
                headers = "; ".join(dict.fromkeys(filter(None, (usual, header))))
                raise DataError(
                    f"{table.raw.path}: its column {header!r} seems to hold the ids of {whose}; "
                    f'pass --column {field}="{headers}" to join it by them, or leave the file out'
                )


def _are_counts(values: frozenset[str]) -> bool:
    """Small numbers, such as sizes or levels, match numbered ids by chance."""
    return all(value.isdigit() and len(value) < 3 for value in values)


def _distinct(texts: pa.Array) -> frozenset[str]:
    return frozenset(pc.unique(texts).drop_null().to_pylist())
