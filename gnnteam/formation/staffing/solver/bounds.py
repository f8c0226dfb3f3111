"""What is proven about the best plan."""

from functools import cached_property

import numpy as np

from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.rents import Rents
from gnnteam.formation.staffing.solver.shortages import shortage_rents
from gnnteam.formation.staffing.solver.state import GOALS, SEATS, State
from gnnteam.formation.staffing.solver.turns import run_turns, terms_for, turns_for

ONLY_SEATS = np.eye(GOALS)[SEATS]


class Bounds:
    """Collects bounds on the seats and on the score, and knows the lowest of each."""

    def __init__(self, instance: Instance, rng: np.random.Generator, clock: Clock) -> None:
        self.instance, self.rng, self.clock = instance, rng, clock
        seats = instance.ceilings[:, SEATS]
        self.seats = int(seats.sum())
        # Each pair says that no plan has a higher score plus goals times these weights.
        self._totals = [(instance.model.scores.fit.max(axis=1) @ seats, np.zeros(GOALS))]

    @cached_property
    def fillable(self) -> np.ndarray:
        """The most seats that each project could fill if there were no others."""
        model, state = self.instance.model, self.instance.empty_state()
        terms = terms_for(model, state, ONLY_SEATS)._replace(score=0.0)
        turns = turns_for(np.arange(len(state.goals)), penalty=0)
        most = run_turns(model, state, terms, turns, self.clock) + 1e-6
        return np.minimum(most, self.instance.ceilings[:, SEATS]).astype(np.int64)

    def note_seats(self, seats: float) -> None:
        self.seats = int(min(self.seats, seats + 1e-3))

    def note_score(self, score: float) -> None:
        """It need hold only for plans that are best in every goal."""
        self._totals.append((score, np.zeros(GOALS)))

    def score(self, state: State) -> float:
        """No plan that does as well in every goal has a higher score."""
        bound = min(total - (weights * state.goals).sum() for total, weights in self._totals)
        return max(float(bound), self.instance.score(state))

    def gap(self, state: State) -> float:
        """How far the score may be from the best, as a share of the size of its parts."""
        room = self.score(state) - self.instance.score(state)
        return room / (sum(self.instance.parts_of_score(state)) + room or 1)

    def by_rents(self, weights: np.ndarray, rounds: int) -> Rents:
        """Bound the score. Returns the rents for these weights of the goals."""
        rents = self._first_rents(weights, score=1.0)
        rents.settle(rounds, self.rng, self.clock)
        self.clock.allow(0.3)
        self._totals.append((rents.bound(self.clock), weights))
        return rents

    def tighten_seats(self) -> None:
        """Bound the seats by the time that projects compete for."""
        unit = self.instance.unit
        rents = self._first_rents(np.tile(unit * ONLY_SEATS, (len(self.fillable), 1)), score=0.0)
        self.note_seats(rents.bound(self.clock) / unit)
        rents.settle(40, self.rng, self.clock, first=0.2)
        self.note_seats(rents.bound(self.clock) / unit)

    def _first_rents(self, weights: np.ndarray, score: float) -> Rents:
        rents = Rents(self.instance, weights, score)
        rates = shortage_rents(self.instance, weights[:, SEATS], self.fillable, self.clock)
        if rates is not None:
            rents.rates[:] = rates
        return rents
