from dataclasses import replace

import numpy as np
import pytest

from experiments.formation.staffing_cases import Shape, planted
from gnnteam.data.limits import Limits
from gnnteam.errors import ConfigError, DataError, InfeasibleError
from gnnteam.formation import Quota
from gnnteam.formation.staffing import Booking, Seat, StaffingOptions, staff
from gnnteam.formation.staffing.problem import check_size
from gnnteam.formation.staffing.solver import clock, exact, moves, turns
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.local_search import LocalSearch
from gnnteam.formation.staffing.solver.rents import Rents
from gnnteam.formation.staffing.solver.state import GOALS
from tests.formation.staffing import brute_force
from tests.formation.staffing.cases import day, problem_of, project, random_case, teams_of


@pytest.fixture
def without_cp_sat(monkeypatch):
    monkeypatch.setattr(exact, "MOST_PROJECTS", 0)


@pytest.mark.parametrize("seed", range(30))
def test_a_small_plan_is_the_best_of_all(seed):
    problem, options = random_case(seed)
    best = brute_force.best(problem, options)
    if best is None:
        with pytest.raises(InfeasibleError, match="is pinned to"):
            staff(problem, options)
        return
    plan, (goals, score, most_seats) = staff(problem, options), best
    assert brute_force.goals(problem, plan.assignments) == goals
    assert brute_force.score(problem, options, plan.assignments) == pytest.approx(score, abs=1e-5)
    assert plan.score == plan.bound.score == pytest.approx(score, abs=1e-5)
    assert plan.optimal
    assert plan.bound.seats >= most_seats


