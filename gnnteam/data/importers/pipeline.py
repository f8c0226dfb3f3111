"""From files of any known format to filtered teams."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.checks import check_teams, check_years, far_future, warn_of_lookalikes
from gnnteam.data.expert_files import check_listed_ids, likely_slips
from gnnteam.data.filters import Filter, drop_teams, filter_teams
from gnnteam.data.importers.abstracts import with_texts
from gnnteam.data.importers.importer import Options
from gnnteam.data.importers.publications import bibliographies_among, read_bibliographies
from gnnteam.data.importers.registry import importer_for
from gnnteam.data.importers.remembered import describe, recall
from gnnteam.data.importers.sources import sort_by_format
from gnnteam.data.importers.table.joining import mapping_for, read_tables
from gnnteam.data.importers.table.kinds import Kind
from gnnteam.data.importers.table.people import open_people, read_people
from gnnteam.data.incidence import column_counts
from gnnteam.data.ledger import Ledger
from gnnteam.data.loading import BUILT_IN, load
from gnnteam.data.merging import with_column
from gnnteam.data.streams import plain_name
from gnnteam.data.tables.headers import misspelling_of
from gnnteam.data.tables.text import blank_out
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.guard import spares_inputs, traced

logger = logging.getLogger(__name__)

_FOR_ANY_FORMAT = ("experts", "skill_table", "retire_unlisted")
_FOR_ANY_TABLE = ("columns", "list_separator")


@dataclass(frozen=True)
class Imported:
    """The teams that were read, and the account of how.

    Attributes:
        listed: each table of people as it was given: ``id`` and only its own columns, so that a
            null is an empty cell. ``teams`` has them all already.
    """

    teams: Teams
    formats: list[str]
    ledger: Ledger
    listed: list[pa.Table]


@spares_inputs
def import_data(
    *paths: str | Path,
    format: str | None = None,
    options: Options | None = None,
    keep: Filter | None = None,
) -> Imported:
    """Read files, and folders of files, into one data set.

    Args:
        format: a name in ``FORMATS``. By default each file's name and first lines decide.
        keep: the filter to apply to everything that was read.
    """
    if not paths:
        raise ConfigError("nothing to import; give a file or a folder")
    named = [Path(path).expanduser() for path in paths]
    options, keep, ledger = options or Options(), keep or Filter(), Ledger(named=named)
    sources = sort_by_format(named, ledger, format)
    _refuse_unused(options, list(sources))
    imported = _import(named, sources, options, keep, ledger)
    _refuse_unmatched(options.columns, ledger)
    if not len(imported.teams):
        raise _no_team_left(named[0], imported)
    if not (imported.teams.skills.nnz or imported.teams.described.any()):
        raise DataError(f"{paths[0]}: no team has a skill; check which column holds them")
    # Importing a data set again, to filter it, does not change how its exports are to be read.
    settings = {**imported.teams.import_settings, **describe(format, options, keep)}
    return replace(imported, teams=traced(replace(imported.teams, import_settings=settings)))


def read_like(
    known: Teams,
    paths: Sequence[str | Path],
    *,
    experts: str | Path | None = None,
    skill_table: str | Path | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    list_separator: str | None = None,
) -> Imported:
    """Read a later source in the way that ``known`` was read, except as the arguments say.

    It may be any part of an export: teams without skills, or a list of people alone.
    """
    likely, options, keep = recall(known)
    options = replace(
        options,
        columns={**options.columns, **(columns or {})},
        list_separator=list_separator or options.list_separator,
        experts=None if experts is None else Path(experts).expanduser(),
        skill_table=None if skill_table is None else Path(skill_table).expanduser(),
    )
    named = [Path(path).expanduser() for path in paths]
    ledger = Ledger(named=named)
    built_in = [path for path in named if str(path) in BUILT_IN and not path.exists()]
    sources = sort_by_format(
        [path for path in named if path not in built_in], ledger, format, likely
    )
    imported = _import(named, sources, options, keep, ledger, known, list(map(load, built_in)))
    _refuse_unmatched(columns or {}, ledger)
    _refuse_slips(ledger, known)
    if ledger.read and not len(imported.teams) and not imported.listed:
        raise _no_team_left(named[0], imported)
    warn_of_lookalikes(imported.teams, imported.teams.name, known)
    settings = describe(format or likely, options, keep)
    return replace(imported, teams=replace(imported.teams, import_settings=settings))


def _import(
    named: list[Path],
    sources: dict[str, list[Path]],
    options: Options,
    keep: Filter,
    ledger: Ledger,
    known: Teams | None = None,
    loaded: Sequence[Teams] = (),
) -> Imported:
    # The bibliographies are all read in the turn of the first.
    waiting = list(bibliographies_among(sources))[1:]
    parts = [_read(n, sources, options, ledger, known) for n in sources if n not in waiting]
    parts = [*parts, *loaded] or [Teams.of_experts()]
    teams = reduce(Teams.join, parts)
    teams = drop_teams(teams, {"duplicate": _repeated_ids(teams)}, ledger)
    listed = _read_people(teams, options, ledger, known)
    teams = filter_teams(reduce(Teams.with_experts, listed, teams), keep, ledger, known)
    for name, files in sources.items():
        if (read_texts := importer_for(name).read_texts) and not options.no_text:
            teams = with_texts(teams, read_texts(files, teams.columns["id"]))
    source = named[0] if named else options.experts or options.skill_table or Path()
    if set(sources) != {"folder"} or known is not None:
        check_years(teams, source, known)
    teams = replace(
        teams,
        name=plain_name(source.resolve()).stem,
        credit="; ".join(part.credit for part in parts if part.credit),
        context=tuple(dict.fromkeys(column for part in parts for column in part.context)),
        made_up_ids=any(part.made_up_ids for part in parts),
    )
    remaining = teams.experts["id"].combine_chunks()
    listed = [table.filter(pc.is_in(table["id"], remaining)) for table in listed]
    return Imported(teams, list(sources), ledger, listed)


def _read(
    name: str, sources: dict[str, list[Path]], options: Options, ledger: Ledger, known: Teams | None
) -> Teams:
    importer, files = importer_for(name), sources[name]
    if name == "table":  # Only tables can refer to teams and people that they do not hold.
        teams = read_tables(files, options, ledger, known)
    elif name in (bibliographies := bibliographies_among(sources)):
        teams = read_bibliographies(bibliographies, options, ledger)
    else:
        teams = importer.read(files, options, ledger)
    pa.default_memory_pool().release_unused()  # Or NumPy could not reuse what the reader freed.
    if name == "folder" and known is not None:
        check_teams(teams, known)
    elif name not in ("table", "folder"):
        teams = _without_stray_years(teams, ledger, known)
    faults = {"no members": np.diff(teams.members.indptr) == 0}
    if importer.needs_skills:
        faults["no skills"] = (np.diff(teams.skills.indptr) == 0) & ~teams.described
    return replace(drop_teams(teams, faults, ledger), credit=teams.credit or importer.credit)


def _without_stray_years(teams: Teams, ledger: Ledger, known: Teams | None) -> Teams:
    """Users can correct their own tables, but not a database's dump."""
    stray = far_future(teams.years, None if known is None else known.years)
    if not stray.any():
        return teams
    ledger.note("teams lost a year that lies far in the future", int(stray.sum()))
    columns = teams.columns
    for name in {"year", "date"}.intersection(columns.column_names):
        columns = with_column(columns, name, blank_out(columns[name], stray))
    return replace(teams, columns=columns)


