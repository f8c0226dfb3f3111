"""Rents on people's time, which turn one large problem into a small one per project.

With the limits on time replaced by rents, each project takes its best team alone. The sum of what
they gain, plus the rent of all time, is a bound on any plan: a Lagrangian relaxation.
"""

import numpy as np

from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.state import State
from gnnteam.formation.staffing.solver.turns import run_turns, terms_for, turns_for

FIRST_STEP, LAST_STEP = 0.7, 0.02
MOMENTUM = 0.7
LARGEST_EXCESS = 10
BOUND_NODES = 20_000


class Rents:
    """A rent for each person and period, which rises where too many projects want that time.

    Args:
        weights: project x goal.
        score: the weight of the score.
    """

    def __init__(self, instance: Instance, weights: np.ndarray, score: float = 1.0) -> None:
        self.instance, self.weights, self.score = instance, weights, score
        projects, self._seat = instance.model.projects, instance.model.groups.units.mean()
        # A rent per unit of time, times this, is the rent of a typical seat.
        self._seat_time = self._seat * np.mean(projects.stop - projects.start)
        self._base = 0.2 * instance.unit / self._seat_time
        self.rates: np.ndarray = np.zeros(instance.capacity.shape, np.float32)
        self._load = instance.booked.copy()

    def reweighted(self, factor: float) -> "Rents":
        """A copy of these rents, in which the goals weigh so much more against the score."""
        copy = Rents(self.instance, self.weights * factor, self.score)
        copy.rates[:] = self.rates
        return copy

    def summed(self) -> np.ndarray:
        """Period x person: the rents of all earlier periods, as ``Terms`` has them."""
        summed = np.zeros((self.rates.shape[1] + 1, len(self.rates)))
        np.cumsum(self.rates.T, axis=0, out=summed[1:])
        return summed

    def excess(self, state: State) -> np.ndarray:
        """Person x period: the seats too many, or below 0 the seats that would still fit."""
        excess = state.free.astype(np.float32)
        excess *= -1 / self._seat
        return np.minimum(excess, LARGEST_EXCESS, out=excess)

    def adjust(self, excess: np.ndarray, step: float) -> None:
        """Rents move in proportion to their size, since a sought-after person's is far higher."""
        self.rates += np.float32(step) * (self.rates + np.float32(self._base)) * excess
        np.maximum(self.rates, 0, out=self.rates)

    def settle(
        self, rounds: int, rng: np.random.Generator, clock: Clock, first: float = FIRST_STEP
    ) -> None:
        """Subgradient steps towards the rents that give the lowest bound."""
        model, state = self.instance.model, self.instance.empty_state()
        terms = terms_for(model, state, self.weights)
        terms = terms._replace(score=self.score, load=self._load, curvature=0.0)
        projects, direction = np.arange(len(self.weights)), np.zeros_like(self.rates)
        for progress in clock.rounds(rounds):
            step = first * (LAST_STEP / first) ** progress
            # Without noise, all projects would rush to the same one of many equal people.
            noise = step * (self.rates.mean() + self._base) * self._seat_time
            turns = turns_for(projects, penalty=0, noise=noise, salt=rng.integers(2**30))
            run_turns(model, state, terms._replace(rents=self.summed()), turns, clock)
            direction *= MOMENTUM
            direction += (1 - MOMENTUM) * self.excess(state)
            self.adjust(direction, step)
            self._load += step / 4 * np.minimum(state.load - self._load, 1)

    def bound(self, clock: Clock) -> float:
        """No plan has a higher sum of weighted goals and score."""
        instance, state = self.instance, self.instance.empty_state()
        terms = terms_for(instance.model, state, self.weights, BOUND_NODES)
        terms = terms._replace(
            score=self.score, rents=self.summed(), load=self._load, curvature=0.0
        )
        turns = turns_for(np.arange(len(self.weights)), penalty=0)
        gains = run_turns(instance.model, state, terms, turns, clock).sum()
        # Crowding is convex, so that its tangent at any load understates it.
        tangent = instance.model.scores.crowding @ (self._load - instance.booked) ** 2
        rent = np.einsum("pt,pt->", self.rates, instance.capacity, dtype=float)
        return float(gains + rent + self.score * tangent)
