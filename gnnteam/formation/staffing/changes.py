"""How a plan differs from the last one, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from gnnteam.formation.calendar import to_units
from gnnteam.formation.staffing.hindrances import hindrance
from gnnteam.formation.staffing.plan import Assignment, Change, ChangeKind
from gnnteam.formation.staffing.rows import listed
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.rules import fold

# A plan that was saved as a table has its allocations rounded.
SAME_ALLOCATION = 1e-3


class Comparison:
    """Two plans, of which the later is for this instance."""

    def __init__(
        self, instance: Instance, last: Sequence[Assignment], rows: Sequence[Assignment]
    ) -> None:
        self._instance, self._problem = instance, instance.problem
        self._before, self._after = _by_project(last), _by_project(rows)
        self._index = {project.id: index for index, project in enumerate(self._problem.projects)}
        self._seats_of = defaultdict(list)
        for row in rows:
            self._seats_of[row.expert].append(row)

    def changes(self) -> Iterator[Change]:
        for project in self._after | self._before:
            yield from self._changes_of(self._before.get(project, []), self._after.get(project, []))

    def _changes_of(self, before: list[Assignment], after: list[Assignment]) -> Iterator[Change]:
        roles, now = {_role(row) for row in after}, {row.expert: row for row in after if row.expert}
        leaving = defaultdict(list)
        for expert, old in {row.expert: row for row in before if row.expert}.items():
            new = now.get(expert)
            if new is None or (_role(old) != _role(new) and _role(old) in roles):
                leaving[_role(old) if _role(old) in roles else None].append(old)
                continue
            del now[expert]
            if (old.start, old.end) != (new.start, new.end):
                yield _change("rescheduled", new, old, new, "the project has other dates")
            elif abs(old.allocation - new.allocation) > SAME_ALLOCATION:
                yield _change("rescheduled", new, old, new, "the seat has another allocation")
        # Somebody whose role the project does not have may be replaced in any seat.
        of_any_role = leaving.pop(None, [])
        for new in now.values():
            if olds := leaving[_role(new)] or of_any_role:
                old = olds.pop(0)
                yield _change("replaced", new, old, new, self._why_gone(old, new))
            else:
                reason = "the seat is new or was empty" if before else "the project is new"
                yield _change("added", new, None, new, reason)
        empty = [row for row in after if not row.expert]
        for old in chain(*leaving.values(), of_any_role):
            alike = (row for row in empty if _role(old) == _role(row) or _role(old) not in roles)
            if seat := next(alike, None):
                empty.remove(seat)
            yield _change("removed", seat or old, old, None, self._why_gone(old, seat))

    def _why_gone(self, old: Assignment, seat: Assignment | None) -> str:
        """``seat`` is the one that they had, as it is now."""
        if old.project not in self._index:
            return "the project is no longer planned"
        [person] = self._problem.pool.experts.find([old.expert or ""]).tolist()
        if person < 0:
            return f"{old.expert} is no longer among the experts"
        if seat is None:
            return "the project has fewer such seats"
        name, index = self._problem.name_of(person), self._index[old.project]
        units = int(to_units(seat.allocation))
        if words := hindrance(self._instance, index, person, seat.role, units):
            return words
        seats = self._seats_of[old.expert]
        if any(row.project == old.project for row in seats):
            return f"{name} takes another role on the project"
        meeting = [
            repr(row.project) for row in seats if row.start <= seat.end and seat.start <= row.end
        ]
        if meeting:
            return f"{name} is needed on {listed(meeting)}"
        return self._fault_of_old_team(index, name)

    def _fault_of_old_team(self, index: int, name: str) -> str:
        rules, people = self._instance.rules[index], np.array(list(self._instance.had[index]))
        budget, staying = rules.project.budget, people[rules.allowed[people]]
        if budget is not None and self._instance.book.prices[staying].sum() > budget:
            return f"with {name}, the team would be over its budget"
        if lacking := [rules.skills[skill] for skill in np.flatnonzero(rules.missing(staying))]:
            return f"{name} makes way, since the team would lack {listed(lacking)}"
        return f"with {name}, the team could not keep to its budget and rules"


def _change(
    kind: ChangeKind, seat: Assignment, old: Assignment | None, new: Assignment | None, reason: str
) -> Change:
    before, after = (row.expert if row else None for row in (old, new))
    return Change(
        kind, seat.project, seat.role, before, after, seat.start, seat.end, seat.allocation, reason
    )


def _role(row: Assignment) -> str:
    return fold(row.role or "")


def _by_project(rows: Sequence[Assignment]) -> dict[str, list[Assignment]]:
    grouped: dict[str, list[Assignment]] = {}
    for row in rows:
        grouped.setdefault(row.project, []).append(row)
    return grouped
