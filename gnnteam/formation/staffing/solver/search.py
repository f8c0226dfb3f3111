"""The stages of the search, and how the time is shared among them."""

from time import monotonic

import numpy as np

from gnnteam.formation.staffing.solver.exact import is_small, solve_exactly
from gnnteam.formation.staffing.solver.instance import Instance, copy_of
from gnnteam.formation.staffing.solver.local_search import LocalSearch, Schedule
from gnnteam.formation.staffing.solver.moves import (
    COVERED,
    GOALS,
    KEPT,
    PINS,
    SEATS,
    WHOLE,
    State,
    take_turns,
)
from gnnteam.formation.staffing.solver.rents import Rents
from gnnteam.formation.staffing.solver.turns import Clock, run_turns, terms_for, turns_for

# The gap at which a plan without empty seats is not worth more time.
CLOSE_ENOUGH = 0.005
# Re-planning starts afresh when more than this share of the projects is touched.
MOSTLY_NEW = 0.5
CHAINS_PER_ROUND = 200
MOST_STALLS = 40
BRISK = Schedule(rounds=100, first_penalty=0.003, last_penalty=3, step=0.012)
PATIENT = Schedule(rounds=400, first_penalty=0.03, last_penalty=3, step=0.012)
STEADY = Schedule(rounds=400, first_penalty=0.02, last_penalty=0.02, step=0.004)


