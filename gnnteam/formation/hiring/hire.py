"""From a market and a budget to a checked plan."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.formation.algorithms.effort import check_seconds
from gnnteam.formation.answer import status_of
from gnnteam.formation.checker import check_hiring, vouch
from gnnteam.formation.choices import require_choice
from gnnteam.formation.hiring.answer import Hiring
from gnnteam.formation.hiring.exact import improve_exactly
from gnnteam.formation.hiring.greedy import MARGIN, Heuristics
from gnnteam.formation.hiring.market import Market, Plan, read_projects
from gnnteam.formation.sources import read_pool
from gnnteam.guard import spares_inputs, traced
from gnnteam.progress import progress

GREEDY_SOLVERS = ("expert-greedy", "project-greedy", "clique-greedy")
SOLVERS = ("auto", "exact", *GREEDY_SOLVERS, "random")
EXACT_SECONDS = 60.0
LARGEST_QUICK_PROGRAM = 50_000
CURVE_STEPS = 8


@spares_inputs
def hire(
    experts: str | Path,
    projects: str | Path,
    budget: float,
    *,
    profit: str = "dollar",
    capacity: int | None = None,
    solver: str = "auto",
    margin: float = MARGIN,
    seconds: float | None = None,
    curves: bool = False,
    list_separator: str | None = None,
    seed: int = 0,
) -> Hiring:
    """Hire the experts who make the most profitable projects possible within a budget.

    Args:
        experts: a table of ``id``, ``skills``, ``price`` and perhaps ``capacity``.
        projects: a table of ``id``, ``skills``, and ``profit`` or ``bids``.
        profit: value a project by its profit (``dollar``) or by its bids (``competition``).
        capacity: the projects in which somebody may use each skill, unless the table says.
        solver: ``auto``, ``exact``, ``expert-greedy``, ``project-greedy``, ``clique-greedy`` or
            ``random``.
        margin: what two projects must gain to be compatible, for ``clique-greedy``.
        seconds: the time for the integer program of ``auto`` or ``exact``.
        curves: also find each solver's profit at lower budgets, for ``Hiring.draw``.
        list_separator: what separates the items of a list in a text cell.
    """
    pool = read_pool(experts, list_separator=list_separator, fte=False)
    market = Market(pool, read_projects(projects, profit, list_separator), capacity)
    hirer = Hirer(market, margin, seconds, seed)
    hiring = hirer.hire(budget, solver)
    if not curves:
        return hiring
    budgets = [budget * (step / CURVE_STEPS) for step in range(CURVE_STEPS + 1)]
    return replace(hiring, curves={"budget": budgets, **hirer.profit_curves(budgets, solver)})


class Hirer:
    """Answers any number of budgets on one market.

    Args:
        margin: what two projects must gain to be compatible, for ``clique-greedy``.
        seconds: the time for each integer program.
    """

    @spares_inputs
    def __init__(
        self, market: Market, margin: float = MARGIN, seconds: float | None = None, seed: int = 0
    ) -> None:
        check_seconds(seconds)
        if not 0 <= margin < math.inf:
            raise ConfigError(f"the margin is {margin:g}; give a number from 0 up")
        self._market, self._seconds, self._seed = market, seconds, seed
        self._heuristics = Heuristics(market, margin)
        self._plans: dict[tuple[str, float], Plan] = {}
        traced(self)

    @spares_inputs
    def hire(self, budget: float, solver: str = "auto") -> Hiring:
        """Hire within ``budget``.

        ``exact`` improves the best greedy plan by an integer program. ``auto`` does so only on a
        small market, and briefly.
        """
        require_choice("solver", solver, SOLVERS)
        if not 0 <= budget < math.inf:
            raise ConfigError(f"the budget is {budget:g}; give a number from 0 up")
        market, bound = self._market, None
        if solver in ("auto", "exact"):
            plans = [self._quick_plan(name, budget) for name in GREEDY_SOLVERS]
            plan = max(plans, key=lambda plan: (plan.profit, -plan.spent))
            seconds = self._seconds or (EXACT_SECONDS if solver == "exact" else None)
            if seconds or market.holds.sum() + market.needs.nnz <= LARGEST_QUICK_PROGRAM:
                plan, bound = improve_exactly(plan, budget, seconds)
        else:
            plan = self._quick_plan(solver, budget)
        plan = plan.without_idle()
        status = "heuristic" if bound is None else status_of(-plan.profit, -bound)
        hiring = Hiring(
            solver=solver,
            budget=budget,
            hired=market.pool.experts.names(plan.hired),
            prices=market.pool.numbers("price").take(list(plan.hired)).tolist(),
            spent=plan.spent,
            profit=plan.profit,
            projects=_staffing(plan),
            declined=[market.projects[index].id for index in np.flatnonzero(~plan.done)],
            status=status,
            bound=plan.profit if status == "optimal" else bound,
        )
        vouch(check_hiring(market.pool, market.projects, hiring, market.default_capacity))
        return hiring

    def profit_curves(
        self, budgets: Sequence[float], solver: str = "auto"
    ) -> dict[str, list[float]]:
        """The profit at each budget, for ``solver`` and every heuristic."""
        return {
            name: [self.hire(budget, name).profit for budget in progress(budgets, name)]
            for name in dict.fromkeys((solver, *GREEDY_SOLVERS, "random"))
        }

    def _quick_plan(self, solver: str, budget: float) -> Plan:
        if (solver, budget) not in self._plans:
            heuristics = self._heuristics
            self._plans[solver, budget] = {
                "expert-greedy": heuristics.expert_greedy,
                "project-greedy": heuristics.project_greedy,
                "clique-greedy": heuristics.clique_greedy,
                "random": lambda limit: heuristics.random(limit, np.random.default_rng(self._seed)),
            }[solver](budget)
        return self._plans[solver, budget]


def _staffing(plan: Plan) -> dict[str, dict[str, str]]:
    """Each use of a skill goes to its least used holder with capacity left."""
    market, pool = plan.market, plan.market.pool
    uses: Counter[tuple[int, int]] = Counter()
    staffing: dict[str, dict[str, str]] = {}
    for index in np.flatnonzero(plan.done):
        project = market.projects[index]
        staffing[project.id] = {}
        for skill in dict.fromkeys(pool.skills.find(project.skills).tolist()):
            holders = np.intersect1d(pool.holders(skill)[0], plan.hired).astype(int).tolist()
            free = [(uses[skill, e], e) for e in holders if uses[skill, e] < market.capacity[e]]
            expert = min(free)[1]
            uses[skill, expert] += 1
            staffing[project.id][pool.skills.ids[skill]] = pool.experts.ids[expert]
    return staffing
