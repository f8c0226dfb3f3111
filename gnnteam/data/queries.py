"""A file of requests for recommendations."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from gnnteam.data.row_ids import with_ids
from gnnteam.data.tables import Column, Table, read_table
from gnnteam.errors import DataError

LIMIT_COLUMNS = (
    # Not read as a list, since a comma separates the parts of one region.
    Column("regions", required=False, aliases=("region",)),
    Column("near", required=False),
    Column("within_km", "number", required=False),
    Column("timezone", required=False),
    Column("overlap_hours", "number", required=False),
)
QUERY_COLUMNS = (
    Column("id", required=False, unique=True, aliases=("query_id", "request_id", "team_id")),
    Column("skills", "list", required=False, aliases=("skill", "required_skills")),
    Column("text", required=False),
    Column("year", "year", required=False, aliases=("date",)),
    Column("location", required=False),
    Column("with", "list", required=False),
    Column("without", "list", required=False),
    *LIMIT_COLUMNS,
)


def read_queries(path: str | Path, list_separator: str | None = None) -> Table:
    """``id`` and ``skills``, and whichever other ``QUERY_COLUMNS`` the file has."""
    table = with_ids(read_table(path, QUERY_COLUMNS, list_separator=list_separator))
    if "skills" in table:
        return table
    if "text" not in table:
        raise DataError(f"{path}: no column 'skills' or 'text'; name one of the columns so")
    none = pa.array([[]] * len(table), pa.list_(pa.string()))
    return replace(table, arrow=table.arrow.append_column("skills", none))
