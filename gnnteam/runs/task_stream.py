"""A file of tasks that are staffed one after another, so that the load is spread."""

import logging
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from gnnteam.data.limits import Whereabouts
from gnnteam.data.tables import write_table
from gnnteam.data.tabular import Tabular
from gnnteam.formation import Placement, Pool, Request, StreamState, read_tasks, staff_tasks
from gnnteam.formation.stream.output import after_earlier_rows
from gnnteam.guard import declare_output, traced

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StaffedTasks(Tabular):
    """The teams of a stream of tasks.

    Attributes:
        placements: each task's team, or the reason that it has none.
        policies: a summary of the chosen policy, and then of each baseline.
        state: the loads after the last task.
        limited: the objectives that the rules limit.
    """

    placements: list[Placement]
    policies: list[dict[str, Any]]
    state: StreamState
    limited: tuple[str, ...]

    def to_table(self) -> pa.Table:
        """A row per task: its ``members``, ``connectors``, limited objectives and ``refusal``.

        Where any member has a role, ``roles`` runs parallel to ``members``.
        """
        rows = [
            vars(each)
            | each.objectives
            | {"members": "; ".join(each.members), "connectors": "; ".join(each.connectors)}
            | {"roles": "; ".join(each.roles.get(person, "member") for person in each.members)}
            for each in self.placements
        ]
        roles = ["roles"] if any(each.roles for each in self.placements) else []
        columns = dict.fromkeys(("task", "members", *roles, "connectors"), pa.string())
        columns |= dict.fromkeys(self.limited, pa.float64()) | {"refusal": pa.string()}
        return pa.Table.from_pylist(rows, pa.schema(columns))

    def to_dict(self) -> dict[str, Any]:
        """What ``gnnteam form --stream --json`` prints."""
        tasks = [asdict(placement) for placement in self.placements]
        return {"tasks": tasks, "policies": self.policies, "loads": self.state.loads}


def staff_file(
    pool: Pool,
    rules: Request,
    tasks: str | Path,
    *,
    state: str | Path | None,
    out: str | Path | None,
    list_separator: str | None,
    **policy: Any,
) -> StaffedTasks:
    """The work of ``Composer.stream``. ``policy`` has the keywords of ``staff_tasks``."""
    for option, path in ("--state", state), ("--out", out):
        if path:
            declare_output(path, option)
    if rules.where:  # Applied once, rather than again for each task.
        selection = Whereabouts(pool.attributes).select(rules.where)
        for note in selection.notes:
            logger.warning(note)
        pool = pool.with_numbers("available", pool.available & selection.admitted())
        rules = replace(rules, where=None)
    with StreamState.held(state) if state else nullcontext(StreamState()) as start:
        waiting = read_tasks(tasks, pool, start, list_separator)
        streams = staff_tasks(pool, rules, waiting, start, **policy)
        summaries, chosen = [stream.summary() for stream in streams], streams[0]
        budgets = ["price" for task in waiting if "budget" in task.rules]
        limited = dict.fromkeys([*rules.limits, *budgets])
        staffed = StaffedTasks(chosen.placements, summaries, chosen.state, tuple(limited))
        if out:  # Before the state, which marks the tasks as placed for good.
            write_table(after_earlier_rows(staffed.to_table(), Path(out), start), out)
        if state:
            staffed.state.save(state)
    traced(staffed.state)
    return staffed
