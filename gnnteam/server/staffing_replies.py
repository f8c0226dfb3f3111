"""A plan as the reply of ``POST /staff``, without what the server does not show."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa

from gnnteam.formation.calendar import Booking
from gnnteam.formation.staffing import EmptySeat, Project, Remedy
from gnnteam.formation.staffing.output.result import StaffingPlan
from gnnteam.formation.staffing.reading.roles import spell_roles

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def plan_reply(plan: StaffingPlan, shown: set[Booking], columns: Collection[str]) -> dict[str, Any]:
    """``shown`` are the bookings, and ``columns`` the experts' columns, that the client may see."""
    plan = _without_private_days(plan, columns)
    projects = {project.id: project for project in plan.problem.projects}
    empty_seats = [
        vars(seat)
        | {
            "remedies": [
                _remedy(plan, projects[seat.project], seat, r, shown) for r in seat.remedies
            ]
        }
        for seat in plan.empty_seats
    ]
    scarce = [each for each in plan.sole_holders if each.projects]
    people = [
        *(seat.expert for seat in plan.assignments),
        *(change.before for change in plan.changes or ()),
        *(id_ for seat in empty_seats for each in seat["remedies"] for id_ in each["experts"]),
        *(each.expert for each in scarce),
    ]
    return {
        "summary": plan.summary,
        "projects": plan.projects,
        "seats": plan.seats,
        "empty_seats": empty_seats,
        "changes": plan.changes,
        "sole_holders": [vars(each) | {"name": plan.names.get(each.expert)} for each in scarce],
        "names": {id_: plan.names[id_] for id_ in people if id_ in plan.names},
        "notes": plan.notes,
    }


def plan_download(plan: StaffingPlan) -> pa.Table:
    """The plan's table, and people's names last, since the page shows no ids."""
    table, names = plan.to_table(), [seat["name"] for seat in plan.seats]
    return table.append_column("name", pa.array(names, pa.string())) if any(names) else table


def _remedy(
    plan: StaffingPlan, project: Project, seat: EmptySeat, remedy: Remedy, shown: set[Booking]
) -> dict[str, Any]:
    experts = list(dict.fromkeys(booking.expert for booking in remedy.bookings))
    text = remedy.text
    if not shown.issuperset(remedy.bookings):
        names = " and ".join(plan.names.get(id_, id_) for id_ in experts)
        text = f"free {names} from other bookings during the project"
    changes = {name: getattr(remedy, name) for name in ("start", "end", "budget")}
    if remedy.pins and not remedy.hire:  # A hire has no id yet.
        changes["with"] = list(dict.fromkeys((*project.rules.with_members, *remedy.pins)))
    if remedy.allocation is not None and seat.role is None:
        changes["allocation"] = remedy.allocation
    elif remedy.allocation is not None:
        changes["roles"] = spell_roles(
            replace(each, allocation=min(remedy.allocation, project.allocation_of(each)))
            if each.role == seat.role
            else each
            for each in project.seats
        )
    return {
        "kind": remedy.kind,
        "text": text,
        "changes": {name: value for name, value in changes.items() if value is not None},
        "drop": remedy.projects,
        "experts": experts,
        "hire": remedy.hire,
    }


def _without_private_days(plan: StaffingPlan, columns: Collection[str]) -> StaffingPlan:
    """A reason that gives the day on which somebody joins or leaves gives way to a vaguer one."""
    pool = plan.problem.pool
    hidden = [name for name in ("since", "until") if pool.has(name) and name not in columns]
    days = {day for name in hidden for day in pool.attributes[name].cast(pa.string()).to_pylist()}

    def vaguer(each: Any, reason: str) -> Any:
        return replace(each, reason=reason) if days & set(_DAY.findall(each.reason)) else each

    empty = [vaguer(seat, "nobody who would do is available then") for seat in plan.empty_seats]
    changes = [vaguer(each, "they are not available then") for each in plan.changes or ()]
    return replace(plan, empty_seats=tuple(empty), changes=plan.changes and tuple(changes))