@pytest.mark.usefixtures("without_cp_sat")
@pytest.mark.parametrize("seed", range(100, 108))
def test_the_search_for_large_problems_finds_the_best_plan_and_true_bounds(seed):
    problem, options = random_case(seed, pins=False)
    plan, (goals, score, most_seats) = staff(problem, options), brute_force.best(problem, options)
    assert brute_force.goals(problem, plan.assignments) == goals
    assert plan.score == pytest.approx(score, abs=1e-5)
    assert plan.bound.seats >= most_seats


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_of_rents_hold_for_what_cp_sat_finds(seed, monkeypatch):
    shape = Shape(projects=8, people=16, part_time=0.3, margin=0.1, extra=0.25 * (seed % 2))
    problem, options = planted(shape, seed), StaffingOptions(load_weight=seed // 2 / 4)
    best = staff(problem, options)
    monkeypatch.setattr(exact, "MOST_PROJECTS", 0)
    plan = staff(problem, options)
    assert best.optimal
    assert plan.filled == best.filled <= plan.bound.seats
    assert plan.bound.score >= best.score - 1e-6


def test_a_planted_plan_is_matched_and_the_same_every_time():
    problem = planted(Shape(projects=60, people=80, part_time=0.2, holidays=2, margin=0.3), seed=3)
    plan = staff(problem)
    assert not plan.empty_seats
    assert not plan.uncovered
    assert 0 <= plan.gap < 0.05
    assert staff(problem).assignments == plan.assignments


def test_the_compiled_and_the_interpreted_kernel_give_the_same_plan(monkeypatch):
    problem = planted(Shape(projects=6, people=12, margin=0.1, extra=0.5), seed=0)
    instance, plans = Instance(problem, StaffingOptions(load_weight=1)), []
    moves.take_turns.compile()
    for kernel in moves.take_turns, moves._take_turns:
        monkeypatch.setattr(turns, "take_turns", kernel)
        state, rents = instance.empty_state(), Rents(instance, instance.strict_weights)
        search = LocalSearch(instance, np.random.default_rng(0), clock.Clock(600))
        search.shake(state, rents, np.tile(search.order, 4), 0.1, GOALS, bold=True)
        plans.append(state.person.tolist())
    assert plans[0] == plans[1]
    assert max(plans[0]) >= 0


def test_with_priorities_no_empty_seat_could_be_filled_from_a_lower_one():
    shape = Shape(projects=36, people=24, needed=0, extra=0.5, priorities=3)
    problem = planted(shape, seed=0)
    plan, priority = staff(problem), {p.id: p.priority for p in problem.projects}
    assert plan.empty_seats
    for seat in plan.empty_seats:
        row = plan.assignments[seat.seat]
        held = {
            other.expert
            for other in plan.assignments
            if priority[other.project] >= priority[row.project]
            and other.start <= row.end
            and row.start <= other.end
        }
        assert held >= set(
            problem.pool.experts.names(np.flatnonzero(problem.having_role(row.role)))
        )


def test_one_seat_of_a_higher_priority_goes_before_many_of_a_lower():
    short = [project(f"short {n}", 10 * n, 10 * n + 9, "Dev", priority=1) for n in range(9)]
    plan = staff(problem_of({"a": "Dev"}, *short, project("long", 0, 89, "Dev", priority=2)))
    assert [row.project for row in plan.assignments if row.expert] == ["long"]
    assert plan.bound.seats >= 9


def test_shares_add_up_on_each_day_and_both_end_days_count():
    thirds = [project(f"P{n}", 0, 9, "Dev", allocation=1 / 3) for n in range(3)]
    assert staff(problem_of({"a": "Dev"}, *thirds, project("next", 10, 19, "Dev"))).filled == 4
    assert staff(problem_of({"a": "Dev"}, *thirds, project("next", 9, 19, "Dev"))).filled == 3


def test_a_seat_may_have_its_own_allocation():
    seats = Seat("Lead", 0.2), Seat("Dev")
    projects = [replace(project(f"P{n}", 0, 9, "any"), seats=seats) for n in range(2)]
    plan = staff(problem_of({"l": "Lead", "a": "Dev", "b": "Dev"}, *projects))
    assert [row.allocation for row in plan.assignments if row.expert == "l"] == [0.2, 0.2]


def test_a_missing_skill_leaves_a_seat_of_its_role_empty():
    people = {"l": "Lead", "java": "Dev java", "web": "Dev js", "cobol": "Dev cobol"}
    away = Booking("cobol", day(3), day(4))
    plan = staff(
        problem_of(people, project("P", 0, 9, "Lead Dev Dev", "java cobol"), bookings=[away])
    )
    assert teams_of(plan) == {"P": ["l", "java", None]}
    assert plan.uncovered == {"P": ("cobol",)}
    assert plan.empty_seats[0].skills == ("cobol",)


def test_a_partial_team_leaves_the_price_of_whom_it_lacks():
    people = {"star": "Lead", "plain": "Lead", "cheap": "Dev", "cobol": "Dev cobol"}
    plan = staff(
        problem_of(
            people,
            project("P", 0, 9, "Lead Dev", "cobol", budget=1500),
            bookings=[Booking("cobol", day(0), day(9))],
            fit=[[0.9, 0.1, 0.5, 0.5]],
            price=[900, 500, 300, 1000],
        )
    )
    assert teams_of(plan) == {"P": ["plain", None]}


def test_one_whole_team_is_better_than_two_halves():
    projects = [project(name, 0, 9, "Dev Dev") for name in "PQ"]
    plan = staff(problem_of({"a": "Dev", "b": "Dev"}, *projects, fit=[[0.9, 0.2], [0.1, 0.9]]))
    assert teams_of(plan) == {"P": ["a", "b"], "Q": [None, None]}


@pytest.mark.parametrize(
    ("weights", "expected"), [({}, "aa"), ({"price_weight": 1}, "bb"), ({"load_weight": 1}, "ab")]
)
def test_price_and_even_load_can_outweigh_fit(weights, expected):
    projects = project("P", 0, 9, "Dev"), project("Q", 10, 19, "Dev")
    fit = [[0.6, 0.4], [0.5, 0.4]]
    problem = problem_of({"a": "Dev", "b": "Dev"}, *projects, fit=fit, price=[900, 300])
    plan = staff(problem, StaffingOptions(**weights))
    assert "".join(row.expert for row in plan.assignments) == expected


def test_limits_on_place_and_load_hold():
    rules = {"where": Limits(regions=("Leeds",)), "max_load": 2}
    people, columns = dict.fromkeys("abc", "Dev"), {"location": ["Leeds", "York", "Leeds"]}
    plan = staff(
        problem_of(people, project("P", 0, 9, "Dev Dev", **rules), load=[2, 0, 1], **columns)
    )
    assert teams_of(plan) == {"P": ["c", None]}
    assert plan.empty_seats[0].remedies[-1].hire.attributes == {"location": "Leeds"}


@pytest.mark.usefixtures("without_cp_sat")
def test_a_pin_goes_before_any_priority():
    projects = project("P", 0, 9, "Dev", with_members=("a",)), project("Q", 0, 9, "Dev", priority=9)
    assert teams_of(staff(problem_of({"a": "Dev"}, *projects))) == {"P": ["a"], "Q": [None]}


def test_a_search_that_runs_out_of_time_says_so_and_keeps_every_rule(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(clock, "monotonic", lambda: next(ticks) / 100)
    problem = planted(Shape(projects=60, people=60, extra=0.2, priorities=2), seed=0)
    for limit in 0.01, 0.3, 3:
        plan = staff(problem, StaffingOptions(time_limit=limit))
        assert plan.timed_out
        assert not plan.optimal
        assert plan.filled > 200
        assert plan.seconds < limit + 1


@pytest.mark.parametrize(
    ("projects", "error", "message"),
    [
        (
            [project("P", 0, 9, "Deb")],
            DataError,
            "'P': nobody has the role 'Deb' .did you mean 'Dev'",
        ),
        ([project("P", 0, 9, "Dev", without=("z",))], DataError, "'P': no expert has the id 'z'"),
        (
            [project("P", 0, 9, "Dev", budget=5)],
            DataError,
            "'P': the experts have no column 'price'",
        ),
        ([project("P", 0, 9, "Dev", "x", min_level={"x": 2})], ConfigError, "needs levels"),
        ([project("P", 0, 9, "Lead", with_members=("a",))], InfeasibleError, "none of its roles"),
        (
            [project(name, 0, 9, "Dev", with_members=("a",)) for name in "PQ"],
            InfeasibleError,
            "a is pinned to project 'Q', but also to 'P'",
        ),
        (
            [project("P", 0, 9, "any", quotas=(Quota("role", "Dev", 1), Quota("role", "Lead", 1)))],
            DataError,
            "quotas on role need 2 of 1 seats",
        ),
        ([project("P", 0, 9, "Dev")] * 2, DataError, "2 projects have the id 'P'"),
        ([], DataError, "no projects"),
    ],
)
def test_bad_input_is_named(projects, error, message):
    with pytest.raises(error, match=message):
        staff(problem_of({"a": "Dev x", "b": "Lead"}, *projects))


def test_what_is_too_large_or_contradictory_is_refused_at_once():
    with pytest.raises(ConfigError, match="more than 25,000,000"):
        check_size(5_001, 5_000)
    with pytest.raises(DataError, match="has 101 seats"):
        project("P", 0, 9, "Dev " * 101)
    with pytest.raises(DataError, match="ends on"):
        project("P", 9, 0, "Dev")
    with pytest.raises(DataError, match="asks for 2 people"):
        project("P", 0, 9, "Dev", "x", holders={"x": 2})
