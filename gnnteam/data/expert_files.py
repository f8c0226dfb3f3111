"""The expert table, read and checked."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.checks import check_experts, refuse_lookalikes
from gnnteam.data.columns import EXPERT_COLUMNS, EXPORT_EXPERT_COLUMNS
from gnnteam.data.labels import UNKNOWN, number_labels
from gnnteam.data.parallel_lists import with_parallel
from gnnteam.data.tables import Column, RawTable, Table, open_table
from gnnteam.data.tables.booleans import names_a_status
from gnnteam.data.tables.headers import header_key, misspelling_of
from gnnteam.data.tables.lists import empty_as_null
from gnnteam.data.tables.text import blank_out
from gnnteam.errors import DataError

logger = logging.getLogger(__name__)

_STATUS_HEADERS = ("status", "employmentstatus")


def read_experts(path: Path, members: Collection[str], list_separator: str | None) -> pa.Table:
    """The expert table for teams with these ``members``."""
    experts = read_expert_table(path, list_separator=list_separator)
    for header, meant in likely_slips(experts):
        logger.warning(f"{path}: {header!r} is kept but has no effect (did you mean {meant!r}?)")
    check_listed_ids(experts, members)
    return experts.arrow


def read_expert_table(
    source: str | Path | RawTable,
    columns: Sequence[Column] = EXPERT_COLUMNS,
    list_separator: str | None = None,
) -> Table:
    """``id`` and whichever other columns the file has, with nulls for its empty cells."""
    raw = source if isinstance(source, RawTable) else open_table(source, columns)
    experts = raw.read(columns, list_separator=list_separator, keep_other=True)
    if "available" not in experts and any(c.name == "available" for c in columns):
        experts = _with_status(raw, experts)
    if "skill_levels" in experts:
        if "skills" not in experts:
            raise DataError(f"{raw.path}: 'skill_levels' needs a column 'skills' beside it")
        experts = with_parallel(experts, "skill_levels", "skills")
    if "timezone" in experts:  # A zone given as "unknown" is none.
        unknown = number_labels(experts["timezone"])[1] == UNKNOWN
        experts = experts.with_column("timezone", blank_out(experts["timezone"], unknown))
    check_experts(experts)
    return without_empty_lists(experts)


def without_empty_lists(experts: Table) -> Table:
    """An empty cell is a null in every column, so that it overrides nothing."""
    for name in filter(experts.__contains__, ("skills", "skill_levels")):
        experts = experts.with_column(name, empty_as_null(experts[name]))
    return experts


def likely_slips(experts: Table) -> list[tuple[str, str]]:
    """Each other column that seems meant for an absent one, and the name of that."""
    absent = [column for column in EXPORT_EXPERT_COLUMNS if column.name not in experts]
    aliases = {header_key(alias): column.name for column in absent for alias in column.aliases}
    names = [column.name for column in absent]
    guesses = {h: aliases.get(header_key(h)) or misspelling_of(h, names) for h in experts.ignored}
    return [(header, meant) for header, meant in guesses.items() if meant]


def check_listed_ids(experts: Table, members: Collection[str]) -> None:
    """Point out a table that does not seem to be about these ``members``."""
    ids = pc.unique(experts["id"]).to_pylist()
    refuse_lookalikes(ids, members, experts.path)
    if members and set(ids).isdisjoint(members):
        skills = pc.unique(pc.list_flatten(experts["skills"])) if "skills" in experts else []
        if 2 * len({skill.as_py() for skill in skills}.intersection(members)) > len(skills):
            raise DataError(
                f"{experts.path}: it seems to have a column for each person and a row for each "
                "skill; call its first column 'skill'"
            )
        logger.warning(
            f"{experts.path}: none of its ids, such as {ids[0]!r}, is among the members of the "
            f"teams, such as {min(members)!r}"
        )


def _with_status(raw: RawTable, experts: Table) -> Table:
    """Take ``available`` from a status of employment. ``Status`` may also mean something else."""
    for header in experts.ignored:
        if header_key(header) in _STATUS_HEADERS and names_a_status(raw.cells(header)):
            status = raw.read([Column("available", "status", nullable=True, header=header)])
            return replace(
                experts.with_column("available", status["available"]),
                headers={**experts.headers, "available": header},
                ignored=tuple(other for other in experts.ignored if other != header),
            )
    return experts
