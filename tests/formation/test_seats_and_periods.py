"""Roles, periods, replacements and whole forecasts, against brute force."""

from dataclasses import replace

import numpy as np
import pytest

from gnnteam.errors import ConfigError, InfeasibleError
from gnnteam.formation import Request, form
from gnnteam.formation.calendar import Booking
from gnnteam.formation.checker import check_team
from gnnteam.formation.forecast import Forecast, UsualTeam
from gnnteam.formation.solvers import default
from tests.formation.oracle import MAXIMISED, Oracle
from tests.formation.pools import day, make_pool, random_pool, with_calendars


def random_case(seed, objective, size=7):
    rng = np.random.default_rng([seed, *objective.encode()])
    pool = with_calendars(rng, random_pool(rng, size, 3, skill_chance=0.4))
    ids = rng.permutation(pool.experts.ids).tolist()
    rules = [
        {"roles": {"lead": 1, "dev": int(rng.integers(1, 3))} | ({"art": 1} if seed % 3 else {})},
        {"start": day(4), "end": day(7), "allocation": rng.choice([0.5, 1])},
        {"with_members": tuple(ids[:2]), "replace": ids[2]},
        {"max_size": 5},
        {"budget": 12},
    ]
    chosen = {k: v for rule in rules if rng.random() < 0.35 for k, v in rule.items()}
    request = Request(pool.skills.ids, {objective: 1}, **chosen)
    usual = UsualTeam(int(rng.integers(3, 5)), {"lead": 1, "dev": 2})
    seats = UsualTeam(request.size_range[0], request.roles).seats if request.roles else usual.seats
    in_role = {role: rng.random(size) ** 2 for role in (None, "lead", "dev", "art")}
    together = {person: rng.random(size) * (np.arange(size) != person) for person in (0, 3, 4)}
    return pool, request, Forecast(rng.random(size) ** 2, seats, in_role, together, usual)


@pytest.mark.parametrize("objective", ["match", "fit", "price", "spanning-tree"])
@pytest.mark.parametrize("as_if_large", [False, True])
def test_the_best_team_is_that_of_brute_force(objective, as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr(default, "TINY_POOL", 0)
        monkeypatch.setattr(default, "search_budget", lambda problem: 150)
    sign, solved = -1 if objective in MAXIMISED else 1, 0
    for seed in range(14):
        pool, request, forecast = random_case(seed + 14 * as_if_large, objective)
        costs = Oracle(pool, request, forecast).costs()
        solved += bool(costs)
        if not costs:
            with pytest.raises(InfeasibleError):
                form(pool, request, forecast)
            continue
        best, optimum = form(pool, request, forecast, top=1).teams[0], min(costs.values())[0]
        assert sign * best.value == pytest.approx(optimum), seed
        assert as_if_large or best.status == "optimal"
        assert best.bound is None or sign * best.bound <= optimum + 1e-9
        if best.value > 0:  # The checker must measure it alike.
            limited = replace(request, limits={**request.limits, objective: best.value})
            harder = replace(
                limited, limits={**request.limits, objective: best.value * 0.999**sign}
            )
            assert not check_team(pool, limited, best, scores=forecast)
            assert check_team(pool, harder, best, scores=forecast)
    assert solved >= 5


def test_somebody_with_two_roles_fills_only_one_seat():
    roles = ["lead; dev", "art", "art", "dev"]
    pool = make_pool(dict.fromkeys("abcd", "x"), role=roles, price=[1, 1, 1, 9])
    request = Request(("x",), roles={"Lead": 1, "dev": 1, "art": 1})
    assert form(pool, request).teams[0].roles == {"a": "lead", "b": "art", "d": "dev"}
    with pytest.raises(InfeasibleError, match="2 are needed as lead or dev, but 1 of the 2 can"):
        form(pool, replace(request, without=("d",)))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"roles": {"lead": 2}}, "too few can serve as lead"),
        ({"roles": {"lead": 1}}, "the team has more people than seats"),
        ({"start": day(0), "end": day(3), "allocation": 0.6}, f"'a' is not free on {day(3)}"),
        ({"start": day(8), "end": day(10)}, "'b' joins too late or leaves too soon"),
        ({"replace": "c"}, "not exactly one person replaces the leaver"),
        ({"replace": "b", "with_members": ("a",)}, "'b' is excluded or unavailable"),
    ],
)
def test_the_checker_catches_each_broken_rule(changes, fault):
    columns = {"role": ["lead", "dev", "dev"], "until": [None, str(day(9)), None]}
    pool = make_pool({"a": "x", "b": "y", "c": ""}, **columns)
    pool = replace(pool, bookings=(Booking("a", day(3), day(5), 0.5),))
    request = Request(("x", "y"), start=day(0), end=day(2))
    [team] = form(pool, request, top=1).teams
    assert (team.free, check_team(pool, request, team)) == ({"a": 1, "b": 1}, [])
    assert check_team(pool, replace(request, **changes), team) == [fault]


def test_the_checker_catches_a_wrong_mark_and_a_skill_passed_over():
    pool = make_pool({"a": "x", "b": "y"})
    [team] = form(pool, Request(("x", "y")), top=1).teams
    assert check_team(pool, Request(("x", "y")), replace(team, inferred={"x": ["a"]}))
    lacking = replace(team, covers={"x": ["a"], "y": []}, uncovered=["y"])
    assert check_team(pool, Request(("x", "y"), {"match": 1}), lacking, scores=np.ones(2))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"start": day(0)}, "both a start and an end"),
        ({"allocation": 0.5}, "both a start and an end"),
        ({"start": day(2), "end": day(1)}, "before it starts"),
        ({"start": day(0), "end": day(1), "allocation": 50}, "give a share of full time"),
        ({"roles": {"lead": 3}, "max_size": 2}, "3 seats, more than the size allows"),
        ({"replace": "a", "with_members": ("a",)}, "both kept and replaced"),
    ],
)
def test_rules_that_make_no_sense_are_refused(rules, message):
    with pytest.raises(ConfigError, match=message):
        Request(("x",), **rules)
