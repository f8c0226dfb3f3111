"""From several tables to one set of teams."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.checks import warn_of_lookalikes
from gnnteam.data.column_mapping import ColumnMapping
from gnnteam.data.columns import EXPORT_EXPERT_COLUMNS, EXPORT_TEAM_COLUMNS
from gnnteam.data.importers.importer import Options
from gnnteam.data.importers.table.history import read_details, read_memberships, read_team_rows
from gnnteam.data.importers.table.kinds import (
    HISTORY,
    Candidate,
    Ids,
    Kind,
    no_column,
    refuse_unnamed_key,
    sort_tables,
)
from gnnteam.data.importers.table.people import read_people
from gnnteam.data.importers.titles import title_skills
from gnnteam.data.ledger import Ledger
from gnnteam.data.merging import stack, with_column
from gnnteam.data.skill_tables import with_people_in_rows
from gnnteam.data.streams import plain_name
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.reading import open_tables
from gnnteam.data.team_files import no_lists
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

logger = logging.getLogger(__name__)

# Files that often hold something other than a table.
_AMBIGUOUS_SUFFIXES = (".txt", ".json")
_SEAT_LISTS = ("members", "roles", "hours")


def mapping_for(options: Options, known: Teams | None) -> ColumnMapping:
    kept = () if known is None else (*known.columns.column_names, *known.experts.column_names)
    fields = {column.name for column in (*EXPORT_TEAM_COLUMNS, *EXPORT_EXPERT_COLUMNS)}
    return ColumnMapping(options.columns, frozenset(kept) - fields)


def read_tables(
    paths: list[Path], options: Options, ledger: Ledger, known: Teams | None = None
) -> Teams:
    """The teams in these tables. Lists of people are entered in the ledger.

    Args:
        known: the teams of a run, whose ids the tables may refer to.
    """
    mapping = mapping_for(options, known)
    tables = _by_kind(dict(_open(paths, mapping, options, ledger)), ledger, known)
    people = [
        read_people(each.raw, kind, mapping, options.list_separator, ledger, _key_of(each))
        for kind in (Kind.EXPERTS, Kind.SKILLS)
        for each in tables[kind]
    ]
    details = [read_details(each, ledger) for each in tables[Kind.DETAILS]]
    prefix = len(tables[Kind.TEAMS]) + len(tables[Kind.MEMBERSHIPS]) > 1
    parts = [read_team_rows(t, ledger, t.raw.path.name * prefix) for t in tables[Kind.TEAMS]]
    attributes = None
    if tables[Kind.MEMBERSHIPS]:
        given = {name for table in people for name in table.headers} - {"id", "skills", "text"}
        given |= {"title", "text"} & {name for table in details for name in table.column_names}
        part, attributes = read_memberships(tables[Kind.MEMBERSHIPS], ledger, given - {"location"})
        parts.append(part)
    if known is not None and details:
        parts.append(_known_members(known, details, parts))
    if not parts:
        return Teams.of_experts()

    table = reduce(stack, parts)
    for listed in details:
        table = _with_details(table, listed, ledger)
    ledger.read += len(table)
    history = [each for kind in HISTORY for each in tables[kind]]
    if "skills" not in table.column_names:
        likeliest = [*tables[Kind.DETAILS], *history][0]
        table = table.append_column("skills", _stand_in_skills(table, likeliest, ledger, known))
    teams = Teams.from_tables(_without_empty(table), attributes and _without_empty(attributes))
    warn_of_lookalikes(teams, paths[0])
    if "year" not in table.column_names and ledger.unread_dates:
        header = ledger.unread_dates[0]
        logger.warning(f'No team has a year; if {header!r} gives it, pass --column date="{header}"')
    return replace(teams, made_up_ids=any(not len(each.team_ids) for each in history))


def _open(
    paths: list[Path], mapping: ColumnMapping, options: Options, ledger: Ledger
) -> Iterator[tuple[Candidate, Path]]:
    """Each table with its file, which may be a workbook of several."""
    sought = mapping.searching([*EXPORT_TEAM_COLUMNS, *EXPORT_EXPERT_COLUMNS[1:]])
    for path in paths:
        try:
            raws = open_tables(path, sought)
        except DataError as error:
            if len(paths) == 1 or plain_name(path).suffix not in _AMBIGUOUS_SUFFIXES:
                raise
            ledger.leave_out(path, error)
        else:
            for raw in raws:
                yield Candidate(with_people_in_rows(raw, mapping), mapping, options), path


def _by_kind(
    files: dict[Candidate, Path], ledger: Ledger, known: Teams | None
) -> dict[Kind, list[Candidate]]:
    ids = Ids()
    if known is not None:
        team_ids = () if known.made_up_ids else known.columns["id"].to_pylist()
        ids = Ids(frozenset(team_ids), frozenset(known.expert_vocabulary.ids))
    tables, main, files_with_teams = defaultdict(list), None, set()
    for table, kind in sort_tables(list(files), ids):
        if kind in HISTORY and main is None:
            main, ids = table, ids | table.ids
        if kind in HISTORY and files[table] in files_with_teams:
            # It may be a draft or a copy of the other sheet, and would then count twice.
            kind = DataError(f"{table.raw.path}: only one sheet of teams in a workbook is read")
        elif kind not in HISTORY and not table.shares(ids):
            refuse_unnamed_key(table, main, ids)
        if isinstance(kind, DataError):
            ledger.leave_out(table.raw.path, kind)
        else:
            tables[kind].append(table)
            if kind in HISTORY:
                files_with_teams.add(files[table])
    if not tables:
        raise _nothing_to_read(list(files), ledger)
    return tables


def _nothing_to_read(tables: list[Candidate], ledger: Ledger) -> DataError:
    """The complaint about the table that came closest."""
    closest = max(tables, key=lambda each: (each.lacks_members, len(each.of_teams)), default=None)
    if closest is not None and (closest.of_teams or len(ledger.left_out) == 1):
        return DataError(ledger.left_out[closest.raw.path])
    return DataError(
        f"none of {len(ledger.left_out):,} files, such as {next(iter(ledger.left_out))}, is a "
        "table with a column of members; name the file to read, with --column members=HEADER"
    )


def _key_of(table: Candidate) -> str:
    return table.of_teams.get("members") or table.of_teams["id"]


def _known_members(known: Teams, details: list[pa.Table], parts: list[pa.Table]) -> pa.Table:
    """The run's own members for listed teams that no other table staffs, to be corrected too."""
    table = known.to_table()
    wanted = pc.is_in(table["id"], _ids_in(details))
    wanted = pc.and_not(wanted, pc.is_in(table["id"], _ids_in(parts)))
    names = {"id", *_SEAT_LISTS, *(name for part in parts for name in part.column_names)}
    return table.select([name for name in table.column_names if name in names]).filter(wanted)


