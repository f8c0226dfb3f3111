"""The table of tasks that a stream staffs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gnnteam.data.tables import Column, Table, read_table
from gnnteam.errors import DataError, GnnteamError
from gnnteam.formation.pool import AMOUNT, Pool
from gnnteam.formation.request import Request
from gnnteam.formation.stream.state import StreamState
from gnnteam.formation.typed_lists import parsed_roles

COLUMNS = (
    Column("id", required=False, unique=True, aliases=("task",)),
    Column("skills", "list"),
    Column("size", "number", required=False, aliases=("team_size",), within=(1, 10**6)),
    Column("budget", "number", required=False, within=AMOUNT),
    Column("roles", required=False),
    Column("start", required=False, aliases=("start_date", "from")),
    Column("end", required=False, aliases=("end_date", "to")),
)


class StreamTask(NamedTuple):
    """A task, with any ``size``, ``budget`` and ``roles`` of its own as ``rules``."""

    id: str
    skills: tuple[str, ...]
    rules: Mapping[str, Any] = {}


def read_tasks(
    path: str | Path, pool: Pool, state: StreamState, list_separator: str | None = None
) -> list[StreamTask]:
    """The tasks of a table that ``state`` has not placed yet.

    Without ids every task is new, and is named by the state's count and its row.
    """
    table = read_table(path, COLUMNS, list_separator=list_separator, allow_empty=True)
    for name in ("start", "end"):
        if name in table and table[name].null_count < len(table):
            raise DataError(
                f"{path}: the tasks have dates ({table.headers[name]!r}), and a stream keeps no "
                "calendar; staff them with `gnnteam staff RUN --projects FILE`, or remove the dates"
            )
    batch, placed, tasks = f"{len(state.placed)}+" if state.placed else "", set(state.placed), []
    for index, row in enumerate(table.arrow.to_pylist()):
        if "id" in table and row["id"] is None:
            table.fail(index, "the task has no id, so resuming would staff it again; add one")
        if (name := row.get("id") or f"{batch}row {table.row_numbers[index]}") not in placed:
            tasks.append(StreamTask(name, tuple(row["skills"]), _rules(table, index, row, pool)))
    return tasks


def _rules(table: Table, index: int, row: dict[str, Any], pool: Pool) -> dict[str, Any]:
    rules = {name: row[name] for name in ("size", "budget", "roles") if row.get(name) is not None}
    if "size" in rules:
        if not rules["size"].is_integer():
            table.fail(index, f"the size is {rules['size']:g}; give a whole number of people")
        rules["size"] = int(rules["size"])
    try:
        if "roles" in rules:
            rules["roles"] = parsed_roles(rules["roles"], pool)
        Request(**rules)
    except GnnteamError as error:
        table.fail(index, str(error))
    return rules
