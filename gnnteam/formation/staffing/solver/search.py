"""The stages of the search, and how the time is shared among them."""

import numpy as np

from gnnteam.formation.staffing.solver.bounds import Bounds
from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.exact import is_small, solve_exactly
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.local_search import LocalSearch, Schedule
from gnnteam.formation.staffing.solver.rents import Rents
from gnnteam.formation.staffing.solver.state import (
    COVERED,
    GOALS,
    KEPT,
    PINS,
    SEATS,
    WHOLE,
    State,
    copy_of,
)
from gnnteam.formation.staffing.solver.turns import compile_kernel

# The gaps below which a plan that lacks nothing gets no more polish, and only a little.
CLOSE_ENOUGH, CLOSE = 0.005, 0.02
# Re-planning uses the whole search once this share of the projects needs other people.
MOSTLY_NEW = 0.25
FEWEST_CHAINS = 200
MOST_STALLS = 40
SECONDS_PER_EMPTY_SEAT = 0.02
BRISK = Schedule(rounds=100, first_penalty=0.003, last_penalty=3, step=0.012)
PATIENT = Schedule(rounds=400, first_penalty=0.03, last_penalty=3, step=0.012)
STEADY = Schedule(rounds=400, first_penalty=0.02, last_penalty=0.02, step=0.004)


