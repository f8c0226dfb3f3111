"""The one reader and writer of tables: CSV, TSV, XLSX, JSON Lines and Parquet."""

from gnnteam.data.tables.column import Column
from gnnteam.data.tables.raw import RawTable
from gnnteam.data.tables.reading import (
    TableSource,
    open_source,
    open_table,
    read_long_table,
    read_table,
)
from gnnteam.data.tables.table import Table
from gnnteam.data.tables.writing import check_table_path, write_table

__all__ = [
    "Column",
    "RawTable",
    "Table",
    "TableSource",
    "check_table_path",
    "open_source",
    "open_table",
    "read_long_table",
    "read_table",
    "write_table",
]
