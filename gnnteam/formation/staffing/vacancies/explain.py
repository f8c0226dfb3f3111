"""The empty seats of a plan, each with its reason and the remedies that pass their check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from gnnteam.formation.checker.plans import PlanChecker
from gnnteam.formation.staffing.applying import apply_remedy
from gnnteam.formation.staffing.plan import Assignment, Cause, EmptySeat, Remedy
from gnnteam.formation.staffing.problem import StaffingProblem
from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.vacancies.hires import hires_for
from gnnteam.formation.staffing.vacancies.reasons import why_empty
from gnnteam.formation.staffing.vacancies.remedies import Remedies
from gnnteam.formation.staffing.vacancies.vacancy import Commitments, Vacancy

UNEXPLAINED: tuple[Cause, str] = "time", "the time limit left no time to find out why"


def explain_empty_seats(
    instance: Instance, teams: Sequence[np.ndarray], rows: Sequence[Assignment], clock: Clock
) -> tuple[tuple[EmptySeat, ...], bool]:
    """The empty seats, and whether there was time for all. Reasons and hires come first."""
    short = [index for index, team in enumerate(teams) if (team < 0).any()]
    if not short:
        return (), True
    around = Commitments(instance, rows)
    vacancies = {index: Vacancy(instance, index, teams[index], around) for index in short}
    urgent = sorted(short, key=lambda index: -vacancies[index].project.priority)
    trial, reasons = _Trial(instance.problem, around), {}
    remedies: dict[tuple[int, int], list[Remedy]] = defaultdict(list)
    for index in _in_time(urgent, clock):
        vacancy, hires = vacancies[index], hires_for(vacancies[index])
        for seat, group in vacancy.empty_seats():
            reasons[index, seat] = why_empty(vacancy, seat, group)
            if trial.passes(vacancy, hires[seat]):
                remedies[index, seat].append(hires[seat])
    served = 0
    for index in _in_time(urgent, clock):
        for seat, remedy in _other_remedies(vacancies[index], trial):
            remedies[index, seat].append(remedy)
        served += 1
    firsts = np.cumsum([0, *map(len, teams)]).tolist()
    seats = tuple(
        EmptySeat(
            firsts[index] + seat,
            vacancy.project.id,
            vacancy.project.seats[seat].role,
            *reasons.get((index, seat), UNEXPLAINED),
            tuple(vacancy.rules.skills[skill] for skill in skills),
            tuple(sorted(remedies[index, seat], key=lambda remedy: remedy.kind == "hire")),
        )
        for index, vacancy in vacancies.items()
        for seat, skills in sorted(vacancy.skills.items())
    )
    return seats, served == len(short)


def _other_remedies(vacancy: Vacancy, trial: "_Trial") -> Iterator[tuple[int, Remedy]]:
    """Those other than a hire, each with an empty seat that it fills."""
    remedies = Remedies(vacancy)
    for group in vacancy.rules.groups:
        empty = [seat for seat in group.seats if vacancy.team[seat] < 0]
        for remedy in remedies.for_group(group) if empty else ():
            if trial.passes(vacancy, remedy):
                yield from ((seat, remedy) for seat in empty if remedy.team[seat].expert)


def _in_time(indexes: list[int], clock: Clock) -> Iterator[int]:
    return takewhile(lambda _: not clock.is_up(), indexes)


class _Trial:
    """Applies a remedy to the part of the problem that it touches, and checks its team there."""

    def __init__(self, problem: StaffingProblem, around: Commitments) -> None:
        self._pool, self._around = replace(problem.pool, roles=problem.roles), around
        self._checker = PlanChecker(self._pool)

    def passes(self, vacancy: Vacancy, remedy: Remedy) -> bool:
        gone, bookings = {vacancy.project.id, *remedy.projects}, []
        for row in remedy.team:
            if row.expert is not None:
                bookings += self._around.bookings[row.expert]
                bookings += [
                    seat for seat in self._around.seats[row.expert] if seat.label not in gone
                ]
        changed = apply_remedy(
            StaffingProblem(self._pool, (vacancy.project,), tuple(bookings)), remedy
        )
        checker = PlanChecker(changed.pool) if remedy.hire else self._checker
        return not checker.faults(changed.projects, changed.bookings, remedy.team)