class Search:
    """Finds the best plan that it can, and bounds.

    Attributes:
        state: the best plan so far, at first with the pinned people alone.
        proven: whether no plan is better.
    """

    def __init__(self, instance: Instance, seed: int, clock: Clock) -> None:
        self.instance, self.clock, self.rng = instance, clock, np.random.default_rng(seed)
        self.local = LocalSearch(instance, self.rng, clock)
        self.bounds = Bounds(instance, self.rng, clock)
        self.state, self.proven = instance.empty_state(), False
        self._everywhere = _repeated(self.local.order)
        if not is_small(instance):
            self._compile()
        self.local.place(self.state, PINS)
        self._pinned = copy_of(self.state)

    def run(self, tolerated: np.ndarray | None) -> None:
        """``tolerated`` has each project's empty seats in the last plan, if there is one."""
        self.local.place(self.state, KEPT)
        self.local.fill(self.state)
        if is_small(self.instance):
            self._solve_exactly()
            if self.proven:
                return
            self._compile()
        self.bounds.note_seats(self.bounds.fillable.sum())
        if tolerated is None or (self._broken(tolerated) | self._joined()).mean() > MOSTLY_NEW:
            self._plan_afresh()
        else:
            self._mend(tolerated)
        self.proven = self._lacks_nothing() and self.bounds.gap(self.state) < 1e-9

    def _compile(self) -> None:
        """Outside the time limit, since the first run after installing needs seconds for it."""
        with self.clock.paused():
            compile_kernel(self.instance.model, self.instance.empty_state())

    def _solve_exactly(self) -> None:
        self._allow(0.6)
        self.state, bound, self.proven = solve_exactly(self.instance, self.state, self.clock)
        self.bounds.note_score(self.instance.score(self.state) if self.proven else bound)
        self._allow(0.5)
        if self.proven and self._may_gain_seats():
            # With priorities, a plan of more seats may exist and be worse.
            has_priorities = self.instance.model.projects.level.any()
            self.bounds.note_seats(self.bounds.fillable.sum() if has_priorities else self._filled())

    def _plan_afresh(self) -> None:
        self._allow(0.3)
        rents = self.bounds.by_rents(self._weights(), rounds=80)
        self._allow(0.65)
        self._offer(self.local.negotiate(self._pinned, rents.reweighted(1), BRISK))
        if self._may_gain_seats():
            self._seek_seats(rents)
        self._allow(0.8)
        self._polish(rents)
        self._finish()
        if self._filled() < self.bounds.fillable.sum():
            # A seat that the relaxation fills and the plan does not adds its weight to the bound.
            self._allow(0.25)
            self.bounds.by_rents(self._weights() / 8, rounds=80)

    def _seek_seats(self, rents: Rents) -> None:
        """Look for more seats, giving up more of the score with each attempt that fails."""
        self._allow(0.1)
        self.bounds.tighten_seats()
        all_may_fit = self.bounds.seats == self.bounds.fillable.sum()
        if all_may_fit:
            self._allow(0.2)
            self._offer(self.local.negotiate(self._pinned, rents.reweighted(4), PATIENT))
        self._allow(0.45)
        self._wander(rents, most_stalls=np.inf if all_may_fit else MOST_STALLS)
        if all_may_fit and self._may_gain_seats():
            self._allow(0.3)
            blind = Rents(self.instance, rents.weights, score=0.0)
            self._offer(self.local.negotiate(self._pinned, blind, STEADY), by_seats=True)

    def _wander(self, rents: Rents, most_stalls: float) -> None:
        """Move among plans with as many seats, ever more freely, until one has room for more."""
        state, stalls = copy_of(self.state), 0
        for progress in self.clock.rounds(300):
            if not self._may_gain_seats() or stalls > most_stalls:
                return
            short = np.flatnonzero(state.goals[:, SEATS] < self.bounds.fillable)
            roots, heat = self.rng.choice(short, len(self._everywhere)), 0.05 * 40**progress
            self.local.shake(state, rents, roots, heat, KEPT + 1, bold=True)
            self.local.shake(state, rents, self._everywhere, heat, KEPT + 1, bold=progress > 0.5)
            stalls = 0 if self._offer(copy_of(state), by_seats=True) else stalls + 1

    def _polish(self, rents: Rents) -> None:
        """Anneal the score, without setting back any goal."""
        state, gap = copy_of(self.state), self.bounds.gap(self.state)
        if gap < CLOSE_ENOUGH and self._lacks_nothing():
            return
        rounds, heat = (30, 0.005) if gap < CLOSE else (120, 0.03)
        for progress in self.clock.rounds(rounds):
            self.local.shake(state, rents, self._everywhere, heat * (1 - progress), GOALS)
        self._offer(state)

    def _mend(self, tolerated: np.ndarray) -> None:
        """Re-plan by chains that start where the last plan no longer holds."""
        rents, stalls = Rents(self.instance, self._weights()), 0
        self._allow(0.6)
        while stalls < MOST_STALLS / 2 and self._broken(tolerated).any() and not self.clock.is_up():
            before = self.instance.rank(self.state)[:-1]
            roots = _repeated(np.flatnonzero(self._broken(tolerated)).repeat(5))
            self.local.shake(self.state, rents, roots, 1.0, GOALS, bold=True)
            stalls = 0 if self.instance.rank(self.state)[:-1] > before else stalls + 1
        joined = np.flatnonzero(self._joined())
        self.local.shake(self.state, rents, joined.repeat(20), 0.0, GOALS)
        self._finish()
        self._allow(0.3)
        self.bounds.by_rents(self._weights(), rounds=12)

    def _allow(self, share: float) -> None:
        """Begin a stage, and keep time back to explain the seats that are empty so far."""
        self.clock.reserve(SECONDS_PER_EMPTY_SEAT * int((self.state.person < 0).sum()))
        self.clock.allow(share)

    def _finish(self) -> None:
        self._allow(0.5)
        self.local.fill(self.state)
        self.local.finish(self.state)

    def _broken(self, tolerated: np.ndarray) -> np.ndarray:
        """Marks the projects with a new empty seat, or without somebody who could have stayed."""
        goals, ceilings = self.state.goals, self.instance.ceilings
        seats = np.minimum(self.bounds.fillable, ceilings[:, SEATS] - tolerated)
        return (goals[:, SEATS] < seats) | (goals[:, KEPT] < ceilings[:, KEPT])

    def _joined(self) -> np.ndarray:
        """Marks the projects with somebody whom they did not have in the last plan."""
        return self.state.goals[:, SEATS] > self.state.goals[:, KEPT]

    def _weights(self) -> np.ndarray:
        """Project x goal. They keep the goals' order, yet are near enough for rents to reach."""
        levels = self.instance.model.projects.level
        weights = np.zeros((len(levels), GOALS))
        weights[:, [KEPT, WHOLE, COVERED]] = 4, 0.5, 0.25
        lowest = 16 if self.instance.ceilings[:, KEPT].any() else 4
        # Each priority counts four times the next, and the highest at most 64 times the lowest.
        weights[:, SEATS] = lowest * 4.0 ** (levels * min(1, 3 / max(levels.max(), 1)))
        weights[:, PINS] = 100 * weights.max()
        return weights * self.instance.unit

    def _offer(self, state: State, by_seats: bool = False) -> bool:
        """Keep a plan if it is better than the best so far or, ``by_seats``, if its seats are."""
        measure = self.instance.seats_by_priority if by_seats else self.instance.rank
        is_better = measure(state) > measure(self.state)
        if is_better:
            self.state = state
        return is_better

    def _filled(self) -> int:
        return int(self.state.goals[:, SEATS].sum())

    def _may_gain_seats(self) -> bool:
        return self._filled() < self.bounds.seats

    def _lacks_nothing(self) -> bool:
        return np.array_equal(self.state.goals, self.instance.ceilings)


def _repeated(projects: np.ndarray) -> np.ndarray:
    """Often enough for a round of chains to mean something."""
    return np.resize(projects, max(len(projects), FEWEST_CHAINS))
