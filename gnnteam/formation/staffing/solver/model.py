"""A staffing problem as flat arrays, which the compiled search and CP-SAT both read.

A project has groups of like seats. The candidates for a group fall into profiles: people whom its
rules cannot tell apart but for their price. A column named ``first_x`` has one more entry than its
table has rows, and row ``i`` owns the x from ``first_x[i]`` up to ``first_x[i + 1]``.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.formation.algorithms.kernels import helper
from gnnteam.formation.calendar import FULL_TIME
from gnnteam.formation.staffing.solver.rules import TeamRules

MOST_RULE_CELLS = 400_000_000
# So that 0.1 + 0.2 fits a budget of 0.3.
BUDGET_TOLERANCE = 1e-12


class Projects(NamedTuple):
    """A row per project. Skills and caps are padded to those of the project with most.

    Attributes:
        start, stop: its first period, and the one after its last.
        level: the rank of its priority, from 0 for the lowest.
        spare: its budget less the floors of its seats, or infinity.
        skills, caps: how many it has.
        demand, premium: project x skill.
        most: project x cap.
    """

    first_group: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    level: np.ndarray
    spare: np.ndarray
    skills: np.ndarray
    caps: np.ndarray
    demand: np.ndarray
    premium: np.ndarray
    most: np.ndarray


class Groups(NamedTuple):
    """A row per group of like seats.

    Attributes:
        units: the time that one seat takes on each day.
        work: the same over the whole plan, as a share of one full-time person.
        rivals: how many of the project's seats can want the same person.
        suits: group x skill.
    """

    first_seat: np.ndarray
    first_profile: np.ndarray
    project: np.ndarray
    units: np.ndarray
    work: np.ndarray
    floor: np.ndarray
    rivals: np.ndarray
    suits: np.ndarray


class Profiles(NamedTuple):
    """A row per profile.

    Attributes:
        kept: whether its people had a seat of this role on this project in the last plan.
        holds: profile x skill.
        capped: profile x cap, whether its people count towards it.
        candidates: the people of all profiles, the cheapest of each first.
    """

    first_candidate: np.ndarray
    group: np.ndarray
    pinned: np.ndarray
    kept: np.ndarray
    holds: np.ndarray
    capped: np.ndarray
    candidates: np.ndarray


class Scores(NamedTuple):
    """The score is the sum of ``fit - cost`` over the seats, less ``crowding * load ** 2``.

    Attributes:
        fit: project x person. The others have an entry per person.
    """

    fit: np.ndarray
    cost: np.ndarray
    crowding: np.ndarray


class Model(NamedTuple):
    """``prices`` has each person's, and 0 where it is unknown."""

    projects: Projects
    groups: Groups
    profiles: Profiles
    scores: Scores
    prices: np.ndarray


Table = TypeVar("Table", Projects, Groups, Profiles)


class Frame(NamedTuple):
    """What the model needs to know of a project beyond its rules.

    Attributes:
        length: its days, as a share of the plan's.
        able: group x person, who is a candidate.
        kept: for each group, those who had such a seat in the last plan.
    """

    start: int
    stop: int
    level: int
    length: float
    able: np.ndarray
    kept: Sequence[Sequence[int]]


@helper
def seats_of(model: Model, project: int) -> range:
    first_seat, first_group = model.groups.first_seat, model.projects.first_group
    return range(first_seat[first_group[project]], first_seat[first_group[project + 1]])


@helper
def profiles_of(model: Model, project: int) -> range:
    first_profile, first_group = model.groups.first_profile, model.projects.first_group
    return range(first_profile[first_group[project]], first_profile[first_group[project + 1]])


