"""Objectives that depend on who is on the team and not on their ties."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gnnteam.data import geography
from gnnteam.formation.algorithms.network import typical
from gnnteam.formation.objectives.base import Objective
from gnnteam.formation.task import Task, Team

LOWEST_LEVEL = 0.01

Gaps = Callable[[Task, np.ndarray, np.ndarray], np.ndarray]


class PerPerson(Objective):
    """A sum of one non-negative number per person."""

    monotone = True

    def __init__(self, task: Task, each: np.ndarray) -> None:
        super().__init__(task)
        self.each = each

    def cost(self, team: Team) -> float:
        return math.fsum(self.each.take(team))

    def pull(self, team: Team) -> np.ndarray:
        return self.each

    def floor(self, team: Team) -> float:
        return self.cost(team) + (self._cheapest * self.task.shortfall(team)).max(initial=0)

    def unit(self) -> float:
        return typical(self.each[self.task.allowed])

    @cached_property
    def _cheapest(self) -> np.ndarray:
        return np.array([self.each[row].min() for row in self.task.holds])


def inverse_levels(task: Task) -> np.ndarray:
    return 1 / np.maximum(_levels(task), LOWEST_LEVEL)


def _levels(task: Task) -> np.ndarray:
    """The column ``level``; else the mean level in the wanted skills, or all; else past teams."""
    pool = task.pool
    if pool.has("level"):
        return pool.numbers("level")
    if not pool.rated:
        assert pool.team_counts is not None
        return pool.team_counts
    means = np.zeros(len(pool))
    for levels in pool.levels, pool.levels[task.wanted]:
        counts = np.bincount(levels.indices, minlength=len(pool))
        np.divide(levels.sum(axis=0), counts, out=means, where=counts > 0)
    return means


class Pairwise(Objective):
    """The largest or the summed gap between two people of the team."""

    monotone = True

    def __init__(self, task: Task, gaps: Gaps, combine: np.ufunc) -> None:
        super().__init__(task)
        self._gaps, self._combine = gaps, combine

    def cost(self, team: Team) -> float:
        people = np.array(team, np.int64)
        gaps = np.triu(self._gaps(self.task, people[:, None], people))
        return float(self._combine.reduce(gaps, axis=None, initial=0))

    def pull(self, team: Team) -> np.ndarray:
        gaps = self._gaps(self.task, np.array(team, np.int64)[:, None], np.arange(len(self.task)))
        return self._combine.reduce(gaps, axis=0, initial=0)

    def unit(self) -> float:
        people = np.flatnonzero(self.task.allowed)
        sample = people[:: len(people) // 100 + 1]
        return typical(self._gaps(self.task, sample[:, None], sample))


def kilometres(task: Task, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    lat, lon = task.pool.numbers("lat"), task.pool.numbers("lon")
    return geography.kilometres(lat[first], lon[first], lat[second], lon[second])


def hours(task: Task, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    zones = task.pool.numbers("timezone")
    return geography.clock_gaps(zones[first], zones[second])


class Fit(Objective):
    """The F1 that a model expects between this team and the real one.

    With ``p`` the probabilities of membership, it is ``2 * sum(p[team]) / (len(team) + sum(p))``.
    Where many are about as likely, that would ask for them all. So if the usual size is known, only
    as many of the team count in the sum as it has seats.
    """

    sign = -1

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.forecast is not None
        self._scores = task.forecast.scores
        self._real_size = max(float(self._scores.sum()), 1e-300)
        self._counted = len(task.seats) if task.forecast.usual else len(task)

    def cost(self, team: Team) -> float:
        likeliest = sorted(self._scores.take(team).tolist(), reverse=True)[: self._counted]
        return -2 * math.fsum(likeliest) / (len(team) + self._real_size)

    def pull(self, team: Team) -> np.ndarray:
        break_even = -self._lowest / 2
        return 2 * (break_even - self._scores) / (len(team) + 1 + self._real_size)

    def floor(self, team: Team) -> float:
        total, size = math.fsum(self._scores.take(team)), len(team)
        # Each missing skill brings in somebody who is at best its likeliest holder.
        forced = self._likeliest_holder[self.task.shortfall(team) > 0]
        if len(forced):
            total, size = total + forced.min(), size + 1
        most = self.task.request.size_range[1]
        for person in self._ranking:
            if size + 1 > most or self._scores[person] <= total / (size + self._real_size):
                break
            if person not in team:
                total, size = total + self._scores[person], size + 1
        return max(
            -2 * total / (size + self._real_size),
            self._floors[min(len(team), len(self._floors) - 1)],
        )

    def unit(self) -> float:
        return 0.1

    @cached_property
    def _lowest(self) -> float:
        return self.floor(())

    @cached_property
    def _floors(self) -> np.ndarray:
        """By size: the lowest cost of that many people or more, whatever the rules."""
        totals = np.append(0, self._scores[self._ranking[: self._counted]].cumsum())
        costs = -2 * totals / (np.arange(len(totals)) + self._real_size)
        return np.minimum.accumulate(costs[::-1])[::-1]

    @cached_property
    def _ranking(self) -> np.ndarray:
        people = np.flatnonzero(self.task.allowed)
        return people[np.argsort(-self._scores[people], kind="stable")]

    @cached_property
    def _likeliest_holder(self) -> np.ndarray:
        return np.array([self._scores[row].max() for row in self.task.holds])
