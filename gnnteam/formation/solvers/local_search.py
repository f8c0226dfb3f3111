"""Large-neighbourhood search: remove a few people, rebuild greedily, then polish by swaps."""

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property

import numpy as np

from gnnteam.formation.algorithms.effort import charge
from gnnteam.formation.algorithms.trees import Needs, greedy_tree
from gnnteam.formation.problem import Problem
from gnnteam.formation.task import Team, as_team

TRIES_PER_MOVE = 2
MOST_SWAPPED = 6
STEPS_BEFORE_RESTART = 8
SHUNNING = 1000


class LocalSearch:
    """Works for any blend of objectives: their guesses propose moves and their costs decide."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._task, self._rng = problem, problem.task, rng
        self._limit_weights = dict.fromkeys(problem.ceilings, 1.0)
        self._units = {name: problem.used[name].unit() for name in problem.used}
        self._polished: set[Team] = set()

    def complete(self) -> None:
        """Rate the team that a greedy choice makes of those who must be included."""
        self._problem.rate(self._rebuilt(self._task.include, (), noise=0))

    def run(self, steps: Iterator[int]) -> None:
        """Each step tries one team."""
        for _, team in zip(steps, self._moves(), strict=False):
            self._problem.rate(team)
            charge(steps, len(team))

    def _moves(self) -> Iterator[Team]:
        rate = self._problem.rate
        current = self._problem.closest()
        trial = self._rebuilt(self._task.include, (), noise=0) if current is None else current
        current, stalled = trial, 0
        while True:
            yield trial
            trial = yield from self._polish(trial)
            stalled = 0 if rate(trial) < rate(current) else stalled + 1
            if rate(trial) <= rate(current):
                current = trial
            self._reweigh_limits(trial)
            movable = self._movable(current)
            if stalled % STEPS_BEFORE_RESTART != STEPS_BEFORE_RESTART - 1:
                movable = movable[: self._rng.integers(1, 4)]
            kept = as_team(set(current).difference(movable))
            noise = self._rng.random()
            if self._problem.reachable and self._task.skills and self._rng.random() < 0.5:
                kept = self._regrown(kept, movable[:1], noise / 4) or kept
            trial = self._rebuilt(kept, movable[:1], noise)

    def _polish(self, team: Team) -> Generator[Team, None, Team]:
        """Take the first move that improves the team, until none does."""
        while team not in self._polished:
            self._polished.add(team)
            for trial in self._neighbours(team):
                yield trial
                if self._problem.rate(trial) < self._problem.rate(team):
                    team = trial
                    break
        return team

    def _neighbours(self, team: Team) -> Iterator[Team]:
        task, movable = self._task, self._movable(team)
        yield from (_without(team, person) for person in task.spares(team))
        if not self._problem.monotone:
            yield from self._additions(team, task.may_join(team))
        for person in movable[:MOST_SWAPPED]:
            rest = _without(team, person)
            fitting = np.logical_and.reduce([task.may_join(rest), *task.lacking(rest)])
            fitting[person] = False
            yield from self._additions(rest, fitting)

    def _additions(self, team: Team, marks: np.ndarray) -> Iterator[Team]:
        people = np.flatnonzero(marks)
        if len(people) > TRIES_PER_MOVE:
            pull = self._pull(team)[people]
            people = people[np.argpartition(pull, TRIES_PER_MOVE)[:TRIES_PER_MOVE]]
        for person in people.tolist():
            yield as_team([*team, person])

    def _rebuilt(self, team: Team, shunned: Sequence[int], noise: float) -> Team:
        """Fill what the team lacks greedily, under random noise, and connect it if it must be."""
        task = self._task
        thrift = 1 + 2 * noise * self._rng.random()
        while lacking := task.lacking(team):
            gain = np.sum(lacking, axis=0, dtype=np.int32) * task.may_join(team)
            people = np.flatnonzero(gain > 0)
            if not len(people):
                break
            pull = self._pull(team)[people]
            pull = pull - min(pull.min(), 0) + 1e-9 * self._scale
            score = pull / gain[people] ** thrift * np.exp(noise * self._rng.random(len(people)))
            for person in shunned:
                score[people == person] = np.finfo(float).max
            team = as_team([*team, people[score.argmin()]])
        if "match" in self._problem.factors:
            team = self._seated(team, shunned)
        if self._problem.connected and len(team) > 1:
            return self._grown(Needs.joining(len(task), team), team[0], shunned, 0) or team
        return team

    def _seated(self, team: Team, shunned: Sequence[int]) -> Team:
        """Fill the seats that no rule demands, for as long as somebody is worth adding."""
        while len(team) < len(self._task.seats):
            pull = np.where(self._task.may_join(team), self._pull(team), np.inf)
            pull[list(shunned)] = np.inf
            if not pull.min() < 0:
                break
            team = as_team([*team, int(pull.argmin())])
        return team

    def _regrown(self, team: Team, shunned: Sequence[int], noise: float) -> Team:
        """Fill the skills by growing a tree, which sees what the paths to their holders cost."""
        problem, task = self._problem, self._task
        team = problem.without_spares(team)
        needs = Needs(Needs.joining(len(task), team).terminals, task.holds, task.demand)
        rarest = np.flatnonzero(task.rarest_holders)
        people = self._grown(needs, team[0] if team else self._rng.choice(rarest), shunned, noise)
        return people if problem.connected else problem.without_spares(people)

    def _grown(self, needs: Needs, root: int, shunned: Sequence[int], noise: float) -> Team:
        """A tree on which each step pays for its tie and for the person whom it reaches."""
        tolls = self._problem.person_cost.copy()
        if noise:
            tolls += self._scale * noise * self._rng.random(len(tolls))
        tolls[list(shunned)] += SHUNNING * self._scale
        return greedy_tree(self._problem.route, needs, root, self._tie_costs, tolls).people

    @cached_property
    def _tie_costs(self) -> np.ndarray:
        return (self._problem.tie_weight + 1e-9) * self._problem.network.cost

    def _pull(self, team: Team) -> np.ndarray:
        problem = self._problem
        total = np.zeros(len(self._task))
        for name, objective in problem.used.items():
            weight = problem.factors.get(name, 0)
            weight += self._limit_weights.get(name, 0) * self._scale / self._units[name]
            if weight:
                total += weight * objective.pull(team)
        if problem.reachable and team:
            components = self._task.network.components
            total[components != components[team[0]]] = np.inf
        return total

    @cached_property
    def _scale(self) -> float:
        """A typical step in the total cost."""
        return sum(factor * self._units[name] for name, factor in self._problem.factors.items())

    def _reweigh_limits(self, team: Team) -> None:
        """Lean harder on a limit while teams break it, and less while they keep it."""
        costs = self._problem.costs.get(team, {})
        for name, ceiling in self._problem.ceilings.items():
            change = 2 if costs.get(name, ceiling) > ceiling else 0.6
            self._limit_weights[name] = min(max(self._limit_weights[name] * change, 0.01), 100)

    def _movable(self, team: Team) -> list[int]:
        """Those who may leave, in random order."""
        people = [person for person in team if person not in self._task.include]
        self._rng.shuffle(people)
        return people


def _without(team: Team, person: int) -> Team:
    return tuple(other for other in team if other != person)