def build_model(
    all_rules: Sequence[TeamRules], frames: Iterable[Frame], scores: Scores, prices: np.ndarray
) -> Model:
    """``frames`` may be lazy, so that only one project's marks are in memory at a time."""
    prices = np.nan_to_num(prices)
    by_price = np.argsort(prices, kind="stable").astype(np.int32)
    skills = max(len(rules.skills) for rules in all_rules)
    caps = skills + max(len(rules.caps) for rules in all_rules)
    projects, profiles, cells = [], [], 0
    groups: list[tuple[Any, ...]] = []
    for project, (rules, frame) in enumerate(zip(all_rules, frames, strict=True)):
        projects.append(_project_row(rules, frame, skills, caps))
        rivals = (frame.able[:, None] & frame.able).any(axis=2) @ rules.sizes
        for index, group in enumerate(rules.groups):
            candidates = by_price[frame.able[index][by_price]]
            found = _profiles(rules, index, candidates, frame.kept[index])
            profiles.append(
                found._replace(
                    group=np.full(len(found.group), len(groups)),
                    holds=_padded(found.holds, skills),
                    capped=_padded(found.capped, caps),
                )
            )
            work = group.units / FULL_TIME * frame.length
            floor, suits = rules.reserve.floors[index], _padded(rules.suits[index], skills)
            counts = len(group.seats), len(found.group)
            groups.append((*counts, project, group.units, work, floor, rivals[index], suits))
            cells += len(found.group) * (skills + caps)
        if cells > MOST_RULE_CELLS:
            raise ConfigError(
                "these projects have too many skills and rules for so many experts; "
                "staff fewer projects at once, or use a smaller pool"
            )
    return Model(
        _with_offsets(Projects, map(np.array, zip(*projects, strict=True))),
        _with_offsets(Groups, map(np.array, zip(*groups, strict=True))),
        _with_offsets(Profiles, map(np.concatenate, zip(*profiles, strict=True))),
        scores,
        prices,
    )


def _project_row(rules: TeamRules, frame: Frame, skills: int, caps: int) -> tuple[Any, ...]:
    budget = np.inf if rules.project.budget is None else rules.project.budget
    spare = budget * (1 + BUDGET_TOLERANCE) - rules.reserve.floors @ rules.sizes
    # The first caps stand for the skills: they count non-holders in the seats that suit one.
    most = np.array([*(rules.sizes @ rules.suits - rules.demand), *(c.most for c in rules.caps)])
    return (
        len(rules.groups),
        frame.start,
        frame.stop,
        frame.level,
        spare,
        len(rules.skills),
        len(most),
        _padded(rules.demand, skills),
        _padded(rules.reserve.premiums, skills),
        _padded(most.astype(np.int64), caps),
    )


def _profiles(rules: TeamRules, group: int, people: np.ndarray, kept: Sequence[int]) -> Profiles:
    """One group's profiles, with the number of candidates in place of the first."""
    was_here = np.zeros(len(rules.pinned), bool)
    was_here[list(kept)] = True
    columns = [rules.pinned, was_here, *rules.holds, *(cap.marks for cap in rules.caps)]
    marks = np.array(columns).take(people, axis=1)
    keys = np.packbits(marks, axis=0)
    order = np.lexsort(keys)
    keys = keys.take(order, axis=1)
    is_first = np.ones(len(people), bool)
    is_first[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    firsts = np.flatnonzero(is_first)
    rows = marks.T[order[firsts]]
    holds, capped = rows[:, 2 : 2 + len(rules.holds)], rows[:, 2 + len(rules.holds) :]
    return Profiles(
        first_candidate=np.diff(firsts, append=len(people)),
        group=np.full(len(firsts), group),
        pinned=rows[:, 0],
        kept=rows[:, 1],
        holds=holds,
        capped=np.hstack([rules.suits[group] & ~holds, capped]),
        candidates=people[order],
    )


def _padded(values: np.ndarray, width: int) -> np.ndarray:
    padded = np.zeros((*values.shape[:-1], width), values.dtype)
    padded[..., : values.shape[-1]] = values
    return padded


def _with_offsets(table: type[Table], columns: Iterable[np.ndarray]) -> Table:
    """The table of these columns, in which each ``first_x`` is made from a count of x."""
    named = zip(table._fields, columns, strict=True)
    return table(
        *(
            np.append(0, column.cumsum()) if name.startswith("first_") else column
            for name, column in named
        )
    )
