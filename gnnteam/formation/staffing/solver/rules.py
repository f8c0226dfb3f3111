"""A project's rules in row numbers.

A team with empty seats must leave room for the people that it lacks. That makes every rule an upper
limit: "one must hold COBOL" becomes "at most one of the two developers may lack it". So a team that
keeps its rules still keeps them when somebody is taken off it, which the search relies on.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.formation.algorithms.rounding import at_most
from gnnteam.formation.calendar import to_units
from gnnteam.formation.request import EVERY_SKILL
from gnnteam.formation.staffing.problem import Project, StaffingProblem

if TYPE_CHECKING:
    from gnnteam.data.limits import Limits

fold = FoldedVocabulary.key


class Group(NamedTuple):
    """Seats of a project that are alike.

    Attributes:
        seats: their indexes in the project.
        units: the time that each takes.
        having_role: marks the people of their role.
    """

    role: str | None
    seats: list[int]
    units: int
    having_role: np.ndarray


class Cap(NamedTuple):
    """At most so many of the marked people are on the team."""

    marks: np.ndarray
    most: int


class Reserve(NamedTuple):
    """The part of a budget that a team must leave for its empty seats.

    Attributes:
        floors: for each group, the lowest price in its role.
        premiums: for each skill, what its cheapest holder costs above the floor.
    """

    floors: np.ndarray
    premiums: np.ndarray

    def of(self, empty: np.ndarray, missing: np.ndarray) -> float:
        """For so many empty seats in each group, and so many missing holders of each skill."""
        return float(self.floors @ empty + (self.premiums * missing).max(initial=0))


@dataclass(frozen=True, eq=False)
class TeamRules:
    """Who may be on a project's team, whatever their calendar, and who may be on it together.

    Attributes:
        allowed: marks those who are not excluded, and who stay until the project ends.
        holds: for each skill, marks those who hold it at the level asked for.
        demand: the holders that each skill needs.
        suits: group x skill, whether an empty seat there can stand for a missing holder.
        caps: the quotas and the pairs to keep apart.
        going_rates: what filling the empty seats would cost at the least.
        reserve: the part of ``going_rates`` that the budget could meet at all.
    """

    project: Project
    groups: list[Group]
    allowed: np.ndarray
    pinned: np.ndarray
    skills: list[str]
    min_levels: list[float | None]
    holds: list[np.ndarray]
    demand: np.ndarray
    suits: np.ndarray
    caps: list[Cap]
    going_rates: Reserve
    reserve: Reserve

    @property
    def sizes(self) -> np.ndarray:
        """The number of seats in each group."""
        return np.array([len(group.seats) for group in self.groups])

    @cached_property
    def units(self) -> np.ndarray:
        """The time that each seat takes."""
        return to_units([self.project.allocation_of(seat) for seat in self.project.seats])

    def missing(self, team: np.ndarray) -> np.ndarray:
        """The holders that each skill lacks, given the person in each seat or -1."""
        people = team[team >= 0]
        return np.maximum(self.demand - [held[people].sum() for held in self.holds], 0).astype(int)

    def empty(self, team: np.ndarray) -> np.ndarray:
        """The number of empty seats in each group."""
        return np.array([(team[group.seats] < 0).sum() for group in self.groups])


class RuleBook:
    """Makes each project's ``TeamRules``, and works out only once what projects have in common.

    Attributes:
        prices: each person's, or NaN.
        having: marks the people with a value in a column.
        having_role: marks those who can take a seat of a role.
        inferred: marks those who are only inferred to hold a skill that the pool knows.
        notes: warnings about the inputs, as the keys.
    """

    def __init__(self, problem: StaffingProblem) -> None:
        self.pool, self.calendar = problem.pool, problem.calendar
        self.prices = np.full(len(self.pool), np.nan)
        with suppress(DataError):  # A project with a budget raises it again.
            self.prices = self.pool.numbers("price")
        self.notes: dict[str, None] = {}
        self.having = cache(self.pool.having)
        self.inferred = cache(self._mark_inferred)
        self.having_role = cache(problem.having_role)
        self._holding = cache(self._mark_holders)
        self._named = cache(self._mark_named)
        self._inside = cache(self._mark_inside)

    def rules_of(self, project: Project) -> TeamRules:
        try:
            return self._rules_of(project)
        except DataError as error:
            raise DataError(f"project {project.id!r}: {error}") from None

    def _rules_of(self, project: Project) -> TeamRules:
        request, groups, allowed = project.rules, self._groups(project), self._allowed(project)
        skills = list({fold(skill): skill for skill in request.skills}.values())
        levels = _per_skill(request.min_level, skills)
        demand = np.array([count or 1 for count in _per_skill(request.holders, skills)], np.int64)
        holds = [self._holding(*pair) for pair in zip(skills, levels, strict=True)]
        suits = np.zeros((len(groups), len(skills)), bool)
        for column, skill in enumerate(skills):
            holders = holds[column], self._holding(skill, None)
            suits[:, column] = _suitable(groups, holders, demand[column])
        rates = reserve = Reserve(np.zeros(len(groups)), np.zeros(len(skills)))
        if project.budget is not None:
            rates = _going_rates(groups, holds, np.where(allowed, self.prices, np.inf))
            reserve = _affordable(rates, groups, demand, project.budget)
        pinned, caps = self._named(tuple(request.with_members)), list(self._caps(project))
        return TeamRules(
            project,
            groups,
            allowed,
            pinned,
            skills,
            levels,
            holds,
            demand,
            suits,
            caps,
            rates,
            reserve,
        )

    def _groups(self, project: Project) -> list[Group]:
        groups: dict[tuple[str | None, int], Group] = {}
        for index, seat in enumerate(project.seats):
            units = int(to_units(project.allocation_of(seat)))
            group = Group(seat.role, [], units, self.having_role(seat.role))
            groups.setdefault((seat.role and fold(seat.role), units), group).seats.append(index)
        return list(groups.values())

    def barred(self, project: Project) -> dict[str, np.ndarray]:
        """Marks of those whom a project's rules leave out, by what is to be said of them."""
        request = project.rules
        barred = {"is excluded": self._named(tuple(request.without))}
        if request.where:
            barred["is outside the limits on place"] = ~self._inside(request.where)
        if request.max_load is not None:
            barred["is at the load limit"] = self.pool.numbers("load") >= request.max_load
        if project.budget is not None:
            barred["has no price to set against the budget"] = np.isnan(self.pool.numbers("price"))
        return barred

    def _allowed(self, project: Project) -> np.ndarray:
        here = (self.calendar.capacity > 0) & (self.calendar.until >= project.end.toordinal())
        allowed = here & ~np.any(list(self.barred(project).values()), axis=0)
        if project.budget is not None and np.isnan(self.prices[here]).any():
            self.notes["projects with a budget leave out the experts without a price"] = None
        return allowed

    def _caps(self, project: Project) -> Iterator[Cap]:
        size = len(project.seats)
        yield from (Cap(self._named(tuple(pair)), 1) for pair in project.rules.apart)
        minimums = defaultdict(list)
        for quota in project.rules.quotas:
            marks = self.having(quota.attribute, quota.value)
            if quota.most is not None and quota.most < size:
                yield Cap(marks, quota.most)
            if quota.least > 0:
                yield Cap(~marks, size - quota.least)
                minimums[quota.attribute.casefold()].append((marks, quota.least))
        # Nobody is in two offices, so two minimums on one attribute need separate seats.
        for attribute, quotas in minimums.items():
            memberships = np.sum([marks for marks, _ in quotas], axis=0)
            needed = sum(least for _, least in quotas)
            if len(quotas) > 1 and memberships.max() == 1:
                if needed > size:
                    raise DataError(
                        f"its quotas on {attribute} need {needed} of {size} seats; lower one"
                    )
                yield Cap(memberships == 0, size - needed)

    def _mark_holders(self, skill: str, min_level: float | None) -> np.ndarray:
        if min_level is not None:
            self.pool.require_levels()
        marks = np.zeros(len(self.pool), bool)
        [row] = self.pool.skills.find([skill])
        if row >= 0:
            people, levels = self.pool.holders(row)
            marks[people if min_level is None else people[levels >= min_level]] = True
        return marks

    def _mark_inferred(self, skill: str) -> np.ndarray:
        marks = np.zeros(len(self.pool), bool)
        marks[self.pool.inferred_holders(self.pool.skills.find([skill])[0])[0]] = True
        return marks

    def _mark_named(self, ids: tuple[str, ...]) -> np.ndarray:
        marks = np.zeros(len(self.pool), bool)
        marks[self.pool.find_experts(ids)] = True
        return marks

    def _mark_inside(self, limits: "Limits") -> np.ndarray:
        from gnnteam.data.limits import Whereabouts  # It loads pydantic.

        selection = Whereabouts(self.pool.attributes).select(limits)
        self.notes |= dict.fromkeys(selection.notes)
        return selection.admitted()


