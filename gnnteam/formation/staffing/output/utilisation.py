"""How much of people's working time is taken, by earlier bookings and by a plan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from gnnteam.formation.calendar import FULL_TIME, Booking, Calendar
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.plan import Assignment


@dataclass(frozen=True)
class Days:
    """Full-time days in a period, for each person.

    Attributes:
        available: their capacity while they are employed, less leave.
        booked, planned: the parts of that which other work and the plan take.
    """

    available: np.ndarray
    booked: np.ndarray
    planned: np.ndarray

    def share(self, people: np.ndarray | int) -> float | None:
        """The utilisation of some people together, or ``None`` if they have no time at all."""
        available = float(self.available[people].sum())
        taken = float(self.booked[people].sum() + self.planned[people].sum())
        return taken / available if available > 1e-9 else None


class Utilisation:
    """Counts days by the calendar. No day counts for more than its person's capacity."""

    def __init__(
        self,
        pool: Pool,
        work: Sequence[Booking],
        leave: Sequence[Booking],
        seats: Iterable[Assignment],
    ) -> None:
        self.calendar = Calendar(pool)
        planned = [Booking(s.expert, s.start, s.end, s.allocation) for s in seats if s.expert]
        away = [*leave, *self._not_employed(pool)]
        self._layers = [
            Calendar(pool, bookings)
            for bookings in (away, [*away, *work], [*away, *work, *planned])
        ]

    def days(self, start: date, end: date) -> Days:
        first, last = start.toordinal(), end.toordinal()
        away, booked, planned = (layer.booked_days(first, last) for layer in self._layers)
        whole = self.calendar.capacity / FULL_TIME * (last - first + 1)
        return Days(whole - away, booked - away, planned - booked)

    def _not_employed(self, pool: Pool) -> list[Booking]:
        """The time before each joiner's first day and after each leaver's last."""
        calendar, ids, day = self.calendar, pool.experts.ids, date.fromordinal
        whole = (calendar.capacity / FULL_TIME).tolist()
        return [
            *(
                Booking(ids[person], date.min, day(calendar.since[person] - 1), whole[person])
                for person in np.flatnonzero(calendar.since > date.min.toordinal())
            ),
            *(
                Booking(ids[person], day(calendar.until[person] + 1), date.max, whole[person])
                for person in np.flatnonzero(calendar.until < date.max.toordinal())
            ),
        ]
