"""Distances on the globe, and the gaps between its clocks."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import ArrayLike

from gnnteam.errors import DataError, did_you_mean

EARTH_RADIUS_KM = 6371.0088
LARGEST_OFFSET = 14

_OFFSET = re.compile(r"(?:utc|gmt)?([+-]?)(?:(\d\d?)(?::?([0-5]\d))?|(\d\d?\.\d+))")


def kilometres(lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike) -> np.ndarray:
    """Great-circle distances between points in degrees, by the haversine formula."""
    lat, lon, to_lat, to_lon = map(np.radians, (lat, lon, to_lat, to_lon))
    across = np.cos(lat) * np.cos(to_lat) * np.sin((lon - to_lon) / 2) ** 2
    haversine = np.sin((lat - to_lat) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def utc_offset(zone: str, day: date | None = None) -> float:
    """Hours ahead of UTC for ``Asia/Tokyo``, ``UTC+5:30`` or ``-3.5``.

    That is at noon on ``day`` or, without one, in standard time.
    """
    key = "_".join(zone.casefold().split())
    number = key.replace("_", "").replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if match := _OFFSET.fullmatch(number):
        hours = float(match[2] or match[4]) + int(match[3] or 0) / 60
        if hours <= LARGEST_OFFSET:
            return -hours if match[1] == "-" else hours
    elif key in _zones():
        noon = datetime.combine(day or date.today(), time(12), ZoneInfo(_zones()[key]))
        summer = None if day else noon.dst()
        return (noon.replace(tzinfo=UTC) - noon - (summer or timedelta())) / timedelta(hours=1)
    raise DataError(
        f"unknown time zone {zone!r}{did_you_mean(zone, _zones().values())}; "
        "use a name such as Europe/Paris, or an offset such as UTC+5:30"
    )


def clock_gaps(offsets: ArrayLike, to_offsets: ArrayLike) -> np.ndarray:
    """The hours between clocks, the shorter way round."""
    gaps = np.abs(np.subtract(offsets, to_offsets)) % 24
    return np.minimum(gaps, 24 - gaps)


def shared_hours(offsets: np.ndarray, offset: float, workday: float) -> np.ndarray:
    """How long two people work at once, if both work ``workday`` hours from the same local time."""
    gaps = clock_gaps(offsets, offset)
    # A long day can also reach into the other's next one.
    return (workday - gaps).clip(min=0) + (workday - (24 - gaps)).clip(min=0)


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}
