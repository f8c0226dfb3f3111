"""The best team for one project, by branch and bound over its contenders.

These functions are in numba's subset of Python. Rows of groups and profiles count from the
project's first.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gnnteam.formation.algorithms.kernels import helper
from gnnteam.formation.staffing.solver.model import Model, profiles_of, seats_of

TOLERANCE = 1e-9


class Contenders(NamedTuple):
    """The candidates who could be on the best team: by profile, and in each the best first.

    Attributes:
        first: for each profile, its first contender.
        gain: what taking them is worth.
        excess: their price above the floor of their group.
    """

    first: np.ndarray
    person: np.ndarray
    profile: np.ndarray
    gain: np.ndarray
    excess: np.ndarray


class Node(NamedTuple):
    """A team under construction.

    Attributes:
        open_seats: for each group.
        missing: the holders that each skill lacks, below 0 if it has more than it needs.
        room: for each cap.
        barred: for each contender, the number of reasons why they cannot join.
        cheapest: for each group, the least excess of any contender.
        best: group x rank, the highest gains among those who can join.
        best_holder: group x skill, the best holder who can join, or -1.
    """

    open_seats: np.ndarray
    missing: np.ndarray
    room: np.ndarray
    barred: np.ndarray
    cheapest: np.ndarray
    best: np.ndarray
    best_holder: np.ndarray


class Path(NamedTuple):
    """The way from the root to a node, with an entry per depth.

    Attributes:
        team, best_team: the contenders taken, now and in the best team so far.
        spare: what is left of the budget.
        first_bar: where those who are barred at this depth begin in ``bars``.
    """

    team: np.ndarray
    best_team: np.ndarray
    worth: np.ndarray
    spare: np.ndarray
    first_bar: np.ndarray
    bars: np.ndarray


class Workspace(NamedTuple):
    """Arrays that are large enough for any project of a model, so that no search allocates."""

    contenders: Contenders
    node: Node
    path: Path


def workspace_for(model: Model) -> Workspace:
    projects, groups = model.projects, model.groups
    profiles = groups.first_profile[projects.first_group]
    most = np.diff(model.profiles.first_candidate[profiles]).max()
    depths = np.diff(groups.first_seat[projects.first_group]).max() + 1
    skills, caps = projects.demand.shape[1], projects.most.shape[1]
    whole, real = partial(np.zeros, dtype=np.int64), np.zeros
    return Workspace(
        Contenders(whole(most + 1), whole(most), whole(most), real(most), real(most)),
        Node(
            whole(depths),
            whole(skills),
            whole(caps),
            whole(most),
            real(depths),
            real((depths, depths)),
            whole((depths, skills)),
        ),
        Path(whole(depths), whole(depths), real(depths), real(depths), whole(depths), whole(most)),
    )


@helper
def best_team(
    model: Model, project: int, workspace: Workspace, whole: float, cover: float, nodes: int
) -> tuple[int, float]:
    """The size of the team left in ``workspace.path.best_team``, and a worth that none exceeds.

    A team is worth its members' gains, ``cover`` for each needed holder that it has, and ``whole``
    if no seat is empty. Each node takes a contender, or on the way back bars them. After so many
    ``nodes`` the best team so far stands, with the bound of the root.
    """
    contenders, path = workspace.contenders, workspace.path
    node, size = _root(model, project, workspace), len(seats_of(model, project))
    path.spare[0] = model.projects.spare[project]
    depth = bars = best_size = 0
    best_worth = root_bound = 0.0
    for visit in range(nodes):
        pick, prospect = _survey(model, project, contenders, node, path.spare[depth], whole, cover)
        if visit == 0:
            root_bound = prospect
        if pick >= 0 and path.worth[depth] + prospect > best_worth + TOLERANCE:
            covered = _take(model, project, contenders, node, pick, 1)
            worth = path.worth[depth] + contenders.gain[pick] + cover * covered
            path.team[depth] = pick
            depth += 1
            path.first_bar[depth] = bars
            path.spare[depth] = path.spare[depth - 1] - contenders.excess[pick]
            path.worth[depth] = worth + whole if depth == size else worth
            if path.worth[depth] > best_worth:
                best_worth, best_size = path.worth[depth], depth
                for member in range(depth):
                    path.best_team[member] = path.team[member]
        elif depth == 0:
            return best_size, best_worth
        else:
            for bar in range(path.first_bar[depth], bars):
                node.barred[path.bars[bar]] -= 1
            bars = path.first_bar[depth]
            depth -= 1
            _take(model, project, contenders, node, path.team[depth], -1)
            node.barred[path.team[depth]] += 1
            path.bars[bars] = path.team[depth]
            bars += 1
    return best_size, root_bound


@helper
def _root(model: Model, project: int, workspace: Workspace) -> Node:
    """The empty team, in arrays that are cut to this project's size."""
    projects, contenders, node = model.projects, workspace.contenders, workspace.node
    first_group, first_seat = projects.first_group[project], model.groups.first_seat
    groups = projects.first_group[project + 1] - first_group
    count = contenders.first[len(profiles_of(model, project))]
    for group in range(groups):
        seats = first_seat[first_group + group + 1] - first_seat[first_group + group]
        node.open_seats[group], node.cheapest[group] = seats, np.inf
    for skill in range(projects.skills[project]):
        node.missing[skill] = projects.demand[project, skill]
    for cap in range(projects.caps[project]):
        node.room[cap] = projects.most[project, cap]
    for contender in range(count):
        group = model.profiles.group[contenders.profile[contender]] - first_group
        node.cheapest[group] = min(node.cheapest[group], contenders.excess[contender])
        node.barred[contender] = 0
    return Node(
        node.open_seats[:groups],
        node.missing[: projects.skills[project]],
        node.room[: projects.caps[project]],
        node.barred[:count],
        node.cheapest,
        node.best,
        node.best_holder,
    )


