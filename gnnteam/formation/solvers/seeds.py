"""Teams for a search to start from."""

from itertools import islice

import numpy as np

from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.algorithms.tree_search import LARGE_NETWORK_ARCS, lightest_trees
from gnnteam.formation.problem import Problem
from gnnteam.formation.solvers.classical import CLASSICAL, stars

PROPOSALS = 30
CENTRES = 8

HEURISTIC_FOR = {
    "diameter": "rarest-first",
    "network-diameter": "rarest-first",
    "spanning-tree": "enhanced-steiner",
    "steiner": "enhanced-steiner",
    "edge-sum": "enhanced-steiner",
    "temporal": "enhanced-steiner",
    "sum-distances": "holder-star",
    "leader-distance": "leader-star",
    "density": "densest",
}


def seed_classically(problem: Problem, with_all: bool) -> None:
    """Rate the teams of the heuristics that suit the objectives, or of all that can run."""
    names = {"greedy-cover", *(HEURISTIC_FOR[n] for n in problem.used if n in HEURISTIC_FOR)}
    for name in CLASSICAL:
        if problem.task.skills and (name in names or (with_all and problem.reachable)):
            CLASSICAL[name].run(problem, 1, PROPOSALS)


def seed_from_network(problem: Problem, rng: np.random.Generator) -> None:
    """Rate stars around the most central people, and light trees that pay for their people."""
    task = problem.task
    if not task.skills:
        return
    if problem.used.keys() & {"diameter", "network-diameter"}:
        centres = CENTRES // 2 if len(problem.route.cost) > LARGE_NETWORK_ARCS else CENTRES
        distances = problem.route.distances_to(task.holds)
        for merit in (distances.max(axis=0), distances.sum(axis=0)):
            for team in islice(stars(problem, problem.route, merit), centres):
                problem.rate(team)
    if problem.connected and not problem.is_one_tree:  # Then those trees are rated already.
        for tree in lightest_trees(problem.route, task.needs, Effort(brief=True), rng)[0]:
            problem.rate(tree.people)
