"""``StaffingPlan``: a plan with what it takes to show it."""

from collections import defaultdict
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gnnteam.data.tabular import Tabular
from gnnteam.formation.calendar import Booking
from gnnteam.formation.staffing.output.sole_holders import SoleHolder, sole_holders
from gnnteam.formation.staffing.output.utilisation import Utilisation
from gnnteam.formation.staffing.plan import Assignment, Plan
from gnnteam.formation.staffing.problem import StaffingProblem
from gnnteam.guard import spares_inputs

SEAT_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("project", "role", "expert"), pa.string()),
        **dict.fromkeys(("start", "end"), pa.date32()),
        "allocation": pa.float64(),
        "covers": pa.string(),
    }
)


@dataclass(frozen=True, kw_only=True)
class StaffingPlan(Plan, Tabular):
    """The seats of many projects. An independent check has found that it keeps every rule.

    It can be given to ``staff`` again, as ``previous`` or among the ``bookings``.

    Attributes:
        assignments: a row per seat: ``project``, ``role``, ``expert`` (or ``None``), ``covers``.
        empty_seats: each with its ``reason``, and ``remedies`` of which any one is enough.
        changes: against the previous plan, or ``None`` if there was none.
        bound: the ``seats`` and the ``score`` that no plan can beat.
        notes: the warnings that were logged on the way.
        problem: the projects, people, bookings and learned fit that were solved.
        work, leave: the bookings outside the plan.
    """

    problem: StaffingProblem = field(repr=False)
    work: tuple[Booking, ...] = field(repr=False)
    leave: tuple[Booking, ...] = field(repr=False)

    def to_table(self) -> pa.Table:
        """A row per seat: project, role, expert, start, end, allocation and covers."""
        rows = [vars(seat) | {"covers": "; ".join(seat.covers)} for seat in self.assignments]
        return pa.Table.from_pylist(rows, SEAT_SCHEMA)

    def to_dict(self) -> dict[str, Any]:
        """What ``gnnteam staff --json`` prints."""
        content = {
            "summary": self.summary,
            "projects": self.projects,
            "seats": self.seats,
            "empty_seats": self.empty_seats,
            "changes": self.changes,
            "sole_holders": [
                vars(each) | {"name": self.names.get(each.expert)} for each in self.sole_holders
            ],
            "people": self.people,
            "notes": self.notes,
        }
        return as_json(content)

    @spares_inputs
    def write_page(self, path: str | Path) -> None:
        """Write one HTML file with timelines, utilisation, empty seats and scarce skills."""
        from gnnteam.formation.staffing.output.page import write_plan_page

        write_plan_page(self, Path(path))

    @property
    def summary(self) -> dict[str, Any]:
        """Counts of seats and projects, and how close to the best plan this one is."""
        return {
            "seats": len(self.assignments),
            "filled": self.filled,
            "projects": len(self.projects),
            "complete": sum(each["filled"] == each["seats"] for each in self.projects),
            "most_seats": self.bound.seats,
            "score": self.score,
            "bound": self.bound.score,
            **{name: getattr(self, name) for name in ("gap", "optimal", "timed_out", "seconds")},
        }

    @property
    def quality(self) -> str:
        """What is proven about the plan, in a sentence."""
        if self.optimal:
            return "No plan is better."
        more = " A longer search may find a better one." if self.timed_out else ""
        if self.bound.seats > self.filled:
            return f"No plan fills more than {self.bound.seats:,} seats.{more}"
        return f"No plan fills more, and its score is within {self.gap:.1%} of the best.{more}"

    @cached_property
    def teams(self) -> dict[str, list[Assignment]]:
        """The seats of each project, by its id."""
        teams = defaultdict(list)
        for seat in self.assignments:
            teams[seat.project].append(seat)
        return dict(teams)

    @cached_property
    def projects(self) -> list[dict[str, Any]]:
        """A row per project, with its seats, its ``cost`` and any ``uncovered`` skills."""
        rows = []
        for project in self.problem.projects:
            team = [seat for seat in self.teams[project.id] if seat.expert]
            prices = [seat.price for seat in team if seat.price is not None]
            rows.append(
                {
                    "id": project.id,
                    "start": project.start,
                    "end": project.end,
                    "seats": len(project.seats),
                    "filled": len(team),
                    "cost": sum(prices) if team and len(prices) == len(team) else None,
                    "budget": project.budget,
                    "skills": project.rules.skills,
                    "uncovered": self.uncovered.get(project.id, ()),
                }
            )
        return rows

    @cached_property
    def seats(self) -> list[dict[str, Any]]:
        """The ``assignments`` as dicts, with each person's ``name`` and whether a ``newcomer``."""
        pool = self.problem.pool
        rows = [] if pool.team_counts is None else np.flatnonzero(pool.team_counts == 0).tolist()
        newcomers = set(pool.experts.names(rows))
        return [
            vars(seat)
            | {"name": self.names.get(seat.expert or ""), "newcomer": seat.expert in newcomers}
            for seat in self.assignments
        ]

    @cached_property
    def people(self) -> list[dict[str, Any]]:
        """The ``utilisation`` over the plan's period of everybody with a seat or a booking."""
        days, experts = self.utilisation.days(*self.period), self.problem.pool.experts
        return [
            {
                "expert": experts.ids[person],
                "name": self.names.get(experts.ids[person]),
                "utilisation": days.share(person),
            }
            for person in np.flatnonzero(days.booked + days.planned > 1e-9).tolist()
        ]

    @cached_property
    def sole_holders(self) -> list[SoleHolder]:
        """The skills that hang on one person, with the projects that need each."""
        return sole_holders(self.problem)

    @cached_property
    def names(self) -> dict[str, str]:
        """People's names by id, for those who have one."""
        pool = self.problem.pool
        names = pool.attributes["name"].cast(pa.string()).to_pylist() if pool.has("name") else []
        return {id_: name for id_, name in zip(pool.experts.ids, names, strict=False) if name}

    @cached_property
    def period(self) -> tuple[date, date]:
        """The first and the last day of all projects."""
        projects = self.problem.projects
        return min(project.start for project in projects), max(project.end for project in projects)

    @cached_property
    def utilisation(self) -> Utilisation:
        """Gives each person's available, booked and planned days for any period."""
        return Utilisation(self.problem.pool, self.work, self.leave, self.assignments)


def as_json(value: Any) -> Any:
    """Dataclasses as dicts, tuples as lists and dates as ISO text."""
    if is_dataclass(value):
        return {each.name: as_json(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return value.isoformat() if isinstance(value, date) else value
