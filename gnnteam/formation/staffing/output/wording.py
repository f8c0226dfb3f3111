"""What the command's text and the page both say."""

from dataclasses import dataclass

from gnnteam.formation.staffing.plan import Plan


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
