"""The inner loops of the search: giving a project its best team, and chains of such steps.

These functions are in numba's subset of Python. Numba renews its cache only when this file changes,
so touch it after editing a helper in another.
"""

from typing import NamedTuple

import numpy as np

from gnnteam.formation.algorithms.kernels import Kernel, helper
from gnnteam.formation.staffing.solver.model import Model, profiles_of, seats_of
from gnnteam.formation.staffing.solver.state import (
    COVERED,
    GOALS,
    KEPT,
    PINS,
    SEATS,
    WHOLE,
    State,
    achievement,
    is_free,
    seat_person,
    unseat,
)
from gnnteam.formation.staffing.solver.team_search import (
    Contenders,
    Workspace,
    best_team,
    insert_descending,
    workspace_for,
)

# Compiling takes longer than everything that a small plan needs.
PATIENCE = 3.0


class Terms(NamedTuple):
    """What a project weighs in choosing its team.

    Attributes:
        weights: project x goal.
        score: the weight of the score.
        rents: period x person, the price of a unit of their time, summed over earlier periods.
        claims: for each project, how much it counts to take somebody whom it has.
        load: the loads from which crowding is reckoned.
        curvature: 1 for the true rise in crowding, and 0 for its tangent.
        nodes: the most that the search for one team visits.
        fresh: about how many seats of a large team are chosen afresh. The others mostly stay.
    """

    weights: np.ndarray
    score: float
    rents: np.ndarray
    claims: np.ndarray
    load: np.ndarray
    curvature: float
    nodes: int
    fresh: int


class Turns(NamedTuple):
    """A row for each time that a project chooses its team afresh.

    Attributes:
        penalty: the cost of each claim on somebody who is not free. Infinity rules them out.
        discount: the share of their rent that people who are free cost.
        noise: the most that is added to a gain at random.
        salt: the seed of that noise, and of the penalty's.
        reach: with 0, people who are not free become overbooked. Otherwise other projects lose
            them and choose in their turn, of which so many may take people in the same way.
        tolerance: the loss of score that such a chain may bring before it is undone.
        goals: how many of the goals it must not set back.
    """

    project: np.ndarray
    penalty: np.ndarray
    discount: np.ndarray
    noise: np.ndarray
    salt: np.ndarray
    reach: np.ndarray
    tolerance: np.ndarray
    goals: np.ndarray


class Scratch(NamedTuple):
    """Arrays that the kernel works in.

    Attributes:
        chain: the projects that one turn has touched.
        person, profile: for their seats, as they were before it.
        change: for each of them and each goal, what the turn has gained.
        leading: the best gains so far in one profile.
        loyalty: for each person, a bonus that keeps them on the team that is being chosen.
    """

    search: Workspace
    chain: np.ndarray
    person: np.ndarray
    profile: np.ndarray
    change: np.ndarray
    leading: np.ndarray
    loyalty: np.ndarray


def scratch_for(model: Model, state: State) -> Scratch:
    return Scratch(
        search=workspace_for(model),
        chain=np.zeros(len(state.goals), np.int64),
        person=np.zeros_like(state.person),
        profile=np.zeros_like(state.profile),
        change=np.zeros_like(state.goals),
        leading=np.zeros(len(state.person)),
        loyalty=np.zeros(len(state.load)),
    )


def _take_turns(
    model: Model, state: State, terms: Terms, turns: Turns, scratch: Scratch, bounds: np.ndarray
) -> None:
    """``bounds`` receives, for each turn, the most that its project's team could be worth."""
    contenders, team = scratch.search.contenders, scratch.search.path.best_team
    for turn in range(len(turns.project)):
        done, gain = 0, 0.0
        length = _enlist(model, state, scratch, done, turns.project[turn])
        while done < length:
            project = scratch.chain[done]
            may_take = turns.reach[turn] == 0 or length <= turns.reach[turn]
            penalty = turns.penalty[turn] if may_take else np.inf
            gain += _dissolve(model, state, terms, scratch, project, turns.salt[turn])
            _gather(model, state, terms, turns, turn, project, penalty, scratch)
            for seat in seats_of(model, project):
                scratch.loyalty[scratch.person[seat]] = 0
            whole, cover = terms.weights[project, WHOLE], terms.weights[project, COVERED]
            size, bounds[turn] = best_team(
                model, project, scratch.search, whole, cover, terms.nodes
            )
            for member in team[:size]:
                gain += seat_person(
                    model, state, contenders.person[member], contenders.profile[member]
                )
            done += 1
            if turns.reach[turn]:
                # A negative claim says that the project has had its turn, and keeps its people.
                terms.claims[project] *= -1
                length, loss = _evict(model, state, scratch, length, project)
                gain -= loss
        _conclude(model, state, terms, turns, turn, scratch, length, gain)


