from dataclasses import replace

import pyarrow as pa
import pytest

from experiments.formation.staffing_cases import Shape, planted, with_leaver
from gnnteam.formation.staffing import Assignment, StaffingOptions, staff
from gnnteam.formation.staffing.solver import exact
from tests.formation.staffing import brute_force
from tests.formation.staffing.cases import day, problem_of, project, random_case

PEOPLE = {"a": "Dev x", "b": "Dev x y", "c": "Dev y"}


def summary(plan):
    return [(c.kind, c.project, c.before, c.after, c.reason) for c in plan.changes]


def seat(project_id, expert, role="Dev"):
    return Assignment(project_id, role, expert, day(0), day(9))


@pytest.mark.parametrize("most_for_cp_sat", [40, 0])
@pytest.mark.parametrize("seed", range(300, 308))
def test_after_a_leaver_as_many_stay_as_in_any_plan(seed, most_for_cp_sat, monkeypatch):
    problem, options = random_case(seed, pins=False)
    last = staff(problem, options).assignments
    leaver = next((row.expert for row in last if row.expert), "p0")
    problem = with_leaver(problem, leaver)
    monkeypatch.setattr(exact, "MOST_PROJECTS", most_for_cp_sat)
    plan, (goals, _, _) = staff(problem, options, last), brute_force.best(problem, options, last)
    assert brute_force.goals(problem, plan.assignments, last)[:-2] == goals[:-2]
    taken_off = [change for change in plan.changes if change.before]
    assert len(taken_off) == sum(row.expert is not None for row in last) - goals[-3]


def test_the_same_inputs_change_nothing_whatever_the_weights():
    problem = planted(Shape(projects=45, people=40, extra=0.1), seed=0)
    last = staff(problem).assignments
    assert staff(problem, StaffingOptions(price_weight=9, seed=5), last).changes == ()


def test_many_new_projects_get_as_good_teams_as_the_old_ones_leave():
    problem = planted(Shape(projects=60, people=80), seed=0)
    first = staff(problem)
    plan = staff(problem, last=first.assignments[:60])
    assert {change.kind for change in plan.changes} == {"added"}
    assert plan.score > 0.98 * first.score


def test_a_leaver_moves_a_second_person_only_if_the_seat_needs_them():
    projects = project("P", 0, 9, "Dev", "x"), project("Q", 0, 9, "Dev", "y")
    problem = problem_of(PEOPLE, *projects, until=pa.array([str(day(4)), None, None]))
    assert summary(staff(problem, last=[seat("P", "a"), seat("Q", "c")])) == [
        ("replaced", "P", "a", "b", "the last day of a is 2031-01-05")
    ]
    assert summary(staff(problem, last=[seat("P", "a"), seat("Q", "b")])) == [
        ("replaced", "P", "a", "b", "the last day of a is 2031-01-05"),
        ("replaced", "Q", "b", "c", "b is needed on 'P'"),
    ]


def test_a_delay_a_new_project_and_a_dropped_one_are_listed():
    problem = problem_of(PEOPLE, project("P", 5, 14, "Dev", "x"), project("new", 0, 9, "Dev", "x"))
    assert summary(staff(problem, last=[seat("P", "a"), seat("old", "c")])) == [
        ("rescheduled", "P", "a", "a", "the project has other dates"),
        ("added", "new", None, "b", "the project is new"),
        ("removed", "old", "c", None, "the project is no longer planned"),
    ]


def test_rows_without_a_role_or_with_a_stranger_are_understood():
    problem = problem_of(PEOPLE, project("P", 0, 9, "Dev Dev"), fit=[[0.9, 0.5, 0.1]])
    last = [seat("P", "c", role=None), replace(seat("P", "gone"), role="Tester")]
    assert summary(staff(problem, last=last)) == [
        ("replaced", "P", "gone", "a", "gone is no longer among the experts")
    ]
