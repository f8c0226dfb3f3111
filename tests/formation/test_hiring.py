from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from gnnteam.errors import DataError
from gnnteam.formation import Hirer, Market, Project
from gnnteam.formation.checker import check_hiring
from gnnteam.formation.hiring.greedy import maximal_cliques
from gnnteam.formation.hiring.hire import SOLVERS
from tests.formation.oracle import subsets
from tests.formation.pools import make_pool, random_pool


def hire(skills, prices, projects, budget, solver, capacity=None):
    offers = [Project(str(n), tuple(s.split()), profit) for n, (s, profit) in enumerate(projects)]
    return Hirer(Market(make_pool(skills, price=prices), offers, capacity)).hire(budget, solver)


def best_profit(pool, projects, budget, capacity):
    holds, best = pool.levels.copy(), 0
    holds.data[:] = capacity or len(projects)
    for hires in subsets(range(len(pool))):
        if sum(pool.numbers("price")[list(hires)]) <= budget + 1e-9:
            supply = Counter(dict(zip(pool.skills.ids, holds[:, hires].sum(axis=1), strict=True)))
            for taken in subsets(projects):
                if Counter(skill for project in taken for skill in project.skills) <= supply:
                    best = max(best, sum(project.profit for project in taken))
    return best


@pytest.mark.parametrize("capacity", [None, 1, 2])
def test_exact_equals_brute_force_and_no_heuristic_exceeds_it(capacity):
    for seed, budget in enumerate([0, 0.3, 3, 7, 14, 100]):
        rng = np.random.default_rng(seed)
        pool = random_pool(rng, 6, 5)
        needs = [rng.choice([*pool.skills.ids, "rare"], 2, replace=False) for _ in range(6)]
        projects = [Project(f"j{n}", tuple(s), rng.integers(40) / 4) for n, s in enumerate(needs)]
        hirer = Hirer(Market(pool, projects, capacity))
        optimum = best_profit(pool, projects, budget, capacity)
        plans = {solver: hirer.hire(budget, solver) for solver in SOLVERS}
        assert (plans["exact"].profit, plans["exact"].status) == (optimum, "optimal")
        assert all(
            plan.profit <= optimum and plan.spent <= budget + 1e-9 for plan in plans.values()
        )


def test_expert_greedy_stalls_where_project_greedy_does_not():
    case = {"a": "x", "b": "y"}, [1, 1], [("x y", 5), ("y x", 2)], 2
    assert hire(*case, "expert-greedy").profit == 0
    assert hire(*case, "project-greedy").profit == 7


def test_clique_greedy_sees_projects_that_share_their_hires():
    case = {"a": "x", "b": "y z"}, [10, 10], [("x", 12), ("y", 10), ("z", 10)], 10
    assert hire(*case, "project-greedy").hired == ["a"]
    assert hire(*case, "clique-greedy").hired == ["b"]


@pytest.mark.parametrize("solver", ["auto", "expert-greedy", "project-greedy", "clique-greedy"])
def test_capacity_keeps_the_most_profitable_projects(solver):
    plan = hire({"a": "x", "b": "x"}, [0, 1e18], [("x", 1), ("x", 3), ("x", 2)], 5, solver, 2)
    assert (plan.hired, list(plan.projects)) == (["a"], ["1", "2"])


def test_cliques_are_those_of_networkx():
    graph = nx.gnp_random_graph(20, 0.4, seed=1)
    found = maximal_cliques([set(graph[node]) for node in graph], set(graph))
    assert sorted(found) == sorted(tuple(sorted(clique)) for clique in nx.find_cliques(graph))


def test_the_checker_catches_false_plans():
    pool = make_pool({"a": "x", "b": "y"}, price=[2, 2])
    projects = [Project("p", ("x",), 1), Project("q", ("x",), 1)]
    plan = Hirer(Market(pool, projects)).hire(2, "project-greedy")
    assert check_hiring(pool, projects, plan, capacity=1) == ["'a' is over capacity"]
    for change in {"budget": 1}, {"profit": 3}, {"hired": ["b"]}:
        assert check_hiring(pool, projects, replace(plan, **change))


def test_a_missing_price_is_named():
    with pytest.raises(DataError, match="'b' has no price"):
        Market(make_pool({"a": "x", "b": "y"}, price=[1.0, None]), [])
