"""A file of requests for recommendations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from gnnteam.data.row_ids import with_ids
from gnnteam.data.tables import Column, Table, read_table
from gnnteam.data.tables.headers import header_key
from gnnteam.errors import DataError

LIMIT_COLUMNS = (
    # Not read as a list, since a comma separates the parts of one region.
    Column("regions", required=False, aliases=("region",)),
    Column("near", required=False),
    Column("within_km", "number", required=False),
    Column("timezone", required=False),
    Column("overlap_hours", "number", required=False),
)
# Any one of these is enough for a request.
_SUFFICIENT = (
    Column("skills", "list", required=False, aliases=("skill", "required_skills")),
    Column("title", required=False),
    Column("text", required=False, aliases=("description", "abstract")),
    Column("role", required=False),
    Column("with", "list", required=False),
    Column("replace", required=False),
)
QUERY_COLUMNS = (
    Column("id", required=False, unique=True, aliases=("query_id", "request_id", "team_id")),
    *_SUFFICIENT,
    Column("year", "year", required=False, aliases=("date",)),
    Column("location", required=False),
    Column("without", "list", required=False),
    *LIMIT_COLUMNS,
)


def read_queries(
    path: str | Path, list_separator: str | None = None, context: Sequence[str] = ()
) -> Table:
    """``id`` and ``skills``, and whichever other ``QUERY_COLUMNS`` the file has.

    Args:
        context: the teams' context columns. Those that the file has come under ``context_key``.
            Such a header means the context alone, even if it is ``region`` or ``role``.
    """
    columns, given = beside_context(QUERY_COLUMNS, [name for name in context if name != "location"])
    table = read_table(path, [*columns, *given], list_separator=list_separator)
    parts = [*(column.name for column in _SUFFICIENT), *context]
    if not any(name in table for name in parts):
        raise DataError(
            f"{path}: no column 'skills' or 'text'; name one of the columns so. "
            f"A request may also consist of {', '.join(map(repr, parts[3:]))} alone"
        )
    renamed = {column.name: context_key(column.name) for column in given if column.name in table}
    table = with_ids(replace(table, arrow=table.arrow.rename_columns(renamed)))
    if "skills" in table:
        return table
    return table.with_column("skills", pa.array([[]] * len(table), pa.list_(pa.string())))


def beside_context(
    columns: Sequence[Column], context: Sequence[str]
) -> tuple[list[Column], list[Column]]:
    """``columns`` without the headers that the context takes, and the context's own columns."""
    given = [Column(name, "labels", required=False) for name in context]
    taken = {header_key(name) for name in context}
    own = [
        replace(column, aliases=tuple(a for a in column.aliases if header_key(a) not in taken))
        for column in columns
        if header_key(column.name) not in taken
    ]
    return own, given


def context_key(name: str) -> str:
    """What ``read_queries`` calls a context column."""
    return f"given {name}"
