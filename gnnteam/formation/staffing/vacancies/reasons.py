"""Why a seat is empty: the first hurdle that nobody who could take it clears."""

from datetime import date

import numpy as np

from gnnteam.formation.calendar import FULL_TIME
from gnnteam.formation.staffing.plan import Cause
from gnnteam.formation.staffing.rows import listed
from gnnteam.formation.staffing.solver.rules import Group
from gnnteam.formation.staffing.vacancies.vacancy import Vacancy

MOST_NAMED = 3


def why_empty(vacancy: Vacancy, seat: int, group: Group) -> tuple[Cause, str]:
    """The words name people and projects, but give no booking's label or dates."""
    people, skills = group.having_role.copy(), vacancy.skills[seat]
    people[vacancy.team[vacancy.team >= 0]] = False
    role = group.role or "person"
    for skill in skills:
        holders = vacancy.rules.holds[skill]
        other = "other " if (holders & group.having_role & ~people).any() else ""
        who = f"{other}{role} with {vacancy.describe_skill(skill)}"
        if found := _unavailable(vacancy, group, people & holders, who):
            return found
    other = "other " if (group.having_role & ~people).any() else ""
    if found := _unavailable(vacancy, group, people, other + role):
        return found
    if vacancy.project.budget is not None and vacancy.gains(vacancy.without_budget, group):
        return (
            "budget",
            f"no free {role} who would do is within the budget of {vacancy.project.budget:,.10g}",
        )
    people &= vacancy.rules.allowed & (vacancy.free_now >= group.units)
    people &= np.all([vacancy.rules.holds[skill] for skill in skills], axis=0)
    if not people.any():
        named = listed([vacancy.describe_skill(skill) for skill in skills])
        return "skills", f"the team lacks {named}, and no free {role} has them together"
    if vacancy.gains(vacancy.finder().best(vacancy.free_now), group):
        return "time", "the search ran out of time before it came to this seat"
    if vacancy.rules.caps:
        return "rules", f"every free {role} who would do breaks a quota, or is to be kept apart"
    return "budget", f"a free {role} would leave too little of the budget for the other seats"


def _unavailable(
    vacancy: Vacancy, group: Group, people: np.ndarray, who: str
) -> tuple[Cause, str] | None:
    """Why none of these people can be had, or None if one can."""
    calendar = vacancy.problem.calendar
    if not people.any():
        return "nobody", f"there is no {who}"
    present = people & (calendar.since <= vacancy.first) & (calendar.until >= vacancy.stop - 1)
    present &= calendar.capacity > 0
    if not present.any():
        return "nobody", f"no {who} is here for the whole period{_absent(vacancy, people)}"
    able = present & (calendar.capacity >= group.units)
    if not able.any():
        share = group.units / FULL_TIME
        return "nobody", f"no {who} works {share:.0%} of full time{_named(vacancy, present)}"
    allowed = able & vacancy.rules.allowed
    if not allowed.any():
        return "rules", f"the project's rules leave out every {who}{_named(vacancy, able)}"
    unbooked = allowed & (vacancy.unbooked >= group.units)
    if not unbooked.any():
        return "booked", f"every {who} is booked for some of the period{_named(vacancy, allowed)}"
    if not (unbooked & (vacancy.free_now >= group.units)).any():
        booked = "booked or " if (allowed & ~unbooked).any() else ""
        return "taken", f"every {who} is {booked}on another project{_taken(vacancy, unbooked)}"
    return None


def _named(vacancy: Vacancy, people: np.ndarray) -> str:
    if people.sum() > MOST_NAMED:
        return ""
    names = map(vacancy.problem.name_of, np.flatnonzero(people).tolist())
    return f": {listed(list(names))}"


def _absent(vacancy: Vacancy, people: np.ndarray) -> str:
    if people.sum() > MOST_NAMED:
        return ""
    calendar, parts = vacancy.problem.calendar, []
    for person in np.flatnonzero(people).tolist():
        name, since, until = (
            vacancy.problem.name_of(person),
            calendar.since[person],
            calendar.until[person],
        )
        if until < vacancy.stop - 1:
            parts.append(f"the last day of {name} is {date.fromordinal(until)}")
        elif since > vacancy.first:
            parts.append(f"{name} joins on {date.fromordinal(since)}")
        else:
            parts.append(f"{name} is unavailable")
    return f": {'; '.join(parts)}"


def _taken(vacancy: Vacancy, people: np.ndarray) -> str:
    if people.sum() > MOST_NAMED:
        return ""
    project, places = vacancy.project, []
    for person in np.flatnonzero(people).tolist():
        seats = vacancy.around.seats[vacancy.problem.pool.experts.ids[person]]
        names = [repr(s.label) for s in seats if s.start <= project.end and project.start <= s.end]
        places.append(f"{vacancy.problem.name_of(person)} is on {listed(names)}")
    return f": {'; '.join(places)}"
