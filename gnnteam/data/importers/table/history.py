"""Tables about teams, each read into the team table that ``Teams.from_tables`` takes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.checks import check_experts
from gnnteam.data.columns import EXPERT_COLUMNS, EXPORT_TEAM_COLUMNS, with_aliases
from gnnteam.data.importers.assembly import encode, first_values
from gnnteam.data.importers.table.kinds import Candidate, Kind, no_column
from gnnteam.data.ledger import Ledger
from gnnteam.data.merging import stack
from gnnteam.data.parallel_lists import grouped, with_seat_lists
from gnnteam.data.row_ids import with_ids
from gnnteam.data.tables import Column, Table
from gnnteam.data.tables.dates import with_years_of_dates
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.text import flags
from gnnteam.data.team_files import unread_date

_OF_TEAM = {column.name: replace(column, unique=False) for column in EXPORT_TEAM_COLUMNS}
_OF_SEAT = {
    "id": replace(_OF_TEAM["id"], required=True),
    "members": replace(_OF_TEAM["members"], kind="text"),
    "roles": replace(_OF_TEAM["roles"], kind="text"),
    "hours": replace(_OF_TEAM["hours"], kind="hours"),
}
# A plain "name" or "start date" may as well be the team's, so those are not taken for the member's.
_MEMBER_NAME = Column("name", required=False, aliases=("member_name", "employee_name", "person"))
_OF_MEMBER = {
    column.name: column
    for column in EXPERT_COLUMNS
    if column.name in ("gender", "lat", "lon", "timezone", "price", "available", "capacity")
} | {"until": Column("until", "last day", required=False, aliases=("leaving_date",))}
_OF_LISTED_TEAM = with_aliases(
    [replace(_OF_TEAM["id"], required=True, unique=True), *list(_OF_TEAM.values())[1:]],
    {"title": ("name",)},
)
_SHARE_OF_SLIPS = 0.1
# These are about one entry, even where a team has just one.
_REMARKS = ("comment", "comments", "note", "notes", "remark", "remarks", "memo")
_LISTS = ("members", "roles", "hours")


def read_team_rows(candidate: Candidate, ledger: Ledger, prefix: str = "") -> pa.Table:
    """A table with a row for each team. ``prefix`` goes before ids that are made up."""
    table = with_seat_lists(_read(candidate, _locate(candidate, [*_OF_TEAM.values()])))
    _report(table, Kind.TEAMS, ledger)
    numbered = with_ids(table)
    if prefix and not len(candidate.team_ids):
        ids = pc.binary_join_element_wise(prefix, numbered["id"], ":")
        numbered = numbered.with_column("id", ids)
    return numbered.arrow


def read_details(candidate: Candidate, ledger: Ledger) -> pa.Table:
    """A list of teams without their members, such as a project list."""
    wanted = [column for column in _OF_LISTED_TEAM if column.name not in _LISTS]
    unwanted = [replace(_OF_TEAM[name], required=False, header="") for name in _LISTS]
    table = _read(candidate, [*_locate(candidate, wanted), *unwanted])
    _report(table, Kind.DETAILS, ledger)
    return table.arrow


def read_memberships(
    candidates: Sequence[Candidate], ledger: Ledger, given_elsewhere: Collection[str]
) -> tuple[pa.Table, pa.Table]:
    """The teams in tables with a row for each team and member, and those members' attributes.

    Args:
        given_elsewhere: fields that a list of teams or of people gives, and that are not read here.
    """
    tables = [_read_membership_rows(candidate, given_elsewhere) for candidate in candidates]
    rows = reduce(stack, [table.arrow for table in tables])
    ids, team_of_row = encode(rows["id"])
    ledger.note("rows, one for each membership, were grouped into teams", len(rows))

    teams = {"id": ids}
    if "skills" in rows.column_names:
        skill_rows = pc.list_parent_indices(rows["skills"]).to_numpy()
        teams["skills"] = grouped(
            pc.list_flatten(rows["skills"]), team_of_row[skill_rows], len(ids)
        )
    seated = rows["members"].is_valid().to_numpy()
    for name in _LISTS:
        if name in rows.column_names:
            teams[name] = grouped(rows[name].filter(seated), team_of_row[seated], len(ids))
    of_members = [name for name in rows.column_names if name in ("name", *_OF_MEMBER)]
    rest = rows.drop_columns([*teams, *of_members])
    shared = _shared_by_team(rest, team_of_row, len(ids), candidates[0].mapping.kept, ledger)
    for table in tables:
        _report(table, Kind.MEMBERSHIPS, ledger, set(rest.column_names) - set(shared))

    people, person_of_row = encode(rows["members"])
    attributes = first_values(rows.select(of_members), person_of_row, len(people))
    return pa.table(teams | shared), pa.table({"id": people, **attributes})


def _read_membership_rows(candidate: Candidate, given_elsewhere: Collection[str]) -> Table:
    columns = _locate(candidate, [*(_OF_TEAM | _OF_SEAT | _OF_MEMBER).values()])
    columns.append(_locate_name(candidate, {column.header for column in columns}))
    columns = [replace(c, header="") if c.name in given_elsewhere else c for c in columns]
    table = _read(candidate, columns)
    check_experts(table)
    return table


def _locate_name(candidate: Candidate, taken: Collection[str | None]) -> Column:
    free = candidate.raw.headers
    if not candidate.mapping.headers("name"):
        free = [header for header in free if header not in taken and header_key(header) != "name"]
    return candidate.mapping.locate([_MEMBER_NAME], free)[0]


def _shared_by_team(
    rows: pa.Table, team_of_row: np.ndarray, count: int, wanted: Collection[str], ledger: Ledger
) -> dict[str, pa.ChunkedArray]:
    """Each team's first value of its fields, and of each other column that teams hardly vary in.

    A timesheet may have a row for each day, and the earliest dates the team.

    Args:
        wanted: other columns to keep in any case.
    """
    if time := [(name, "ascending") for name in ("year", "date") if name in rows.column_names]:
        order = pc.sort_indices(rows, time).to_numpy()
        rows, team_of_row = rows.take(order), team_of_row[order]
    shared = {}
    for name, values in first_values(rows, team_of_row, count).items():
        if pa.types.is_nested(values.type) or pa.types.is_null(values.type):
            continue
        firsts, own = (_folded(each) for each in (values.take(team_of_row), rows[name]))
        differing = flags(pc.not_equal(firsts, own)).sum()
        further = (len(own) - own.null_count) - (count - values.null_count)
        is_shared = differing <= _SHARE_OF_SLIPS * further and header_key(name) not in _REMARKS
        if name in (*_OF_TEAM, *wanted) or is_shared:
            shared[name] = values
            if name != "date":
                note = f"rows gave another {name} than their team's first, which holds"
                ledger.note(note, differing)
    return shared


def _folded(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if values.type != pa.string():
        return values
    return pc.utf8_lower(pc.utf8_normalize(values, "NFKC"))


def _locate(candidate: Candidate, columns: Sequence[Column]) -> list[Column]:
    located = candidate.mapping.locate(columns, candidate.raw.headers)
    for column in located:
        if column.required and not column.header:
            raise no_column(candidate.raw, column.name, candidate.of_teams)
    return located


def _read(candidate: Candidate, columns: Sequence[Column]) -> Table:
    separator = candidate.options.list_separator
    table = candidate.raw.read(columns, list_separator=separator, keep_other=True)
    return replace(table, arrow=with_years_of_dates(table.arrow))


def _report(table: Table, kind: Kind, ledger: Ledger, unused: Collection[str] = ()) -> None:
    ignored = [header for header in table.ignored if {header, f"{header}_as_given"} & {*unused}]
    ledger.understood(table, kind, ignored)
    if header := unread_date(table):
        ledger.unread_dates.append(header)
