"""Experts' declared skills and their levels: a row per expert and skill, or a matrix."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.column_mapping import ColumnMapping
from gnnteam.data.columns import AMOUNT, EXPORT_EXPERT_COLUMNS, EXPORT_TEAM_COLUMNS
from gnnteam.data.merging import stack
from gnnteam.data.parallel_lists import grouped
from gnnteam.data.tables import Column, RawTable, Table, open_table
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.levels import looks_like_levels
from gnnteam.data.tables.lists import empty_as_null
from gnnteam.data.tables.text import flags
from gnnteam.errors import DataError

_ID = EXPORT_EXPERT_COLUMNS[0]
_MEMBERS = next(column for column in EXPORT_TEAM_COLUMNS if column.name == "members")
# In a matrix these describe the person, whatever they hold. "CV" may well be a skill.
_DESCRIPTIONS = [column for column in EXPORT_EXPERT_COLUMNS[1:] if column.name != "text"]
_LONG_COLUMNS = (
    replace(_ID, unique=False),
    Column("skill", required=False, aliases=("skills",)),
    Column("level", "level", required=False, aliases=("share", "proficiency"), within=AMOUNT),
)
_LEVEL = Column("level", "level", nullable=True, within=AMOUNT)
_SKILL_HEADERS = ("skill", "skills", "skillname", "competency", "competence", "technology")
_SUMS = ("total", "sum", "count", "average", "mean", "no", "#")


def read_skill_table(source: str | Path | RawTable, mapping: ColumnMapping | None = None) -> Table:
    """A row for each skill of an expert, from a table in either form.

    The columns are ``id``, ``skill`` and, if the file has levels, ``level``. An expert whose row
    of a matrix is empty has one row, without a skill.
    """
    mapping = mapping or ColumnMapping({"members": "expert"})
    if not isinstance(source, RawTable):
        source = open_table(source, mapping.searching(_LONG_COLUMNS))
    source = with_people_in_rows(source, mapping)
    expert, skill, level = mapping.locate(_LONG_COLUMNS, source.headers, "members")
    if not skill.header:
        return _read_matrix(source, expert, mapping)
    table = source.read([expert, replace(skill, required=True), level], warn_of_others=False)
    if header_key(skill.header) == "skill":
        return table
    lists = source.convert(source.cells(skill.header), Column("skills", "list"), ";")
    rows = pc.list_parent_indices(lists).to_numpy()
    table = replace(table, arrow=table.arrow.take(rows), row_numbers=table.row_numbers[rows])
    return table.with_column("skill", lists.flatten())


def with_people_in_rows(raw: RawTable, mapping: ColumnMapping) -> RawTable:
    """The table itself or, if it has a row per skill and a column per person, its transpose."""
    headers = [header for header in raw.headers if header]
    if len(headers) < 2 or header_key(headers[0]) not in _SKILL_HEADERS:
        return raw
    fields = mapping.locate((*_LONG_COLUMNS, _MEMBERS), headers[1:], "members")
    if any(field.header for field in fields if field.name != "skill"):
        return raw
    others = [header for header in headers[1:] if header_key(header) not in _SUMS]
    people = [header for header in others if looks_like_levels(raw.cells(header))]
    named = flags(raw.cells(headers[0]).text().is_valid())
    if 2 * len(people) <= len(others) or not named.any():
        return raw
    raw = raw.filter(named)
    columns = [cells for header in dict.fromkeys(people) for cells in raw.cells_under(header)]
    for cells in columns:  # Here a bad cell can still be named by its own row.
        raw.convert(cells, _LEVEL)
    levels = np.array([cells.text().to_numpy(zero_copy_only=False) for cells in columns])
    turned = pa.table(
        [[cells.header for cells in columns], *(pa.array(row, pa.string()) for row in levels.T)],
        names=["expert", *raw.cells(headers[0]).text().to_pylist()],
    )
    header_row = np.full(len(columns), raw.sheet.row_numbers[0] - 1)
    return replace(raw, sheet=replace(raw.sheet, cells=turned, row_numbers=header_row))


def as_declarations(table: Table) -> Table:
    """The rows of ``read_skill_table`` as an expert table. A level of 0 declares nothing."""
    encoded = table["id"].combine_chunks().dictionary_encode()
    experts, ids = encoded.indices.to_numpy(), encoded.dictionary
    levels = table["level"].fill_null(1).to_numpy() if "level" in table else np.ones(len(table))
    held = table["skill"].is_valid().to_numpy() & (levels > 0)
    lists = {"skills": table["skill"]}
    if "level" in table:
        lists["skill_levels"] = pa.array(levels)
    columns = {
        name: empty_as_null(grouped(values.filter(held), experts[held], len(ids)))
        for name, values in lists.items()
    }
    first_rows = table.row_numbers[np.unique(experts, return_index=True)[1]]
    return replace(table, arrow=pa.table({"id": ids, **columns}), row_numbers=first_rows)


def sort_matrix_headers(
    raw: RawTable, id_header: str, mapping: ColumnMapping
) -> tuple[list[str], list[str]]:
    """The headers of the columns of levels, and of those that are not understood."""
    described = mapping.locate(_DESCRIPTIONS, raw.headers)
    known = {"", id_header, *(column.header for column in described)}
    rest = [h for h in dict.fromkeys(raw.headers) if h not in known and header_key(h) not in _SUMS]
    skills = [header for header in rest if looks_like_levels(raw.cells(header))]
    return skills, [header for header in rest if header not in skills]


def _read_matrix(raw: RawTable, expert: Column, mapping: ColumnMapping) -> Table:
    people = raw.read([replace(expert, unique=True)], warn_of_others=False)
    skills, _ = sort_matrix_headers(raw, people.headers["id"], mapping)
    if not skills:
        raise DataError(
            f"{raw.path}: no column 'skill', and no column of levels; give a row for each expert "
            "and skill, or a column for each skill with levels such as 1 to 5"
        )
    columns = [cells for header in skills for cells in raw.cells_under(header)]
    parts = []
    for cells in columns:
        levels = raw.convert(cells, _LEVEL)
        rows = np.flatnonzero(flags(pc.greater(levels, 0)))
        names = pa.repeat(cells.header, len(rows))
        parts.append(pa.table({"row": rows, "skill": names, "level": levels.take(rows)}))
    held = pa.concat_tables(parts)
    unskilled = pa.table({"row": np.setdiff1d(np.arange(len(people)), held["row"])})
    held = stack(held, unskilled).sort_by("row")
    rows = held["row"].to_numpy()
    summary = f"{len(skills)} columns: {', '.join(skills)}"
    return Table(
        held.set_column(0, "id", people["id"].take(rows)),
        raw.path,
        people.row_numbers[rows],
        headers={"id": people.headers["id"], "skills and levels": summary},
        ignored=tuple(header for header in people.ignored if header not in skills),
    )
