"""Finds people whose existing bookings already exceed their capacity."""

import numpy as np

from gnnteam.data.tables.dates import ONE_DAY
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.reading.bookings import BookingRows

_PEOPLE_NAMED = 3
_ROWS_NAMED = 20
# Three thirds that were typed as 34% are not worth a warning.
_TOLERANCE = 0.025


def describe_overbooking(bookings: BookingRows, pool: Pool) -> list[str]:
    """A sentence with the rows for each of the first few people, and one that sums up.

    Leave does not count, since people take it in the middle of their projects.
    """
    work = bookings[~bookings.is_leave]
    capacity = np.ones(len(pool))
    if pool.has("capacity"):
        capacity = np.nan_to_num(pool.numbers("capacity"), nan=1)
    experts, days = np.tile(work.experts, 2), np.concatenate([work.starts, work.ends + ONE_DAY])
    changes = np.concatenate([work.allocations, -work.allocations])
    order = np.lexsort((changes, days, experts))
    # Each person's changes add up to 0, so one running sum serves for everybody.
    over = order[np.cumsum(changes[order]) > capacity[experts[order]] + _TOLERANCE]
    people, firsts = np.unique(experts[over], return_index=True)
    sentences = []
    for expert, day in zip(people[:_PEOPLE_NAMED], days[over[firsts]], strict=False):
        clash = work[(work.experts == expert) & (work.starts <= day) & (day <= work.ends)]
        name = pool.attributes["name"][expert].as_py() if pool.has("name") else None
        who = repr(pool.experts.ids[expert])
        sentences.append(
            f"{_places(clash)}: {f'{name} ({who})' if name else who} is already booked "
            f"{clash.allocations.sum():.0%} on {day}, with a capacity of {capacity[expert]:.0%}"
        )
    if sentences:
        others = over[firsts[_PEOPLE_NAMED:]] % len(work)
        more = f" (also {_places(work[np.sort(others)])})" if len(others) else ""
        count = f"{len(people):,} people are" if len(people) > 1 else "one person is"
        sentences.append(
            f"{count} overbooked{more}, and will get no more work on those days; correct any "
            "allocation that is wrong"
        )
    return sentences


def _places(bookings: BookingRows) -> str:
    places = []
    for table in dict.fromkeys(bookings.tables):
        rows = bookings.rows[bookings.tables == table].tolist()
        listed = ", ".join(map(str, rows[:_ROWS_NAMED] + ["..."] * (len(rows) > _ROWS_NAMED)))
        places.append(f"{table}, {'rows' if len(rows) > 1 else 'row'} {listed}")
    return " and ".join(places)
