"""A staffing plan: who takes which seat, what stays empty and why, and what has changed."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from gnnteam.formation.calendar import Booking

Cause = Literal["nobody", "booked", "taken", "skills", "budget", "rules", "time"]
ChangeKind = Literal["added", "removed", "replaced", "rescheduled"]


@dataclass(frozen=True)
class Assignment:
    """A seat and who takes it, if anybody.

    Attributes:
        covers: the project's skills that this person holds at the level asked for.
        inferred: those of them that are inferred from past teams, and not declared.
    """

    project: str
    role: str | None
    expert: str | None
    start: date
    end: date
    allocation: float = 1.0
    covers: tuple[str, ...] = ()
    fit: float | None = None
    price: float | None = None
    inferred: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hire:
    """A person who would fill a seat, if free for its period and allocation.

    Attributes:
        skills: each skill that they need, with its level if one is asked for.
        price: the most that the budget leaves for them, if there is a budget.
        attributes: values in the experts' columns that a quota calls for.
    """

    role: str | None
    start: date
    end: date
    allocation: float
    skills: dict[str, float | None] = field(default_factory=dict)
    price: float | None = None
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Remedy:
    """A change to the inputs that fills an empty seat. Every field that is set belongs to it.

    Attributes:
        text: the change in words.
        team: the project's seats after the change. No other project's team need change.
        start, end: the project's new period.
        bookings: those to cancel or move.
        projects: those to drop or postpone.
        budget: the project's new budget.
        pins: people to pin to the project, since another's empty seat could get them instead.
        role, allocation: the project's seats of this role take no more than this.
    """

    kind: Literal["start", "booking", "project", "allocation", "budget", "hire"]
    project: str
    text: str
    team: tuple[Assignment, ...]
    start: date | None = None
    end: date | None = None
    bookings: tuple[Booking, ...] = ()
    projects: tuple[str, ...] = ()
    budget: float | None = None
    role: str | None = None
    allocation: float | None = None
    hire: Hire | None = None
    pins: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class EmptySeat:
    """Why a seat is empty, and what would fill it.

    Attributes:
        seat: its index in the plan's ``assignments``.
        cause: ``nobody`` of the role, or with a skill that it must bring, is employed then with
            that capacity; all who are, are ``booked``, or ``taken`` by other projects; those who
            are free lack its mix of ``skills``, are beyond the ``budget`` or break other ``rules``;
            or the search ran out of ``time``.
        reason: the cause in words.
        skills: those that the team lacks, and that whoever takes this seat has to bring.
        remedies: alternatives, each of which is enough.
    """

    seat: int
    project: str
    role: str | None
    cause: Cause
    reason: str
    skills: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()


@dataclass(frozen=True)
class Change:
    """How a seat differs from the last plan.

    Attributes:
        kind: somebody is ``added``, ``removed`` or ``replaced``, or stays and is ``rescheduled``.
        before, after: who had the seat, and who has it now.
        start, end, allocation: of the seat as it is now or, if it is gone, as it was.
    """

    kind: ChangeKind
    project: str
    role: str | None
    before: str | None
    after: str | None
    start: date
    end: date
    allocation: float
    reason: str


@dataclass(frozen=True)
class Bound:
    """What no plan can beat.

    Attributes:
        seats: no plan fills more seats.
        score: no plan that is as good in all that comes before the score has a higher one.
    """

    seats: int
    score: float


@dataclass(frozen=True)
class Plan:
    """The seats of all projects. An independent check has found that it keeps every rule.

    Attributes:
        assignments: a row per seat, in the order of the projects and of their seats.
        uncovered: for each project that lacks any, the skills with too few holders on its team.
        changes: against the last plan, or ``None`` if none was given.
        score: the weighted fit, less price and uneven load.
        gap: how far the score may be from the best, as a share of the size of its parts.
        optimal: whether it is proven that no plan is better.
        timed_out: whether the time limit cut the search short.
        notes: warnings about the inputs.
    """

    assignments: tuple[Assignment, ...]
    empty_seats: tuple[EmptySeat, ...]
    uncovered: dict[str, tuple[str, ...]]
    changes: tuple[Change, ...] | None
    score: float
    bound: Bound
    gap: float
    optimal: bool
    timed_out: bool
    seconds: float
    notes: tuple[str, ...] = ()

    @property
    def filled(self) -> int:
        return len(self.assignments) - len(self.empty_seats)
