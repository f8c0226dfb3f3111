"""Empty seats, grouped as the command's text and the page both show them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from gnnteam.formation.staffing.plan import EmptySeat, Plan

_SKILLS_NAMED = 5


@dataclass
class EmptySeats:
    """The empty seats of one project and role that have the same reason and remedies."""

    project: str
    role: str | None
    reason: str
    remedies: tuple[str, ...]
    count: int = 0

    @property
    def seats(self) -> str:
        """Such as ``2 Developer seats``."""
        words = str(self.count), self.role, "seat" if self.count == 1 else "seats"
        return " ".join(filter(None, words))


def empty_seat_groups(plan: Plan) -> list[EmptySeats]:
    groups: dict[tuple[object, ...], EmptySeats] = {}
    for seat in plan.empty_seats:
        key = seat.project, seat.role, seat.reason, tuple(map(str, seat.remedies))
        groups.setdefault(key, EmptySeats(*key)).count += 1
    return list(groups.values())


def shortages(plan: Plan) -> list[dict[str, Any]]:
    """For each role, its empty seats and the skills that most of them need."""
    by_role: dict[str, list[EmptySeat]] = defaultdict(list)
    for seat in plan.empty_seats:
        by_role[seat.role or "any"].append(seat)
    rows = []
    for role, seats in sorted(by_role.items(), key=lambda item: -len(item[1])):
        needed = Counter(skill for seat in seats for skill in seat.skills)
        skills = [f"{skill} ({count})" for skill, count in needed.most_common(_SKILLS_NAMED)]
        rows.append({"role": role, "empty seats": len(seats), "skills that they need": skills})
    return rows
