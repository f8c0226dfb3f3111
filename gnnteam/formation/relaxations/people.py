"""Letting more people take part: by place, load, period and name."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.relaxations.base import SINGLES_TRIED, Rule, Step, less, quoted
from gnnteam.formation.remedies import Remedy
from gnnteam.formation.request import Request

MOST_STARTS = 60


class Place(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("place", "drop the limits on place"), replace(request, where=None))


class MaxLoad(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("max-load", "drop the load limit"), replace(request, max_load=None))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        assert request.max_load is not None
        loads = solved.task.pool.numbers("load")
        for load in np.unique(loads[loads >= request.max_load])[:SINGLES_TRIED].tolist():
            remedy = Remedy("max-load", f"raise the load limit to {load + 1:g}", value=load + 1)
            yield Step(remedy, replace(request, max_load=load + 1))


class Period(Rule):
    def lifted(self, request: Request) -> Step:
        undated = replace(request, start=None, end=None, allocation=None)
        return Step(Remedy("period", "drop the period"), undated)

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """The days on which somebody becomes free, and then the shares that people have free."""
        start, end, pool = request.start, request.end, solved.task.pool
        assert start is not None
        assert end is not None
        for day in _days_of_freedom(pool, start, end):
            last = end + (day - start)
            remedy = Remedy("start", f"start on {day} and end on {last}", value=day.isoformat())
            yield Step(remedy, replace(request, start=day, end=last))
        free = np.floor(100 * pool.free_capacity(start, end) + 1e-6) / 100
        shares = np.unique(free[(free > 0) & (free < (request.allocation or 1))])
        for share in shares[::-1][:SINGLES_TRIED].tolist():
            remedy = Remedy("allocation", f"lower the allocation to {share:.0%}", value=share)
            yield Step(remedy, replace(request, allocation=share))


class ListRule(Rule):
    """A field that lists people or pairs, of whom as few as possible are taken off it."""

    field: str

    def lifted(self, request: Request) -> Step:
        return self._step(request, getattr(request, self.field))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        team = solved.best(1)[0]
        people = tree.tree(team).people if (tree := solved.outside_tree) else team
        ids = set(solved.task.pool.experts.names(people))
        broken = [item for item in getattr(request, self.field) if self.is_broken(item, ids)]
        for item in broken[:SINGLES_TRIED]:
            yield self._step(request, [item])
        if len(broken) > 1:
            yield self._step(request, broken)

    @abstractmethod
    def is_broken(self, item: Any, team: set[str]) -> bool:
        """Whether a team of these ids goes against one item of the list."""

    @abstractmethod
    def remedy(self, items: Sequence[Any]) -> Remedy:
        """Taking these items off the list."""

    def _step(self, request: Request, items: Sequence[Any]) -> Step:
        rest: dict[str, Any] = {self.field: less(getattr(request, self.field), items)}
        return Step(self.remedy(items), replace(request, **rest))


class Pins(ListRule):
    field = "with_members"

    def is_broken(self, item: str, team: set[str]) -> bool:
        return item not in team

    def remedy(self, items: Sequence[str]) -> Remedy:
        return Remedy("unpin", f"drop the inclusion of {quoted(items)}", experts=list(items))


class Exclusions(ListRule):
    field = "without"

    def is_broken(self, item: str, team: set[str]) -> bool:
        return item in team

    def remedy(self, items: Sequence[str]) -> Remedy:
        return Remedy("readmit", f"let {quoted(items)} take part", experts=list(items))


class Apart(ListRule):
    field = "apart"

    def is_broken(self, item: tuple[str, str], team: set[str]) -> bool:
        return team.issuperset(item)

    def remedy(self, items: Sequence[tuple[str, str]]) -> Remedy:
        people = list(dict.fromkeys(person for pair in items for person in pair))
        noun = "rule that parts" if len(items) == 1 else "rules that part"
        return Remedy("apart", f"drop the {noun} {quoted(people)}", experts=people)


def _days_of_freedom(pool: Pool, start: date, end: date) -> list[date]:
    """Days within a year after ``start`` on which a booking has just ended or somebody joins."""
    days = {booking.end.toordinal() + 1 for booking in pool.bookings}
    if pool.has("since"):
        joining = pool.attributes["since"].cast(pa.date32()).drop_null().unique().to_pylist()
        days.update(day.toordinal() for day in joining)
    days = {day + {6: 2, 0: 1}.get(day % 7, 0) for day in days}  # From a weekend to its Monday.
    last = start.toordinal() + min(365, (date.max - end).days)
    later = sorted(day for day in days if start.toordinal() < day <= last)
    stride = max(-(-len(later) // MOST_STARTS), 1)
    return [date.fromordinal(day) for day in later[::-1][::stride][::-1]]