take_turns = Kernel(_take_turns, PATIENCE, allocates=False)


@helper
def _dissolve(
    model: Model, state: State, terms: Terms, scratch: Scratch, project: int, salt: int
) -> float:
    """Empty a project's seats, and make all but a few of its people likely to return."""
    seats, gain = seats_of(model, project), 0.0
    for seat in seats:
        if state.person[seat] >= 0 and _scramble(salt + seat) * len(seats) >= terms.fresh:
            scratch.loyalty[state.person[seat]] = terms.weights[project, SEATS] / 2
        gain += unseat(model, state, seat)
    return gain


@helper
def _gather(
    model: Model,
    state: State,
    terms: Terms,
    turns: Turns,
    turn: int,
    project: int,
    penalty: float,
    scratch: Scratch,
) -> None:
    """The candidates of each profile whom too few others beat in both gain and price."""
    groups, profiles, scores = model.groups, model.profiles, model.scores
    into, leading, own = scratch.search.contenders, scratch.leading, profiles_of(model, project)
    start, stop = model.projects.start[project], model.projects.stop[project]
    weights, noise, discount = terms.weights[project], turns.noise[turn], turns.discount[turn]
    first, count = own.start, 0
    for profile in own:
        group = profiles.group[profile]
        units, work, rivals = groups.units[group], groups.work[group], groups.rivals[group]
        bonus = weights[SEATS] + weights[PINS] * profiles.pinned[profile]
        bonus += weights[KEPT] * profiles.kept[profile]
        into.first[profile - first] = count
        for rank in range(rivals):
            leading[rank] = -np.inf
        for index in range(
            profiles.first_candidate[profile], profiles.first_candidate[profile + 1]
        ):
            person = profiles.candidates[index]
            crowding = (
                scores.crowding[person] * work * (2 * terms.load[person] + terms.curvature * work)
            )
            rent = units * (terms.rents[stop, person] - terms.rents[start, person])
            gain = terms.score * (scores.fit[project, person] - scores.cost[person] - crowding)
            gain += bonus + scratch.loyalty[person] - discount * rent
            if gain + noise <= leading[rivals - 1]:
                continue
            chance = _scramble(turns.salt[turn] + 7919 * project + person)
            gain += noise * chance
            if penalty and not is_free(state.free, person, start, stop, units):
                if penalty == np.inf:
                    continue
                claims = _claims(model, state, terms, person, start, stop)
                # Later digits of the same chance vary the penalty, from half to one and a half.
                gain -= (1 - discount) * rent + penalty * claims * (0.5 + chance * 997 % 1)
            if insert_descending(leading, rivals, gain):
                excess = model.prices[person] - groups.floor[group]
                _insert(into, into.first[profile - first], count, person, gain, excess)
                into.profile[count] = profile
                count += 1
        if model.projects.spare[project] == np.inf:
            count = min(count, into.first[profile - first] + rivals)
    into.first[len(own)] = count


@helper
def _insert(
    into: Contenders, first: int, place: int, person: int, gain: float, excess: float
) -> None:
    while place > first and into.gain[place - 1] < gain:
        into.person[place], into.gain[place] = into.person[place - 1], into.gain[place - 1]
        into.excess[place] = into.excess[place - 1]
        place -= 1
    into.person[place], into.gain[place], into.excess[place] = person, gain, excess


