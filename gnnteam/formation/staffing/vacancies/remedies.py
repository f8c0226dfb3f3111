"""Changes that let people of the pool fill an empty seat, each with the team that it gives."""

from calendar import SATURDAY
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

import numpy as np

from gnnteam.formation.calendar import FULL_TIME, Booking, to_units
from gnnteam.formation.staffing.applying import with_allocation
from gnnteam.formation.staffing.plan import Remedy
from gnnteam.formation.staffing.rows import listed
from gnnteam.formation.staffing.solver.rules import Group
from gnnteam.formation.staffing.vacancies.hires import round_up
from gnnteam.formation.staffing.vacancies.vacancy import LONGEST_DELAY, Vacancy

Key = TypeVar("Key", bound=Hashable)

MOST_ALLOCATIONS_TRIED = 4
# Nobody would give up more for one seat.
MOST_PROJECTS_DROPPED = 2


class Remedies:
    """Finds them for one project, while the other projects keep their teams."""

    def __init__(self, vacancy: Vacancy) -> None:
        self.vacancy, self.project, self._finder = vacancy, vacancy.project, vacancy.finder()
        self._later = list(self._later_teams())

    def for_group(self, group: Group) -> Iterator[Remedy]:
        kinds = self._start, self._booking, self._project, self._allocation, self._budget
        return filter(None, (kind(group) for kind in kinds))

    def _later_teams(self) -> Iterator[tuple[int, np.ndarray]]:
        """Delays in days with their teams, until one is as full as any calendar allows.

        A project that starts on a working day is not moved to a weekend.
        """
        vacancy, rules = self.vacancy, self.vacancy.rules
        most = np.count_nonzero(vacancy.with_empty_calendars >= 0)
        filled, cuts = np.count_nonzero(vacancy.team >= 0), vacancy.around.cuts
        roles = np.array([group.having_role & rules.allowed for group in rules.groups])
        units = np.array([[group.units] for group in rules.groups])
        able = roles & (vacancy.free_now >= units)
        starts = cuts[cuts > vacancy.first]
        if self.project.start.weekday() < SATURDAY:
            weekdays = (starts - 1) % 7
            starts = np.unique(np.where(weekdays < SATURDAY, starts, starts + 7 - weekdays))
        delays = starts - vacancy.first
        for delay in delays[delays <= min(LONGEST_DELAY, cuts[-1] - vacancy.stop)].tolist():
            if filled >= most:
                return
            free = vacancy.free(vacancy.around.after_both, delay)
            able, before = roles & (free >= units), able
            if (able & ~before).any() and np.minimum(able.sum(axis=1), rules.sizes).sum() > filled:
                team = self._finder.best(free)
                if (
                    np.count_nonzero(team >= 0) > filled
                    and rules.pinned[team[team >= 0]].sum() == rules.pinned.sum()
                ):
                    filled = np.count_nonzero(team >= 0)
                    yield delay, team

    def _start(self, group: Group) -> Remedy | None:
        """The earliest start with the fullest team."""
        for delay, team in reversed(self._later):
            if self.vacancy.gains(team, group):
                start, end = (
                    day + timedelta(delay) for day in (self.project.start, self.project.end)
                )
                rules = replace(
                    self.vacancy.rules, project=replace(self.project, start=start, end=end)
                )
                text = f"start on {start}, {delay} {'day' if delay == 1 else 'days'} later"
                text += f", and end on {end}"
                rows = self.vacancy.rows(team, rules)
                return Remedy("start", self.project.id, text, rows, start=start, end=end)
        return None

    def _booking(self, group: Group) -> Remedy | None:
        vacancy, around = self.vacancy, self.vacancy.around
        team = self._team_with(group, vacancy.free(around.after_seats))
        if not vacancy.gains(team, group):
            return None
        # Equal bookings are two claims on time, so they are told apart by identity.
        bookings = self._in_the_way(team, around.bookings, around.seats, id)
        people = vacancy.problem.pool.experts.find(booking.expert for booking in bookings)
        named = [
            f"{repr(b.label) if b.label else 'the booking'} of {vacancy.problem.name_of(person)} "
            f"from {b.start} to {b.end}"
            for b, person in zip(bookings, people, strict=True)
        ]
        pins, pinning = self._pinning(booking.expert for booking in bookings)
        text, rows = f"move or cancel {listed(named, len(named))}{pinning}", vacancy.rows(team)
        remedy = Remedy("booking", self.project.id, text, rows, bookings=tuple(bookings), pins=pins)
        return remedy if bookings else None

    def _project(self, group: Group) -> Remedy | None:
        vacancy, around = self.vacancy, self.vacancy.around
        team = self._team_with(group, vacancy.unbooked)
        if not vacancy.gains(team, group):
            return None
        seats = self._in_the_way(team, around.seats, around.bookings, lambda seat: seat.label)
        projects = tuple(dict.fromkeys(seat.label for seat in seats))
        if not 1 <= len(projects) <= MOST_PROJECTS_DROPPED:
            return None
        people = vacancy.problem.pool.experts.find(dict.fromkeys(seat.expert for seat in seats))
        pins, pinning = self._pinning(seat.expert for seat in seats)
        text = (
            f"drop {listed(list(map(repr, projects)))}, or put {'them' if projects[1:] else 'it'} "
            f"off until after {self.project.end}, to free "
            f"{listed(list(map(vacancy.problem.name_of, people)))}{pinning}"
        )
        rows = vacancy.rows(team)
        return Remedy("project", self.project.id, text, rows, projects=projects, pins=pins)

    def _pinning(self, freed: Iterable[str]) -> tuple[tuple[str, ...], str]:
        """Those of the freed who have to be pinned, and the words for that."""
        ids, book = tuple(dict.fromkeys(freed)), self.vacancy.book
        wanted = [book.having_role(role) for role in self.vacancy.rival_roles]
        people = zip(ids, book.pool.experts.find(ids), strict=True)
        pins = tuple(id_ for id_, person in people if any(marks[person] for marks in wanted))
        return pins, ", and pin them to this project" if pins else ""

    def _team_with(self, group: Group, released: np.ndarray) -> np.ndarray:
        """The best team if people of this role had more time, taking as few of them as it can."""
        now = self.vacancy.free_now
        free = np.where(group.having_role, released, now)
        return self._finder.best(
            free, np.clip((np.minimum(free, group.units) - now) / group.units, 0, 1)
        )

    def _in_the_way(
        self,
        team: np.ndarray,
        movable: dict[str, list[Booking]],
        fixed: dict[str, list[Booking]],
        key: Callable[[Booking], Key],
    ) -> list[Booking]:
        """Of the ``movable``, some that have to go for this team. Those of one key go together."""
        vacancy, project = self.vacancy, self.project
        seats = np.flatnonzero((team >= 0) & (vacancy.free_now[team] < vacancy.rules.units))
        ids = vacancy.problem.pool.experts.names(team[seats])
        room = vacancy.problem.calendar.capacity[team[seats]] - vacancy.rules.units[seats]
        own = {id(s) for id_ in ids for s in vacancy.around.seats[id_] if s.label == project.id}

        def meeting(bookings: list[Booking]) -> list[Booking]:
            overlapping = (b for b in bookings if b.start <= project.end and project.start <= b.end)
            return [booking for booking in overlapping if id(booking) not in own]

        def fits(gone: set[Key]) -> bool:
            staying = ([b for b in movable[id_] if key(b) not in gone] + fixed[id_] for id_ in ids)
            return all(_peak(meeting(b)) <= most for b, most in zip(staying, room, strict=True))

        clashing = [booking for id_ in ids for booking in meeting(movable[id_])]
        gone = set(map(key, clashing))
        for booking in sorted(clashing, key=lambda booking: booking.start - booking.end):
            if fits(gone - {key(booking)}):
                gone.discard(key(booking))
        return [booking for booking in clashing if key(booking) in gone]

    def _allocation(self, group: Group) -> Remedy | None:
        """The highest share, of at least half of what was asked, that somebody has free."""
        vacancy = self.vacancy
        spare = np.unique(vacancy.free_now[group.having_role & vacancy.rules.allowed])
        spare = spare[(spare < group.units) & (2 * spare >= group.units)]
        for share in (spare[::-1][:MOST_ALLOCATIONS_TRIED] / FULL_TIME).tolist():
            rules = vacancy.book.rules_of(with_allocation(self.project, group.role, share))
            team = vacancy.finder(rules).best(vacancy.free_now)
            if vacancy.gains(team, group):
                seats = f"the {group.role} seats" if group.role else "the seats"
                text = f"lower the allocation of {seats} to {100 * share:.4g}%"
                rows = vacancy.rows(team, rules)
                return Remedy(
                    "allocation", self.project.id, text, rows, role=group.role, allocation=share
                )
        return None

    def _budget(self, group: Group) -> Remedy | None:
        vacancy, rules = self.vacancy, self.vacancy.rules
        if self.project.budget is None:
            return None
        team = vacancy.without_budget(vacancy.free_now)
        if not vacancy.gains(team, group):
            return None
        reserve = rules.going_rates.of(rules.empty(team), rules.missing(team))
        budget = round_up(vacancy.book.prices[team[team >= 0]].sum() + reserve)
        text = f"raise the budget to {budget:,.10g}"
        remedy = Remedy("budget", self.project.id, text, vacancy.rows(team), budget=budget)
        return remedy if budget > self.project.budget else None


def _peak(bookings: list[Booking]) -> int:
    """The most units that bookings take on one day."""
    return max(
        (
            int(to_units([b.allocation for b in bookings if b.start <= first.start <= b.end]).sum())
            for first in bookings
        ),
        default=0,
    )
