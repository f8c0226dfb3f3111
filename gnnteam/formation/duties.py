"""Who on a team is responsible for each skill, and who sits in which role."""

from collections import Counter

import numpy as np

from gnnteam.formation.objectives.match import Match
from gnnteam.formation.objectives.paths import Assignment, LeaderDistance, SumOfDistances
from gnnteam.formation.problem import ASSIGNING, Problem
from gnnteam.formation.roles import seat
from gnnteam.formation.task import Task, Team


def responsibilities(problem: Problem, team: Team) -> Assignment:
    """For each wanted skill its ablest holders. Among equals, the one with the least to do."""
    task = problem.task
    for objective in map(problem.used.get, ASSIGNING):
        if isinstance(objective, SumOfDistances | LeaderDistance):
            return objective.assignment(team)
    # Skills go to a core of the team, so that a mere link is not mistaken for a member.
    core = team if problem.has_extras else problem.without_spares(team)
    demand = np.ones(len(task.wanted), int)
    demand[task.required] = task.demand
    abilities = [_abilities(task, index, core) for index in range(len(task.wanted))]
    assignment: Assignment = [()] * len(abilities)
    duties = Counter[int]()
    for index in sorted(range(len(abilities)), key=lambda index: len(abilities[index])):
        ranked = sorted(
            (*able, duties[person], person) for person, able in abilities[index].items()
        )
        assignment[index] = tuple(person for *_, person in ranked[: demand[index]])
        duties.update(assignment[index])
    return assignment


def seated_roles(problem: Problem, team: Team) -> dict[int, str | None]:
    """The role of each person who has a seat: one that was asked for, or one of ``match``."""
    task = problem.task
    if not task.request.roles:
        match = problem.used.get("match")
        return match.seating(team) if isinstance(match, Match) else {}
    roles, seats = task.pool.require_roles(), [role for role in task.seats if role]
    liking = {role: roles.shares_of(role).take(team) for role in set(seats)}
    able = np.array([liking[role] > 0 for role in seats])
    if task.forecast and task.forecast.in_role:
        liking = {role: task.forecast.chances(role).take(team) for role in liking}
    # Filling one more seat is worth more than all likings together.
    taken, people = seat(able * (len(seats) + 1 + np.array([liking[role] for role in seats])))
    return {team[person]: seats[index] for index, person in zip(taken, people, strict=True)}


def _abilities(task: Task, index: int, team: Team) -> dict[int, tuple[bool, float]]:
    """A key for each holder of a wanted skill, lowest for the declared and then the ablest."""
    here = [person for person in team if task.knows[index, person]]
    keys = {}
    for is_inferred, holders in (False, task.pool.holders), (True, task.pool.inferred_holders):
        people, values = holders(task.wanted[index])
        present = np.isin(people, here)
        for person, value in zip(people[present].tolist(), values[present].tolist(), strict=True):
            keys[person] = is_inferred, -value
    return keys
