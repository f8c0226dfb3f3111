"""One project's best team from given people, for asking what a change would bring."""

import numpy as np

from gnnteam.formation.staffing.solver.instance import teams_in
from gnnteam.formation.staffing.solver.model import Frame, Scores, build_model
from gnnteam.formation.staffing.solver.rules import TeamRules
from gnnteam.formation.staffing.solver.state import COVERED, GOALS, PINS, SEATS, empty_state
from gnnteam.formation.staffing.solver.turns import run_turns, terms_for, turns_for

# After the seats comes the cost, then keeping the present team, then skills and fit.
STAYING, COVERING, FITTING = 1e-4, 1e-5, 1e-6


class TeamFinder:
    """Fills the most seats of one project.

    Args:
        team: its present people, who stay where that costs nothing.
    """

    def __init__(
        self, rules: TeamRules, team: np.ndarray, fit: np.ndarray, prices: np.ndarray
    ) -> None:
        able = np.array([group.having_role & rules.allowed for group in rules.groups])
        worth = (FITTING * fit).astype(np.float32)
        worth[team[team >= 0]] += STAYING
        scores = Scores(worth[None], np.zeros(len(fit)), np.zeros(len(fit)))
        frame = Frame(0, 1, 0, 1.0, able, [[]] * len(able))
        self._rules, self._model = rules, build_model([rules], [frame], scores, prices)
        self._weights = np.zeros(GOALS)
        self._weights[[PINS, SEATS, COVERED]] = 1e5, 2e2, COVERING

    def best(self, free: np.ndarray, cost: np.ndarray | float = 0.0) -> np.ndarray:
        """The person in each seat or -1, given everybody's free time and a cost from 0 to 1."""
        model = self._model
        model.scores.cost[:] = cost
        state = empty_state(model, free.astype(np.int32).reshape(-1, 1), np.zeros(len(free)))
        run_turns(model, state, terms_for(model, state, self._weights), turns_for(np.zeros(1)))
        return teams_in(model, [self._rules], state)[0]
