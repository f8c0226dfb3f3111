from datetime import date, timedelta

import numpy as np
import pytest

from gnnteam.errors import DataError
from gnnteam.formation.calendar import FULL_TIME, Booking, Calendar
from tests.formation.pools import make_pool


def day(number):
    return date(2031, 1, 1) + timedelta(int(number))


@pytest.mark.parametrize("seed", range(20))
def test_free_time_agrees_with_counting_every_day(seed):
    rng = np.random.default_rng(seed)
    pool = make_pool(
        dict.fromkeys("abcde", "x"),
        capacity=[1, 0.5, None, 0.8, 1],
        since=[None, None, str(day(5)), None, None],
        until=[None, None, None, str(day(20)), None],
        available=[True, None, True, True, False],
    )
    daily = np.tile([1, 0.5, 1, 0.8, 0], (40, 1))
    daily[:5, 2] = daily[21:, 3] = 0
    bookings = []
    for person in rng.integers(5, size=seed):
        first, last = sorted(rng.integers(40, size=2))
        bookings.append(Booking("abcde"[person], day(first), day(last), rng.choice([0.2, 0.5, 1])))
        daily[first : last + 1, person] -= bookings[-1].allocation
    calendar, daily = Calendar(pool, bookings), daily.clip(0)
    cuts = np.sort(rng.choice(40, 5, replace=False))
    expected = np.minimum.reduceat(daily, cuts)[:-1]
    assert calendar.free_units(cuts + day(0).toordinal()) / FULL_TIME == pytest.approx(expected)
    assert calendar.free(day(cuts[0]), day(cuts[1] - 1)) == pytest.approx(expected[0])


def test_a_booking_cannot_end_before_it_starts():
    with pytest.raises(DataError, match="'a' ends on 2031-01-01, before it starts"):
        Booking("a", day(1), day(0))
