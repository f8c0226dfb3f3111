"""The best plan for a small problem, by CP-SAT: one program per goal, in order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gnnteam.formation.algorithms.programs import Program
from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.state import GOALS, State, achievement, seat_person

MOST_CHOICES = 6_000
MOST_PROJECTS = 40
WORK_PER_GOAL = 2.0
# The score is rounded up to so many digits of the instance's unit, so that its bound stays true.
DIGITS = 6


class Exact(NamedTuple):
    """The best plan found, a bound on its score, and whether it is proven best in every goal."""

    state: State
    score_bound: float
    proven: bool


def is_small(instance: Instance) -> bool:
    candidates = instance.model.profiles.candidates
    choices = len(candidates)
    if instance.model.scores.crowding.any():
        choices += np.square(np.bincount(candidates)).sum() // 2
    return choices <= MOST_CHOICES and len(instance.rules) <= MOST_PROJECTS


def solve_exactly(instance: Instance, state: State, clock: Clock) -> Exact:
    """``state`` is a plan to begin with. It stops at the first goal that it cannot prove."""
    program = PlanProgram(instance)
    ceilings = instance.rank(state._replace(goals=instance.ceilings))
    for tier, (choices, ceiling) in enumerate(zip(program.goals(), ceilings, strict=False)):
        if instance.rank(state)[tier] < ceiling:
            state, bound = program.maximise(choices, np.ones(len(choices)), state, clock)
            if instance.rank(state)[tier] < bound - 0.5:
                return Exact(state, np.inf, False)
        program.count(choices, least=int(instance.rank(state)[tier]))
    choices, values = program.score()
    scale = 10**DIGITS / instance.unit
    state, bound = program.maximise(choices, np.ceil(values * scale), state, clock)
    rounding = 2 * np.count_nonzero(program.taken_in(state)[choices])
    return Exact(state, bound / scale, bool(bound <= instance.score(state) * scale + rounding))


class PlanProgram(Program):
    """Its first choices put one candidate in one group. The others follow from those."""

    def __init__(self, instance: Instance) -> None:
        super().__init__()
        self._instance, model = instance, instance.model
        counts = np.diff(model.profiles.first_candidate)
        self._profile = np.repeat(np.arange(len(counts)), counts)
        self._person, self._group = model.profiles.candidates, model.profiles.group[self._profile]
        self._project = model.groups.project[self._group]
        self._seated = self.choices(len(self._person))
        # Each further choice stands for "at least so many of these are taken".
        self._thresholds: list[tuple[np.ndarray, int]] = []
        self._whole: list[int] = []
        self._covered: list[int] = []
        for project in range(len(instance.rules)):
            self._add_team(project, np.flatnonzero(self._project == project))
        self._by_person = [np.flatnonzero(self._person == p) for p in np.unique(self._person)]
        for choices in self._by_person:
            self._add_calendar(choices)

    def goals(self) -> Iterator[np.ndarray]:
        """For each goal of ``Instance.rank``, the choices that count towards it."""
        model = self._instance.model
        yield self._seated[model.profiles.pinned[self._profile]]
        for level in range(model.projects.level.max(), -1, -1):
            yield self._seated[model.projects.level[self._project] == level]
        yield self._seated[model.profiles.kept[self._profile]]
        yield np.array(self._whole, np.int64)
        yield np.array(self._covered, np.int64)

    def score(self) -> tuple[np.ndarray, np.ndarray]:
        """Choices and what each adds. A squared load has a term for each pair of seats."""
        scores, person = self._instance.model.scores, self._person
        work, crowding = self._instance.model.groups.work[self._group], scores.crowding[person]
        alone = crowding * work * (2 * self._instance.booked[person] + work)
        choices = list(self._seated)
        values = list(scores.fit[self._project, person] - scores.cost[person] - alone)
        for own in self._by_person if crowding.any() else ():
            for first, second in combinations(own, 2):
                choices.append(self._threshold(np.array([first, second]), 2))
                values.append(-2 * crowding[first] * work[first] * work[second])
        return np.array(choices, np.int64), np.array(values)

    def maximise(
        self, choices: np.ndarray, values: np.ndarray, state: State, clock: Clock
    ) -> tuple[State, float]:
        """A plan at least as good as ``state``, and a bound on the sum of these values."""
        if clock.is_up():
            return state, np.inf
        hint = self.taken_in(state)
        self._model.clear_hints()
        self.hint(np.arange(len(hint)), hint)
        taken, bound = self.minimise(choices, -values, clock.seconds_left, WORK_PER_GOAL)
        clock.is_up()
        found = state if taken is None else self.state_of(taken)
        return max(found, state, key=self._instance.rank), -bound

    def taken_in(self, state: State) -> np.ndarray:
        people = len(state.load)
        seated = (state.group * people + state.person)[state.person >= 0]
        taken = list(np.isin(self._group * people + self._person, seated))
        for choices, least in self._thresholds:
            taken.append(sum(taken[choice] for choice in choices) >= least)
        return np.array(taken, bool)

    def state_of(self, taken: np.ndarray) -> State:
        model, state = self._instance.model, self._instance.empty_state()
        for choice in np.flatnonzero(taken[self._seated]):
            seat_person(model, state, self._person[choice], self._profile[choice])
        for project, goal in np.ndindex(len(state.goals), GOALS):
            state.goals[project, goal] = achievement(model, state, project, goal)
        return state

    def _threshold(self, choices: np.ndarray, least: int) -> int:
        """A new choice that is taken just when at least so many of these are."""
        [reached] = self.choices(1)
        self._thresholds.append((choices, least))
        both, ones = np.append(choices, reached), np.ones(len(choices))
        self.limit(both, np.append(-ones, least), 0)
        self.limit(both, np.append(ones, -len(choices)), least - 1)
        return int(reached)

    def _add_team(self, project: int, own: np.ndarray) -> None:
        projects, groups, profiles, _, prices = self._instance.model
        sizes, profile = self._instance.rules[project].sizes, self._profile[own]
        for group, size in enumerate(sizes, projects.first_group[project]):
            self.count(own[self._group[own] == group], most=size)
        for person in np.flatnonzero(np.bincount(self._person[own]) > 1):
            self.count(own[self._person[own] == person], most=1)
        for cap in range(projects.caps[project]):
            self.count(own[profiles.capped[profile, cap]], most=projects.most[project, cap])
        self._whole.append(self._threshold(own, sizes.sum()))
        excess, spare = (
            prices[self._person[own]] - groups.floor[self._group[own]],
            projects.spare[project],
        )
        if spare < np.inf:
            self.limit(own, excess, spare)
        for skill in range(projects.skills[project]):
            holds, demand = profiles.holds[profile, skill], projects.demand[project, skill]
            self._covered += [self._threshold(own[holds], rank + 1) for rank in range(demand)]
            self.require(self._whole[-1], np.array(self._covered[-1:]))
            if premium := projects.premium[project, skill]:
                self.limit(own, excess - premium * holds, spare - premium * demand)

    def _add_calendar(self, choices: np.ndarray) -> None:
        """One person's time. Of the periods in which the same choices meet, the tightest counts."""
        model, project = self._instance.model, self._project[choices]
        start, stop = model.projects.start[project], model.projects.stop[project]
        tightest: dict[tuple[int, ...], float] = defaultdict(lambda: np.inf)
        for period, free in enumerate(self._instance.capacity[self._person[choices[0]]]):
            meeting = tuple(choices[(start <= period) & (period < stop)].tolist())
            tightest[meeting] = min(tightest[meeting], free)
        for meeting, free in tightest.items():
            units = model.groups.units[self._group[list(meeting)]]
            if units.sum() > free:
                self.limit(np.array(meeting), units, free)