@helper
def _take(
    model: Model, project: int, contenders: Contenders, node: Node, pick: int, step: int
) -> int:
    """Add a contender to the team or, with a step of -1, take them off. Counts skills gained."""
    profiles, profile = model.profiles, contenders.profile[pick]
    node.open_seats[profiles.group[profile] - model.projects.first_group[project]] -= step
    for contender in range(len(node.barred)):
        node.barred[contender] += step * (contenders.person[contender] == contenders.person[pick])
    for cap in range(len(node.room)):
        node.room[cap] -= step * profiles.capped[profile, cap]
    covered = 0
    for skill in range(len(node.missing)):
        if profiles.holds[profile, skill]:
            covered += node.missing[skill] > 0
            node.missing[skill] -= step
    return covered


@helper
def _survey(
    model: Model,
    project: int,
    contenders: Contenders,
    node: Node,
    spare: float,
    whole: float,
    cover: float,
) -> tuple[int, float]:
    """The contender to branch on, or -1, and the most that the team can still gain."""
    _forget_ranks(node)
    first_group, gains = model.projects.first_group[project], contenders.gain
    first_profile, pick = model.groups.first_profile[first_group], -1
    for index in range(len(profiles_of(model, project))):
        profile = first_profile + index
        group = model.profiles.group[profile] - first_group
        seats = node.open_seats[group]
        if seats == 0 or contenders.first[index] == contenders.first[index + 1]:
            continue
        reserve = _held_back(model, project, node, profile)
        if reserve == np.inf:
            continue
        leader = _rank_profile(contenders, node, index, group, spare - reserve)
        if leader < 0:
            continue
        if pick < 0 or gains[leader] > gains[pick]:
            pick = leader
        for skill in range(len(node.missing)):
            rival = node.best_holder[group, skill]
            if model.profiles.holds[profile, skill] and (rival < 0 or gains[leader] > gains[rival]):
                node.best_holder[group, skill] = leader
    holder, prospect = _prospect(model, first_group, gains, node, spare, whole, cover)
    return holder if holder >= 0 else pick, prospect


@helper
def _forget_ranks(node: Node) -> None:
    for group in range(len(node.open_seats)):
        for rank in range(node.open_seats[group]):
            node.best[group, rank] = -np.inf
        for skill in range(len(node.missing)):
            node.best_holder[group, skill] = -1


