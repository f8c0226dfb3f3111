"""From a file to a checked table."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pyarrow as pa

from gnnteam.data.streams import plain_name
from gnnteam.data.tables.column import Column
from gnnteam.data.tables.delimited import read_delimited
from gnnteam.data.tables.json_lines import read_json_lines, sheet_of_records
from gnnteam.data.tables.margins import without_margins
from gnnteam.data.tables.parquet import read_parquet
from gnnteam.data.tables.pieces import delimited_pieces, parquet_pieces
from gnnteam.data.tables.raw import RawTable
from gnnteam.data.tables.sheet import EMPTY_SHEET, Sheet
from gnnteam.data.tables.table import Table
from gnnteam.data.tables.workbook import read_workbook, read_worksheets
from gnnteam.errors import DataError
from gnnteam.guard import note_input

# A reader takes the path, the columns to look for, and whether a header names them.
_READERS: dict[str, Callable[[Path, Sequence[Column], bool], Sheet]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ""), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
TABLE_SUFFIXES = tuple(filter(None, _READERS))


@runtime_checkable
class HasTable(Protocol):
    """A result that is a table, such as a plan."""

    def to_table(self) -> pa.Table: ...


# A pandas data frame serves too.
TableSource: TypeAlias = str | Path | pa.Table | RawTable | HasTable | Sequence[Mapping[str, Any]]


def read_table(
    path: str | Path,
    columns: Sequence[Column],
    *,
    list_separator: str | None = None,
    keep_other: bool = False,
    header: bool = True,
    allow_empty: bool = False,
    warn_of_others: bool = True,
    cut_long_rows: bool = False,
) -> Table:
    """Read and check the declared columns of a CSV, TSV, XLSX, JSON Lines or Parquet file.

    Args:
        list_separator: what separates list items in a text cell, if the column cannot tell.
        keep_other: also return the undeclared columns, after the declared ones.
        header: if false, cells are taken by position. JSON Lines and Parquet always have names.
        allow_empty: accept a table that has its columns but no rows.
        warn_of_others: point out an undeclared column that looks like a misspelt one.
        cut_long_rows: in CSV and TSV, ignore the cells beyond the header rather than refuse them.
    """
    return open_table(path, columns, header=header, cut_long_rows=cut_long_rows).read(
        columns,
        list_separator=list_separator,
        keep_other=keep_other,
        allow_empty=allow_empty,
        warn_of_others=warn_of_others,
    )


def open_table(
    path: str | Path, columns: Sequence[Column], *, header: bool = True, cut_long_rows: bool = False
) -> RawTable:
    """Parse a file. ``columns`` only tell which row is the header, and which worksheet is meant."""
    path = Path(path)
    reader = _READERS.get(plain_name(path).suffix)
    if reader is None:
        raise DataError(
            f"{path}: cannot read {plain_name(path).suffix} files; "
            "save the table as .csv, .tsv, .xlsx, .jsonl or .parquet"
        )
    if cut_long_rows and reader is read_delimited:
        reader = partial(read_delimited, cut_long_rows=True)
    with _reading(path):
        return _raw(path, reader(path, columns, header))


def open_source(source: TableSource, columns: Sequence[Column], name: str) -> RawTable:
    """As ``open_table``, also for an Arrow table, a data frame or a list of dicts.

    Args:
        name: what messages call a table in memory. Its rows count from 1.
    """
    if isinstance(source, RawTable):
        return source
    if isinstance(source, str | os.PathLike):
        return open_table(Path(source).expanduser(), columns)
    if isinstance(source, HasTable):
        source = source.to_table()
    if isinstance(source, pa.Table):
        rows = source.to_pylist()
    elif isinstance(source, Mapping):
        rows = [source]
    elif hasattr(source, "to_dict"):  # Arrow refuses a data frame's columns of mixed types.
        frame: Any = source
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    else:
        rows = list(source)
    return RawTable(Path(name), sheet_of_records(Path(name), dict(enumerate(rows, start=1))))


def open_tables(path: Path, columns: Sequence[Column]) -> list[RawTable]:
    """As ``open_table``, with a table for each visible worksheet of a workbook."""
    if _READERS.get(plain_name(path).suffix) is not read_workbook:
        return [open_table(path, columns)]
    with _reading(path):
        sheets = read_worksheets(path, columns)
    if len(sheets) < 2:
        return [_raw(path, next(iter(sheets.values()), EMPTY_SHEET))]
    return [_raw(Path(f"{path}, sheet {name!r}"), sheet) for name, sheet in sheets.items()]


def read_long_table(path: Path, columns: Sequence[Column], *, header: bool = True) -> Table:
    """As ``read_table`` in a fraction of the memory, for millions of rows of ids and numbers.

    Text columns come dictionary-encoded. None of the columns may be a list or unique.
    """
    reader = _READERS.get(plain_name(path).suffix)
    note_input(path)
    tables: list[Table] = []
    if reader in (read_delimited, read_parquet):
        pieces = delimited_pieces if reader is read_delimited else parquet_pieces
        # What a piece cannot settle, such as a title above the header, the whole file decides.
        with suppress(DataError, pa.ArrowException, OSError, UnicodeDecodeError):
            tables = [
                _encoded(_raw(path, sheet).read(columns, warn_of_others=not number))
                for number, sheet in enumerate(pieces(path, columns, header))
            ]
    if not tables:
        return _encoded(read_table(path, columns, header=header))
    arrow = pa.concat_tables(table.arrow for table in tables)
    return Table(arrow, path, np.concatenate([table.row_numbers for table in tables]))


def convert_column(values: pa.ChunkedArray, column: Column, path: Path) -> pa.Array:
    """Check and convert a column that is already in memory, as if ``path`` held it."""
    sheet = Sheet(pa.table({column.name: values}), np.arange(len(values)) + 1, verbatim=True)
    return RawTable.convert(RawTable(path, sheet).cells(column.name), column)


def _encoded(table: Table) -> Table:
    columns = [c.dictionary_encode() if c.type == pa.string() else c for c in table.arrow.columns]
    rows = table.row_numbers.astype(np.uint32)
    return Table(pa.table(columns, table.arrow.column_names), table.path, rows)


def _raw(path: Path, sheet: Sheet) -> RawTable:
    return RawTable(path, without_margins(sheet, path))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    note_input(path)
    try:
        yield
    except OSError as error:
        raise DataError(f"{path}: cannot open the file ({error.strerror or error})") from error
    except MemoryError as error:
        raise DataError(
            f"{path}: too large for the free memory; save it as Parquet, or in several files"
        ) from error
