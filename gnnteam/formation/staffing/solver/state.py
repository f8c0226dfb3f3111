"""A plan as the search holds it. The helpers are in numba's subset of Python."""

from typing import NamedTuple

import numpy as np

from gnnteam.formation.algorithms.kernels import helper
from gnnteam.formation.staffing.solver.model import Model, seats_of

# The goals that come before the score, in order.
PINS, SEATS, KEPT, WHOLE, COVERED = range(5)
GOALS = 5


class State(NamedTuple):
    """A plan. People may be overbooked in it while projects negotiate.

    Attributes:
        person, profile: for each seat, or -1.
        group: for each seat.
        free: person x period, the units of time left.
        load: each person's bookings and seats, as a share of one full-time person.
        first_seat, next_seat: each person's seats as a linked list, which ends in -1.
        goals: project x goal, how much of it the team achieves.
    """

    person: np.ndarray
    profile: np.ndarray
    group: np.ndarray
    free: np.ndarray
    load: np.ndarray
    first_seat: np.ndarray
    next_seat: np.ndarray
    goals: np.ndarray


def empty_state(model: Model, free: np.ndarray, load: np.ndarray) -> State:
    sizes = np.diff(model.groups.first_seat)
    group = np.repeat(np.arange(len(sizes)), sizes)
    person, profile, next_seat = (np.full(len(group), -1) for _ in range(3))
    goals = np.zeros((len(model.projects.start), GOALS), np.int64)
    return State(person, profile, group, free, load, np.full(len(load), -1), next_seat, goals)


def copy_of(state: State) -> State:
    return State(*(column.copy() for column in state))


@helper
def seat_person(model: Model, state: State, person: int, profile: int) -> float:
    """Give somebody an empty seat in their profile's group. Returns the change in score."""
    group = model.profiles.group[profile]
    seat = model.groups.first_seat[group]
    while state.person[seat] >= 0:
        seat += 1
    state.person[seat], state.profile[seat] = person, profile
    state.next_seat[seat], state.first_seat[person] = state.first_seat[person], seat
    return _book(model, state, person, group, 1)


@helper
def unseat(model: Model, state: State, seat: int) -> float:
    """Empty a seat. Returns the change in score."""
    person = state.person[seat]
    if person < 0:
        return 0.0
    earlier = state.first_seat[person]
    if earlier == seat:
        state.first_seat[person] = state.next_seat[seat]
    else:
        while state.next_seat[earlier] != seat:
            earlier = state.next_seat[earlier]
        state.next_seat[earlier] = state.next_seat[seat]
    state.person[seat] = state.profile[seat] = -1
    return _book(model, state, person, state.group[seat], -1)


@helper
def _book(model: Model, state: State, person: int, group: int, step: int) -> float:
    project, scores = model.groups.project[group], model.scores
    for period in range(model.projects.start[project], model.projects.stop[project]):
        state.free[person, period] -= step * model.groups.units[group]
    old = state.load[person]
    new = state.load[person] = old + step * model.groups.work[group]
    crowding = scores.crowding[person] * (new * new - old * old)
    return step * (scores.fit[project, person] - scores.cost[person]) - crowding


@helper
def is_free(free: np.ndarray, person: int, start: int, stop: int, units: int) -> bool:
    for period in range(start, stop):  # noqa: SIM110 (numba takes no generators)
        if free[person, period] < units:
            return False
    return True


@helper
def achievement(model: Model, state: State, project: int, goal: int) -> int:
    """How much of a goal a project's team achieves."""
    profiles, total = model.profiles, 0
    if goal == COVERED:
        for skill in range(model.projects.skills[project]):
            holders = 0
            for seat in seats_of(model, project):
                holders += state.person[seat] >= 0 and profiles.holds[state.profile[seat], skill]
            total += min(holders, model.projects.demand[project, skill])
        return total
    for seat in seats_of(model, project):
        profile = state.profile[seat]
        if profile < 0:
            continue
        if goal == PINS:
            total += profiles.pinned[profile]
        elif goal == KEPT:
            total += profiles.kept[profile]
        else:
            total += 1
    return int(total == len(seats_of(model, project))) if goal == WHOLE else total
