"""A project with empty seats, in the plan around it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np

from gnnteam.formation.calendar import Booking, Calendar
from gnnteam.formation.staffing.plan import Assignment
from gnnteam.formation.staffing.rows import rows_of
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.one_team import TeamFinder
from gnnteam.formation.staffing.solver.rules import Group, Reserve, TeamRules, fold

LONGEST_DELAY = 365


class Commitments:
    """Everybody's bookings and seats, and the time that those leave.

    Attributes:
        cuts: the days on which anybody's free time can change.
        after_bookings, after_seats, after_both: period x person, the free units.
        empty: the plan's empty seats.
        bookings, seats: those of each person. A seat is a booking with its project as the label.
    """

    def __init__(self, instance: Instance, rows: Sequence[Assignment]) -> None:
        pool, calendar = instance.problem.pool, instance.problem.calendar
        seats = [
            Booking(row.expert, row.start, row.end, row.allocation, row.project)
            for row in rows
            if row.expert is not None
        ]
        self.empty = [row for row in rows if row.expert is None]
        first = instance.cuts[0]
        last = min(instance.cuts[-1] + LONGEST_DELAY, date.max.toordinal() + 1)
        days = instance.cuts, calendar.starts, calendar.ends + 1, calendar.since, calendar.until + 1
        self.cuts = np.unique(np.concatenate([*days, [last]]).clip(first, last))
        self.after_bookings = calendar.free_units(self.cuts)
        self.after_seats = Calendar(pool, seats).free_units(self.cuts)
        self.after_both = Calendar(pool, [*calendar.bookings, *seats]).free_units(self.cuts)
        self.bookings, self.seats = _by_expert(calendar.bookings), _by_expert(seats)

    def periods(self, first: int, stop: int) -> slice:
        """Those that meet the days from ``first`` up to ``stop``."""
        return slice(self.cuts.searchsorted(first, "right") - 1, self.cuts.searchsorted(stop))


class Vacancy:
    """One project's team, and what other teams it could have had while the rest stay as they are.

    Attributes:
        team: the person in each seat, or -1.
        first, stop: its first day, and the one after its last.
    """

    def __init__(
        self, instance: Instance, index: int, team: np.ndarray, around: Commitments
    ) -> None:
        self.problem, self.book, self.rules = instance.problem, instance.book, instance.rules[index]
        self.instance, self.index = instance, index
        self.project, self.team, self.around = self.rules.project, team, around
        self.first, self.stop = self.project.start.toordinal(), self.project.end.toordinal() + 1
        self._fit = None if self.problem.fit is None else self.problem.fit[index]

    def empty_seats(self) -> Iterator[tuple[int, Group]]:
        for group in self.rules.groups:
            yield from ((seat, group) for seat in group.seats if self.team[seat] < 0)

    @cached_property
    def skills(self) -> dict[int, list[int]]:
        """For each empty seat, the skills that it has to bring: those commonest in its role."""
        rules, brings = self.rules, {seat: list[int]() for seat, _ in self.empty_seats()}
        for skill, missing in enumerate(rules.missing(self.team)):
            choices = [
                (-rules.holds[skill][group.having_role].mean(), len(brings[seat]), seat)
                for group, suits in zip(rules.groups, rules.suits[:, skill], strict=True)
                for seat in group.seats
                if missing and suits and seat in brings
            ]
            for *_, seat in sorted(choices)[:missing]:
                brings[seat].append(skill)
        return brings

    def free(self, table: np.ndarray, delay: int = 0) -> np.ndarray:
        """Each person's least free time in a table that counts seats, without this project's."""
        periods = self.around.periods(self.first + delay, self.stop + delay)
        free, people = table[periods].min(axis=0), self.team[self.team >= 0]
        own = self.around.cuts[periods, None] < self.stop
        free[people] = (table[periods, people] + own * self.rules.units[self.team >= 0]).min(axis=0)
        return free

    @cached_property
    def free_now(self) -> np.ndarray:
        return self.free(self.around.after_both)

    @cached_property
    def unbooked(self) -> np.ndarray:
        """Each person's free time if there were no other projects."""
        return self.around.after_bookings[self.around.periods(self.first, self.stop)].min(axis=0)

    def finder(self, rules: TeamRules | None = None) -> TeamFinder:
        fit = np.zeros(len(self.book.prices)) if self._fit is None else self._fit
        return TeamFinder(rules or self.rules, self.team, fit, self.book.prices)

    @cached_property
    def with_empty_calendars(self) -> np.ndarray:
        """The fullest team if nobody had a booking or another project."""
        return self.finder().best(self.problem.calendar.capacity)

    def without_budget(self, free: np.ndarray) -> np.ndarray:
        """The fullest team at any price: with its present people if it can, and then cheapest."""
        limits = {name: most for name, most in self.project.rules.limits.items() if name != "price"}
        project = replace(self.project, rules=replace(self.project.rules, limits=limits))
        nothing = Reserve(*(0 * part for part in self.rules.reserve))
        prices = np.nan_to_num(self.book.prices)
        finder = self.finder(replace(self.rules, project=project, reserve=nothing))
        cost = 0.5 + 0.25 * prices / (prices.max() or 1)
        cost[self.team[self.team >= 0]] = 0
        return finder.best(free, cost)

    @cached_property
    def rival_roles(self) -> set[str | None]:
        """Those of other projects' empty seats at this time, which could get a freed person."""
        project = self.project
        meeting = (
            r for r in self.around.empty if r.start <= project.end and project.start <= r.end
        )
        return {row.role and fold(row.role) for row in meeting if row.project != project.id}

    def gains(self, team: np.ndarray, group: Group) -> bool:
        """Whether a team fills more seats in this group and in all, with everybody pinned."""
        more = (team >= 0).astype(int) - (self.team >= 0)
        has_pins = self.rules.pinned[team[team >= 0]].sum() == self.rules.pinned.sum()
        return bool(has_pins and more[group.seats].sum() > 0 and more.sum() > 0)

    def rows(self, team: np.ndarray, rules: TeamRules | None = None) -> tuple[Assignment, ...]:
        return rows_of(self.book, rules or self.rules, team, self._fit)

    def describe_skill(self, skill: int) -> str:
        level = self.rules.min_levels[skill]
        return self.rules.skills[skill] + ("" if level is None else f" at level {level:g}")


def _by_expert(bookings: Sequence[Booking]) -> dict[str, list[Booking]]:
    grouped = defaultdict(list)
    for booking in bookings:
        grouped[booking.expert].append(booking)
    return grouped
