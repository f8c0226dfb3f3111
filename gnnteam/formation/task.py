"""A request in row numbers: who may take part, who holds what, and the rules on who may meet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.algorithms.trees import Needs
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import EVERY_SKILL, Request

Team = tuple[int, ...]
"""Row numbers in ascending order."""

MOST_CELLS = 50_000_000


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
        holds: skill x person, for those allowed and at the level asked for.
        demand: the holders that each skill needs.
        headcounts: quotas, pairs to keep apart and the team's size, in one form.
        scores: each person's learned probability of being on such a team.
    """

    def __init__(
        self,
        pool: Pool,
        request: Request,
        scores: np.ndarray | None = None,
        needed_columns: Iterable[str] = (),
    ) -> None:
        self.pool, self.request = pool, request
        self.scores = None if scores is None else _checked_scores(scores, len(pool))
        self.skill_rows = list(dict.fromkeys(pool.skills.find(request.skills).tolist()))
        assert -1 not in self.skill_rows, "unknown skills are refused before a task is made"
        self.skills = pool.skills.names(self.skill_rows)
        if len(self.skills) * len(pool) > MOST_CELLS:
            raise ConfigError(
                f"{len(self.skills):,} skills times {len(pool):,} experts is more than "
                f"{MOST_CELLS:,}; ask for fewer skills or use a smaller pool"
            )
        self.include: Team = tuple(sorted(set(pool.find_experts(request.with_members).tolist())))
        self.barred, self.notes = _barred(pool, request, needed_columns)
        self.allowed = ~np.any(list(self.barred.values()), axis=0)
        self.demand = self._per_skill(request.holders, 1).astype(np.int64)
        self.min_level = self._per_skill(request.min_level, -np.inf)
        self.holds = np.zeros((len(self.skills), len(pool)), bool)
        for row, skill, least in zip(self.holds, self.skill_rows, self.min_level, strict=True):
            people, levels = pool.holders(skill)
            row[people[levels >= least]] = True
        self.holds &= self.allowed
        self.headcounts = _headcounts(pool, request)

    def __len__(self) -> int:
        return len(self.pool)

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
        return skills + [rule.marks for rule, count in rules if count < rule.least]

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
        absent = len(set(self.include).difference(team))
        return int(self.shortfall(team).sum() + miscounts + absent)

    def _per_skill(self, values: Mapping[str, float], default: float) -> np.ndarray:
        result = np.full(len(self.skills), float(values.get(EVERY_SKILL, default)))
        wanted = FoldedVocabulary(tuple(self.skills))
        for skill in values.keys() - {EVERY_SKILL}:
            index = wanted.find([skill])[0]
            if index < 0:
                hint = did_you_mean(skill, self.skills)
                raise ConfigError(f"{skill!r} has a rule but is not a required skill{hint}")
            result[index] = values[skill]
        return result


def as_team(people: Iterable[int]) -> Team:
    """Distinct row numbers in ascending order."""
    return tuple(sorted(set(map(int, people))))


def _checked_scores(scores: np.ndarray, size: int) -> np.ndarray:
    scores = np.asarray(scores, float)
    if scores.shape != (size,) or not np.all((scores >= 0) & (scores <= 1 + 1e-6)):
        raise DataError(f"learned scores must be {size:,} probabilities, one for each expert")
    return scores


def name_unknown_skills(pool: Pool, skills: list[str]) -> str:
    """The first few, each with the pool's skill that may have been meant."""
    named = ", ".join(f"{skill!r}{did_you_mean(skill, pool.skills.ids)}" for skill in skills[:5])
    return named + (f" and {len(skills) - 5} more" if len(skills) > 5 else "")


def _barred(
    pool: Pool, request: Request, columns: Iterable[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Who takes no part, by reason, and notes on those who lack a value that the request needs."""
    notes = []
    excluded = np.zeros(len(pool), bool)
    excluded[pool.find_experts(request.without)] = True
    barred = {"unavailable": ~pool.available, "excluded": excluded}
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
    if request.min_size or "size" in request.limits:
        most = np.floor(request.limits.get("size", np.inf))
        rules.append(Headcount(np.ones(len(pool), bool), request.min_size or 0, most))
    return rules