@helper
def _held_back(model: Model, project: int, node: Node, profile: int) -> float:
    """The premium to reserve once somebody of this profile joins; infinite if a cap forbids it."""
    reserve = 0.0
    for cap in range(len(node.room)):
        if node.room[cap] == 0 and model.profiles.capped[profile, cap]:
            reserve = np.inf
    for skill in range(len(node.missing)):
        missing = node.missing[skill] - model.profiles.holds[profile, skill]
        reserve = max(reserve, missing * model.projects.premium[project, skill])
    return reserve


@helper
def _rank_profile(
    contenders: Contenders, node: Node, index: int, group: int, affordable: float
) -> int:
    """Merge a profile's gains into its group's best. Returns its best who can join, or -1."""
    leader, seats = -1, node.open_seats[group]
    for contender in range(contenders.first[index], contenders.first[index + 1]):
        if node.barred[contender] or contenders.excess[contender] > affordable:
            continue
        if leader < 0:
            leader = contender
        if not insert_descending(node.best[group], seats, contenders.gain[contender]):
            break
    return leader


@helper
def insert_descending(values: np.ndarray, count: int, value: float) -> bool:
    """Keep the ``count`` highest values in order. Says whether the new one is among them."""
    place = count - 1
    if value <= values[place]:
        return False
    while place > 0 and values[place - 1] < value:
        values[place] = values[place - 1]
        place -= 1
    values[place] = value
    return True


@helper
def _prospect(
    model: Model,
    first_group: int,
    gains: np.ndarray,
    node: Node,
    spare: float,
    whole: float,
    cover: float,
) -> tuple[int, float]:
    """The best holder of the skill that costs most to cover, or -1, and a bound on further gain.

    Whole teams and teams with an empty seat are bounded apart. Both start from the best gain for
    every open seat, and lose what the dearest single skill takes away from that.
    """
    if_whole, if_partial, partial_loss, least_spent = whole, 0.0, np.inf, 0.0
    for group in range(len(node.open_seats)):
        for rank in range(node.open_seats[group]):
            if_whole += node.best[group, rank]
            if_partial += max(node.best[group, rank], 0.0)
            partial_loss = min(partial_loss, max(node.best[group, rank], 0.0))
            least_spent += node.cheapest[group]
    whole_loss, dearest, holder = np.inf if least_spent > spare else 0.0, -np.inf, -1
    for skill in range(len(node.missing)):
        if node.missing[skill] <= 0:
            continue
        best, in_whole, in_partial, if_left = _losses(model, first_group, gains, node, skill)
        if_whole += cover * node.missing[skill]
        whole_loss = max(whole_loss, in_whole)
        if best < 0:
            partial_loss = max(partial_loss, if_left)
        else:
            if_partial += cover * node.missing[skill]
            partial_loss = max(partial_loss, min(in_partial, if_left + cover))
            if in_partial > dearest:
                dearest, holder = in_partial, best
    return holder, max(if_whole - whole_loss, if_partial - partial_loss)


@helper
def _losses(
    model: Model, first_group: int, gains: np.ndarray, node: Node, skill: int
) -> tuple[int, float, float, float]:
    """A skill's best holder or -1, and the least that it takes from the best gains.

    The losses are for covering it in a whole team, for covering it in a partial team, and for
    leaving a seat empty for it.
    """
    best, in_whole, in_partial, if_left = -1, np.inf, np.inf, np.inf
    for group in range(len(node.open_seats)):
        if node.open_seats[group] == 0:
            continue
        last, holder = node.best[group, node.open_seats[group] - 1], node.best_holder[group, skill]
        if model.groups.suits[first_group + group, skill]:
            if_left = min(if_left, max(last, 0.0))
        if holder >= 0:
            in_whole = min(in_whole, last - gains[holder])
            if max(last, 0.0) - gains[holder] < in_partial:
                in_partial, best = max(last, 0.0) - gains[holder], holder
    return best, in_whole, in_partial, if_left