def _read_people(
    teams: Teams, options: Options, ledger: Ledger, known: Teams | None
) -> list[pa.Table]:
    """The tables of people among the sources, followed by those that the options name."""
    mapping = mapping_for(options, known)
    for path, kind in (options.experts, Kind.EXPERTS), (options.skill_table, Kind.SKILLS):
        if path is not None:
            read_people(open_people(path, mapping), kind, mapping, options.list_separator, ledger)
    members = set(teams.expert_vocabulary.names(np.flatnonzero(column_counts(teams.members))))
    members.update(() if known is None else known.expert_vocabulary.ids)
    everyone = set(members)
    for table, _ in ledger.people:
        check_listed_ids(table, everyone)
        everyone.update(table["id"].to_pylist())
    lists = [table for table, kind in ledger.people if kind == Kind.EXPERTS]
    on_staff = {id_ for table in lists for id_ in table["id"].to_pylist()}
    listed = [table.arrow for table, _ in ledger.people]
    if options.retire_unlisted and not on_staff and known is None:
        raise ConfigError("--retire-unlisted needs a list of people; give one with --experts")
    if on_staff and (unlisted := sorted(members - on_staff)):
        finding = f"members, such as {unlisted[0]!r}, are not in the list of people"
        # Outside a whole export, a later list may hold just the people whose details changed.
        is_whole = known is None or (len(teams) > 0 and options.experts is None)
        if options.retire_unlisted and is_whole:
            ledger.note(f"{finding}, and are marked as unavailable", len(unlisted))
            listed.append(pa.table({"id": unlisted, "available": [False] * len(unlisted)}))
        elif known is None:
            ledger.note(f"{finding}; if they have left, pass --retire-unlisted", len(unlisted))
        elif is_whole:
            gone = set(known.expert_vocabulary.names(np.flatnonzero(~known.available)))
            if at_work := [id_ for id_ in unlisted if id_ not in gone]:
                logger.warning(
                    f"the list of people lacks {len(at_work):,} of the run's experts, such as "
                    f"{at_work[0]!r}, and they can still be staffed; if they have left, give them "
                    "a leaving date with --experts"
                )
    return listed


