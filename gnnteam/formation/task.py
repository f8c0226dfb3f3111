"""A request in row numbers: who may take part, who holds what, and the rules on who may meet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.algorithms.trees import Needs
from gnnteam.formation.forecast import Forecast, Scores, UsualTeam
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import EVERY_SKILL, Request
from gnnteam.formation.roles import short_seats

Team = tuple[int, ...]
"""Row numbers in ascending order."""

MOST_CELLS = 50_000_000
# A request of up to this many skills has them all covered, even where skills are topics.
FEW_SKILLS = 6


@dataclass(frozen=True, eq=False)
class Headcount:
    """Between ``least`` and ``most`` of the marked people are on the team."""

    marks: np.ndarray
    least: int
    most: float


class Task:
    """Everything about a request that does not depend on its objectives.

    Attributes:
        include: those who must be on the team.
        barred: for each reason, in words, marks those who take no part because of it.
        notes: warnings about people who were left out for lack of a value.
        allowed: marks who may take part.
        free: with a period, the share of full time that each person has free in it.
        wanted: the pool's row of each requested skill.
        knows: wanted skill x person, for those allowed and at the level asked for.
        required: the places in ``wanted`` of the skills that every valid team covers.
        skills, holds: the names of those, and their rows of ``knows``.
        demand: the holders that each of them needs.
        headcounts: quotas, pairs to keep apart, roles and the team's size, in one form.
        forecast: what a model or the past says of the team.
        scores: each person's learned probability of being on such a team.
    """

    def __init__(
        self,
        pool: Pool,
        request: Request,
        scores: Scores = None,
        needed_columns: Iterable[str] = (),
        topics_are_optional: bool = False,
    ) -> None:
        self.pool, self.request = pool, request
        self.forecast = Forecast.of(scores, len(pool))
        self.scores = self.forecast.scores if self.forecast else None
        self.wanted = list(dict.fromkeys(pool.skills.find(request.skills).tolist()))
        assert -1 not in self.wanted, "unknown skills are refused before a task is made"
        if len(self.wanted) * len(pool) > MOST_CELLS:
            raise ConfigError(
                f"{len(self.wanted):,} skills times {len(pool):,} experts is more than "
                f"{MOST_CELLS:,}; ask for fewer skills or use a smaller pool"
            )
        self.include: Team = tuple(sorted(set(pool.find_experts(request.with_members).tolist())))
        start, end = request.start, request.end
        self.free = pool.free_capacity(start, end) if start and end else None
        self.barred, self.notes = _barred(pool, request, self.free, needed_columns)
        self.allowed = ~np.any(list(self.barred.values()), axis=0)

        if request.min_level:
            pool.require_levels()
        demand, min_level = (
            self._per_skill(request.holders, 0),
            self._per_skill(request.min_level, -np.inf),
        )
        self.knows = np.zeros((len(self.wanted), len(pool)), bool)
        for row, skill, least in zip(self.knows, self.wanted, min_level, strict=True):
            people, levels = pool.holders(skill)
            row[people[levels >= least]] = True
        self.knows &= self.allowed
        optional = (demand == 0) & (min_level == -np.inf) & self._topics(topics_are_optional)
        self.required = np.flatnonzero(~optional)
        self.skill_rows = [self.wanted[index] for index in self.required]
        self.skills = pool.skills.names(self.skill_rows)
        self.holds, self.min_level = self.knows[self.required], min_level[self.required]
        self.demand = np.maximum(demand[self.required], 1).astype(np.int64)

        self._role_seats = _role_seats(pool, request) & self.allowed
        self.headcounts = _headcounts(pool, request)

    def __len__(self) -> int:
        return len(self.pool)

    @cached_property
    def seats(self) -> tuple[str | None, ...]:
        """The role of each seat, or None for any: those asked for, or else those forecast."""
        if not self.request.roles:
            return self.forecast.seats if self.forecast else ()
        roles = self.pool.require_roles()
        names = roles.names.names(roles.find(list(self.request.roles)))
        counts = dict(zip(names, self.request.roles.values(), strict=True))
        return UsualTeam(self.request.size_range[0], counts).seats

    def able_in(self, role: str | None) -> np.ndarray:
        """Marks those who can take one of the ``seats``.

        Somebody of whom no role is known can take a forecast seat, but not one that was asked for.
        """
        if role is None:
            return self.allowed
        roles = self.pool.require_roles()
        able = roles.shares_of(role) > 0
        if not self.request.roles:
            able |= np.bincount(roles.shares.indices, minlength=len(self)) == 0
        return able & self.allowed

    def empty_seats(self, people: Sequence[int] | np.ndarray) -> tuple[int, np.ndarray]:
        """``short_seats`` for the roles that were asked for, among some people."""
        return short_seats(self._role_seats.take(people, axis=1))

    @cached_property
    def network(self) -> TieGraph:
        """The ties among those who may take part."""
        assert self.pool.network is not None
        return self.pool.network.only(self.allowed)

    @cached_property
    def needs(self) -> Needs:
        """The skills and the included people, for the tree algorithms."""
        forced = self.holds.sum(axis=1) == self.demand
        terminals = self.holds[forced].any(axis=0)
        terminals[list(self.include)] = True
        return Needs(terminals, self.holds[~forced], self.demand[~forced])

    @cached_property
    def rarest_holders(self) -> np.ndarray:
        """Marks the holders of the skill that has fewest."""
        return self.holds[self.holds.sum(axis=1).argmin()]

    @cached_property
    def skill_distances(self) -> np.ndarray:
        """Skill x person: the distance to the nearest holder."""
        return self.network.distances_to(self.holds)

    @cached_property
    def radius(self) -> np.ndarray:
        """Each person's distance to the farthest of the skills and the included people."""
        rows = [*self.skill_distances, *map(self.network.distances_of, self.include)]
        return np.max([np.where(self.allowed, 0, np.inf), *rows], axis=0)

    @cached_property
    def star_length(self) -> np.ndarray:
        """Each person's summed distance to the nearest holders."""
        return np.where(self.allowed, 0, np.inf) + sum(
            count * row for count, row in zip(self.demand, self.skill_distances, strict=True)
        )

    def shortfall(self, team: Iterable[int]) -> np.ndarray:
        """The holders that each skill still lacks."""
        return np.maximum(self.demand - self.holds.take(list(team), axis=1).sum(axis=1), 0)

    def counts(self, team: Iterable[int]) -> list[int]:
        """How many of the team each of the ``headcounts`` marks."""
        people = list(team)
        return [int(np.count_nonzero(rule.marks.take(people))) for rule in self.headcounts]

    def lacking(self, team: Iterable[int]) -> list[np.ndarray]:
        """For each skill or headcount that is short, the marks of those who would help."""
        people = list(team)
        rules = zip(self.headcounts, self.counts(people), strict=True)
        skills = [self.holds[skill] for skill in np.flatnonzero(self.shortfall(people))]
        short = [rule.marks for rule, count in rules if count < rule.least]
        if not short and self._roles_overlap and (seats := self.empty_seats(people)[1]).any():
            short.append(self._role_seats[seats].any(axis=0))
        return skills + short

    def spares(self, team: Team) -> list[int]:
        """Those of a team who are neither included by name nor needed for a skill."""
        holds = self.holds.take(team, axis=1)
        needed = holds[holds.sum(axis=1) <= self.demand].any(axis=0)
        return [p for p, kept in zip(team, needed, strict=True) if not (kept or p in self.include)]

    def may_join(self, team: Iterable[int]) -> np.ndarray:
        """Marks those who could be added without exceeding a headcount."""
        people = list(team)
        free = self.allowed.copy()
        free[people] = False
        for rule, count in zip(self.headcounts, self.counts(people), strict=True):
            if count >= rule.most:
                free &= ~rule.marks
        return free

    def breaches(self, team: Team) -> int:
        """By how many people the team misses the skills and the rules."""
        rules = zip(self.headcounts, self.counts(team), strict=True)
        miscounts = sum(max(rule.least - count, count - rule.most, 0) for rule, count in rules)
        if not miscounts and self._roles_overlap:
            miscounts = self.empty_seats(team)[0]
        absent = len(set(self.include).difference(team))
        return int(self.shortfall(team).sum() + miscounts + absent)

    @cached_property
    def _roles_overlap(self) -> bool:
        """Whether somebody can fill two of the roles, so that counting heads is not enough."""
        firsts = np.cumsum([0, *self.request.roles.values()])[:-1]
        return bool((self._role_seats[firsts].sum(axis=0) > 1).any())

    def _topics(self, are_optional: bool) -> np.ndarray:
        """Marks the wanted skills that are topics: some of many, which nobody declares."""
        if not (are_optional and self.pool.skills_are_topics and len(self.wanted) > FEW_SKILLS):
            return np.zeros(len(self.wanted), bool)
        return np.diff(self.pool.declared.indptr)[self.wanted] == 0

    def _per_skill(self, values: Mapping[str, float], default: float) -> np.ndarray:
        result = np.full(len(self.wanted), float(values.get(EVERY_SKILL, default)))
        wanted = self.pool.skills.take(self.wanted)
        for skill in values.keys() - {EVERY_SKILL}:
            index = wanted.find([skill])[0]
            if index < 0:
                hint = did_you_mean(skill, wanted.ids)
                raise ConfigError(f"{skill!r} has a rule but is not a required skill{hint}")
            result[index] = values[skill]
        return result


