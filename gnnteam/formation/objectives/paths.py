"""Objectives on shortest paths through the whole network, which outsiders may carry."""

import math
from functools import cached_property
from itertools import combinations

import numpy as np

from gnnteam.formation.algorithms.exact_trees import lighter_tree
from gnnteam.formation.algorithms.rounding import at_most
from gnnteam.formation.algorithms.tree_search import LARGE_NETWORK_ARCS, QUICK_PROOF_WORK
from gnnteam.formation.algorithms.trees import Needs, Tree, steiner_tree, trimmed_tree
from gnnteam.formation.objectives.ties import Communication, TreeCost
from gnnteam.formation.task import Task, Team

Assignment = list[tuple[int, ...]]
"""For each skill, the people who are responsible for it."""

MOST_EXACT_TERMINALS = 12
MOST_ASSIGNMENTS = 20_000


class NetworkDiameter(Communication):
    monotone = True

    def cost(self, team: Team) -> float:
        return float(self.task.network.distances_among(team).max(initial=0))


class Steiner(TreeCost):
    """The lightest tree that contains the team. It remembers the trees that it has met."""

    monotone = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._trees: dict[Team, Tree] = {(): Tree(0.0, ())}
        self._refined: set[Team] = {()}

    def cost(self, team: Team) -> float:
        return self.tree(team).cost

    def tree(self, team: Team) -> Tree:
        if team not in self._trees:
            self.estimate(team)
        return self._trees[team]

    def estimate(self, team: Team) -> None:
        """Find a light tree. In a large network the greedy one has to do."""
        if len(self.network.cost) <= LARGE_NETWORK_ARCS:
            self.refine(team)
        else:
            self.remember(team, steiner_tree(self.network, team))

    def remember(self, team: Team, tree: Tree) -> None:
        self._trees[team] = min(self._trees.get(team, tree), tree)

    def refine(self, team: Team) -> None:
        """Find the lightest tree where that is quick, and at least the greedy one."""
        if team in self._refined:
            return
        self._refined.add(team)
        self.remember(team, steiner_tree(self.network, team))
        if len(team) < 3 or not (known := self._trees[team]).people:
            return
        bound = self.floor(team) if len(team) <= MOST_EXACT_TERMINALS else 0
        if len(team) <= MOST_EXACT_TERMINALS and not at_most(known.cost, bound):
            distances = np.array([self.network.distances_of(person) for person in team])
            groups = np.arange(len(self.task)) == np.array(team)[:, None]
            people, bound = lighter_tree(
                self.network, groups, distances, known.cost, QUICK_PROOF_WORK
            )
            needs = Needs.joining(len(self.task), team)
            self.remember(team, trimmed_tree(self.network, needs, people))
        self.exact &= at_most(self.cost(team), bound)


class SumOfDistances(Communication):
    """Summed over all pairs of responsibilities, under the assignment that makes it least."""

    assigns = True

    def cost(self, team: Team) -> float:
        return self._best(team)[0]

    def assignment(self, team: Team) -> Assignment:
        return self._best(team)[1]

    def floor(self, team: Team) -> float:
        return self._lowest

    @cached_property
    def _lowest(self) -> float:
        length = self.task.star_length
        cheapest = np.array([length[row].min() for row in self.task.holds])
        return float(cheapest @ self.task.demand / 2)

    def lean_floor(self, team: Team) -> float:
        """Take one responsibility of each person here. Every other one is some way from those."""
        if not team:
            return 0.0
        task = self.task
        summed = np.sum([self.network.distances_of(person) for person in team], axis=0)
        nearest = np.where(task.holds, summed, np.inf).min(axis=1)
        short = task.shortfall(team)
        held = np.sort(np.repeat(nearest, task.demand - short))
        others = np.repeat(nearest, short).sum() + held[: max(len(held) - len(team), 0)].sum()
        return max(summed.take(team).sum() / 2 + others, task.star_length.take(team).max())

    def _best(self, team: Team) -> tuple[float, Assignment]:
        distances = self.network.distances_among(team)
        holds, demand = self.task.holds.take(team, axis=1), self.task.demand.tolist()
        holders = [np.flatnonzero(row).tolist() for row in holds]
        if np.isinf(distances).any():
            return math.inf, []
        if not holders:
            return 0.0, []
        if math.prod(map(math.comb, map(len, holders), demand)) > MOST_ASSIGNMENTS:
            self.exact = False
            stars = [_nearest(row, holders, demand) for row in distances]
            found = [_cheapest_way(distances, [[held] for held in star]) for star in stars]
        else:
            options: list[Assignment] = [list(way) for way in map(combinations, holders, demand)]
            found = [_cheapest_way(distances, options)]
        total, way = min(found)
        return total, [tuple(team[index] for index in held) for held in way]


class LeaderDistance(Communication):
    """From the best-placed person of the team to the nearest holders of every skill."""

    assigns = True

    def cost(self, team: Team) -> float:
        return self._best(team)[0]

    def assignment(self, team: Team) -> Assignment:
        return self._best(team)[2]

    def leader(self, team: Team) -> int:
        return self._best(team)[1]

    def floor(self, team: Team) -> float:
        return float(self.task.star_length.min())

    def lean_floor(self, team: Team) -> float:
        return float(sum(map(self.network.distances_of, team), np.zeros(1)).min())

    def _best(self, team: Team) -> tuple[float, int, Assignment]:
        holders = [np.flatnonzero(row).tolist() for row in self.task.holds.take(team, axis=1)]
        stars = []
        for leader, row in zip(team, self.network.distances_among(team).tolist(), strict=True):
            nearest = _nearest(row, holders, self.task.demand.tolist())
            total = math.fsum(row[index] for held in nearest for index in held)
            total = math.inf if math.inf in row else total
            stars.append((total, leader, [tuple(team[i] for i in held) for held in nearest]))
        return min(stars, default=(0.0, -1, []))


def _cheapest_way(distances: np.ndarray, options: list[Assignment]) -> tuple[float, Assignment]:
    """Try every choice of one option per skill, as counts of each person's responsibilities."""
    person = np.eye(len(distances))
    duties = np.zeros((1, len(distances)))
    for choices in options:
        duties = (duties[:, None] + person[np.array(choices)].sum(axis=1)).reshape(-1, len(person))
    totals = (duties @ distances * duties).sum(axis=1) / 2
    index, way = int(totals.argmin()), []
    for choices in reversed(options):
        index, pick = divmod(index, len(choices))
        way.append(choices[pick])
    return float(totals.min()), way[::-1]


def _nearest(
    distances: list[float] | np.ndarray, holders: list[list[int]], demand: list[int]
) -> Assignment:
    return [
        tuple(sorted(people, key=distances.__getitem__)[:count])
        for people, count in zip(holders, demand, strict=True)
    ]
