"""Why one person cannot take one seat, whatever the other seats."""

from datetime import date

import numpy as np

from gnnteam.formation.calendar import FULL_TIME
from gnnteam.formation.staffing.solver.instance import Instance


def hindrance(
    instance: Instance, index: int, person: int, role: str | None, units: int
) -> str | None:
    """A clause about a seat of the project at this index, or None if nothing hinders them."""
    calendar, name = instance.problem.calendar, instance.problem.name_of(person)
    project, projects = instance.rules[index].project, instance.model.projects
    if calendar.until[person] < project.end.toordinal():
        return f"the last day of {name} is {date.fromordinal(calendar.until[person])}"
    if calendar.since[person] > project.start.toordinal():
        return f"{name} joins on {date.fromordinal(calendar.since[person])}"
    if not calendar.capacity[person]:
        return f"{name} is unavailable"
    for words, marks in instance.book.barred(project).items():
        if marks[person]:
            return f"{name} {words}"
    if not instance.book.having_role(role)[person]:
        return f"{name} does not have the role {role}"
    if calendar.capacity[person] < units:
        return f"{name} works {calendar.capacity[person] / FULL_TIME:.0%} of full time"
    if np.any(instance.capacity[person, projects.start[index] : projects.stop[index]] < units):
        return f"{name} is booked for some of the period"
    return None
