"""Ways to build and improve a plan. Each leaves it within every rule."""

from typing import NamedTuple

import numpy as np

from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.moves import Terms
from gnnteam.formation.staffing.solver.rents import Rents
from gnnteam.formation.staffing.solver.state import GOALS, PINS, SEATS, State, copy_of
from gnnteam.formation.staffing.solver.turns import run_turns, terms_for, turns_for

ALL_SEATS = 1_000_000
LONGEST_CHAIN = 6


class Schedule(NamedTuple):
    """The course of a negotiation. ``step`` is the share by which rents move in a round."""

    rounds: int
    first_penalty: float
    last_penalty: float
    step: float


class LocalSearch:
    """Steps, penalties and noise are given in the instance's ``unit``.

    Attributes:
        order: the projects, those of the highest priority first.
    """

    def __init__(self, instance: Instance, rng: np.random.Generator, clock: Clock) -> None:
        self.instance, self.model, self.rng, self.clock = instance, instance.model, rng, clock
        self.order = np.argsort(-self.model.projects.level, kind="stable")

    def place(self, state: State, goal: int) -> None:
        """Seat those who are pinned or, for ``KEPT``, also those of the last plan. Nobody else."""
        weights = np.zeros(GOALS)
        weights[[SEATS, goal, PINS]] = -1, 2, 1_000
        terms = terms_for(self.model, state, weights)._replace(score=0.0, fresh=ALL_SEATS)
        # A rent, however small, gives a person of two roles the seat that takes less time.
        terms.rents[:] = np.linspace(0, 1e-10, len(terms.rents))[:, None]
        wanting = self.order[self.instance.ceilings[self.order, goal] > 0]
        run_turns(self.model, state, terms, turns_for(wanting))

    def fill(self, state: State) -> None:
        """Give each project in turn its best team of free people, if that is better.

        Projects for which the time does not last get the first team that the search comes to.
        """
        terms = self._strict_terms(state)._replace(fresh=ALL_SEATS)
        turns = turns_for(self.order, goals=GOALS, tolerance=0)
        late = self.order[np.isinf(run_turns(self.model, state, terms, turns, self.clock))]
        late = late[state.goals[late, SEATS] < self.instance.ceilings[late, SEATS]]
        hasty = terms._replace(nodes=self.instance.ceilings[:, SEATS].max().item())
        run_turns(self.model, state, hasty, turns_for(late, goals=GOALS, tolerance=0))

    def finish(self, state: State) -> None:
        """Go on until no project gains a seat from free people, or from lower priorities."""
        levels, terms = self.model.projects.level, self._strict_terms(state)
        while not self.clock.is_up():
            before = state.goals.copy()
            short = state.goals[:, SEATS] < self.instance.ceilings[:, SEATS]
            for level in np.unique(levels[short])[::-1]:
                terms.claims[:] = np.where(levels < level, 1, -1)
                projects = np.flatnonzero(short & (levels == level))
                penalty = terms.weights[projects, SEATS] / 100
                turns = turns_for(projects, penalty=penalty, reach=1, goals=GOALS, tolerance=0)
                # A search of a large team is cut short, so it also tries with the team that it has.
                for fresh in 0, ALL_SEATS:
                    run_turns(self.model, state, terms._replace(fresh=fresh), turns, self.clock)
            if np.array_equal(before, state.goals):
                return

    def negotiate(self, pinned: State, rents: Rents, schedule: Schedule) -> State:
        """Let projects overbook people at a rising penalty, while the rents of those people rise.

        Args:
            pinned: the plan with nobody but the pinned, which is the result if a pin is lost.
        """
        state, (rounds, first, last, step) = self.instance.empty_state(), schedule
        terms = terms_for(self.model, state, rents.weights)._replace(score=rents.score)
        terms.claims[:] = np.sqrt(rents.weights[:, SEATS] / rents.weights[:, SEATS].min())
        for progress in self.clock.rounds(rounds):
            penalty = self.instance.unit * first * (last / first) ** progress
            projects, salt = self.rng.permutation(self.order), self.rng.integers(2**30)
            turns = turns_for(projects, penalty=penalty, noise=penalty / 1_000, salt=salt)
            run_turns(self.model, state, terms._replace(rents=rents.summed()), turns, self.clock)
            if state.free.min() >= 0:
                break
            rents.adjust(rents.excess(state), step)
        state = self._without_clashes(state, pinned)
        self.finish(state)
        return state

    def shake(
        self,
        state: State,
        rents: Rents,
        roots: np.ndarray,
        temperature: float,
        goals: int,
        bold: bool = False,
    ) -> None:
        """Start an ejection chain at each root: it takes people from others, who do likewise.

        Args:
            temperature: the mean loss of score that a chain may bring.
            goals: how many of the goals it must not set back.
            bold: look for other ways to fill seats, and not for small gains in score.
        """
        rng, count, unit = self.rng, len(roots), self.instance.unit
        terms = terms_for(self.model, state, rents.weights)._replace(rents=rents.summed())
        # Strict weights find the chains that give up much score for a skill or a whole team.
        if not bold and rng.random() < 0.5:
            terms = terms._replace(weights=self.instance.strict_weights)
        terms.claims[:] = rents.weights[:, SEATS] / rents.weights[:, SEATS].mean()
        least, most = (0.1, rents.weights[:, SEATS].mean() / unit) if bold else (0.003, 0.3)
        turns = turns_for(
            rng.permutation(roots),
            penalty=unit * least * (most / least) ** rng.random(count),
            discount=rng.random(count),
            noise=unit * (0.5 if bold else 0.03) * rng.random(count),
            salt=rng.integers(2**30, size=count),
            reach=rng.integers(1, LONGEST_CHAIN + 1, count),
            tolerance=unit * temperature * rng.exponential(size=count),
            goals=goals,
        )
        run_turns(self.model, state, terms, turns, self.clock)

    def _strict_terms(self, state: State) -> Terms:
        return terms_for(self.model, state, self.instance.strict_weights)

    def _without_clashes(self, state: State, pinned: State) -> State:
        """Those of the lowest priority give way first, and take free people instead."""
        terms = self._strict_terms(state)
        overbooked = state.free.min(axis=1) < 0
        clashing = self.model.groups.project[
            state.group[(state.person >= 0) & overbooked[state.person]]
        ]
        projects = self.order[np.isin(self.order, clashing)]
        # A project never gives up a pinned person, so that the others have to.
        penalty = 2 * terms.weights[projects[::-1], PINS]
        insisting = terms._replace(weights=terms.weights.copy())
        insisting.weights[:, PINS] *= 1_000
        run_turns(self.model, state, insisting, turns_for(projects[::-1], penalty=penalty))
        run_turns(self.model, state, terms, turns_for(projects))
        has_pins = np.array_equal(state.goals[:, PINS], pinned.goals[:, PINS])
        return state if has_pins else copy_of(pinned)