def _ids_in(tables: list[pa.Table]) -> pa.Array:
    chunks = [chunk for table in tables for chunk in table["id"].chunks]
    return pa.chunked_array(chunks, pa.string()).combine_chunks()


def _with_details(teams: pa.Table, listed: pa.Table, ledger: Ledger) -> pa.Table:
    """The list's values hold, and the teams' own fill its gaps."""
    rows = pc.index_in(teams["id"], listed["id"].combine_chunks())
    ledger.note("teams are missing from the list of teams", rows.null_count)
    unstaffed = listed["id"].filter(pc.invert(pc.is_in(listed["id"], _ids_in([teams]))))
    if len(unstaffed):
        ledger.read += len(unstaffed)
        ledger.drop("no members", unstaffed[0], len(unstaffed))
    spellings = {header_key(name): name for name in teams.column_names}
    names = [spellings.get(header_key(name), name) for name in listed.column_names]
    both = stack(teams, listed.rename_columns(names).take(rows))
    for name in names[1:]:
        own, new = both[name][: len(teams)], both[name][len(teams) :]
        given = pc.greater(pc.list_value_length(new), 0) if name == "skills" else new.is_valid()
        teams = with_column(teams, name, pc.if_else(given.fill_null(False), new, own))
    return teams


def _stand_in_skills(
    table: pa.Table, likeliest: Candidate, ledger: Ledger, known: Teams | None
) -> pa.Array:
    """For teams whose tables have no column of skills, not even the ``likeliest`` one."""
    if "title" in table.column_names and likeliest.mapping.headers("title"):
        ledger.note("rows took skills from their title, as no column has skills", len(table))
        words = [title_skills(title or "") for title in table["title"].to_pylist()]
        return pa.array(words, pa.list_(pa.string()))
    if known is None and "text" not in table.column_names:
        error = no_column(likeliest.raw, "skills", likeliest.of_teams)
        raise DataError(". Left out ".join([str(error), *list(ledger.left_out.values())[:3]]))
    if known is None:
        logger.warning("No column has skills, so teams are known by their text alone.")
    return no_lists(len(table))


def _without_empty(table: pa.Table) -> pa.Table:
    optional = set(table.column_names) - {"id", "skills", "members"}
    return table.drop_columns([name for name in optional if table[name].null_count == len(table)])
