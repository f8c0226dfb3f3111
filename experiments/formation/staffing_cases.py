"""Made-up staffing problems, in which a plan that fills every seat is planted."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary
from gnnteam.formation import Pool, Request
from gnnteam.formation.staffing import Booking, Project, Seat, StaffingProblem

FIRST_DAY = date(2031, 1, 1)
ROLES = np.array(["Lead", "Developer", "Designer"])
PRACTICES = 5


@dataclass(frozen=True)
class Shape:
    """What kind of problem to make.

    Attributes:
        busy: the share of all time that the planted plan takes at its peak.
        team: the role of each seat, as an index of ``ROLES``.
        skills, held, needed: how many there are, a person holds and a project needs.
        part_time: the share of people, and of projects, that are part-time.
        second_role: the share of people who have one.
        holidays: the weeks off per person and year, which avoid the planted plan.
        margin: a budget's excess over the price of the planted team, if there are budgets.
        extra: further projects, for which nobody is set aside, as a share of the planted ones.
        priorities: the number of different ones.
    """

    projects: int = 260
    people: int = 300
    days: int = 365
    busy: float = 0.84
    team: tuple[int, ...] = (0, 1, 1, 2)
    skills: int = 25
    held: int = 3
    needed: int = 4
    part_time: float = 0.0
    second_role: float = 0.0
    holidays: int = 0
    margin: float | None = None
    extra: float = 0.0
    priorities: int = 1


def planted(shape: Shape, seed: int) -> StaffingProblem:
    """A project needs skills of the team planted on it. Learned fit knows nothing of that team."""
    rng = np.random.default_rng(seed)
    pool, holds, roles = _people(shape, rng)
    capacity, prices = pool.numbers("capacity"), pool.numbers("price")
    shares = np.where(rng.random(shape.projects) < shape.part_time, 0.5, 1.0)
    starts, stops = _periods(shape, shares, np.floor(2 * capacity).sum() / 2, rng)
    free = np.tile(capacity, (shape.days, 1))
    projects = []
    for index in np.argsort(starts, kind="stable"):
        days, team = slice(starts[index], stops[index]), []
        for role in shape.team:
            able = np.flatnonzero((roles == role) & (free[days].min(axis=0) >= shares[index]))
            if len(able := np.setdiff1d(able, team)):
                team.append(rng.choice(able))
        if not team:
            continue
        free[days, team] -= shares[index]
        known = rng.permutation(np.flatnonzero(holds[:, team].any(axis=1)))[: shape.needed]
        budget = None if shape.margin is None else round(prices[team].sum() * (1 + shape.margin))
        projects.append(
            Project(
                f"P{len(projects):04}",
                _day(starts[index]),
                _day(stops[index] - 1),
                tuple(Seat(str(role)) for role in ROLES[roles[team]]),
                Request(tuple(pool.skills.names(known)), budget=budget),
                float(shares[index]),
                int(rng.integers(shape.priorities)),
            )
        )
    for index in rng.choice(len(projects), round(shape.extra * len(projects)), replace=False):
        projects.append(replace(projects[index], id=f"P{len(projects):04}"))
    bookings = _holidays(shape, free == capacity, pool, rng)
    return StaffingProblem(pool, tuple(projects), bookings, _fit(projects, pool, holds, rng))


def with_leaver(problem: StaffingProblem, expert: str) -> StaffingProblem:
    """The same problem, in which one person is no longer available."""
    stays = np.array(problem.pool.experts.ids) != expert
    return replace(problem, pool=problem.pool.with_numbers("available", stays))


def _day(number: int) -> date:
    return FIRST_DAY + timedelta(int(number))


def _people(shape: Shape, rng: np.random.Generator) -> tuple[Pool, np.ndarray, np.ndarray]:
    """Some skills are far commoner than others, and people lean to those of their practice."""
    count = shape.people
    roles = np.resize(shape.team, count)
    own = np.arange(shape.skills)[:, None] % PRACTICES == rng.integers(PRACTICES, size=count)
    appeal = np.log(1 + 5 * own) - np.log(np.arange(shape.skills) + 2)[:, None]
    appeal += rng.gumbel(size=appeal.shape)
    holds = appeal >= np.sort(appeal, axis=0)[-shape.held]
    second = np.where(rng.random(count) < shape.second_role, rng.choice(shape.team, count), roles)
    ids = tuple(f"E{person:04}" for person in range(count))
    table = {
        "id": ids,
        "role": [sorted({*pair}) for pair in zip(ROLES[roles], ROLES[second], strict=True)],
        "price": 50.0 * rng.integers(10, 23, count),
        "capacity": np.where(rng.random(count) < shape.part_time, rng.choice([0.5, 0.8], count), 1),
    }
    skills = FoldedVocabulary(tuple(f"skill {skill}" for skill in range(shape.skills)))
    return (
        Pool(Vocabulary(ids), skills, csr_array(holds.astype(float)), pa.table(table)),
        holds,
        roles,
    )


def _periods(
    shape: Shape, shares: np.ndarray, supply: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """First days and days after the last, stretched until the peak is as busy as asked."""
    places, lengths = rng.random(shape.projects), rng.uniform(1, 3, shape.projects)
    for stretch in np.arange(1, shape.days / 3, 0.25):
        days = np.rint(stretch * lengths).astype(int)
        starts = (places * (shape.days - days + 1)).astype(int)
        steps = np.bincount(np.append(starts, starts + days), np.append(shares, -shares))
        if steps.cumsum().max() * len(shape.team) >= shape.busy * supply:
            break
    return starts, starts + days


def _holidays(
    shape: Shape, idle: np.ndarray, pool: Pool, rng: np.random.Generator
) -> tuple[Booking, ...]:
    bookings = []
    for person, id_ in enumerate(pool.experts.ids if shape.holidays else ()):
        weeks = np.flatnonzero(idle[: shape.days // 7 * 7, person].reshape(-1, 7).all(axis=1))
        for week in rng.permutation(weeks)[: shape.holidays * shape.days // 365]:
            bookings.append(Booking(id_, _day(7 * week), _day(7 * week + 6), label="Holiday"))
    return tuple(bookings)


def _fit(
    projects: list[Project], pool: Pool, holds: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Like a model's chances: most go to a few people, whom many projects want at once."""
    renown = rng.normal(size=len(pool))
    fit = np.empty((len(projects), len(pool)), np.float32)
    for row, project in zip(fit, projects, strict=True):
        matches = holds[pool.skills.find(project.rules.skills)].sum(axis=0)
        odds = np.exp(matches + renown + rng.normal(size=len(pool)))
        row[:] = 1 - np.exp(-len(project.seats) * odds / odds.sum())
    return fit
