"""A file of requests for recommendations."""

from pathlib import Path

from gnnteam.data.row_ids import with_ids
from gnnteam.data.tables import Column, Table, read_table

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
    Column("skills", "list", nullable=True, aliases=("skill", "required_skills")),
    Column("year", "year", required=False, aliases=("date",)),
    Column("location", required=False),
    Column("with", "list", required=False),
    Column("without", "list", required=False),
    *LIMIT_COLUMNS,
)


def read_queries(path: str | Path, list_separator: str | None = None) -> Table:
    """``id`` and ``skills``, and whichever other ``QUERY_COLUMNS`` the file has."""
    return with_ids(read_table(path, QUERY_COLUMNS, list_separator=list_separator))
