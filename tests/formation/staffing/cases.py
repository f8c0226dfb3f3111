"""Small staffing problems for tests."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from gnnteam.formation import Quota, Request
from gnnteam.formation.staffing import Booking, Project, Seat, StaffingOptions, StaffingProblem
from tests.formation.pools import make_pool


def day(number):
    return date(2031, 1, 1) + timedelta(int(number))


def project(id_, first, last, roles, skills="", allocation=1.0, priority=0, **rules):
    """``roles`` and ``skills`` are separated by spaces, and the role ``any`` is none."""
    seats = tuple(Seat(None if role == "any" else role) for role in roles.split())
    request = Request(tuple(skills.split()), **rules)
    return Project(id_, day(first), day(last), seats, request, allocation, priority)


def problem_of(people, *projects, bookings=(), fit=None, **attributes):
    """``people`` maps each id to a role and then skills, separated by spaces."""
    skills = {id_: text.partition(" ")[2] for id_, text in people.items()}
    pool = make_pool(skills, role=[text.split()[0] for text in people.values()], **attributes)
    fit = None if fit is None else np.array(fit, float)
    return StaffingProblem(
        replace(pool, rated="level" in attributes), projects, tuple(bookings), fit
    )


def teams_of(plan):
    teams = {}
    for row in plan.assignments:
        teams.setdefault(row.project, []).append(row.expert)
    return teams


def random_case(seed, people=6, projects=3, most_seats=3, pins=True):
    """A problem and options in which every kind of rule comes up by chance."""
    rng = np.random.default_rng(seed)
    ids = [f"p{number}" for number in range(people)]
    pool = make_pool(
        {id_: " ".join(skill for skill in "xyz" if rng.random() < 0.5) for id_ in ids},
        role=["Lead", "Dev", *rng.choice(["Lead", "Dev", "Dev", "Lead; Dev"], people - 2)],
        price=rng.choice(
            [0.1, 0.2, 1, 2, 3, None], people, p=[0.2, 0.2, 0.2, 0.2, 0.15, 0.05]
        ).tolist(),
        level=rng.integers(1, 4, people),
        capacity=rng.choice([1, 1, 1, 0.8, 0.5], people),
        office=np.resize(["north", "south", "west"], people),
        since=[str(day(5)) if rng.random() < 0.1 else None for _ in ids],
        until=[str(day(14)) if rng.random() < 0.1 else None for _ in ids],
    )
    bookings = [
        Booking(id_, day(first), day(first + rng.integers(6)), rng.choice([0.5, 1]), "Holiday")
        for id_, first in zip(
            rng.choice(ids, people // 2).tolist(), rng.integers(25, size=people), strict=False
        )
    ]
    made = tuple(_random_project(f"P{n}", rng, ids, most_seats, pins) for n in range(projects))
    fit = rng.random((projects, people)) ** 2
    options = StaffingOptions(price_weight=rng.choice([0, 0.7]), load_weight=rng.choice([0, 2]))
    return StaffingProblem(replace(pool, rated=True), made, tuple(bookings), fit), options


def _random_project(id_, rng, ids, most_seats, pins):
    size, first = int(rng.integers(1, most_seats + 1)), rng.integers(15)
    roles = rng.choice(["Lead", "Dev", "Dev", None], size)
    seats = tuple(Seat(role, 0.25 if rng.random() < 0.1 else None) for role in roles)
    some = rng.permutation(ids).tolist()
    offices = Quota("office", "north", 1), Quota("office", "south", size > 1, size - 1 or 1)
    chances = {
        "budget": (0.5, float(rng.choice([0.3, 1, 2.2, 4, 6]))),
        "min_level": (0.3, {"x": 2}),
        "holders": (0.2, {"y": min(size, 2)}),
        "with_members": (0.1 * pins, (some[0],)),
        "without": (0.2, (some[1],)),
        "apart": (0.3, (tuple(some[2:5]),)),
        "quotas": (0.25, offices),
    }
    rules = {name: value for name, (chance, value) in chances.items() if rng.random() < chance}
    skills = tuple(skill for skill in "xyz" if rng.random() < 0.5) + ("new",) * (rng.random() < 0.1)
    period = day(first), day(first + rng.integers(12))
    return Project(
        id_, *period, seats, Request(skills, **rules), rng.choice([0.5, 1]), rng.integers(2)
    )
