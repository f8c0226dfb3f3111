"""ExpLoad and its baselines over a stream of tasks."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.answer import ComposedTeam, describe
from gnnteam.formation.checker import check_team, vouch
from gnnteam.formation.choices import require_choice
from gnnteam.formation.compose import plain_problem, refusal_for, warn_of_unknown_values
from gnnteam.formation.diagnosis import cause_of_failure
from gnnteam.formation.forecast import Forecast
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.remedies import Cause, NoTeamError
from gnnteam.formation.request import EVERY_SKILL, Request
from gnnteam.formation.solvers import default
from gnnteam.formation.stream.state import StreamState
from gnnteam.formation.stream.step import DIAMETERS, rate_light_teams
from gnnteam.formation.stream.tasks import StreamTask
from gnnteam.progress import progress

POLICIES = ("expload", "size", "max-load", "sum-load")
LOWEST_EXPONENT = -200
# Under ExpLoad, the least likely person weighs a hundred times as much as the likeliest.
LOWEST_FIT = 0.01
TIE_BREAK = 0.01


@dataclass(frozen=True)
class Placement:
    """A task's team with the value of each limited objective, or the reason that it has none.

    ``roles``, ``covers`` and ``inferred`` are those of a ``ComposedTeam``.
    """

    task: str
    members: list[str] = field(default_factory=list)
    connectors: list[str] = field(default_factory=list)
    objectives: dict[str, float | None] = field(default_factory=dict)
    refusal: str | None = None
    roles: dict[str, str] = field(default_factory=dict)
    covers: dict[str, list[str]] = field(default_factory=dict)
    inferred: dict[str, list[str]] = field(default_factory=dict)


class Stream:
    """Gives each arriving task a team, at once and for good.

    Args:
        rules: what every team must keep. Its limits bound the coordination cost.
        policy: ``expload`` weighs people by an exponential of their load. The baselines seek the
            fewest people, the lowest highest load and the lowest summed load.
        base: weigh by ``base ** load`` in place of the self-tuning ``(2n) ** (load / 4 guess)``.
        relaxed: let a diameter reach twice its limit, as the published algorithm does.
    """

    def __init__(
        self,
        pool: Pool,
        rules: Request,
        policy: str = "expload",
        state: StreamState | None = None,
        *,
        base: float | None = None,
        relaxed: bool = False,
    ) -> None:
        require_choice("policy", policy, POLICIES)
        if base is not None and not 1 < base < math.inf:
            raise ConfigError(f"the base is {base:g}; give a number above 1")
        _check_rules(pool, rules, relaxed)
        self.policy, self.state = policy, state or StreamState()
        self.placements: list[Placement] = []
        self._pool, self._base = pool, base
        diameters = {name: rules.limits[name] for name in DIAMETERS if name in rules.limits}
        self._radius = min(diameters.values(), default=None)
        doubled = {name: 2 * limit for name, limit in diameters.items() if relaxed}
        self._rules = replace(rules, objectives={"size": 1}, limits={**rules.limits, **doubled})
        self.loads = (
            np.nan_to_num(pool.numbers("load")) if pool.has("load") else np.zeros(len(pool))
        )
        rows = pool.experts.find(self.state.loads)
        self.loads[rows[rows >= 0]] += np.array(list(self.state.loads.values()))[rows >= 0]

    def place(
        self, task: str, skills: tuple[str, ...], forecast: Forecast | None = None, **rules: Any
    ) -> Placement:
        """Staff one task. A refusal changes no load.

        Args:
            forecast: favours the likely people, and fills the usual seats where the rules allow.
            rules: this task's own ``size``, ``budget`` or ``roles``, in place of the stream's.
        """
        try:
            team, staff = self._compose(self.request_for(skills, **rules), forecast)
        except NoTeamError as error:
            placement = Placement(task, refusal=str(error))
        else:
            people = team.members, team.connectors
            placement = Placement(
                task, *people, team.objectives, None, team.roles, team.covers, team.inferred
            )
            self._charge(staff)
            self.state.placed.append(task)
        self.placements.append(placement)
        return placement

    def summary(self) -> dict[str, str | float | None]:
        """The loads now, and the mean size and limited objectives of the teams placed here."""
        teams = [placement.objectives for placement in self.placements if not placement.refusal]
        means = {}
        for name in ("size", *self._rules.limits):
            values = [team.get(name) or 0 for team in teams]
            key = "mean_team_load" if name == "load" else f"mean_{name}"
            means[key] = float(np.mean(values)) if values else None
        return {
            "policy": self.policy,
            "placed": len(teams),
            "refused": len(self.placements) - len(teams),
            "max_load": float(self.loads.max()),
            "mean_load": float(self.loads.mean()),
            **means,
        }

    def request_for(self, skills: tuple[str, ...], **own: Any) -> Request:
        """The stream's rules as they apply to one task, which may have some of its ``own``."""
        rules, key = self._rules, self._pool.skills.key
        wanted, limits = {EVERY_SKILL, *map(key, skills)}, dict(rules.limits)
        if "budget" in own:
            limits.pop("price", None)
        if own.keys() & {"size", "roles"}:
            limits.pop("size", None)
            own = {"min_size": None, "roles": {}} | own
        return replace(
            rules,
            skills=skills,
            limits=limits,
            holders={skill: n for skill, n in rules.holders.items() if key(skill) in wanted},
            min_level={skill: n for skill, n in rules.min_level.items() if key(skill) in wanted},
            **own,
        )

    def _compose(
        self, request: Request, forecast: Forecast | None
    ) -> tuple[ComposedTeam, list[str]]:
        pool = self._pool.with_numbers("load", self.loads.copy())
        if isinstance(rules := plain_problem(pool, request, None), Cause):
            raise refusal_for(pool, request, None, rules, brief=True)
        for seated in () if forecast is None or rules.reachable else _with_seats(request, forecast):
            usual = plain_problem(pool, replace(seated, max_size=len(pool)), None)
            if isinstance(usual, Problem) and (problem := self._search(usual, forecast)).best(1):
                break
        else:
            problem = self._search(rules, forecast)
        if not problem.best(1):
            # The quick methods can miss a team. Before a refusal, the general solver tries.
            bound = default.solve(problem, 1, Effort(brief=True), np.random.default_rng(0))
            if not problem.best(1):
                raise refusal_for(pool, request, None, cause_of_failure(bound), brief=True)
        best = problem.best(1)[0]
        team = describe(problem, best, math.nan, "heuristic", measure_all=False)
        vouch(check_team(pool, request, team, problem.outside_tree is None))
        return team, pool.experts.names(best)

    def _search(self, rules: Problem, forecast: Forecast | None) -> Problem:
        """The problem of the first weights that give an acceptable team, or of the last."""
        chances = np.ones(len(self.loads)) if forecast is None else forecast.scores
        for weights, highest in self._weightings(rules, chances / max(chances.max(), 1e-300)):
            problem = rules.minimising(weights)
            rate_light_teams(problem, self._radius)
            if self._is_within(problem, highest):
                break
            # Under quotas and budgets the quick methods can miss a team that is light enough.
            if highest < math.inf and not rules.reachable:
                default.solve(problem, 1, Effort(brief=True), np.random.default_rng(0))
                if self._is_within(problem, highest):
                    break
        return problem

    def _is_within(self, problem: Problem, highest: float) -> bool:
        return any(self.loads.take(team).max(initial=0) <= highest for team in problem.best(1))

    def _weightings(self, rules: Problem, fit: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """Weights to try in turn, each with the highest load at which its team is accepted.

        ``fit`` is 1 for the likeliest person. ExpLoad trades it against load, and the others let it
        decide between equal teams.
        """
        loads, size, task = self.loads, len(self.loads), rules.task
        person = 1 + TIE_BREAK * (1 - fit)
        if self.policy == "max-load":
            needs = [*zip(task.holds, task.demand, strict=True)]
            needs += [(rule.marks & task.allowed, rule.least) for rule in task.headcounts]
            lowest = max(
                (np.sort(loads[who])[count - 1] for who, count in needs if count), default=0
            )
            for highest in np.unique(loads[loads >= lowest]):
                yield person + 2 * size * np.maximum(loads - highest, 0), highest
        elif self.policy == "expload":
            rate = math.log(self._base) if self._base else math.log(2 * size) / 4 / self.state.guess
            weights = np.exp(np.maximum(rate * (loads - loads.max()), LOWEST_EXPONENT))
            yield weights / np.maximum(fit, LOWEST_FIT), math.inf
        elif self.policy == "sum-load":
            yield loads + person / (size + 1), math.inf  # The fraction prefers the smaller team.
        else:
            yield person, math.inf

    def _charge(self, staff: list[str]) -> None:
        self.loads[self._pool.experts.find(staff)] += 1
        for person in staff:
            self.state.loads[person] = self.state.loads.get(person, 0) + 1
        while self.loads.max() > 4 * self.state.guess * math.log2(2 * len(self.loads)):
            self.state.guess *= 2


def _with_seats(request: Request, forecast: Forecast) -> Iterator[Request]:
    """The request with the forecast seats as a minimum, and then with only their number."""
    if not request.roles:
        sized = replace(request, min_size=max(len(forecast.seats), request.min_size or 0))
        if roles := Counter(role for role in forecast.seats if role):
            yield replace(sized, roles=dict(roles))
        yield sized


def _check_rules(pool: Pool, rules: Request, relaxed: bool) -> None:
    """Refuse rules that could never take effect."""
    for name in rules.limits.keys() & {"fit", "match"}:
        raise ConfigError(f"a stream trades fit against load; drop the limit on {name}")
    if rules.start or rules.replace is not None:
        raise ConfigError("a stream takes no period and no leaver; `gnnteam staff` plans by dates")
    if relaxed and rules.limits.keys().isdisjoint(DIAMETERS):
        raise ConfigError("--relaxed needs a limit on diameter or network-diameter")
    for skill in (*rules.holders, *rules.min_level):
        if skill != EVERY_SKILL and pool.skills.find([skill])[0] < 0:
            hint = did_you_mean(skill, pool.skills.ids)
            raise ConfigError(f"{skill!r} has a rule, but nobody holds it{hint}")


def staff_tasks(
    pool: Pool,
    rules: Request,
    tasks: Sequence[StreamTask | tuple[str, tuple[str, ...]]],
    state: StreamState | None = None,
    *,
    policy: str = "expload",
    baselines: bool = False,
    base: float | None = None,
    relaxed: bool = False,
    forecast: Callable[[Request], Forecast] | None = None,
) -> list[Stream]:
    """Run a policy over the tasks, and perhaps the others, each from its own copy of ``state``.

    Args:
        forecast: gives a model's forecast for a task's request.
    """
    names = dict.fromkeys((policy, *POLICIES) if baselines else (policy,))
    streams = [Stream(pool, rules, n, deepcopy(state), base=base, relaxed=relaxed) for n in names]
    for name, skills, own in progress([StreamTask(*task) for task in tasks], "Staffing"):
        expected = forecast and forecast(streams[0].request_for(skills, **own))
        for stream in streams:
            stream.place(name, skills, expected, **own)
    loaded = pool.with_numbers("load", streams[0].loads)
    warn_of_unknown_values(Problem(loaded, Request((), {"size": 1}, rules.limits)))
    return streams
