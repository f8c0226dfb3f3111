"""JSON Lines, with one object on each line, or a JSON array of objects."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gnnteam.data.tables.column import Column
from gnnteam.data.tables.sheet import Sheet
from gnnteam.data.tables.text import PADDING, read_text, trim
from gnnteam.errors import DataError


def read_json_lines(path: Path, columns: Sequence[Column], named: bool) -> Sheet:
    return sheet_of_records(path, _records(path, read_text(path)))


def sheet_of_records(path: Path, records: Mapping[int, Any]) -> Sheet:
    """A sheet from one dict per row, keyed by row number. ``path`` names it in messages."""
    for number, record in records.items():
        if not isinstance(record, Mapping):
            raise _no_object(path, number, "it holds another kind of value")
    keys = dict.fromkeys(key for record in records.values() for key in record)
    try:
        table = pa.table(
            {str(key): _column([each.get(key) for each in records.values()]) for key in keys}
        )
    except UnicodeEncodeError as error:
        raise DataError(f"{path}: {error.object[:60]!a} has half of a character; mend it") from None
    return Sheet(table, np.array(list(records), int)).without_filler()


def _records(path: Path, text: str) -> dict[int, Any]:
    """By row number."""
    if re.match(r"\s*\[\s*\{", text):
        try:
            return dict(enumerate(json.loads(text), start=1))
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path}: not a JSON array ({error}); mend it there") from error
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line := line.strip(PADDING):
                records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise _no_object(path, number, getattr(error, "msg", str(error))) from error
    return records


def _no_object(path: Path, number: int, cause: str) -> DataError:
    return DataError(
        f"{path}, row {number}: not a JSON object ({cause}); "
        'write one whole object, such as {"id": "a"}, on each line'
    )


def _column(values: list[Any]) -> pa.Array:
    """In the values' own type if they have one in common, and otherwise as text."""
    if not {bool, float} <= set(map(type, values)):  # Arrow would take true for 1.0.
        with suppress(pa.ArrowException, OverflowError):
            column = pa.array(values, from_pandas=True)
            return trim(column) if column.type == pa.string() else column
    return trim(pa.array(map(_text, values), pa.string()))


def _text(value: Any) -> str | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, list):
        value = [item for item in value if item is not None]
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
