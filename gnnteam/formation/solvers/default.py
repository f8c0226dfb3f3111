"""The default solver: the strongest method for each shape of problem, then a proof if in reach."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from gnnteam.formation.algorithms.covers import cheapest_covers
from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.algorithms.rounding import at_most
from gnnteam.formation.algorithms.tree_search import lightest_trees
from gnnteam.formation.problem import Problem
from gnnteam.formation.solvers.branch_and_bound import search_all
from gnnteam.formation.solvers.integer_program import solve_linear_part
from gnnteam.formation.solvers.local_search import LocalSearch
from gnnteam.formation.solvers.seeds import seed_classically, seed_from_network
from gnnteam.formation.task import Team, as_team

TINY_POOL, SMALL_POOL, MEDIUM_POOL = 15, 200, 2000
BRANCHES = 6000
LARGEST_TEAM_TRIMMED = 30
LAGRANGIAN_STEPS = 400
SMALL_CORE_CELLS = 6000
COVERS_RATED = 30
STEPS_PER_SEAT = 50


def solve(problem: Problem, top: int, effort: Effort, rng: np.random.Generator) -> float:
    """Search for the ``top`` best teams. Returns a cost that no valid team is below.

    That bound is infinite if there is proven to be no valid team.
    """
    search = _Search(problem, effort, rng)
    if search.bound < math.inf:
        if pool_size(problem) <= TINY_POOL:
            search.enumerate(top)
        else:
            search.find_best()
            search.find_runners_up(top)
        for team in problem.best(top):
            problem.rate_exactly(team)
        shed_spares(problem, lambda: problem.best(top))
    return search.bound


def shed_spares(problem: Problem, finalists: Callable[[], list[Team]]) -> None:
    """Rate each finalist less each person that it can spare, until the finalists stay the same."""
    tried: set[Team] = set()
    while fresh := set(finalists()) - tried:
        tried |= fresh
        for team in fresh:
            if len(team) <= LARGEST_TEAM_TRIMMED:
                for person in problem.task.spares(team):
                    problem.rate(as_team(set(team) - {person}))


def pool_size(problem: Problem) -> int:
    return int(np.count_nonzero(problem.task.allowed))


def branch_steps(problem: Problem, effort: Effort) -> Iterator[int]:
    """Steps for the exact search. Only a time limit keeps it from finishing on a tiny pool."""
    size = pool_size(problem)
    if size <= TINY_POOL:
        return effort.steps(sys.maxsize)
    # The floors of match are too loose for so few branches to improve on a valid team.
    futile = size > SMALL_POOL or ("match" in problem.factors and problem.best(1))
    return effort.steps(0 if futile else BRANCHES, share=0.5)


def search_budget(problem: Problem) -> int:
    """The usual steps of the local search, each of which is dearer in a larger pool."""
    size = pool_size(problem)
    if size <= TINY_POOL:
        return 60
    if problem.used.keys() <= {"match", "size"}:
        return min(STEPS_PER_SEAT * max(len(problem.task.seats), 3), 1500)
    if size <= MEDIUM_POOL:
        return 1500
    # A cost on paths through a large network takes a search from each new person.
    if problem.reachable:
        return 200 if problem.connected else 100
    return 300


class _Search:
    def __init__(self, problem: Problem, effort: Effort, rng: np.random.Generator) -> None:
        self.problem, self.effort, self.rng = problem, effort, rng
        floors = problem.floors(problem.task.include)
        self.bound = math.inf if problem.exceeds_ceiling(floors) else problem.total(floors)

    def enumerate(self, top: int) -> None:
        seed_classically(self.problem, with_all=False)
        self._search_locally()
        self._search_all(top)

    def find_best(self) -> None:
        problem, effort = self.problem, self.effort
        if not self._solve_special_shape():
            self._solve_any_shape()
        if effort.timed and not self._proven():
            LocalSearch(problem, self.rng).run(effort.steps(0, share=1))

    def find_runners_up(self, top: int) -> None:
        problem = self.problem
        if 0 < len(problem.best(top)) < top:
            LocalSearch(problem, self.rng).run(iter(range(20 * top)))

    def _solve_special_shape(self) -> bool:
        """Use a method made for the objective alone. True if its team keeps the other rules."""
        problem = self.problem
        if not problem.task.skills:
            return False
        if problem.is_one_tree:
            needs = problem.task.needs
            trees, bound = lightest_trees(problem.network, needs, self.effort, self.rng)
            self.bound = max(self.bound, bound)
            teams = [problem.offer_tree(tree) for tree in trees]
            # Its proof knows nothing of a second holder, nor of ties that close a cycle.
            suited = needs.demand.max(initial=1) == 1 and "edge-sum" not in problem.factors
            return bool(teams) and not problem.rate(teams[0]).breach and (suited or self._proven())
        return problem.linear and self._solve_cover()

    def _solve_cover(self) -> bool:
        problem, task = self.problem, self.problem.task
        include = list(task.include)
        short = task.shortfall(include)
        holds = task.holds[short > 0]
        holds[:, include] = False
        steps = self.effort.steps(LAGRANGIAN_STEPS)
        covers = cheapest_covers(holds, short[short > 0], problem.person_cost, steps, self.rng)
        self.bound = max(self.bound, covers.bound + math.fsum(problem.person_cost[include]))
        cheapest = sorted(covers.found, key=covers.found.__getitem__)[:COVERS_RATED]
        ratings = [problem.rate(as_team([*include, *cover])) for cover in cheapest]
        if ratings[0].breach:
            return False
        small = len(holds) * len(covers.core) <= SMALL_CORE_CELLS
        if not self._proven() and (small or self.effort.timed):
            self._solve_linear_part(covers.core)
        return True

    def _solve_any_shape(self) -> None:
        problem = self.problem
        with_all = pool_size(problem) <= MEDIUM_POOL and not self.effort.brief
        seed_classically(problem, with_all)
        if "match" in problem.factors:
            LocalSearch(problem, self.rng).complete()
        if not self._proven():
            seed_from_network(problem, self.rng)
            self._approach_limits()
        if not self._proven() and problem.linear:
            self._solve_linear_part()
        self._search_locally()
        if not (self._proven() or problem.linear or problem.best(1)):
            self._solve_linear_part()
            self._search_locally()
        if not self._proven():
            self._search_all(1)

    def _search_locally(self) -> None:
        if not self._proven():
            LocalSearch(self.problem, self.rng).run(self.effort.steps(search_budget(self.problem)))

    def _approach_limits(self) -> None:
        """While no team is valid, optimise each limited objective by itself.

        That finds a team within a tight limit, or proves the limit out of reach.
        """
        problem = self.problem
        for name, ceiling in problem.ceilings.items():
            if self.bound < math.inf and not problem.best(1):
                alone = problem.varied({name: 1}, {})
                bound = solve(alone, 1, Effort(brief=self.effort.brief), self.rng)
                if not at_most(bound, ceiling):
                    self.bound = math.inf

    def _solve_linear_part(self, candidates: np.ndarray | None = None) -> None:
        seconds = self.effort.seconds_left / 2 if self.effort.timed else None
        bound = solve_linear_part(self.problem, seconds, candidates)
        if self.problem.linear or bound == math.inf:
            self.bound = max(self.bound, bound)

    def _search_all(self, top: int) -> None:
        problem = self.problem
        known, to_beat = -1, math.inf

        def hopeless(floors: Mapping[str, float]) -> bool:
            nonlocal known, to_beat
            # Sorting the store is dear, so a slightly stale mark serves while it grows.
            if len(problem.costs) > known * (1.05 if to_beat < math.inf else 1.005):
                known, to_beat = len(problem.costs), self._cost_to_beat(top)
            return problem.total(floors) >= to_beat

        if search_all(problem, hopeless, branch_steps(problem, self.effort)):
            self.bound = self._cost_to_beat(1)

    def _cost_to_beat(self, top: int) -> float:
        best = self.problem.best(top)
        return self.problem.rate(best[-1]).cost if len(best) == top else math.inf

    def _proven(self) -> bool:
        return at_most(self._cost_to_beat(1), self.bound)
