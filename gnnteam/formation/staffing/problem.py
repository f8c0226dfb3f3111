"""What is to be staffed, from whom, and what makes one plan better than another."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from gnnteam.errors import ConfigError, DataError
from gnnteam.formation.algorithms.effort import check_seconds
from gnnteam.formation.calendar import FULL_TIME, MOST_ALLOCATION, Booking, Calendar, check_period
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import MOST_SEATS, Request
from gnnteam.formation.roles import Roles

MOST_PROJECTS = 10_000
MOST_SKILLS = 100
MOST_PAIRS = 25_000_000
MOST_WEIGHT = 1_000


@dataclass(frozen=True)
class Seat:
    """A place for one person.

    Attributes:
        role: what they must have in the experts' column ``role``. Without one, anybody will do.
        allocation: their share of full time, if it differs from the project's.
    """

    role: str | None = None
    allocation: float | None = None


@dataclass(frozen=True)
class Project:
    """Seats to fill from start to end, both included.

    Attributes:
        rules: the skills, levels, holders, budget, pins, exclusions, pairs to keep apart, quotas
            and limits on place and load, which mean what they do for a single team.
        allocation: the share of full time that each seat takes.
        priority: one seat of a higher number goes before any number of seats of a lower one.
    """

    id: str
    start: date
    end: date
    seats: tuple[Seat, ...]
    rules: Request = field(default_factory=Request)
    allocation: float = 1.0
    priority: float = 0.0

    def __post_init__(self) -> None:
        check_period(f"project {self.id!r}", self.start, self.end)
        if faults := self._faults():
            raise DataError(f"project {self.id!r} {faults[0]}")

    @property
    def budget(self) -> float | None:
        """The highest sum of its people's prices."""
        return self.rules.limits.get("price")

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    def allocation_of(self, seat: Seat) -> float:
        return self.allocation if seat.allocation is None else seat.allocation

    def _faults(self) -> list[str]:
        rules, size = self.rules, len(self.seats)
        faults = []
        if not 1 <= size <= MOST_SEATS:
            faults.append(f"has {size:,} seats; give 1 to {MOST_SEATS}")
        if len(rules.skills) > MOST_SKILLS:
            faults.append(f"has {len(rules.skills):,} skills; give up to {MOST_SKILLS}")
        for allocation in map(self.allocation_of, self.seats):
            if not 1 / FULL_TIME <= allocation <= MOST_ALLOCATION:
                faults.append(f"has the allocation {allocation:g}; give a share such as 0.5")
        if not math.isfinite(self.priority):
            faults.append(f"has the priority {self.priority}; give a number")
        if not (rules.min_size or 0) <= size <= rules.limits.get("size", size):
            faults.append(f"has {size} seats and another size; make them agree, or drop the size")
        if unused := sorted({*rules.objectives, *rules.limits.keys() - {"price", "size"}}):
            faults.append(f"has a rule on {unused[0]!r}, which only single teams take; drop it")
        if rules.roles or rules.start or rules.replace:
            faults.append("has roles, a period or a leaver among its rules; give seats and dates")
        wanted = [len(set(rules.with_members)), *rules.holders.values()]
        if (most := max(wanted + [quota.least for quota in rules.quotas])) > size:
            faults.append(f"has {size} seats, but a pin, quota or skill asks for {most} people")
        return faults


@dataclass(frozen=True, eq=False)
class StaffingProblem:
    """Projects, the people who can staff them, and the time that is already taken.

    Attributes:
        pool: its columns ``role``, ``capacity``, ``since``, ``until``, ``available`` and ``price``
            are used where it has them.
        bookings: any that the pool holds are moved here.
        fit: project x person, the learned probability of being on such a team.
    """

    pool: Pool
    projects: tuple[Project, ...]
    bookings: tuple[Booking, ...] = ()
    fit: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.pool.bookings:
            given = set(self.bookings)
            further = (booking for booking in self.pool.bookings if booking not in given)
            object.__setattr__(self, "bookings", (*self.bookings, *further))
            object.__setattr__(self, "pool", replace(self.pool, bookings=()))
        shape = len(self.projects), len(self.pool)
        check_size(*shape)
        for id_, count in Counter(project.id for project in self.projects).most_common(1):
            if count > 1:
                raise DataError(f"{count} projects have the id {id_!r}; give each its own")
        if self.fit is not None and not (
            self.fit.shape == shape and np.all((self.fit >= 0) & (self.fit <= 1 + 1e-6))
        ):
            raise DataError("learned fit must hold a probability for each project and expert")

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.pool, self.bookings)

    @cached_property
    def roles(self) -> Roles | None:
        """Who can fill which role, or None if nobody has any."""
        return self.pool.roles or Roles.of(self.pool.attributes)

    def having_role(self, role: str | None) -> np.ndarray:
        """Marks those who can take a seat of this role. A role that nobody has is an error."""
        if role is None:
            return np.ones(len(self.pool), bool)
        return (self.roles or self.pool.require_roles()).shares_of(role) > 0

    def name_of(self, person: int) -> str:
        """What messages call somebody: ``Name (id)``, or the id alone."""
        id_ = self.pool.experts.ids[person]
        name = self.pool.attributes["name"][person].as_py() if self.pool.has("name") else None
        return f"{name} ({id_})" if name and name != id_ else id_


@dataclass(frozen=True)
class StaffingOptions:
    """How to choose among the plans that fill the most seats, and how long to search.

    Attributes:
        fit_weight: of the sum of learned fit over the filled seats.
        price_weight: against the sum of their prices, each as a share of the highest price.
        load_weight: against the sum of squares of people's utilisation.
        time_limit: in seconds. A search that ends sooner gives the same plan every time.
        seed: for the search's random choices.
    """

    fit_weight: float = 1.0
    price_weight: float = 0.0
    load_weight: float = 0.0
    time_limit: float = 60.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_seconds(self.time_limit)
        for name in "fit", "price", "load":
            weight = getattr(self, f"{name}_weight")
            if not 0 <= weight <= MOST_WEIGHT:
                raise ConfigError(f"the weight of {name} is {weight:g}; give 0 to {MOST_WEIGHT:,}")
        if self.seed < 0:
            raise ConfigError(f"the seed is {self.seed}; give a number from 0 up")


def check_size(projects: int, people: int) -> None:
    """Refuse a problem that is too large, before its fit is computed."""
    if projects > MOST_PROJECTS:
        raise ConfigError(
            f"{projects:,} projects are more than {MOST_PROJECTS:,}; staff a shorter period"
        )
    if projects * people > MOST_PAIRS:
        raise ConfigError(
            f"{projects:,} projects times {people:,} experts is more than {MOST_PAIRS:,}; "
            "staff fewer projects at once, or use a smaller pool"
        )
