"""Does a staffing plan keep every rule of its projects?"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from gnnteam.data.teams import available_experts
from gnnteam.formation.calendar import Booking
from gnnteam.formation.checker.measures import exceeds
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import EVERY_SKILL
from gnnteam.formation.roles import Roles

if TYPE_CHECKING:
    from gnnteam.data.limits import Limits
    from gnnteam.formation.staffing import Assignment, Plan, Project, StaffingProblem

TIME_TOLERANCE = 1e-5


def check_plan(problem: "StaffingProblem", plan: "Plan") -> list[str]:
    checker = PlanChecker(problem.pool)
    faults = checker.faults(problem.projects, problem.bookings, plan.assignments)
    if faults:
        return faults
    empty = [index for index, row in enumerate(plan.assignments) if row.expert is None]
    if empty != [seat.seat for seat in plan.empty_seats]:
        faults.append("the empty seats are not those that are listed")
    if plan.filled > plan.bound.seats or plan.score > plan.bound.score:
        faults.append("the plan is better than its bound")
    for project, team in _teams(problem.projects, plan.assignments):
        lacking = {skill for skill, count in checker.missing(project, team).items() if count}
        if lacking != set(map(problem.pool.skills.key, plan.uncovered.get(project.id, ()))):
            faults.append(f"{project.id!r} lacks other skills than those listed")
    return faults


class PlanChecker:
    """Checks any number of plans over one pool."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._key = pool, pool.skills.key
        self._roles = pool.roles or Roles.of(pool.attributes)
        self._having, self._in_role = cache(pool.having), cache(self._role_marks)
        self._levels, self._placed = cache(self._skill_levels), cache(self._place_marks)

    def faults(
        self,
        projects: Sequence["Project"],
        bookings: Sequence[Booking],
        rows: Sequence["Assignment"],
    ) -> list[str]:
        seats = [
            (project.id, seat.role, project.start, project.end, project.allocation_of(seat))
            for project in projects
            for seat in project.seats
        ]
        if seats != [(row.project, row.role, row.start, row.end, row.allocation) for row in rows]:
            return ["the rows are not the seats of the projects"]
        if (self._people(rows) < 0).any():
            return ["somebody is not in the pool"]
        checks = (
            self._member_faults,
            self._skill_faults,
            self._headcount_faults,
            self._budget_faults,
        )
        return [
            *self._calendar_faults(bookings, rows),
            *(
                f"{project.id!r}: {fault}"
                for project, team in _teams(projects, rows)
                for check in checks
                for fault in check(project, team)
            ),
        ]

    def missing(self, project: "Project", team: Sequence["Assignment"]) -> dict[str, int]:
        """The holders that each of a project's skills lacks."""
        people = self._people(team)
        return {
            skill: max(
                self._demand(project, skill) - int(self._holds(project, skill)[people].sum()), 0
            )
            for skill in map(self._key, project.rules.skills)
        }

    def _calendar_faults(
        self, bookings: Sequence[Booking], rows: Sequence["Assignment"]
    ) -> Iterator[str]:
        claims: dict[str | None, list[Booking | Assignment]] = defaultdict(list)
        for booking in bookings:
            claims[booking.expert].append(booking)
        for row in rows:
            claims[row.expert].append(row)
        seated = [row for row in rows if row.expert is not None]
        for row, person in zip(seated, self._people(seated).tolist(), strict=True):
            since, until = (str(self._cell(name, person) or "") for name in ("since", "until"))
            if str(row.start) < since or str(row.end) > (until or str(date.max)):
                yield f"{row.expert!r} is not employed for all of {row.project!r}"
            if self._cell("available", person) is False:
                yield f"{row.expert!r} is unavailable"
            capacity = self._pool.numbers("capacity")[person] if self._pool.has("capacity") else 1
            others = [c for c in claims[row.expert] if c.start <= row.end and row.start <= c.end]
            # A load is highest on a day when something starts.
            for day in {max(claim.start, row.start) for claim in others}:
                load = sum(c.allocation for c in others if c.start <= day <= c.end)
                if load > (1 if math.isnan(capacity) else capacity) + TIME_TOLERANCE:
                    yield f"{row.expert!r} is overbooked on {day}"

    def _member_faults(self, project: "Project", team: Sequence["Assignment"]) -> Iterator[str]:
        rules, seated = project.rules, [row for row in team if row.expert is not None]
        ids, admitted = [row.expert for row in seated], self._admitted(project)
        yield from (f"{id_!r} has two seats" for id_, count in Counter(ids).items() if count > 1)
        yield from (f"{id_!r} is missing" for id_ in rules.with_members if id_ not in ids)
        yield from (f"{pair} are together" for pair in rules.apart if set(pair) <= set(ids))
        for row, person in zip(seated, self._people(seated), strict=True):
            if not self._in_role(row.role)[person]:
                yield f"{row.expert!r} lacks the role {row.role!r}"
            if not admitted[person]:
                yield f"{row.expert!r} is excluded, elsewhere or fully loaded"
            if not all(self._holds(project, skill)[person] for skill in row.covers):
                yield f"{row.expert!r} is said to cover a skill that they lack"

    def _skill_faults(self, project: "Project", team: Sequence["Assignment"]) -> Iterator[str]:
        """Every missing holder needs an empty seat, in a role where one could be found."""
        for skill, missing in self.missing(project, team).items():
            if not missing:
                continue
            able, at_any_level = self._holds(project, skill), ~np.isnan(self._levels(skill))
            seats = [row for row in team if (self._in_role(row.role) & able).any()]
            seats = seats or [row for row in team if (self._in_role(row.role) & at_any_level).any()]
            if not seats:
                counts = Counter(self._key(row.role or "") for row in team)
                most = max(counts.values())
                seats = [row for row in team if counts[self._key(row.role or "")] == most]
            if len(seats) < self._demand(project, skill):
                seats = list(team)
            if missing > sum(row.expert is None for row in seats):
                yield f"{skill!r} has too few holders, and no seat is left for them"

    def _headcount_faults(self, project: "Project", team: Sequence["Assignment"]) -> Iterator[str]:
        people, alike = self._people(team), defaultdict(list)
        empty = len(team) - len(people)
        for quota in project.rules.quotas:
            marks = self._having(quota.attribute, quota.value)
            count = marks[people].sum()
            if (quota.most is not None and count > quota.most) or count + empty < quota.least:
                yield f"the quota {quota} is missed"
            if quota.least > 0:
                alike[quota.attribute.casefold()].append((marks, quota.least - count))
        for attribute, quotas in alike.items():
            marks, lacking = (np.sum(column, axis=0) for column in zip(*quotas, strict=True))
            if marks.max() == 1 and lacking > empty:
                yield f"the quotas on {attribute} cannot all be met"

    def _budget_faults(self, project: "Project", team: Sequence["Assignment"]) -> Iterator[str]:
        """A team must leave the going rates of its empty seats, if the budget can meet them."""
        if project.budget is None:
            return
        spent = self._pool.numbers("price")[self._people(team)].sum()
        if exceeds(spent, project.budget):
            yield f"it costs {spent}, over its budget"
        if all(row.expert is not None for row in team):
            return
        prices = self._prices_on_offer(project)
        floors = [_lowest(prices[self._in_role(row.role)]) for row in team]
        if exceeds(sum(floors), project.budget):
            return
        spent += sum(floor for floor, row in zip(floors, team, strict=True) if row.expert is None)
        extras = [0.0]
        for skill, missing in self.missing(project, team).items():
            holders = [self._in_role(row.role) & self._holds(project, skill) for row in team]
            above = [prices[marks] - floor for marks, floor in zip(holders, floors, strict=True)]
            premium = _lowest(np.concatenate(above))
            if not exceeds(sum(floors) + premium * self._demand(project, skill), project.budget):
                extras.append(premium * missing)
        if exceeds(spent + max(extras), project.budget):
            yield "it leaves too little of its budget for its empty seats"

    def _prices_on_offer(self, project: "Project") -> np.ndarray:
        """NaN for those who could never be on this project."""
        pool = self._pool
        here = self._admitted(project) & available_experts(pool.attributes, project.end)
        if pool.has("capacity"):
            here &= pool.numbers("capacity") != 0
        return np.where(here, pool.numbers("price"), np.nan)

    def _admitted(self, project: "Project") -> np.ndarray:
        rules, admitted = project.rules, np.ones(len(self._pool), bool)
        admitted[self._pool.experts.find(rules.without)] = False
        if rules.where:
            admitted &= self._placed(rules.where)
        if rules.max_load is not None:
            admitted[self._pool.numbers("load") >= rules.max_load] = False
        return admitted

    def _people(self, rows: Sequence["Assignment"]) -> np.ndarray:
        return self._pool.experts.find(row.expert for row in rows if row.expert is not None)

    def _cell(self, column: str, person: int) -> object:
        return self._pool.attributes[column][person].as_py() if self._pool.has(column) else None

    def _rule(self, values: Mapping[str, float], skill: str, default: float) -> float:
        named = {self._key(name): value for name, value in values.items()}
        return named.get(self._key(skill), named.get(EVERY_SKILL, default))

    def _demand(self, project: "Project", skill: str) -> int:
        return int(self._rule(project.rules.holders, skill, 1))

    def _holds(self, project: "Project", skill: str) -> np.ndarray:
        return self._levels(skill) >= self._rule(project.rules.min_level, skill, -math.inf)

    def _skill_levels(self, skill: str) -> np.ndarray:
        """NaN for those who lack it."""
        levels, [row] = np.full(len(self._pool), np.nan), self._pool.skills.find([skill])
        if row >= 0:
            people, own = self._pool.holders(row)
            levels[people] = own
        return levels

    def _role_marks(self, role: str | None) -> np.ndarray:
        if role is None or self._roles is None:
            return np.full(len(self._pool), role is None)
        return self._roles.shares_of(role) > 0

    def _place_marks(self, limits: "Limits") -> np.ndarray:
        from gnnteam.data.limits import Whereabouts  # It loads pydantic.

        return Whereabouts(self._pool.attributes).select(limits).admitted()


def _teams(
    projects: Sequence["Project"], rows: Sequence["Assignment"]
) -> Iterator[tuple["Project", Sequence["Assignment"]]]:
    first = 0
    for project in projects:
        yield project, rows[first : first + len(project.seats)]
        first += len(project.seats)


def _lowest(prices: np.ndarray) -> float:
    known = prices[~np.isnan(prices)]
    return float(known.min()) if len(known) else 0.0
