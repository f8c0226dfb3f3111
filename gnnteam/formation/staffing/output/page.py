"""A plan as one HTML page that needs no other file and runs no script."""

from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gnnteam.formation.calendar import FULL_TIME, Booking
from gnnteam.formation.staffing.output.empty_seats import empty_seat_groups, shortages
from gnnteam.formation.staffing.output.timeline import Axis, Bar
from gnnteam.formation.staffing.plan import Assignment
from gnnteam.pages import write_page

if TYPE_CHECKING:
    from gnnteam.formation.staffing.output.result import StaffingPlan

# Up to this many projects or people, their sections start unfolded.
_UNFOLDED = 15
_UNFOLDED_PEOPLE = 150
_IDLE_NAMED = 100


def write_plan_page(plan: "StaffingPlan", path: Path) -> None:
    page = _Page(plan)
    write_page(
        path,
        "staffing.html",
        plan=plan,
        periods=page.periods,
        projects=page.projects(),
        roles=page.roles(),
        overall=page.days.share(np.arange(len(page.pool))),
        empty_seats=page.empty_seats,
        shortages=shortages(plan),
        project_links=page.project_links,
        person_links=page.person_links,
        unfold_projects=len(plan.projects) <= _UNFOLDED,
        unfold_people=len(page.person_links) <= _UNFOLDED_PEOPLE,
    )


class _Page:
    """Anchors are numbers, so that no id has to be made safe for an address."""

    def __init__(self, plan: "StaffingPlan") -> None:
        self.plan, self.pool, self.axis = plan, plan.problem.pool, Axis(*plan.period)
        self.periods, self.empty_seats = self.axis.periods(), empty_seat_groups(plan)
        self.days = plan.utilisation.days(*plan.period)
        self.project_links = {id_: f"project-{n}" for n, id_ in enumerate(plan.teams)}
        self.bars = self._bars_of_people()
        self.person_links = {id_: f"person-{n}" for n, id_ in enumerate(self.bars)}

    def projects(self) -> list[dict[str, Any]]:
        """In order of their start."""
        seats, empty = defaultdict(list), defaultdict(list)
        for group in self.empty_seats:
            empty[group.project].append(group)
        for seat in self.plan.seats:
            seats[seat["project"]].append(seat)
        rows = []
        for row in sorted(self.plan.projects, key=lambda row: (row["start"], row["end"])):
            kind = "planned" if row["filled"] == row["seats"] else "short"
            team = seats[row["id"]]
            names = "; ".join(seat["name"] or seat["expert"] for seat in team if seat["expert"])
            bars = self.axis.place([Bar(kind, names or "nobody", row["start"], row["end"])])
            rows.append(row | {"bars": bars, "team": team, "empty": empty[row["id"]]})
        return rows

    def roles(self) -> list[dict[str, Any]]:
        """Each role's utilisation by period, its people with work or leave, and the others."""
        by_period = [self.plan.utilisation.days(each.start, each.end) for each in self.periods]
        has_bars = np.zeros(len(self.pool), bool)
        has_bars[self.pool.experts.find(self.bars)] = True
        rows = []
        for role, people in self._people_by_role().items():
            people = people[has_bars[people] | (self.days.available[people] > 1e-9)]
            busy = [self._person(person) for person in people[has_bars[people]].tolist()]
            idle = self.pool.experts.names(people[~has_bars[people]])
            if len(people):
                rows.append(
                    {
                        "name": role,
                        "count": len(people),
                        "share": self.days.share(people),
                        "shares": [days.share(people) for days in by_period],
                        "people": sorted(busy, key=lambda person: -(person["share"] or 0)),
                        "idle": idle[:_IDLE_NAMED],
                        "more_idle": max(len(idle) - _IDLE_NAMED, 0),
                    }
                )
        return rows

    def _people_by_role(self) -> dict[str, np.ndarray]:
        """Somebody with several roles counts in their main one."""
        roles = self.pool.roles
        if roles is None:
            return {"Everybody": np.arange(len(self.pool))}
        has_role = roles.shares.sum(axis=0) > 0
        main = np.where(has_role, roles.shares.argmax(axis=0), len(roles.names))
        names = *roles.names.ids, "No role"
        return {name: np.flatnonzero(main == number) for number, name in enumerate(names)}

    def _person(self, person: int) -> dict[str, Any]:
        id_, calendar = self.pool.experts.ids[person], self.plan.utilisation.calendar
        since, until, day = calendar.since[person], calendar.until[person], date.fromordinal
        away = []
        if since > self.axis.start.toordinal():
            away.append(Bar("away", f"joins on {day(since)}", self.axis.start, day(since - 1)))
        if until < self.axis.end.toordinal():
            away.append(Bar("away", f"leaves on {day(until)}", day(until + 1), self.axis.end))
        return {
            "id": id_,
            "capacity": calendar.capacity[person] / FULL_TIME,
            "share": self.days.share(person),
            "bars": self.axis.place([*self.bars[id_], *away]),
        }

    def _bars_of_people(self) -> dict[str, list[Bar]]:
        bars = defaultdict(list)
        for seat in self.plan.assignments:
            if seat.expert:
                link = self.project_links[seat.project]
                bars[seat.expert].append(_bar("planned", seat.project, seat, link))
        for kind, bookings in ("booked", self.plan.work), ("leave", self.plan.leave):
            for each in bookings:
                if each.start <= self.axis.end and each.end >= self.axis.start:
                    bars[each.expert].append(_bar(kind, each.label or kind, each))
        return dict(bars)


def _bar(kind: str, label: str, time: Assignment | Booking, link: str = "") -> Bar:
    share = "" if time.allocation == 1 else f" {time.allocation:.0%}"
    return Bar(kind, label + share, time.start, time.end, link)
