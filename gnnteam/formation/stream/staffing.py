"""ExpLoad and its baselines over a stream of tasks."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gnnteam.data.tables import Column, read_table
from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.answer import ComposedTeam, describe
from gnnteam.formation.checker import check_team, vouch
from gnnteam.formation.choices import require_choice
from gnnteam.formation.compose import plain_problem, refusal_for, warn_of_unknown_values
from gnnteam.formation.diagnosis import cause_of_failure
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.remedies import Cause, NoTeamError
from gnnteam.formation.request import EVERY_SKILL, Request
from gnnteam.formation.solvers import default
from gnnteam.formation.stream.state import StreamState
from gnnteam.formation.stream.step import DIAMETERS, rate_light_teams
from gnnteam.progress import progress

POLICIES = ("expload", "size", "max-load", "sum-load")
LOWEST_EXPONENT = -200


@dataclass(frozen=True)
class Placement:
    """A task's team with the value of each limited objective, or the reason that it has none."""

    task: str
    members: list[str] = field(default_factory=list)
    connectors: list[str] = field(default_factory=list)
    objectives: dict[str, float | None] = field(default_factory=dict)
    refusal: str | None = None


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

    def place(self, task: str, skills: tuple[str, ...]) -> Placement:
        """Staff one task. A refusal changes no load."""
        try:
            team, staff = self._compose(skills)
        except NoTeamError as error:
            placement = Placement(task, refusal=str(error))
        else:
            placement = Placement(task, team.members, team.connectors, team.objectives)
            self._charge(staff)
            self.state.placed.append(task)
        self.placements.append(placement)
        return placement

    def summary(self) -> dict[str, str | float | None]:
        """The loads now, and the mean size and limited objectives of the teams placed here."""
        teams = [placement.objectives for placement in self.placements if not placement.refusal]
        means = {}
        for name in ("size", *self._rules.limits):
            values = [team[name] or 0 for team in teams]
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

    def _compose(self, skills: tuple[str, ...]) -> tuple[ComposedTeam, list[str]]:
        pool = self._pool.with_numbers("load", self.loads.copy())
        wanted = {EVERY_SKILL, *map(pool.skills.key, skills)}
        request = replace(
            self._rules,
            skills=skills,
            holders={s: n for s, n in self._rules.holders.items() if pool.skills.key(s) in wanted},
            min_level={
                s: n for s, n in self._rules.min_level.items() if pool.skills.key(s) in wanted
            },
        )
        if isinstance(rules := plain_problem(pool, request, None), Cause):
            raise refusal_for(pool, request, None, rules, brief=True)
        for weights, highest in self._weightings(rules):
            problem = rules.minimising(weights)
            rate_light_teams(problem, self._radius)
            if any(self.loads.take(team).max(initial=0) <= highest for team in problem.best(1)):
                break
        if not problem.best(1):
            # The quick methods can miss a team. Before a refusal, the general solver tries.
            bound = default.solve(problem, 1, Effort(brief=True), np.random.default_rng(0))
            if not problem.best(1):
                raise refusal_for(pool, request, None, cause_of_failure(bound), brief=True)
        best = problem.best(1)[0]
        team = describe(problem, best, math.nan, "heuristic", measure_all=False)
        vouch(check_team(pool, request, team, problem.outside_tree is None))
        return team, pool.experts.names(best)

    def _weightings(self, rules: Problem) -> Iterator[tuple[np.ndarray, float]]:
        """Weights to try in turn, each with the highest load at which its team is accepted."""
        loads, size = self.loads, len(self.loads)
        if self.policy == "max-load":
            lowest = max((loads[row].min() for row in rules.task.holds), default=0)
            for highest in np.unique(loads[loads >= lowest]):
                yield 1 + size * np.maximum(loads - highest, 0), highest
        elif self.policy == "expload":
            rate = math.log(self._base) if self._base else math.log(2 * size) / 4 / self.state.guess
            yield np.exp(np.maximum(rate * (loads - loads.max()), LOWEST_EXPONENT)), math.inf
        elif self.policy == "sum-load":
            yield loads + 1 / (size + 1), math.inf  # The fraction prefers the smaller of two teams.
        else:
            yield np.ones(size), math.inf

    def _charge(self, staff: list[str]) -> None:
        self.loads[self._pool.experts.find(staff)] += 1
        for person in staff:
            self.state.loads[person] = self.state.loads.get(person, 0) + 1
        while self.loads.max() > 4 * self.state.guess * math.log2(2 * len(self.loads)):
            self.state.guess *= 2


def _check_rules(pool: Pool, rules: Request, relaxed: bool) -> None:
    """Refuse rules that could never take effect."""
    if "fit" in rules.limits:
        raise ConfigError("a stream does not use a model's scores; drop the limit on fit")
    if relaxed and rules.limits.keys().isdisjoint(DIAMETERS):
        raise ConfigError("--relaxed needs a limit on diameter or network-diameter")
    for skill in (*rules.holders, *rules.min_level):
        if skill != EVERY_SKILL and pool.skills.find([skill])[0] < 0:
            hint = did_you_mean(skill, pool.skills.ids)
            raise ConfigError(f"{skill!r} has a rule, but nobody holds it{hint}")


def staff_tasks(
    pool: Pool,
    rules: Request,
    tasks: list[tuple[str, tuple[str, ...]]],
    state: StreamState | None = None,
    *,
    policy: str = "expload",
    baselines: bool = False,
    base: float | None = None,
    relaxed: bool = False,
) -> list[Stream]:
    """Run a policy over the tasks, then perhaps the others, each from its own copy of ``state``."""
    streams = []
    for name in dict.fromkeys((policy, *POLICIES) if baselines else (policy,)):
        streams.append(Stream(pool, rules, name, deepcopy(state), base=base, relaxed=relaxed))
        for task, skills in progress(tasks, name):
            streams[-1].place(task, skills)
    loaded = pool.with_numbers("load", streams[0].loads)
    warn_of_unknown_values(Problem(loaded, Request((), {"size": 1}, rules.limits)))
    return streams


def read_tasks(
    path: str | Path, state: StreamState, list_separator: str | None = None
) -> list[tuple[str, tuple[str, ...]]]:
    """The tasks of a table (``skills``, perhaps ``id``) that ``state`` has not placed yet.

    Without ids every task is new, and is named by the state's count and its row.
    """
    columns = Column("id", required=False, unique=True, aliases=("task",)), Column("skills", "list")
    table = read_table(path, columns, list_separator=list_separator, allow_empty=True)
    ids = table["id"].to_pylist() if "id" in table else [None] * len(table)
    if "id" in table and None in ids:
        table.fail(ids.index(None), "the task has no id, so resuming would staff it again; add one")
    batch = f"{len(state.placed)}+" if state.placed else ""
    placed = set(state.placed)
    return [
        (task or f"{batch}row {row}", tuple(skills))
        for task, skills, row in zip(
            ids, table["skills"].to_pylist(), table.row_numbers, strict=True
        )
        if task not in placed
    ]