def as_team(people: Iterable[int]) -> Team:
    """Distinct row numbers in ascending order."""
    return tuple(sorted(set(map(int, people))))


def name_unknown_skills(pool: Pool, skills: list[str]) -> str:
    """The first few, each with the pool's skill that may have been meant."""
    named = ", ".join(f"{skill!r}{did_you_mean(skill, pool.skills.ids)}" for skill in skills[:5])
    return named + (f" and {len(skills) - 5} more" if len(skills) > 5 else "")


def _barred(
    pool: Pool, request: Request, free: np.ndarray | None, columns: Iterable[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Who takes no part, by reason, and notes on those who lack a value that the request needs."""
    notes = []
    excluded = np.zeros(len(pool), bool)
    leaver = () if request.replace is None else (request.replace,)
    excluded[pool.find_experts((*request.without, *leaver))] = True
    barred = {"unavailable": ~pool.available, "excluded": excluded}
    if free is not None:
        barred["not free in the period"] = (
            free < (request.allocation or 1) - 1e-9
        ) & pool.available
    if request.where:
        from gnnteam.data.limits import Whereabouts  # It loads pydantic.

        selection = Whereabouts(pool.attributes).select(request.where)
        barred["outside the limits on place"] = ~selection.admitted()
        notes += selection.notes
    if request.max_load is not None:
        barred[f"at the load limit of {request.max_load:g}"] = (
            pool.numbers("load") >= request.max_load
        )
    for column in columns:
        unknown = np.isnan(pool.numbers(column)) & pool.available
        if unknown.any():
            barred[f"without a {column}"] = unknown
            notes.append(f"left out {np.count_nonzero(unknown)} experts without a {column}")
    return barred, notes


def _headcounts(pool: Pool, request: Request) -> list[Headcount]:
    rules = []
    for quota in request.quotas:
        most = np.inf if quota.most is None else quota.most
        rules.append(Headcount(pool.having(quota.attribute, quota.value), quota.least, most))
    for pair in request.apart:
        marks = np.zeros(len(pool), bool)
        marks[pool.find_experts(pair)] = True
        rules.append(Headcount(marks, 0, 1))
    for role, count in request.roles.items():
        rules.append(Headcount(pool.require_roles().shares_of(role) > 0, count, np.inf))
    least, most = request.size_range
    if least or most < np.inf:
        rules.append(Headcount(np.ones(len(pool), bool), least, most))
    return rules


def _role_seats(pool: Pool, request: Request) -> np.ndarray:
    """Seat x person, for the roles that were asked for: who can fill each."""
    able = [pool.require_roles().shares_of(role) > 0 for role in request.roles]
    if len({pool.skills.key(role) for role in request.roles}) < len(able):
        raise ConfigError("a role is named twice; give it one number of seats")
    return np.array(able, bool).reshape(-1, len(pool)).repeat(list(request.roles.values()), axis=0)
