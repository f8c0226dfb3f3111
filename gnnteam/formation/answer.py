"""A composed team in the user's own names, with everything that is known about it."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from gnnteam.formation.algorithms.trees import Tree
from gnnteam.formation.duties import responsibilities, seated_roles
from gnnteam.formation.forecast import UsualTeam
from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.objectives.paths import (
    Assignment,
    LeaderDistance,
    Steiner,
)
from gnnteam.formation.objectives.people import PerPerson
from gnnteam.formation.objectives.ties import Density, spanning_ties
from gnnteam.formation.problem import Problem
from gnnteam.formation.task import Task, Team, as_team

Status = Literal["optimal", "bounded", "heuristic"]

LARGEST_TEAM_FULLY_MEASURED = 300
# A cost this close to its bound, as a share of it, is optimal but for rounding.
OPTIMALITY_GAP = 1e-9


@dataclass(frozen=True)
class ComposedTeam:
    """One answer to a request.

    Attributes:
        members: the ids of those who hold a skill or were asked for.
        connectors: people who are there only to link the members.
        covers: for each skill, the members who are responsible for it.
        backups: for each skill, the other people of the team who hold it too.
        inferred: for each skill, those in ``covers`` and ``backups`` who have not declared it.
        uncovered: topics that the request did not demand, and for which nobody here is known.
        roles: each person's role, where one is known.
        newcomers: those who were on no past team.
        free: with a period, the share of full time that each has free on every day of it.
        leader: set where the leader distance is optimised or limited.
        ties: a spanning tree or forest of the members and connectors, as (id, id, cost).
        objectives: the value of each that the data supports; None where it is undefined.
        value: that of the one objective, or the weighted sum of several, which is minimised.
        bound: no valid team has a better ``value``.
        status: ``optimal``, ``bounded``, or ``heuristic`` if there is no bound.
    """

    members: list[str]
    connectors: list[str]
    covers: dict[str, list[str]]
    backups: dict[str, list[str]]
    inferred: dict[str, list[str]]
    uncovered: list[str]
    roles: dict[str, str]
    newcomers: list[str]
    free: dict[str, float]
    leader: str | None
    ties: list[tuple[str, str, float]]
    objectives: dict[str, float | None]
    value: float | None
    bound: float | None
    status: Status

    def marked_skills(self, person: str, among: dict[str, list[str]]) -> list[str]:
        """Somebody's skills in ``covers`` or ``backups``, with a ``*`` after each inferred one."""
        return [
            f"{skill}*" if person in self.inferred.get(skill, ()) else skill
            for skill, people in among.items()
            if person in people
        ]


@dataclass(frozen=True)
class Formation:
    """The teams for a request, best first.

    Attributes:
        skills: the skills that they cover.
        objectives: the weight of each objective.
        units: what each was divided by in a weighted sum.
        connectors_join: whether connectors count for size, budget and the other rules.
        usual: the size and roles of similar past teams, if they were looked at.
    """

    teams: list[ComposedTeam]
    skills: list[str]
    solver: str
    objectives: dict[str, float]
    units: dict[str, float]
    connectors_join: bool
    usual: UsualTeam | None

    def to_dict(self) -> dict[str, Any]:
        """All fields as plain values, which ``gnnteam form --json`` prints."""
        return asdict(self)


def status_of(cost: float, bound: float) -> Status:
    """What a lower bound proves about a cost."""
    if cost - bound <= OPTIMALITY_GAP * abs(cost):
        return "optimal"
    return "heuristic" if bound in (0, -math.inf) else "bounded"


