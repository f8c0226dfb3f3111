"""Why a seat is empty: the most basic hurdle that nobody who could take it clears."""

import numpy as np

from gnnteam.formation.calendar import FULL_TIME
from gnnteam.formation.staffing.hindrances import hindrance
from gnnteam.formation.staffing.plan import Cause
from gnnteam.formation.staffing.rows import listed
from gnnteam.formation.staffing.solver.rules import Group
from gnnteam.formation.staffing.vacancies.vacancy import Vacancy

MOST_NAMED = 3
HURDLES = "nobody", "rules", "booked", "taken"


def why_empty(vacancy: Vacancy, seat: int, group: Group) -> tuple[Cause, str]:
    """The words name people and projects, but give no booking's label or dates."""
    people, skills = group.having_role.copy(), vacancy.skills[seat]
    people[vacancy.team[vacancy.team >= 0]] = False
    hurdles = [_hurdle(vacancy, group, people, skill) for skill in skills]
    hurdles = hurdles or [_hurdle(vacancy, group, people, None)]
    hurdle = min(filter(None, hurdles), key=lambda found: HURDLES.index(found[0]), default=None)
    if hurdle and hurdle[0] in ("nobody", "rules"):
        return hurdle
    # A calendar is to blame only if an empty one would help.
    if hurdle and vacancy.gains(vacancy.with_empty_calendars, group):
        return hurdle
    free = vacancy.problem.calendar.capacity if hurdle else vacancy.free_now
    role = f"{'' if hurdle else 'free '}{group.role or 'person'}"
    if (budget := vacancy.project.budget) is not None and vacancy.gains(
        vacancy.without_budget(free), group
    ):
        return "budget", f"no {role} who would do is within the budget of {budget:,.10g}"
    people &= vacancy.rules.allowed & (free >= group.units)
    people &= np.all([vacancy.rules.holds[skill] for skill in skills], axis=0)
    if not people.any():
        named = listed([vacancy.describe_skill(skill) for skill in skills])
        return "skills", f"the team lacks {named}, and no {role} has them together"
    if vacancy.gains(vacancy.finder().best(free), group):
        return "time", "the search ran out of time before it came to this seat"
    if vacancy.rules.caps:
        return "rules", f"every {role} who would do breaks a quota, or is to be kept apart"
    return hurdle or ("budget", f"every {role} would leave too little of the budget for the others")


def _hurdle(
    vacancy: Vacancy, group: Group, people: np.ndarray, skill: int | None
) -> tuple[Cause, str] | None:
    """Why none of these people, or of those with this skill, can be had; or None if one can."""
    calendar, wanted, who = vacancy.problem.calendar, group.having_role, group.role or "person"
    if skill is not None:
        wanted, who = (
            wanted & vacancy.rules.holds[skill],
            f"{who} with {vacancy.describe_skill(skill)}",
        )
    if (wanted & ~people).any():
        who = f"other {who}"
    people = people & wanted
    if not people.any():
        return "nobody", f"there is no {who}{_other_roles(vacancy, skill)}"
    present = people & (calendar.since <= vacancy.first) & (calendar.until >= vacancy.stop - 1)
    present &= calendar.capacity > 0
    if not present.any():
        return "nobody", f"no {who} is here for the whole period{_each(vacancy, group, people)}"
    able = present & (calendar.capacity >= group.units)
    if not able.any():
        share = group.units / FULL_TIME
        return "nobody", f"no {who} works {share:.0%} of full time{_named(vacancy, present)}"
    allowed = able & vacancy.rules.allowed
    if not allowed.any():
        bars = [
            words
            for words, marks in vacancy.book.barred(vacancy.project).items()
            if marks[able].any()
        ]
        return "rules", f"every {who} {' or '.join(bars)}{_named(vacancy, able)}"
    unbooked = allowed & (vacancy.unbooked >= group.units)
    if not unbooked.any():
        return "booked", f"every {who} is booked for some of the period{_named(vacancy, allowed)}"
    if not (unbooked & (vacancy.free_now >= group.units)).any():
        booked = "booked or " if (allowed & ~unbooked).any() else ""
        return "taken", f"every {who} is {booked}on another project{_taken(vacancy, unbooked)}"
    return None


def _other_roles(vacancy: Vacancy, skill: int | None) -> str:
    """The role in which a skill is commonest, if no seat of the project is for a holder."""
    roles = vacancy.problem.roles
    if skill is None or roles is None:
        return ""
    holders = vacancy.rules.holds[skill]
    counts = roles.shares @ (holders & vacancy.rules.allowed)
    if not counts.any() or any((g.having_role & holders).any() for g in vacancy.rules.groups):
        return ""
    return f"; a seat of the role {roles.names.ids[counts.argmax()]} could bring it"


def _named(vacancy: Vacancy, people: np.ndarray) -> str:
    names = [vacancy.problem.name_of(person) for person in _if_few(people)]
    return f": {listed(names)}" if names else ""


def _each(vacancy: Vacancy, group: Group, people: np.ndarray) -> str:
    where = vacancy.instance, vacancy.index
    parts = [str(hindrance(*where, person, group.role, group.units)) for person in _if_few(people)]
    return f": {'; '.join(parts)}" if parts else ""


def _taken(vacancy: Vacancy, people: np.ndarray) -> str:
    project, parts = vacancy.project, []
    for person in _if_few(people):
        seats = vacancy.around.seats[vacancy.problem.pool.experts.ids[person]]
        names = [repr(s.label) for s in seats if s.start <= project.end and project.start <= s.end]
        parts.append(f"{vacancy.problem.name_of(person)} is on {listed(names)}")
    return f": {'; '.join(parts)}" if parts else ""


def _if_few(people: np.ndarray) -> list[int]:
    return np.flatnonzero(people).tolist() if people.sum() <= MOST_NAMED else []
