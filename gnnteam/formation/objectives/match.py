"""The default objective where there are past teams: a team like those that did such work."""

import math
from functools import cached_property
from typing import TypeVar

import numpy as np

from gnnteam.formation.objectives.base import Objective
from gnnteam.formation.roles import seat
from gnnteam.formation.task import Task, Team

# What an empty seat costs, and a person without a seat. No chance makes up for either.
MISFIT = 1.0
RAPPORT_WEIGHT = 0.5
EXPERTISE_WEIGHT = 0.5
# Expertise in a declared skill runs from this to 1 with its level.
LOWEST_DECLARED = 0.25
# In an inferred skill it runs from this to twice this with the confidence.
LOWEST_INFERRED = 0.1
# In a large pool, a search weighs the expertise of only so many people.
SHORTLIST, PER_SKILL = 500, 30

Size = TypeVar("Size", float, np.ndarray)


class Match(Objective):
    """How well a team fills the seats of a forecast. It is the sum of four parts.

    - The mean chance of the people in the seats, each in their seat's role.
    - Rapport: the mean chance that two of them are both on the real team.
    - Expertise: for each skill that of its ablest holder, averaged over the skills.
    - Less ``MISFIT`` per seat, for each seat left empty and each person left without one.
    """

    sign = -1

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.forecast is not None
        self._together, self._count = task.forecast.together, max(len(task.seats), 1)
        roles = list(dict.fromkeys(task.seats))
        self._role_of_seat = np.array([roles.index(role) for role in task.seats], int)
        # Role x person. Taking a seat also spares the misfit of that seat and of the person.
        self._worth = np.zeros((len(roles), len(task)))
        for row, role in zip(self._worth, roles, strict=True):
            row += task.able_in(role) * (task.forecast.chances(role) + 2 * MISFIT) / self._count
        expertise = _expertise(task) * (EXPERTISE_WEIGHT / max(len(task.wanted), 1))
        self._expertise = expertise
        self._hopeful = _hopeful(expertise, self._best_chance)

    def cost(self, team: Team) -> float:
        worth = self._worth_of(team)
        gains = worth[seat(worth)].sum(), self._rapport(team), self._ablest(team).sum()
        return self._misfit(len(team)) - math.fsum(gains)

    def seating(self, team: Team) -> dict[int, str | None]:
        """The role of each person who has a seat."""
        seats, people = seat(self._worth_of(team))
        return {team[i]: self.task.seats[s] for s, i in zip(seats, people, strict=True)}

    def pull(self, team: Team) -> np.ndarray:
        empty = np.delete(self._role_of_seat, seat(self._worth_of(team))[0])
        gain = self._worth[np.unique(empty)].max(axis=0, initial=0)
        beyond = self._expertise[:, self._hopeful] - self._ablest(team)[:, None]
        gain[self._hopeful] += np.maximum(beyond, 0).sum(axis=0)
        per_pair = self._per_pair(len(team) + 1)
        for person, both in self._together.items():
            if person in team:
                gain += per_pair * both
            else:
                gain[person] += per_pair * both.take(team).sum()
        return MISFIT / self._count - gain

    def floor(self, team: Team) -> float:
        """Those who join are at best the likeliest, the ablest and the closest of all."""
        joining = np.arange(1, self._count + 1)
        sizes, seats = len(team) + joining, len(self.task.seats)
        own = self._best_chance.take(team).sum()
        chance = np.minimum(own + self._top_chances[joining - 1], self._most_chance)
        seated = 2 * MISFIT / self._count * np.minimum(sizes, seats)
        larger = (self._misfit(sizes) - seated - chance).min() - self._most_otherwise
        return min(self.cost(team), float(larger))

    def unit(self) -> float:
        return 0.1

    def _worth_of(self, team: Team) -> np.ndarray:
        return self._worth.take(team, axis=1)[self._role_of_seat]

    def _misfit(self, size: Size) -> Size:
        """If nobody had a seat."""
        return MISFIT * (len(self.task.seats) + size) / self._count

    def _ablest(self, team: Team) -> np.ndarray:
        return self._expertise.take(team, axis=1).max(axis=1, initial=0)

    def _rapport(self, team: Team) -> float:
        rows = (self._together[person] for person in team if person in self._together)
        return self._per_pair(len(team)) * math.fsum(both.take(team).sum() for both in rows)

    def _per_pair(self, size: int) -> float:
        size = max(size, self._count, 2)
        return RAPPORT_WEIGHT / (size * (size - 1))

    @cached_property
    def _chances(self) -> np.ndarray:
        return np.maximum(self._worth - 2 * MISFIT / self._count, 0)

    @cached_property
    def _best_chance(self) -> np.ndarray:
        return self._chances.max(axis=0, initial=0)

    @cached_property
    def _top_chances(self) -> np.ndarray:
        """The summed chances of the likeliest person, of the likeliest two, and so on."""
        return np.pad(np.sort(self._best_chance)[::-1], (0, self._count))[: self._count].cumsum()

    @cached_property
    def _most_chance(self) -> float:
        """With the likeliest people of each role in its seats."""
        counts = np.bincount(self._role_of_seat, minlength=len(self._chances))
        rows = zip(self._chances, counts, strict=True)
        return math.fsum(np.sort(row)[-count:].sum() for row, count in rows)

    @cached_property
    def _most_otherwise(self) -> float:
        """The highest rapport and expertise that any team can have."""
        closest = max((both.max() for both in self._together.values()), default=0)
        return float(RAPPORT_WEIGHT * closest + self._expertise.max(axis=1).sum())


def _hopeful(expertise: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Those who could add most in all, and those who could add most for any one skill."""
    if len(chances) <= SHORTLIST:
        return np.arange(len(chances))
    overall = np.argpartition(-chances - expertise.sum(axis=0), SHORTLIST)[:SHORTLIST]
    by_skill = np.argpartition(-chances - expertise, PER_SKILL, axis=1)[:, :PER_SKILL]
    return np.union1d(overall, by_skill)


def _expertise(task: Task) -> np.ndarray:
    """Wanted skill x person, from 0 for those who do not count as holders to 1."""
    pool = task.pool
    highest = pool.levels.data.max(initial=0) if pool.rated else 0
    expertise = np.zeros((len(task.wanted), len(task)))
    for row, skill in zip(expertise, task.wanted, strict=True):
        people, levels = pool.holders(skill)
        row[people] = LOWEST_DECLARED + (1 - LOWEST_DECLARED) * (levels / highest if highest else 1)
        people, confidence = pool.inferred_holders(skill)
        row[people] = LOWEST_INFERRED * (1 + confidence)
    return expertise * task.knows