def _per_skill(values: Mapping[str, float], skills: list[str]) -> list[float | None]:
    named = {fold(skill): value for skill, value in values.items()}
    return [named.get(fold(skill), named.get(EVERY_SKILL)) for skill in skills]


def _suitable(groups: list[Group], holders: Iterable[np.ndarray], demand: int) -> np.ndarray:
    """The groups whose role has any of the first ``holders``, or else of the next.

    If no role has any, they are those of the commonest role.
    """
    sizes = np.array([len(group.seats) for group in groups])
    for marks in holders:
        suitable = np.array([(group.having_role & marks).any() for group in groups])
        if suitable.any():
            break
    else:
        roles = [group.role and fold(group.role) for group in groups]
        seats = Counter(np.repeat(np.array(roles, object), sizes))
        suitable = np.array([seats[role] == max(seats.values()) for role in roles])
    return suitable if sizes[suitable].sum() >= demand else np.ones(len(groups), bool)


def _going_rates(groups: list[Group], holds: list[np.ndarray], prices: np.ndarray) -> Reserve:
    """``prices`` is infinite for those who are not allowed. A rate that nobody sets is 0."""
    in_role = np.array([np.where(group.having_role, prices, np.inf) for group in groups])
    floors = np.nan_to_num(in_role.min(axis=1, initial=np.inf), posinf=0)
    above_floor = (in_role - floors[:, None]).min(axis=0)
    premiums = np.array([above_floor[held].min(initial=np.inf) for held in holds])
    return Reserve(floors, np.nan_to_num(premiums, posinf=0))


def _affordable(rates: Reserve, groups: list[Group], demand: np.ndarray, budget: float) -> Reserve:
    """Nothing is held back for what the budget could not buy in any case."""
    cheapest = sum(
        floor * len(group.seats) for floor, group in zip(rates.floors, groups, strict=True)
    )
    if not at_most(cheapest, budget):
        return Reserve(0 * rates.floors, 0 * rates.premiums)
    within = [at_most(cheapest + extra, budget) for extra in rates.premiums * demand]
    return Reserve(rates.floors, np.where(within, rates.premiums, 0.0))
