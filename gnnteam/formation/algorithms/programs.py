"""0/1 programs with real coefficients, solved by CP-SAT."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from gnnteam.formation.algorithms.rounding import decimal_scale, round_down

# In CP-SAT's own measure of work, which is about a second and the same on any machine.
USUAL_WORK = 2.0


class Outcome(NamedTuple):
    """The best choices found, if any, and a total that none is below: infinite if none exist."""

    taken: np.ndarray | None
    bound: float


class Program:
    """Choices are known by number. Rounding only ever loosens, so bounds stay true."""

    def __init__(self) -> None:
        from ortools.sat.python import cp_model

        self._sat = cp_model
        self._model = cp_model.CpModel()
        self._variables: list[cp_model.IntVar] = []

    def choices(self, count: int) -> np.ndarray:
        self._variables += [self._model.new_bool_var("") for _ in range(count)]
        return np.arange(len(self._variables) - count, len(self._variables))

    def count(self, choices: np.ndarray, least: int = 0, most: float = math.inf) -> None:
        """Between ``least`` and ``most`` of these are taken."""
        self._between(choices, np.ones(len(choices), int), least, min(most, len(choices)))

    def require(self, choice: int, any_of: np.ndarray) -> None:
        """Taking ``choice`` takes one of the others as well."""
        options = [self._variables[index] for index in any_of]
        self._model.add_bool_or([~self._variables[choice], *options])

    def limit(self, choices: np.ndarray, weights: np.ndarray, most: float) -> None:
        """The weights of those taken sum to ``most`` or less."""
        values = np.append(weights, min(most, np.abs(weights).sum()))
        whole = round_down(values * decimal_scale(values))
        self._between(choices, whole[:-1], -(2**62), whole[-1])

    def hint(self, choices: np.ndarray, taken: np.ndarray) -> None:
        for index, value in zip(choices, taken.tolist(), strict=True):
            self._model.add_hint(self._variables[index], value)

    def minimise(
        self,
        choices: np.ndarray,
        cost: np.ndarray,
        seconds: float | None = None,
        work: float = math.inf,
    ) -> Outcome:
        """Search for ``seconds``, but no longer than ``work`` takes; by default, the usual work."""
        scale = decimal_scale(cost)
        whole = round_down(cost * scale)
        self._model.minimize(self._sum(choices, whole))
        solver = self._sat.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2
        solver.parameters.cp_model_probing_level = 0
        if seconds is None:
            solver.parameters.max_deterministic_time = USUAL_WORK
        else:
            solver.parameters.max_time_in_seconds = seconds
            solver.parameters.max_deterministic_time = work
        status = self._solve_interruptibly(solver)
        assert status != self._sat.MODEL_INVALID, self._model.validate()
        if status == self._sat.INFEASIBLE:
            return Outcome(None, math.inf)
        if status == self._sat.UNKNOWN:
            return Outcome(None, float(cost[cost < 0].sum()))
        taken = np.array([solver.boolean_value(variable) for variable in self._variables], bool)
        return Outcome(taken, solver.best_objective_bound / scale)

    def _solve_interruptibly(self, solver: Any) -> Any:
        # CP-SAT would swallow Ctrl-C, and leave the process without its handler for the next one.
        solver.parameters.catch_sigint_signal = False
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(solver.solve, self._model).result()
            finally:
                solver.stop_search()

    def _sum(self, choices: np.ndarray, weights: np.ndarray) -> Any:
        variables = [self._variables[index] for index in choices]
        return self._sat.LinearExpr.weighted_sum(variables, weights.tolist())

    def _between(self, choices: np.ndarray, weights: np.ndarray, least: int, most: float) -> None:
        if least > most:
            self._model.add_bool_or([])
        else:
            self._model.add_linear_constraint(self._sum(choices, weights), int(least), int(most))
