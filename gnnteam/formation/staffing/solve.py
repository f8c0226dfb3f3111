"""From a staffing problem to a checked plan."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gnnteam.errors import DataError, InfeasibleError
from gnnteam.formation.checker import vouch
from gnnteam.formation.checker.plans import check_plan
from gnnteam.formation.staffing.changes import Comparison
from gnnteam.formation.staffing.hindrances import hindrance
from gnnteam.formation.staffing.plan import Assignment, Bound, Plan
from gnnteam.formation.staffing.problem import StaffingOptions, StaffingProblem
from gnnteam.formation.staffing.rows import listed, rows_of
from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.search import Search
from gnnteam.formation.staffing.vacancies.explain import explain_empty_seats

# A few reasons are worth a little more than the limit.
SECONDS_TO_EXPLAIN = 0.25


def staff(
    problem: StaffingProblem,
    options: StaffingOptions | None = None,
    last: Iterable[Assignment] | None = None,
) -> Plan:
    """The best plan that can be found in the time limit.

    A plan is better if it fills more seats, by priority; then if it takes fewer people off their
    seats in the last plan; has more whole teams; covers more skills; and has a higher score.

    Args:
        last: the rows of the last plan. They must not be among the problem's bookings too.

    Raises:
        DataError: a project names an unknown role, person or attribute.
        InfeasibleError: somebody cannot be on a team to which they are pinned.
    """
    options = options or StaffingOptions()
    clock, earlier = Clock(options.time_limit), tuple(last or ())
    if not problem.projects:
        raise DataError("there are no projects to staff; give at least one")
    instance = Instance(problem, options, earlier)
    search = Search(instance, options.seed, clock)
    _check_pins(instance, instance.teams(search.state))
    search.run(_tolerated(problem, earlier) if earlier else None)
    teams, uncovered = instance.teams(search.state), {}
    rows: list[Assignment] = []
    for index, (rules, team) in enumerate(zip(instance.rules, teams, strict=True)):
        rows += rows_of(
            instance.book, rules, team, None if problem.fit is None else problem.fit[index]
        )
        if len(lacking := np.flatnonzero(rules.missing(team))):
            uncovered[rules.project.id] = tuple(rules.skills[skill] for skill in lacking)
    clock.reserve(0)
    clock.allow(0.9, at_least=SECONDS_TO_EXPLAIN)
    empty_seats, all_explained = explain_empty_seats(instance, teams, rows, clock)
    notes = list(instance.book.notes)
    if not all_explained:
        notes.append("the time limit left no time to find remedies for every empty seat")
    plan = Plan(
        assignments=tuple(rows),
        empty_seats=empty_seats,
        uncovered=uncovered,
        changes=None if last is None else tuple(Comparison(instance, earlier, rows).changes()),
        score=instance.score(search.state),
        bound=Bound(search.bounds.seats, search.bounds.score(search.state)),
        gap=search.bounds.gap(search.state),
        optimal=search.proven,
        timed_out=clock.timed_out,
        seconds=clock.elapsed,
        notes=tuple(notes),
    )
    vouch(check_plan(problem, plan))
    return plan


def _tolerated(problem: StaffingProblem, last: Sequence[Assignment]) -> np.ndarray:
    """For each project, the seats that were empty in the last plan, if its dates are the same."""
    empty = Counter((row.project, row.start, row.end) for row in last if row.expert is None)
    return np.array([empty[project.id, project.start, project.end] for project in problem.projects])


def _check_pins(instance: Instance, teams: Sequence[np.ndarray]) -> None:
    """``teams`` have as many of the pinned people as they can, and nobody else."""
    for index, (rules, team) in enumerate(zip(instance.rules, teams, strict=True)):
        for person in np.setdiff1d(np.flatnonzero(rules.pinned), team)[:1].tolist():
            raise InfeasibleError(
                f"{instance.problem.name_of(person)} is pinned to project {rules.project.id!r}, "
                f"but {_why_unseated(instance, index, person, teams)}; change that, or drop the pin"
            )


def _why_unseated(instance: Instance, index: int, person: int, teams: Sequence[np.ndarray]) -> str:
    rules, projects = instance.rules[index], instance.model.projects
    name = instance.problem.name_of(person)
    groups = [group for group in rules.groups if group.having_role[person]]
    if not groups:
        return "has none of its roles"
    lightest = min(groups, key=lambda group: group.units)
    if words := hindrance(instance, index, person, lightest.role, lightest.units):
        return words.removeprefix(f"{name} ")
    meets = (projects.start < projects.stop[index]) & (projects.start[index] < projects.stop)
    others = [
        repr(instance.rules[o].project.id)
        for o in np.flatnonzero(meets).tolist()
        if person in teams[o]
    ]
    if others:
        return f"also to {listed(others)} at that time"
    return "with them and its other pins, no team can keep to its roles, skills, budget and rules"
