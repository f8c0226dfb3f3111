"""From a pool and a request to checked teams."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.formation.advice import find_remedies
from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.answer import ComposedTeam, Formation, Status, describe, status_of
from gnnteam.formation.checker import check_team, vouch
from gnnteam.formation.choices import require_choice
from gnnteam.formation.diagnosis import (
    NOT_FOUND,
    cause_of_failure,
    plain_cause,
    refusal,
    unknown_skills,
)
from gnnteam.formation.forecast import Scores
from gnnteam.formation.objectives import usable_entry
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem, objectives_of
from gnnteam.formation.remedies import Cause, NoTeamError, Remedy
from gnnteam.formation.request import Request
from gnnteam.formation.solvers import default, pareto
from gnnteam.formation.solvers.classical import CLASSICAL
from gnnteam.formation.task import Team

logger = logging.getLogger(__name__)

SOLVERS = ("auto", *CLASSICAL)


def form(
    pool: Pool,
    request: Request,
    scores: Scores = None,
    *,
    solver: str = "auto",
    top: int = 3,
    seconds: float | None = None,
    seed: int = 0,
) -> Formation:
    """The best few teams for a request.

    Args:
        scores: each expert's learned probability of membership, for the objective ``fit``, or a
            whole ``Forecast``, with which the default objective is ``match``.
        solver: ``auto``, or the name of a classical heuristic.
        seconds: search for this long unless the optimum is proven sooner. Without it the effort
            is fixed, and so is the answer.

    Raises:
        InfeasibleError: no team can exist.
        NotFoundError: the search found none.
    """
    require_choice("solver", solver, SOLVERS)
    if top < 1:
        raise ConfigError(f"{top} teams are asked for; give 1 or more")
    if solver != "auto":
        if pool.network is None and solver != "greedy-cover":
            raise ConfigError(f"the solver {solver} needs a network; give --ties or past teams")
        if not request.objectives:
            request = replace(request, objectives={CLASSICAL[solver].objective: 1})
    refuse = partial(refusal_for, pool, request, scores, classical=solver != "auto")
    problem = _checked_problem(pool, request, scores, refuse)
    if solver == "auto" or not request.skills:
        bound = default.solve(problem, top, Effort(seconds), np.random.default_rng(seed))
        if not problem.best(1):
            raise refuse(cause_of_failure(bound))
    else:
        CLASSICAL[solver].run(problem, top)
        if not problem.best(1):
            text = f"{solver} found no team that keeps all the rules, though one may exist"
            raise refuse(Cause(NOT_FOUND, text))
        bound = problem.total(problem.floors(problem.task.include))
    teams = [_answer(problem, team, bound) for team in problem.best(top)]
    return _formation(problem, solver, teams)


def pareto_front(
    pool: Pool,
    request: Request,
    scores: Scores = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
) -> Formation:
    """The trade-offs between the request's objectives, in order of the first one.

    The teams are ``optimal`` if the front is proven complete.
    """
    if len(request.objectives) < 2:
        raise ConfigError("a Pareto front needs two or more objectives")
    refuse = partial(refusal_for, pool, request, scores)
    problem = _checked_problem(pool, request, scores, refuse)
    effort, rng = Effort(seconds), np.random.default_rng(seed)
    complete = pareto.search_front(problem, effort, rng)
    if not problem.best(1):
        bound = math.inf if complete else default.solve(problem, 1, effort, rng)
        if not problem.best(1):
            raise refuse(cause_of_failure(bound))
    status: Status = "optimal" if complete else "heuristic"
    teams = [describe(problem, team, math.nan, status) for team in pareto.front(problem)]
    return _formation(problem, "pareto", [replace(team, value=None) for team in teams])


def plain_problem(pool: Pool, request: Request, scores: Scores) -> Problem | Cause:
    """The problem of a request, or the reason that it plainly has no team."""
    if cause := unknown_skills(pool, request.skills):
        return cause
    problem = Problem(pool, request, scores)
    return plain_cause(problem) or problem


def warn_of_unknown_values(problem: Problem) -> None:
    """Log how many people take no part because they lack a value that the request needs."""
    for note in problem.task.notes:
        logger.warning(note)


def refusal_for(
    pool: Pool,
    request: Request,
    scores: Scores,
    cause: Cause,
    *,
    brief: bool = False,
    classical: bool = False,
) -> NoTeamError:
    """The error for a request without a team, with the changes that give it one.

    Args:
        brief: try each change with a small share of the usual effort.
        classical: the request named another solver. Remedies are those of the default one.
    """

    def attempt(changed: Request) -> Problem | Cause:
        if isinstance(problem := plain_problem(pool, changed, scores), Cause):
            return problem
        bound = default.solve(problem, 1, Effort(brief=brief), np.random.default_rng(0))
        return problem if problem.best(1) else cause_of_failure(bound)

    request = replace(request, objectives=objectives_of(pool, request, scores))
    for name in (*request.objectives, *request.limits):
        usable_entry(name, pool, scores is not None)
    if not classical:
        return refusal(cause, find_remedies(pool, request, cause, attempt))
    switch = {"solver": "auto", "objectives": dict(request.objectives)}
    if isinstance(outcome := attempt(request), Problem):
        return refusal(cause, [Remedy("solver", "use the default solver", switch)])
    remedies = [
        replace(each, text=f"{each.text} with the default solver", changes=switch | each.changes)
        for each in find_remedies(pool, request, outcome, attempt)
    ]
    return refusal(cause, remedies)


def _checked_problem(
    pool: Pool, request: Request, scores: Scores, refuse: Callable[[Cause], NoTeamError]
) -> Problem:
    if isinstance(problem := plain_problem(pool, request, scores), Cause):
        raise refuse(problem)
    warn_of_unknown_values(problem)
    return problem


def _answer(problem: Problem, team: Team, bound: float) -> ComposedTeam:
    cost = problem.rate(team).cost
    status = status_of(cost, bound)
    shown = {"optimal": cost, "bounded": bound, "heuristic": math.nan}[status]
    return describe(problem, team, shown, status)


def _formation(problem: Problem, solver: str, teams: list[ComposedTeam]) -> Formation:
    task, connectors_join = problem.task, problem.outside_tree is None
    weights = dict(task.request.objectives) or dict.fromkeys(problem.factors, 1.0)
    request = replace(task.request, objectives=weights)
    for team in teams:
        vouch(check_team(task.pool, request, team, connectors_join, task.forecast))
    if missed := teams[0].uncovered:
        logger.warning(
            f"nobody on the first team is known for {', '.join(map(repr, missed))}; "
            "--holders 1 demands a holder of every skill"
        )
    skills = task.pool.skills.names(task.wanted)
    usual = task.forecast.usual if task.forecast else None
    return Formation(teams, skills, solver, weights, problem.units, connectors_join, usual)
