"""Who is free when: working time, less bookings, between joining and leaving."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from gnnteam.data.teams import available_experts
from gnnteam.errors import DataError
from gnnteam.formation.pool import Pool

# Time is counted in whole units, of which percentages, thirds and eighths are exact multiples.
FULL_TIME = 3_600_000
MOST_ALLOCATION = 100


@dataclass(frozen=True)
class Booking:
    """Time that is already taken, by other work or a holiday. Both days are included.

    Attributes:
        allocation: a share of full time.
        label: what the time is taken for.
    """

    expert: str
    start: date
    end: date
    allocation: float = 1.0
    label: str = ""

    def __post_init__(self) -> None:
        check_period(f"the booking of {self.expert!r}", self.start, self.end)
        if not 0 <= self.allocation <= MOST_ALLOCATION:
            raise DataError(
                f"the booking of {self.expert!r} has the allocation {self.allocation:g}; "
                "give a share of full time, such as 0.5"
            )

    def __str__(self) -> str:
        label = f" ({self.label})" if self.label else ""
        return f"{self.expert}'s booking from {self.start} to {self.end}{label}"


class Calendar:
    """The free time of a pool, from its ``capacity``, ``since``, ``until`` and ``available``.

    Days are ordinals, and time is in units of which ``FULL_TIME`` make one full-time person.

    Attributes:
        capacity: each person's working time, and 0 for those marked as unavailable.
        since, until: each person's first and last day.
        people, starts, ends, units: a column each, with a row per booking.
    """

    def __init__(self, pool: Pool, bookings: Iterable[Booking] = ()) -> None:
        self.bookings = tuple(bookings)
        shares = pool.numbers("capacity") if pool.has("capacity") else np.ones(len(pool))
        shares = np.minimum(np.nan_to_num(shares, nan=1), MOST_ALLOCATION)
        self.capacity = to_units(shares) * available_experts(pool.attributes, date.min)
        self.since = _days(pool, "since", date.min)
        self.until = _days(pool, "until", date.max)
        self.people = pool.find_experts(tuple(booking.expert for booking in self.bookings))
        self.starts = np.array([booking.start.toordinal() for booking in self.bookings], np.int64)
        self.ends = np.array([booking.end.toordinal() for booking in self.bookings], np.int64)
        self.units = to_units([booking.allocation for booking in self.bookings])

    def free(self, start: date, end: date) -> np.ndarray:
        """The share of full time that each person has free on every day from start to end."""
        check_period("the period", start, end)
        return self.free_units(np.array([start.toordinal(), end.toordinal() + 1]))[0] / FULL_TIME

    def free_units(self, cuts: np.ndarray) -> np.ndarray:
        """Period x person: the least free time on any day from one cut to just before the next."""
        free = np.tile(self.capacity.astype(np.int32), (len(cuts) - 1, 1))
        people, starts, stops, booked = self._stretches()
        firsts = np.maximum(np.searchsorted(cuts, starts, "right") - 1, 0)
        counts = np.maximum(np.searchsorted(cuts[:-1], stops) - firsts, 0)
        periods = np.repeat(firsts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        left = np.maximum(self.capacity[people] - booked, 0).astype(np.int32)
        np.minimum.at(free, (periods, np.repeat(people, counts)), np.repeat(left, counts))
        free[(cuts[:-1, None] < self.since) | (cuts[1:, None] - 1 > self.until)] = 0
        return free

    def booked_days(self, first: int, last: int) -> np.ndarray:
        """The full-time days from first to last for which each person is booked."""
        people, starts, stops, booked = self._stretches()
        days = np.maximum(np.minimum(stops, last + 1) - np.maximum(starts, first), 0)
        taken = np.minimum(booked, self.capacity[people]) / FULL_TIME
        return np.bincount(people, days * taken, len(self.capacity))

    def _stretches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Stretches of days with one booked total: person, first day, day after the last, units."""
        people, days = np.tile(self.people, 2), np.append(self.starts, self.ends + 1)
        order = np.lexsort((days, people))
        people, days = people[order], days[order]
        # Each person's steps sum to zero, so that one running total serves everybody.
        booked = np.append(self.units, -self.units)[order].cumsum()
        kept = np.flatnonzero((booked[:-1] > 0) & (days[:-1] < days[1:]))
        return people[kept], days[kept], days[kept + 1], booked[kept]


def to_units(shares: np.ndarray | list[float] | float) -> np.ndarray:
    return np.rint(np.multiply(shares, FULL_TIME)).astype(np.int64)


def check_period(what: str, start: date, end: date) -> None:
    if end < start:
        raise DataError(f"{what} ends on {end}, before it starts on {start}; correct either date")


def _days(pool: Pool, column: str, default: date) -> np.ndarray:
    if not pool.has(column):
        return np.full(len(pool), default.toordinal())
    days = pool.attributes[column].cast(pa.date32()).fill_null(default).cast(pa.int32())
    return days.to_numpy().astype(np.int64) + date(1970, 1, 1).toordinal()
