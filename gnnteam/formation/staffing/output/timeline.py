"""The geometry of a timeline: an axis of days, and bars that do not hide each other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

_MOST_TICKS = 13
_MONTHS_PER_TICK = (1, 3, 12, 60, 1200, 12_000)


@dataclass(frozen=True)
class Bar:
    """``left`` and ``width`` are percentages of the axis, and ``lane`` counts from the top."""

    kind: str
    label: str
    start: date
    end: date
    link: str = ""
    left: float = 0
    width: float = 0
    lane: int = 0


@dataclass(frozen=True)
class Axis:
    """The days from ``start`` to ``end``, both included."""

    start: date
    end: date

    def periods(self) -> list[Bar]:
        """Months or, where those would be too many, quarters or years."""
        first, last = (np.datetime64(day, "M").astype(int) for day in (self.start, self.end))
        step = next(n for n in _MONTHS_PER_TICK if last // n - first // n < _MOST_TICKS)
        later = np.arange((first // step + 1) * step, last + 1, step).astype("datetime64[M]")
        starts = [self.start, *later.astype("datetime64[D]").tolist()]
        ends = [*(day - timedelta(1) for day in starts[1:]), self.end]
        bars = [
            Bar("period", _period_name(start, step), start, end)
            for start, end in zip(starts, ends, strict=True)
        ]
        return self.place(bars)

    def place(self, bars: Iterable[Bar]) -> list[Bar]:
        """The bars that fall on the axis, cut to it, each in the first lane that has room."""
        days, placed = (self.end - self.start).days + 1, []
        lane_ends: list[date] = []
        for bar in sorted(bars, key=lambda bar: bar.start):
            start, end = max(bar.start, self.start), min(bar.end, self.end)
            if start > end:
                continue
            lane = next((n for n, taken in enumerate(lane_ends) if taken < start), len(lane_ends))
            lane_ends[lane : lane + 1] = [end]
            left, width = (start - self.start).days, (end - start).days + 1
            left_share, width_share = (round(100 * each / days, 2) for each in (left, width))
            placed.append(replace(bar, left=left_share, width=width_share, lane=lane))
        return placed


def _period_name(start: date, months: int) -> str:
    if months == 1:
        return f"{start:%b}"
    return f"Q{(start.month + 2) // 3} {start:%y}" if months == 3 else str(start.year)
