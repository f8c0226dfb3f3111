from dataclasses import replace

import numpy as np
import pytest

from gnnteam.data.limits import Limits
from gnnteam.errors import ConfigError, DataError, InfeasibleError
from gnnteam.formation import NotFoundError, Quota, Request, form, pareto_front, read_pool
from gnnteam.formation.checker import check_team
from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.solvers import default
from gnnteam.formation.solvers.classical import CLASSICAL
from tests.formation.oracle import MAXIMISED
from tests.formation.pools import EXAMPLES, lecture_pool, make_pool, random_pool

LECTURE_TASK = ("algorithms", "java", "graphics", "python")
TASK = ("python", "design", "security", "statistics")


@pytest.fixture(scope="module")
def office():
    return read_pool(EXAMPLES / "experts.csv", EXAMPLES / "ties.csv")


@pytest.mark.parametrize("solver", ["auto", "rarest-first", "enhanced-steiner", "cover-steiner"])
def test_the_lecture_example_costs_one(solver):
    best = form(lecture_pool(), Request(LECTURE_TASK), solver=solver).teams[0]
    assert best.objectives["diameter"] == best.objectives["spanning-tree"] == 1


@pytest.mark.parametrize("solver", ["auto", *CLASSICAL])
def test_an_empty_task_gets_an_empty_team(solver):
    request = Request((), {"steiner": 1})
    assert (
        form(random_pool(np.random.default_rng(0), 20), request, solver=solver).teams[0].members
        == []
    )


def test_one_isolated_person_who_covers_all_costs_nothing():
    pool = make_pool({"a": "x", "b": "y", "solo": "x y"}, [("a", "b", 0.5)])
    best, second = form(pool, Request(("X ", "y", "x"))).teams
    assert (best.members, best.value, second.members) == (["solo"], 0, ["a", "b"])


def test_connectors_count_for_the_budget_unless_the_tree_is_a_steiner_tree():
    ties = [("a", "link", 1), ("link", "b", 1), ("a", "b", 5)]
    pool = make_pool({"a": "x", "b": "y", "link": ""}, ties, price=[1, 1, 10])
    for objective, connectors, cost in ("steiner", ["link"], 2), ("spanning-tree", [], 5):
        best = form(pool, Request(("x", "y"), {objective: 1}, {"price": 2})).teams[0]
        assert (best.members, best.connectors, best.value) == (["a", "b"], connectors, cost)


@pytest.mark.parametrize("others", [0, 30])
def test_huge_prices_are_compared_to_the_unit(others):
    skills = {"a": "x", "b": "x", "c": "y"} | {f"d{n}": "x y" for n in range(others)}
    pool = make_pool(skills, price=[1e15 + 1, 1e15, 0.25] + [1e30] * others)
    assert form(pool, Request(("x", "y"))).teams[0].members == ["b", "c"]
    with pytest.raises(InfeasibleError, match="raise the budget"):
        form(pool, Request(("x",), limits={"price": 1e15 - 1}))


def test_learned_fit_takes_the_likely_people_and_still_covers():
    pool = make_pool({"a": "x", "b": "", "c": "x", "d": "y", "e": "y"})
    best = form(pool, Request(("x", "y")), np.array([0.9, 0.8, 0.1, 0.02, 0.05])).teams[0]
    assert best.members == ["a", "b", "e"]
    assert best.value == pytest.approx(2 * 1.75 / (3 + 1.87))
    with pytest.raises(DataError, match="probabilities"):
        form(pool, Request(("x",)), np.array([np.nan, 0, 0, 0, 0]))


def test_a_pareto_front_has_the_points_that_no_weights_reach(monkeypatch):
    monkeypatch.setattr(default, "TINY_POOL", 0)
    monkeypatch.setattr(default, "SMALL_POOL", 0)
    monkeypatch.setattr(default, "MEDIUM_POOL", 0)
    pool = make_pool(dict.fromkeys("abcd", "x"), price=[0, 9, 10, 10], load=[10, 9, 0, 5])
    front = pareto_front(pool, Request(("x",), {"price": 1, "load": 1})).teams
    assert [team.members for team in front] == [["a"], ["b"], ["c"]]
    assert front[0].status == "heuristic"


@pytest.mark.parametrize("objective", sorted({c.objective for c in CLASSICAL.values()}))
def test_the_default_is_never_worse_than_a_classical_solver(objective, monkeypatch):
    monkeypatch.setattr(default, "BRANCHES", 100)
    pool = random_pool(np.random.default_rng(1), 60, 7, tie_chance=0.09, skill_chance=0.05)
    request, sign = Request(pool.skills.ids, {objective: 1}), -1 if objective == "density" else 1
    best = form(pool, request, top=1).teams[0].value
    for solver in CLASSICAL.keys() - {"greedy-cover"}:
        assert sign * best <= sign * form(pool, request, solver=solver, top=1).teams[0].value + 1e-9


