from dataclasses import replace

import pytest

from gnnteam.formation import Quota
from gnnteam.formation.checker.plans import PlanChecker, check_plan
from gnnteam.formation.staffing import Assignment, Booking, staff
from tests.formation.staffing.cases import day, problem_of, project

PEOPLE = {"l": "Lead", "a": "Dev x", "b": "Dev y", "c": "Dev"}
COLUMNS = {"price": [5, 3, 4, 1], "level": [1, 2, 3, 1], "office": ["n", "n", "s", "w"]}


def faults(team, rules=None, bookings=(), **columns):
    work = project("P", 0, 9, "Lead Dev Dev", **rules or {})
    pool = problem_of(PEOPLE, **COLUMNS, **columns).pool
    rows = [
        Assignment("P", seat.role, None if id_ == "-" else id_, work.start, work.end)
        for seat, id_ in zip(work.seats, team, strict=True)
    ]
    return PlanChecker(pool).faults([work], bookings, rows)


@pytest.mark.parametrize(
    ("good", "bad", "given", "fault"),
    [
        ("lab", "cab", {}, "lacks the role"),
        ("lab", "laz", {}, "not in the pool"),
        ("lab", "laa", {"capacity": [2] * 4}, "two seats"),
        ("lbc", "lab", {"capacity": [1, 0.9, 1, 1]}, "overbooked on 2031-01-01"),
        ("lbc", "lab", {"bookings": [Booking("a", day(9), day(12), 0.1)]}, "on 2031-01-10"),
        ("lbc", "lab", {"since": [None, str(day(1)), str(day(0)), None]}, "not employed"),
        ("lbc", "lab", {"until": [None, str(day(8)), str(day(9)), None]}, "not employed"),
        ("lbc", "lab", {"available": [True, False, None, True]}, "unavailable"),
        ("lc-", "lbc", {"rules": {"skills": "x"}}, "too few holders"),
        ("lc-", "-bc", {"rules": {"skills": "x"}}, "too few holders"),
        ("la-", "lab", {"rules": {"skills": "x", "min_level": {"*": 3}}}, "too few holders"),
        ("la-", "lab", {"rules": {"skills": "x", "holders": {"X": 2}}}, "too few holders"),
        ("lac", "lbc", {"rules": {"budget": 9}}, "over its budget"),
        ("-ac", "-bc", {"rules": {"budget": 9}}, "leaves too little"),
        ("lc-", "la-", {"rules": {"skills": "y", "budget": 11}}, "leaves too little"),
        ("lab", "lbc", {"rules": {"with_members": ("a",)}}, "is missing"),
        ("lbc", "lab", {"rules": {"without": ("a",)}}, "excluded"),
        ("lac", "lab", {"rules": {"apart": (("a", "b"),)}}, "together"),
        ("lbc", "lab", {"rules": {"quotas": (Quota("office", "n", 0, 1),)}}, "is missed"),
        ("la-", "lac", {"rules": {"quotas": (Quota("office", "s", 1),)}}, "is missed"),
        (
            "lb-",
            "la-",
            {"rules": {"quotas": (Quota("office", "s", 1), Quota("office", "w", 1))}},
            "cannot all be met",
        ),
    ],
)
def test_each_broken_rule_is_found(good, bad, given, fault):
    assert faults(good, **given) == []
    assert fault in "; ".join(faults(bad, **given))


def test_what_a_plan_says_of_itself_is_checked():
    problem = problem_of(PEOPLE, project("P", 0, 9, "Dev", "x y"))
    plan = staff(problem)
    assert check_plan(problem, plan) == []
    for wrong in {"uncovered": {}}, {"empty_seats": ()}, {"assignments": ()}, {"score": 9}:
        assert check_plan(problem, replace(plan, **wrong))
