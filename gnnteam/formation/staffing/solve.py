"""From a staffing problem to a plan."""

from collections.abc import Iterable
from time import monotonic

import numpy as np

from gnnteam.formation.calendar import Booking, Calendar
from gnnteam.formation.staffing.plan import Assignment, Bound, EmptySeat, Plan
from gnnteam.formation.staffing.problem import StaffingOptions, StaffingProblem
from gnnteam.formation.task import Task


def staff(
    problem: StaffingProblem,
    options: StaffingOptions | None = None,
    last: Iterable[Assignment] | None = None,
) -> Plan:
    """Fill the seats one by one, each with the free person who adds most skills and fits best."""
    began, pool = monotonic(), problem.pool
    fit = np.zeros((len(problem.projects), len(pool))) if problem.fit is None else problem.fit
    prices = pool.numbers("price") if pool.has("price") else np.zeros(len(pool))
    bookings, rows, empty, uncovered = list(problem.bookings), [], [], {}
    for project, scores in zip(problem.projects, fit, strict=True):
        task, team, period = Task(pool, project.rules), [], (project.start, project.end)
        free = Calendar(pool, bookings).free(*period)
        for seat in project.seats:
            share = project.allocation_of(seat)
            able = task.may_join(team) & problem.having_role(seat.role) & (free >= share)
            if project.budget is not None:
                able &= prices <= project.budget - prices[team].sum()
            if not able.any():
                empty.append(
                    EmptySeat(len(rows), project.id, seat.role, "booked", "nobody is free")
                )
                rows.append(Assignment(project.id, seat.role, None, *period, share))
                continue
            worth = task.holds[task.shortfall(team) > 0].sum(axis=0) + scores
            team.append(best := int(np.where(able, worth, -1).argmax()))
            covers = tuple(s for s, held in zip(task.skills, task.holds, strict=True) if held[best])
            id_, numbers = pool.experts.ids[best], (float(scores[best]), float(prices[best]))
            rows.append(Assignment(project.id, seat.role, id_, *period, share, covers, *numbers))
            bookings.append(Booking(id_, *period, share))
        if len(short := np.flatnonzero(task.shortfall(team))):
            uncovered[project.id] = tuple(task.skills[skill] for skill in short)
    score, bound = sum(row.fit or 0 for row in rows), Bound(len(rows), len(rows))
    seconds = monotonic() - began
    return Plan(tuple(rows), tuple(empty), uncovered, None, score, bound, False, False, seconds)