def test_the_same_seed_gives_the_same_teams(monkeypatch):
    monkeypatch.setattr(default, "MEDIUM_POOL", 0)
    monkeypatch.setattr(default, "SMALL_POOL", 0)
    pool = random_pool(np.random.default_rng(2), 50, 6, tie_chance=0.1, skill_chance=0.06)
    request = Request(pool.skills.ids, {"edge-sum": 1, "price": 1})
    assert form(pool, request, seed=3) == form(pool, request, seed=3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"skills": ("pyton",)}, r"nobody holds 'pyton' \(did you mean 'python'"),
        ({"limits": {"price": 100}}, "raise the budget to 250"),
        ({"limits": {"size": 2}}, "raise the size limit to 3"),
        ({"limits": {"diameter": 0.5}}, "raise the limit on diameter to 0.7"),
        ({"limits": {"density": 9}}, "lower the limit on density"),
        ({"min_level": {"design": 4}}, "'design'.*3 below level 4.*lower its minimum level to 3"),
        ({"holders": {"design": 4}}, "'design' needs 4 of its 3 holders.*ask for 3"),
        ({"where": Limits(regions="Lisbon")}, "'design'.*3 outside the limits on place"),
        (
            {"with_members": ("bo",), "max_load": 2},
            "'bo' must be included but is at the load limit",
        ),
        ({"with_members": ("bo", "kim"), "apart": (("bo", "kim"),)}, "parts 'bo' and 'kim'"),
        ({"quotas": (Quota("location", "Oslo", 5),)}, "only 4 such people"),
        ({"without": ("ivo", "jun", "dara", "farah", "bo")}, "no connected group covers"),
    ],
)
def test_an_impossible_request_names_the_fault_and_the_remedy(office, changes, message):
    with pytest.raises(InfeasibleError, match=message):
        form(office, replace(Request(TASK), **changes))


def test_a_search_that_finds_nothing_does_not_call_it_impossible(monkeypatch, office):
    pool = make_pool(
        {"big": "x y", "far": "z", "a": "x", "b": "y"}, [("a", "b", 1), ("b", "far", 1)]
    )
    with pytest.raises(NotFoundError, match="one may exist"):
        form(pool, Request(("x", "y", "z")), solver="cover-steiner")
    assert form(pool, Request(("x", "y", "z"))).teams[0].members == ["far", "a", "b"]
    monkeypatch.setattr(default, "branch_steps", lambda *_: iter(()))
    with pytest.raises(NotFoundError, match="one may exist"):
        form(office, Request(TASK, limits={"price": 240}))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(("java",), {"stiener": 1}), "did you mean 'steiner'"),
        (Request(("java",), {"price": 1}), "needs a column 'price'"),
        (Request(("java",), {"fit": 1}), "needs a trained run"),
        (Request(("java",), holders={"go": 2}), "not a required skill"),
    ],
)
def test_a_request_that_the_data_cannot_serve_is_refused(request_, message):
    with pytest.raises(ConfigError, match=message):
        form(lecture_pool(), request_)


def test_people_without_a_price_are_left_out_with_a_warning(caplog):
    pool = make_pool({"a": "x", "b": "x"}, price=[None, 3.0])
    assert [team.members for team in form(pool, Request(("x",))).teams] == [["b"]]
    assert "left out 1 experts without a price" in caplog.text


@pytest.mark.parametrize(
    "changes",
    [
        {"skills": (*TASK, "databases")},
        {"holders": {"design": 2}},
        {"min_level": {"*": 5}},
        {"with_members": ("lev",)},
        {"without": ("ivo",)},
        {"apart": (("ana", "ivo"),)},
        {"min_size": 5},
        {"where": Limits(regions="Oslo")},
        {"max_load": 3},
        {"quotas": (Quota("gender", "f", 0, 1),)},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_the_checker_catches_each_broken_rule(office, changes):
    team = form(office, Request(TASK), top=1).teams[0]
    assert check_team(office, Request(TASK), team) == []
    assert check_team(office, replace(Request(TASK), **changes), team)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_checker_measures_each_objective_as_the_solver_does(office, name):
    scores = np.linspace(0, 0.5, len(office))
    result = form(office, Request(TASK, {name: 1}, with_members=("bo",)), scores, top=1)
    team, harder = result.teams[0], 1.001 if name in MAXIMISED else 0.999
    for factor, faults in (1, 0), (harder, 1):
        request = Request(TASK, limits={name: team.value * factor})
        assert len(check_team(office, request, team, result.connectors_join, scores)) == faults


def test_the_checker_catches_a_missing_connector(office):
    request = Request(TASK, {"steiner": 1})
    team = replace(form(office, request, top=1).teams[0], connectors=[])
    assert check_team(office, request, team, False) == ["the team is not connected"]
