"""Runs the compiled steps of the search, within the time that is left."""

from collections.abc import Iterator
from time import monotonic

import numpy as np
from numpy.typing import ArrayLike

from gnnteam.formation.staffing.solver.model import Model
from gnnteam.formation.staffing.solver.moves import (
    GOALS,
    State,
    Terms,
    Turns,
    scratch_for,
    take_turns,
)

NODES = 1_000
FRESH_SEATS = 4
CALL_SECONDS = 0.01
# The share of a stage's time, at either end, that is no reason to hurry.
GRACE = 0.1


class Clock:
    """A time limit, of which each stage of the search may use a share.

    Attributes:
        timed_out: whether any stage was cut short.
    """

    def __init__(self, seconds: float) -> None:
        self.limit, self._began, self.timed_out = seconds, monotonic(), False
        self._deadline = self._began + seconds

    @property
    def elapsed(self) -> float:
        return monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        """For the present stage."""
        return max(self._deadline - monotonic(), 0.0)

    def extend(self, seconds: float) -> None:
        self.limit += seconds
        self._deadline += seconds

    def allow(self, share: float) -> None:
        """Begin a stage that may take this share of the time that is left."""
        self._deadline = monotonic() + share * (self.limit - self.elapsed)

    def rounds(self, count: int) -> Iterator[float]:
        """How far along each round of a stage is, from 0 to 1. It skips ahead to end in time."""
        began, allowed = monotonic(), self.seconds_left
        for done in np.linspace(0, 1, count):
            if self.is_up():
                return
            due = ((monotonic() - began) / allowed - GRACE) / (1 - 2 * GRACE)
            self.timed_out |= bool(due > done)
            yield min(max(done, due), 1.0)
            if due >= 1:
                return

    def is_up(self) -> bool:
        is_up = monotonic() >= self._deadline
        self.timed_out |= is_up
        return is_up


def terms_for(model: Model, state: State, weights: np.ndarray, nodes: int = NODES) -> Terms:
    """The true score, with these weights for the goals and without rents."""
    projects, (people, periods) = len(state.goals), state.free.shape
    weights = np.broadcast_to(weights, (projects, GOALS)).astype(float, order="C")
    rents = np.zeros((periods + 1, people))
    return Terms(weights, 1.0, rents, np.ones(projects), state.load, 1.0, nodes, FRESH_SEATS)


def turns_for(projects: np.ndarray, **columns: ArrayLike) -> Turns:
    """By default each project takes its best team of free people, whatever that does to it."""
    given = {"penalty": np.inf, "discount": 1.0, "noise": 0.0, "tolerance": np.inf} | columns
    whole_numbers = "salt", "reach", "goals"
    return Turns(
        np.array(projects, np.int64),
        *(
            np.full(len(projects), given.get(name, 0), np.int64 if name in whole_numbers else float)
            for name in Turns._fields[1:]
        ),
    )


def run_turns(
    model: Model, state: State, terms: Terms, turns: Turns, clock: Clock | None = None
) -> np.ndarray:
    """For each turn, the most that its team could be worth: infinite if there was no time for it.

    The turns are taken in batches, whose size has no effect on the result.
    """
    bounds, done, size = np.full(len(turns.project), np.inf), 0, 4
    scratch = scratch_for(model, state)
    while done < len(bounds) and not (clock and clock.is_up()):
        batch, began = slice(done, done + size), monotonic()
        take_turns(
            model, state, terms, Turns(*(column[batch] for column in turns)), scratch, bounds[batch]
        )
        done += size
        size = size * 4 if monotonic() - began < CALL_SECONDS else size
    return bounds