def describe(
    problem: Problem, team: Team, bound: float, status: Status, measure_all: bool = True
) -> ComposedTeam:
    """A team of row numbers in the user's names. ``measure_all`` adds the unused objectives."""
    task, pool, names = problem.task, problem.task.pool, problem.task.pool.experts.names
    assignment, seated = responsibilities(problem, team), seated_roles(problem, team)
    led = problem.used.get("leader-distance")
    leader = led.leader(team) if isinstance(led, LeaderDistance) and team else None
    needed = {*task.include, *seated, leader, *(person for held in assignment for person in held)}
    members = [p for p in team if p in needed or not _only_connects(problem, team, p)]
    everybody = steiner.tree(team).people if (steiner := problem.outside_tree) else team
    ties = [] if task.pool.network is None else spanning_ties(task.network, everybody)[0]

    values = _values(problem, team, everybody, measure_all)
    if "proficiency" in values and len(members) < len(everybody):
        proficiency = problem.objective("proficiency")
        values["proficiency-members"] = proficiency.cost(tuple(members))
        values["proficiency-connectors"] = proficiency.cost(as_team({*everybody} - {*members}))
    sign = problem.used[next(iter(problem.factors))].sign if len(problem.factors) == 1 else 1
    roles = dict(zip(everybody, pool.roles.usual_for(everybody), strict=True)) if pool.roles else {}
    roles |= {person: role for person, role in seated.items() if role}
    counts = np.ones(len(pool)) if pool.team_counts is None else pool.team_counts
    return ComposedTeam(
        members=names(members),
        connectors=names(person for person in everybody if person not in members),
        **_coverage(task, team, assignment),
        roles={pool.experts.ids[person]: role for person, role in roles.items() if role},
        newcomers=names(person for person in everybody if not counts[person]),
        free={}
        if task.free is None
        else dict(zip(names(team), task.free[list(team)].tolist(), strict=True)),
        leader=None if leader is None else names([leader])[0],
        ties=[(*names([everybody[i], everybody[j]]), cost) for cost, i, j in ties],  # type: ignore[misc]
        objectives={name: _finite(value) for name, value in values.items()},
        value=_finite(sign * problem.rate(team).cost),
        bound=_finite(sign * bound),
        status=status,
    )


def _values(problem: Problem, team: Team, everybody: Team, measure_all: bool) -> dict[str, float]:
    task, values = problem.task, {}
    for name, entry in OBJECTIVES.items():
        if name in problem.used:
            values[name] = problem.used[name].sign * problem.costs[team][name]
        elif (
            measure_all
            and name != "match"
            and not entry.missing(task.pool, task.scores is not None)
        ):
            objective = problem.objective(name)
            if len(everybody) > LARGEST_TEAM_FULLY_MEASURED and not isinstance(
                objective, PerPerson
            ):
                continue
            if isinstance(objective, Steiner):
                if math.isfinite(weight := values.get("spanning-tree", math.inf)):
                    objective.remember(team, Tree(weight, team))
                objective.estimate(team)
            on_ties = objective.connected or isinstance(objective, Density)
            values[name] = objective.sign * objective.cost(everybody if on_ties else team)
    return values


def _coverage(task: Task, team: Team, assignment: Assignment) -> dict[str, Any]:
    """The fields of a ``ComposedTeam`` that say who holds what."""
    pool, covers, backups, inferred = task.pool, {}, {}, {}
    for row, knows, responsible in zip(task.wanted, task.knows, assignment, strict=True):
        skill, holders = pool.skills.ids[row], [person for person in team if knows[person]]
        covers[skill] = pool.experts.names(responsible)
        if others := [person for person in holders if person not in responsible]:
            backups[skill] = pool.experts.names(others)
        if len(guessed := np.intersect1d(holders, pool.inferred_holders(row)[0]).astype(int)):
            inferred[skill] = pool.experts.names(guessed)
    uncovered = [skill for skill, people in covers.items() if not people]
    return {"covers": covers, "backups": backups, "inferred": inferred, "uncovered": uncovered}


def _only_connects(problem: Problem, team: Team, person: int) -> bool:
    """Whether somebody without a responsibility is on the team as a link."""
    if not problem.connected:
        return False
    if not problem.has_extras:
        return True
    rest = tuple(other for other in team if other != person)
    return len(set(spanning_ties(problem.task.network, rest)[1])) > 1


def _finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None