def _no_team_left(path: Path, imported: Imported) -> DataError:
    found = f"dropped {imported.ledger.explain()}" if imported.ledger.read else "found no record"
    return DataError(
        f"{path}: no team is left. Reading it as {' and '.join(imported.formats)}, "
        f"gnnteam {found}; check --format and the filters"
    )


def _refuse_unused(options: Options, formats: list[str]) -> None:
    obeyed = {*_FOR_ANY_FORMAT, *(each for name in formats for each in importer_for(name).options)}
    if options.experts or options.skill_table:
        obeyed.update(_FOR_ANY_TABLE)
    for option in fields(options):
        if getattr(options, option.name) and option.name not in obeyed:
            flag = "column" if option.name == "columns" else option.name.replace("_", "-")
            raise ConfigError(
                f"--{flag} does not apply to the format {formats[0]!r}; "
                "leave it out, or choose another --format"
            )


def _refuse_unmatched(columns: Mapping[str, str], ledger: Ledger) -> None:
    """A header that ``--column`` names has to be in at least one table."""
    headers = [header for table in ledger.tables for header in table.headers]
    for name in mapping_for(Options(columns=columns), None).unmatched(headers):
        raise DataError(
            f"--column {name}: no table has a column {columns[name]!r}"
            f"{did_you_mean(columns[name], headers)}"
        )


def _refuse_slips(ledger: Ledger, known: Teams) -> None:
    """A new column that is nearly a known one would be kept, and change nothing."""
    for table, kind in ledger.people:
        for header, meant in likely_slips(table) if kind == Kind.EXPERTS else ():
            if header not in known.experts.column_names and misspelling_of(header, [meant]):
                raise DataError(
                    f"{table.path}: the column {header!r} would have no effect (did you mean "
                    f"{meant!r}?); call it that or, if it is something else, by another name"
                )


def _repeated_ids(teams: Teams) -> np.ndarray:
    ids = teams.columns["id"].combine_chunks()
    # Codes are given out in order of appearance, so an id is new if its code is a new maximum.
    codes = pc.dictionary_encode(ids).indices.to_numpy()
    return np.diff(np.maximum.accumulate(codes), prepend=-1) == 0
