"""Runs the compiled steps of the search, within the time that is left."""

import logging
from threading import Timer
from time import monotonic

import numpy as np
from numpy.typing import ArrayLike

from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.model import Model
from gnnteam.formation.staffing.solver.moves import Terms, Turns, scratch_for, take_turns
from gnnteam.formation.staffing.solver.state import GOALS, State

logger = logging.getLogger(__name__)

NODES = 1_000
FRESH_SEATS = 4
CALL_SECONDS = 0.01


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


def compile_kernel(model: Model, state: State) -> None:
    """Compile it, or load it from the cache, by taking one turn in ``state``."""
    # Loading takes less time than this.
    notice = Timer(3, logger.info, ["Compiling the search, which is needed only once"])
    notice.start()
    try:
        take_turns.compile()
        terms = terms_for(model, state, np.zeros(GOALS), nodes=1)
        run_turns(model, state, terms, turns_for(np.zeros(1)))
    finally:
        notice.cancel()


def run_turns(
    model: Model, state: State, terms: Terms, turns: Turns, clock: Clock | None = None
) -> np.ndarray:
    """For each turn, the most that its team could be worth: infinite if there was no time for it.

    The turns are taken in batches, whose size has no effect on the result.
    """
    bounds, done, size = np.full(len(turns.project), np.inf), 0, 1
    scratch = scratch_for(model, state)
    while done < len(bounds) and not (clock and clock.is_up()):
        batch, began = slice(done, done + size), monotonic()
        own = Turns(*(column[batch] for column in turns))
        take_turns(model, state, terms, own, scratch, bounds[batch])
        done += size
        size = size * 4 if monotonic() - began < CALL_SECONDS else size
    return bounds
