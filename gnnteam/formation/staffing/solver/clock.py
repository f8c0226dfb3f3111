"""A time limit that the stages of a search share."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import numpy as np

# The share of a stage's time, at either end, that is no reason to hurry.
GRACE = 0.1


class Clock:
    """Each stage has a fixed amount of work, which only a lack of time cuts short.

    Attributes:
        timed_out: whether that happened to any stage.
    """

    def __init__(self, seconds: float) -> None:
        self._began, self.timed_out = monotonic(), False
        self._end = self._stage_end = self._began + seconds
        self._reserved = 0.0

    @property
    def elapsed(self) -> float:
        return monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        """For the present stage."""
        return max(self._stage_end - monotonic(), 0.0)

    def allow(self, share: float, at_least: float = 0.0) -> None:
        """Begin a stage that may take this share of the time that is left, or so many seconds."""
        now = monotonic()
        self._stage_end = now + max(share * (self._end - self._reserved - now), at_least)

    def reserve(self, seconds: float) -> None:
        """Keep time back from the stages, though at most 40% of what is left. 0 releases it."""
        self._reserved = min(seconds, 0.4 * max(self._end - monotonic(), 0))

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = monotonic()
        yield
        pause = monotonic() - began
        self._end, self._stage_end = self._end + pause, self._stage_end + pause

    def rounds(self, count: int) -> Iterator[float]:
        """How far along each round of a stage is, from 0 to 1. It skips ahead to end in time."""
        began, allowed = monotonic(), self.seconds_left
        for done in np.linspace(0, 1, count).tolist():
            if self.is_up():
                return
            due = ((monotonic() - began) / allowed - GRACE) / (1 - 2 * GRACE)
            self.timed_out |= due > done
            yield min(max(done, due), 1.0)
            if due >= 1:
                return

    def is_up(self) -> bool:
        is_up = monotonic() >= self._stage_end
        self.timed_out |= is_up
        return is_up