class Search:
    """Finds the best plan that it can, and bounds.

    Attributes:
        state: the best plan so far, at first with the pinned people alone.
        seat_bound: no plan fills more seats.
        proven: whether no plan is better.
    """

    def __init__(self, instance: Instance, seed: int, clock: Clock) -> None:
        self.instance, self.clock, self.rng = instance, clock, np.random.default_rng(seed)
        self.local = LocalSearch(instance, self.rng, clock)
        self._roots = np.resize(self.local.order, max(len(instance.rules), CHAINS_PER_ROUND))
        self.state, self.proven = instance.empty_state(), False
        self.seat_bound = int(instance.ceilings[:, SEATS].sum())
        # Each pair says that no plan has a higher score plus goals times these weights.
        self._bounds: list[tuple[float, np.ndarray]] = []
        if not is_small(instance):
            self._compile()
        self.local.place(self.state, PINS)
        self._pinned = copy_of(self.state)

    def run(self, unsettled: np.ndarray | None) -> None:
        """``unsettled`` has, for each project, the empty seats that the last plan put up with."""
        self.local.place(self.state, KEPT)
        self.local.fill(self.state)
        if is_small(self.instance):
            self._solve_exactly()
        if self.proven:
            return
        self._compile()
        self._fillable = self._alone()
        self.seat_bound = int(self._fillable.sum())
        if unsettled is None or len(self._touched(unsettled)) > MOSTLY_NEW * len(unsettled):
            self._plan_afresh()
        else:
            self._mend(unsettled)
        lacks_nothing = np.array_equal(self.state.goals, self.instance.ceilings)
        self.proven = lacks_nothing and self._gap() < 1e-9

    @property
    def score_bound(self) -> float:
        """No plan that does as well in every goal has a higher score."""
        bounds = [total - (weights * self.state.goals).sum() for total, weights in self._bounds]
        best_fits = self.instance.model.scores.fit.max(axis=1) @ self.instance.ceilings[:, SEATS]
        return max(float(min([best_fits, *bounds])), self.instance.score(self.state))

    def _compile(self) -> None:
        """Outside the time limit, since the first run after installing needs seconds for it."""
        began, state = monotonic(), self.state
        take_turns.compile()
        terms = terms_for(self.instance.model, state, np.zeros(GOALS))
        run_turns(self.instance.model, copy_of(state), terms, turns_for(self.local.order[:1]))
        self.clock.extend(monotonic() - began)

    def _solve_exactly(self) -> None:
        self.clock.allow(0.6)
        self.state, bound, self.proven = solve_exactly(self.instance, self.state, self.clock)
        if self.proven:
            self._bounds.append((self.instance.score(self.state), np.zeros(GOALS)))
            if self.instance.model.projects.level.max() == 0:
                self.seat_bound = self._filled()
            else:
                self.seat_bound = int(self._alone().sum())
        else:
            self._bounds.append((bound, np.zeros(GOALS)))

    def _alone(self) -> np.ndarray:
        """The most seats that each project could fill if there were no others."""
        model, state = self.instance.model, self.instance.empty_state()
        terms = terms_for(model, state, _only(SEATS))._replace(score=0.0)
        most = run_turns(
            model, state, terms, turns_for(np.arange(len(state.goals)), penalty=0), self.clock
        )
        return np.floor(np.minimum(most + 1e-6, self.instance.ceilings[:, SEATS])).astype(np.int64)

    def _plan_afresh(self) -> None:
        self.clock.allow(0.25)
        rents = self._rents(self._weights(), rounds=80)
        self.clock.allow(0.45)
        self._offer(self.local.negotiate(self._pinned, rents.reweighted(1), BRISK))
        if self._may_gain_seats():
            self._seek_seats(rents)
        self.clock.allow(0.4 if self._has_empty_seats() else 0.85)
        self._polish(rents)
        if self._filled() < self._fillable.sum():
            # A seat that the relaxation fills and the plan does not adds its weight to the bound.
            self.clock.allow(0.25)
            self._rents(self._weights() / 8, rounds=80)

    def _seek_seats(self, rents: Rents) -> None:
        """Look for more seats, giving up more of the score with each attempt that fails."""
        self.clock.allow(0.1)
        self._bound_seats()
        all_may_fit = self.seat_bound == self._fillable.sum()
        if all_may_fit and self._may_gain_seats():
            self.clock.allow(0.2)
            self._offer(self.local.negotiate(self._pinned, rents.reweighted(4), PATIENT))
        self.clock.allow(0.45)
        state, stalled = copy_of(self.state), 0
        for progress in self.clock.rounds(300):
            if not self._may_gain_seats() or (stalled > MOST_STALLS and not all_may_fit):
                break
            heat, short = 0.05 * 40**progress, state.goals[:, SEATS] < self._fillable
            roots = self.rng.choice(np.flatnonzero(short), len(self._roots))
            self.local.shake(state, rents, roots, heat, KEPT + 1, bold=True)
            self.local.shake(state, rents, self._roots, heat, KEPT + 1, bold=progress > 0.5)
            stalled = 0 if self._offer(copy_of(state), by_seats=True) else stalled + 1
        if all_may_fit and self._may_gain_seats():
            self.clock.allow(0.3)
            blind = Rents(self.instance, rents.weights, score=0.0)
            self._offer(self.local.negotiate(self._pinned, blind, STEADY), by_seats=True)

    def _may_gain_seats(self) -> bool:
        return self._filled() < self.seat_bound

    def _bound_seats(self) -> None:
        rents = Rents(
            self.instance, self.instance.unit * np.tile(_only(SEATS), (len(self._fillable), 1)), 0.0
        )
        rents.start_from_shortages(self._fillable, self.clock)
        first = rents.bound(self.clock)
        rents.settle(40, self.rng, self.clock, first=0.2)
        seats = min(first, rents.bound(self.clock)) / self.instance.unit
        self.seat_bound = int(min(self.seat_bound, seats + 1e-3))

    def _polish(self, rents: Rents) -> None:
        state, gap = copy_of(self.state), self._gap()
        if gap > CLOSE_ENOUGH or not np.array_equal(
            state.goals[:, SEATS:], self.instance.ceilings[:, SEATS:]
        ):
            rounds, heat = (30, 0.005) if gap < 0.02 else (120, 0.03)
            for progress in self.clock.rounds(rounds):
                self.local.shake(state, rents, self._roots, heat * (1 - progress), GOALS, False)
        self._offer(state)
        self.clock.allow(0.5)
        self.local.fill(self.state)
        self.local.finish(self.state)

    def _mend(self, tolerated: np.ndarray) -> None:
        """Re-plan by chains that start where the last plan no longer holds."""
        rents = Rents(self.instance, self._weights())
        self.clock.allow(0.6)
        stalled = 0
        while stalled < 20 and len(touched := self._touched(tolerated)) and not self.clock.is_up():
            before = self.instance.rank(self.state)[:-1]
            roots = np.resize(touched, max(CHAINS_PER_ROUND, 5 * len(touched)))
            self.local.shake(self.state, rents, roots, temperature=1.0, goals=GOALS, bold=True)
            stalled = 0 if self.instance.rank(self.state)[:-1] > before else stalled + 1
        self.clock.allow(0.5)
        self.local.fill(self.state)
        self.local.finish(self.state)
        self.clock.allow(0.3)
        self._rents(self._weights(), rounds=12)

    def _touched(self, tolerated: np.ndarray) -> np.ndarray:
        """The projects that have a new empty seat, or have lost somebody who could have stayed."""
        goals = self.state.goals
        seats = np.minimum(self._fillable, self.instance.ceilings[:, SEATS] - tolerated)
        return np.flatnonzero(
            (goals[:, SEATS] < seats) | (goals[:, KEPT] < self.instance.ceilings[:, KEPT])
        )

    def _rents(self, weights: np.ndarray, rounds: int) -> Rents:
        """Rents for these weights, whose bound is noted."""
        rents = Rents(self.instance, weights)
        rents.start_from_shortages(self._fillable, self.clock)
        rents.settle(rounds, self.rng, self.clock)
        self.clock.allow(0.3)
        self._bounds.append((rents.bound(self.clock), weights))
        return rents

    def _weights(self) -> np.ndarray:
        """Project x goal. They keep the goals' order, yet are near enough for rents to reach."""
        levels = self.instance.model.projects.level
        weights = np.zeros((len(levels), GOALS))
        weights[:, [WHOLE, COVERED, KEPT]] = 0.5, 0.25, 4
        seat = 16 if self.instance.ceilings[:, KEPT].any() else 4
        weights[:, SEATS] = seat * 4.0 ** (levels * min(1, 3 / max(levels.max(), 1)))
        weights[:, PINS] = 100 * weights.max()
        return weights * self.instance.unit

    def _offer(self, state: State, by_seats: bool = False) -> bool:
        """Keep a plan if it is the best so far or, ``by_seats``, if it is by its seats alone."""
        goals = -GOALS + 1 if by_seats else None
        is_better = self.instance.rank(state)[:goals] > self.instance.rank(self.state)[:goals]
        if is_better:
            self.state = state
        return is_better

    def _filled(self) -> int:
        return int(self.state.goals[:, SEATS].sum())

    def _has_empty_seats(self) -> bool:
        return bool((self.state.person < 0).any())

    def _gap(self) -> float:
        score, bound = self.instance.score(self.state), self.score_bound
        return (bound - score) / (max(abs(bound), abs(score)) or 1)


def _only(goal: int) -> np.ndarray:
    return np.eye(GOALS)[goal]
