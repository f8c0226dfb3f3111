"""One arrival: the lightest covering team whose coordination cost stays within a bound.

After Anagnostopoulos, Becchetti, Castillo, Gionis and Leonardi (2010, 2012).
"""

from collections.abc import Callable

import numpy as np

from gnnteam.formation.algorithms.network import TieGraph, typical
from gnnteam.formation.algorithms.trees import Needs, greedy_tree, star, trimmed_tree
from gnnteam.formation.problem import Problem
from gnnteam.formation.solvers.classical import covering
from gnnteam.formation.solvers.local_search import LocalSearch
from gnnteam.formation.task import Team, as_team

LOCAL_STEPS = 40
MOST_CENTRES = 24
MOST_ROOTS = 4
BISECTIONS = 6
TRADE_RANGE = 4.0
DIAMETERS = ("diameter", "network-diameter")


def rate_light_teams(problem: Problem, radius: float | None = None) -> None:
    """Rate candidates for a problem that minimises a weight per person.

    Args:
        radius: how far from a centre to look, if not as far as the limit on the diameter.
    """
    weights = problem.person_cost
    for team in covering(problem.task, weights):
        problem.rate(problem.without_spares(team))
    if not problem.best(1) and problem.task.headcounts and not problem.reachable:
        LocalSearch(problem, np.random.default_rng(0)).run(iter(range(LOCAL_STEPS)))
    if problem.best(1) or not problem.task.skills:
        return
    for name, bound in problem.ceilings.items():
        if name in DIAMETERS:
            _cover_from_balls(problem, bound if radius is None else radius, bound)
        elif name in ("sum-distances", "leader-distance"):
            _trade_weight_for_distance(problem, bound, _stars)
        elif problem.used[name].reachable:
            _trade_weight_for_distance(problem, bound, _trees)


def _cover_from_balls(problem: Problem, radius: float, bound: float) -> None:
    """Around each centre, cover the task from the people nearby.

    Those within half the bound are sure to keep it. Those within the whole of it may.
    """
    task, weights = problem.task, problem.person_cost
    centres = np.flatnonzero(task.radius <= radius * (1 + 1e-12))
    for centre in _lightest(problem, centres, MOST_CENTRES):
        distance = task.network.distances_of(centre)
        for reach in {radius, min(radius, bound / 2)}:
            cost = np.where(distance <= reach * (1 + 1e-12), weights, np.inf)
            for cover in covering(task, cost):
                team = problem.without_spares(cover)
                if problem.connected:
                    ends = Needs.joining(len(task), team)
                    problem.rate(as_team(star(task.network, ends, centre)[1]))
                    team = as_team(star(task.network, ends, team[0])[1])
                problem.rate(team)


def _trade_weight_for_distance(
    problem: Problem, bound: float, propose: Callable[[Problem, TieGraph, int], Team]
) -> None:
    """Bisect on the worth of weight against distance, for the lightest team within the bound."""
    task, weights = problem.task, problem.person_cost
    roots = np.flatnonzero(task.rarest_holders & (task.radius <= bound * (1 + 1e-12)))
    if not len(roots):
        return
    roots = np.union1d(_lightest(problem, roots, MOST_ROOTS), roots[task.radius[roots].argmin()])
    # At a trade of 0, a typical holder weighs as much as a typical tie costs.
    scale = task.network.typical_cost / typical(weights[task.holds.any(axis=0)])
    low, high = -TRADE_RANGE, TRADE_RANGE
    for _ in range(BISECTIONS):
        trade = (low + high) / 2
        network = task.network.with_person_cost(np.minimum(10**trade * scale * weights, 1e200))
        teams = [propose(problem, network, root) for root in roots.tolist()]
        if any(not problem.rate(team).breach for team in teams):
            low = trade
        else:
            high = trade


def _trees(problem: Problem, network: TieGraph, root: int) -> Team:
    needs = problem.task.needs
    people = np.array(greedy_tree(network, needs, root).people, np.int64)
    return problem.offer_tree(trimmed_tree(problem.task.network, needs, people))


def _stars(problem: Problem, network: TieGraph, root: int) -> Team:
    return problem.without_spares(star(network, problem.task.needs, root)[0])


def _lightest(problem: Problem, people: np.ndarray, count: int) -> np.ndarray:
    """Those who weigh least for the skills that they bring."""
    skills = problem.task.holds[:, people].sum(axis=0)
    return people[np.argsort(problem.person_cost[people] / (skills + 0.5), kind="stable")[:count]]