@helper
def _scramble(number: int) -> float:
    """A number from 0 to 1 that looks random, the same whether compiled or interpreted."""
    mixed = (number & 0x7FFFFFFF) * 0x45D9F3B & 0x7FFFFFFF
    mixed = (mixed ^ mixed >> 15) * 0x45D9F3B & 0x7FFFFFFF
    return (mixed ^ mixed >> 15) / 0x80000000


@helper
def _claims(model: Model, state: State, terms: Terms, person: int, start: int, stop: int) -> float:
    """The summed claims of the projects that have this person in these periods."""
    total, seat = 0.0, state.first_seat[person]
    while seat >= 0:
        other = model.groups.project[state.group[seat]]
        if model.projects.start[other] < stop and start < model.projects.stop[other]:
            total += terms.claims[other] if terms.claims[other] > 0 else np.inf
        seat = state.next_seat[seat]
    return total


@helper
def _enlist(model: Model, state: State, scratch: Scratch, length: int, project: int) -> int:
    """Add a project to the chain if it is new there, and note its team. Returns the new length."""
    for index in range(length):
        if scratch.chain[index] == project:
            return length
    for seat in seats_of(model, project):
        scratch.person[seat], scratch.profile[seat] = state.person[seat], state.profile[seat]
    scratch.chain[length] = project
    return length + 1


@helper
def _evict(
    model: Model, state: State, scratch: Scratch, length: int, project: int
) -> tuple[int, float]:
    """Take this project's overbooked people off others. Returns the chain's length and the loss."""
    loss = 0.0
    for own in seats_of(model, project):
        seat = _weakest_clash(model, state, own)
        while seat >= 0:
            length = _enlist(model, state, scratch, length, model.groups.project[state.group[seat]])
            loss -= unseat(model, state, seat)
            seat = _weakest_clash(model, state, own)
    return length, loss


@helper
def _weakest_clash(model: Model, state: State, own: int) -> int:
    """Of the other seats that overbook this seat's person, that of the lowest priority, or -1."""
    projects, person = model.projects, state.person[own]
    weakest, lowest, seat = -1, len(projects.level), state.first_seat[person] if person >= 0 else -1
    while seat >= 0:
        other = model.groups.project[state.group[seat]]
        start, stop, level = projects.start[other], projects.stop[other], projects.level[other]
        if seat != own and level < lowest and not is_free(state.free, person, start, stop, 0):
            weakest, lowest = seat, level
        seat = state.next_seat[seat]
    return weakest


@helper
def _conclude(
    model: Model,
    state: State,
    terms: Terms,
    turns: Turns,
    turn: int,
    scratch: Scratch,
    length: int,
    gain: float,
) -> None:
    """Keep the chain's new teams, or put the old ones back."""
    chain, change = scratch.chain[:length], scratch.change
    for index in range(len(chain)):
        terms.claims[chain[index]] = abs(terms.claims[chain[index]])
        for goal in range(GOALS):
            achieved = achievement(model, state, chain[index], goal)
            change[index, goal] = achieved - state.goals[chain[index], goal]
    verdict = _verdict(model, chain, change, turns.goals[turn])
    if verdict > 0 or (verdict == 0 and gain >= -turns.tolerance[turn]):
        for index in range(len(chain)):
            for goal in range(GOALS):
                state.goals[chain[index], goal] += change[index, goal]
        return
    for project in chain:
        for seat in seats_of(model, project):
            unseat(model, state, seat)
        for seat in seats_of(model, project):
            if scratch.person[seat] >= 0:
                seat_person(model, state, scratch.person[seat], scratch.profile[seat])


@helper
def _verdict(model: Model, chain: np.ndarray, change: np.ndarray, goals: int) -> int:
    """The change in the first goal that changes. Seats count by the highest such priority."""
    for goal in range(goals):
        verdict, decisive = 0, -1
        for project in chain:
            level = model.projects.level[project]
            total = 0
            for index in range(len(chain)):
                if goal != SEATS or model.projects.level[chain[index]] == level:
                    total += change[index, goal]
            if total and level > decisive:
                verdict, decisive = total, level
        if verdict:
            return verdict
    return 0
