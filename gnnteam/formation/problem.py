"""A task together with its objectives: the one judge of teams that all solvers share."""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.algorithms.rounding import at_most
from gnnteam.formation.algorithms.trees import Tree
from gnnteam.formation.forecast import Forecast, Scores
from gnnteam.formation.objectives import OBJECTIVES, usable_entry
from gnnteam.formation.objectives.base import Objective
from gnnteam.formation.objectives.paths import Steiner
from gnnteam.formation.objectives.people import PerPerson
from gnnteam.formation.objectives.ties import Temporal
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import Request
from gnnteam.formation.task import Task, Team, as_team

TREE_OBJECTIVES = {"steiner", "spanning-tree", "temporal", "edge-sum"}
ASSIGNING = ("sum-distances", "leader-distance")


class Rating(NamedTuple):
    """Lower is better: first how far a team is from keeping the rules, then its cost."""

    breach: float
    cost: float
    size: int


class Problem:
    """Rates teams and remembers them, so that every search adds to one store of answers.

    Attributes:
        factors: what each objective's cost is multiplied by in the total.
        ceilings: the highest acceptable cost of some objectives.
        used: the objectives that have a factor or a ceiling.
        costs: for each team rated that has the skills and headcounts, its cost in each of those.
    """

    def __init__(self, pool: Pool, request: Request, scores: Scores = None) -> None:
        weights = objectives_of(pool, request, scores)
        limits = dict(request.limits)
        entries = {
            name: usable_entry(name, pool, scores is not None) for name in {**weights, **limits}
        }
        columns = {column: None for entry in entries.values() for column in entry.columns(pool)}
        # The objectives that assign each skill to somebody need a holder for every one.
        topics_are_optional = "match" in weights and entries.keys().isdisjoint(ASSIGNING)
        self.task = Task(pool, request, scores, columns, topics_are_optional)
        self.used = {name: entry.build(self.task) for name, entry in entries.items()}
        self.connected = any(objective.connected for objective in self.used.values())
        if self.connected and "steiner" in self.used:
            # Connectors then join the team, so the tree lies within it.
            self.used["steiner"] = OBJECTIVES["spanning-tree"].build(self.task)
        self.units = {name: self.used[name].unit() if len(weights) > 1 else 1 for name in weights}
        self.factors = {
            name: weight / self.units[name] if len(weights) > 1 else 1.0
            for name, weight in weights.items()
        }
        self.ceilings = {name: self.used[name].sign * limit for name, limit in limits.items()}
        self.costs: dict[Team, dict[str, float]] = {}
        self._ratings: dict[Team, tuple[dict[str, float] | None, Rating]] = {}

        used = self.used.values()
        self.reachable = any(objective.reachable for objective in used)
        self.monotone = all(objective.monotone for objective in used)
        # Whether somebody may be wanted who neither holds a skill, leads nor connects others.
        self.has_extras = any(rule.least for rule in self.task.headcounts) or any(
            objective.sign < 0 for objective in used
        )

    def varied(self, factors: Mapping[str, float], ceilings: Mapping[str, float]) -> Self:
        """Another blend of the same objectives, which shares the store of costs."""
        other = copy(self)
        other.factors, other.ceilings, other._ratings = dict(factors), dict(ceilings), {}
        for cached in ("person_cost", "route"):
            vars(other).pop(cached, None)
        return other

    def minimising(self, each: np.ndarray) -> Self:
        """The same rules, with the sum of ``each`` over the team as the one objective."""
        other = self.varied({"weight": 1}, self.ceilings)
        other.used = {**self.used, "weight": PerPerson(self.task, each)}
        other.costs = {}
        return other

    def objective(self, name: str) -> Objective:
        return self.used.get(name) or OBJECTIVES[name].build(self.task)

    @property
    def linear(self) -> bool:
        """Whether the total is a sum over the people of the team."""
        return all(isinstance(self.used[name], PerPerson) for name in self.factors)

    @property
    def is_one_tree(self) -> bool:
        """Whether the total is the weight of a tree, or close to it."""
        return len(self.factors) == 1 and self.factors.keys() <= TREE_OBJECTIVES

    @property
    def outside_tree(self) -> Steiner | None:
        """The Steiner objective, if its connectors are outsiders and not part of the team."""
        steiner = self.used.get("steiner")
        return steiner if isinstance(steiner, Steiner) else None

    @cached_property
    def person_cost(self) -> np.ndarray:
        """What each person adds to the total, whoever else is on the team."""
        total = np.zeros(len(self.task))
        for name, factor in self.factors.items():
            if isinstance(objective := self.used[name], PerPerson):
                total += factor * np.where(self.task.allowed, objective.each, 0)
        return total

    @property
    def network(self) -> TieGraph:
        """The ties at the costs that the total is about."""
        temporal = self.used["temporal"] if "temporal" in self.factors else None
        return temporal.network if isinstance(temporal, Temporal) else self.task.network

    @cached_property
    def route(self) -> TieGraph:
        """The network in which a path also pays for the people on it."""
        if not self.person_cost.any():
            return self.network
        return self.network.with_person_cost(self.person_cost, self.tie_weight)

    @property
    def tie_weight(self) -> float:
        """About what a unit of distance adds to the total."""
        return sum(factor for name, factor in self.factors.items() if self.used[name].reachable)

    def rate(self, team: Team) -> Rating:
        known = self._ratings.get(team)
        # Another blend may have found a lighter tree for this team since.
        if known is None or known[0] is not self.costs.get(team):
            rating = self._rating(team)
            known = self._ratings[team] = self.costs.get(team), rating
        return known[1]

    def _rating(self, team: Team) -> Rating:
        if team not in self.costs:
            if breaches := self.task.breaches(team):
                return Rating(1 + breaches, math.inf, len(team))
            self.costs[team] = {name: used.cost(team) for name, used in self.used.items()}
        costs = self.costs[team]
        if math.inf in costs.values():
            return Rating(1, math.inf, len(team))
        excess = [
            (costs[name] - ceiling) / (abs(costs[name]) + abs(ceiling))
            for name, ceiling in self.ceilings.items()
            if not at_most(costs[name], ceiling)
        ]
        return Rating(sum(excess) / max(len(self.ceilings), 1), self.total(costs), len(team))

    def rate_exactly(self, team: Team) -> None:
        """Rate a team by its lightest tree, where a search may have made do with a greedy one."""
        if steiner := self.outside_tree:
            steiner.refine(team)
            self.costs.pop(team, None)
        self.rate(team)

    def offer_tree(self, tree: Tree) -> Team:
        """Rate the people of a tree as a team, less its connectors if those stay outside."""
        if (steiner := self.outside_tree) is None:
            team = tree.people
        else:
            team = self.without_spares(tree.people)
            steiner.remember(team, tree)
            self.costs.pop(team, None)
        self.rate(team)
        return team

    def without_spares(self, people: Iterable[int]) -> Team:
        """Drop whoever is needed neither for a skill nor by name, the least skilled first."""
        task, kept = self.task, list(people)
        holds = task.holds.take(kept, axis=1)
        surplus = holds.sum(axis=1) - task.demand
        for index in np.argsort(holds.sum(axis=0), kind="stable"):
            if kept[index] not in task.include and np.all(surplus[holds[:, index]] > 0):
                surplus -= holds[:, index]
                kept[index] = -1
        return as_team(person for person in kept if person >= 0)

    def total(self, costs: Mapping[str, float]) -> float:
        return math.fsum(factor * costs[name] for name, factor in self.factors.items())

    def floors(self, team: Team) -> dict[str, float]:
        """For each objective, a cost that no complete team containing this one is below."""
        return {name: objective.floor(team) for name, objective in self.used.items()}

    def exceeds_ceiling(self, costs: Mapping[str, float]) -> bool:
        over = (not at_most(costs[name], ceiling) for name, ceiling in self.ceilings.items())
        return math.inf in costs.values() or any(over)

    def closest(self) -> Team | None:
        """The best team met so far, even if it breaks a limit."""
        return min(self.costs, key=lambda team: (self.rate(team), team), default=None)

    def best(self, count: int) -> list[Team]:
        """The best valid teams met so far, none of which merely adds people to a better one."""
        chosen: list[Team] = []
        for rating, team in sorted((self.rate(team), team) for team in self.costs):
            if rating.breach or len(chosen) == count:
                break
            if not any(set(team).issuperset(better) for better in chosen):
                chosen.append(team)
        return chosen


def objectives_of(pool: Pool, request: Request, scores: Scores) -> Mapping[str, float]:
    """The request's own, or else the one that suits the data."""
    if request.objectives:
        return request.objectives
    if scores is not None:
        return {"match" if isinstance(scores, Forecast) else "fit": 1}
    if pool.network is not None:
        return {"spanning-tree": 1}
    return {"price" if pool.has("price") else "size": 1}
