"""A staffing problem made ready for the search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.formation.calendar import FULL_TIME, to_units
from gnnteam.formation.staffing.plan import Assignment
from gnnteam.formation.staffing.problem import MOST_PAIRS, StaffingOptions, StaffingProblem
from gnnteam.formation.staffing.solver.model import Frame, Model, Scores, build_model
from gnnteam.formation.staffing.solver.rules import RuleBook, TeamRules, fold
from gnnteam.formation.staffing.solver.state import GOALS, KEPT, SEATS, State, empty_state

MOST_TOTALS = 1_000


class Instance:
    """The model of a problem, with the calendar that its projects compete for.

    Attributes:
        cuts: the days on which a project starts or which follow an end. Periods lie between them.
        capacity: person x period, the units of time that projects can use.
        booked: each person's bookings, as a share of one full-time person over the whole plan.
        had: for each project, the people who had a seat on it in the last plan, and that seat.
    """

    def __init__(
        self, problem: StaffingProblem, options: StaffingOptions, last: Sequence[Assignment] = ()
    ) -> None:
        self.problem, self.book = problem, RuleBook(problem)
        self.rules = [self.book.rules_of(project) for project in problem.projects]
        edges = [(p.start.toordinal(), p.end.toordinal() + 1) for p in problem.projects]
        self.cuts, people = np.unique(edges), len(problem.pool)
        if len(self.cuts) * people > MOST_PAIRS:
            raise ConfigError(
                f"{len(self.cuts):,} different start and end days times {people:,} experts is more "
                f"than {MOST_PAIRS:,}; staff a shorter period, or use a smaller pool"
            )
        self.days = int(self.cuts[-1] - self.cuts[0])
        self.booked = problem.calendar.booked_days(self.cuts[0], self.cuts[-1] - 1) / self.days
        self.had = _teams_of(problem, last)
        free = problem.calendar.free_units(self.cuts)
        frames = self._frames(free, np.searchsorted(self.cuts, edges))
        self.model = build_model(self.rules, frames, self._scores(options), self.book.prices)
        self.capacity = np.ascontiguousarray(_usable(free, self.model.groups.units).T)

    def empty_state(self) -> State:
        return empty_state(self.model, self.capacity.copy(), self.booked.copy())

    def teams(self, state: State) -> list[np.ndarray]:
        """For each project, the person in each of its seats or -1."""
        return teams_in(self.model, self.rules, state)

    def parts_of_score(self, state: State) -> tuple[float, float, float]:
        """The weighted fit, price and uneven load."""
        scores, seats = self.model.scores, np.flatnonzero(state.person >= 0)
        people, groups = state.person[seats], state.group[seats]
        fit = scores.fit[self.model.groups.project[groups], people].sum(dtype=float)
        load = self.booked + np.bincount(people, self.model.groups.work[groups], len(self.booked))
        crowding = scores.crowding @ (load**2 - self.booked**2)
        return float(fit), float(scores.cost[people].sum()), float(crowding)

    def score(self, state: State) -> float:
        fit, price, load = self.parts_of_score(state)
        return fit - price - load

    def seats_by_priority(self, state: State) -> tuple[float, ...]:
        """From the highest."""
        return tuple(np.bincount(self.model.projects.level, state.goals[:, SEATS])[::-1].tolist())

    def rank(self, state: State) -> tuple[float, ...]:
        """A plan's goals in order, and then its score. The better plan has the higher rank."""
        pins, _, *others = state.goals.sum(axis=0).tolist()
        return pins, *self.seats_by_priority(state), *others, self.score(state)

    @cached_property
    def ceilings(self) -> np.ndarray:
        """Project x goal: what a team achieves that lacks nothing and keeps all who can stay."""
        profiles, ceilings = self.model.profiles, np.empty((len(self.rules), GOALS), np.int64)
        ceilings[:] = [
            (rules.pinned.sum(), len(rules.project.seats), 0, 1, rules.demand.sum())
            for rules in self.rules
        ]
        stayers = {
            (self.model.groups.project[profiles.group[profile]], person)
            for profile in np.flatnonzero(profiles.kept)
            for person in profiles.candidates[
                slice(*profiles.first_candidate[profile : profile + 2])
            ]
        }
        np.add.at(ceilings[:, KEPT], [project for project, _ in stayers], 1)
        return ceilings

    @cached_property
    def unit(self) -> float:
        """What a good choice for one seat typically adds to the score. Steps are sized by it."""
        scores, work = self.model.scores, self.model.groups.work
        crowding = np.median(scores.crowding) * work.mean()
        return float(scores.fit.max(axis=1).mean() + np.ptp(scores.cost) / 2 + crowding) or 1.0

    @cached_property
    def strict_weights(self) -> np.ndarray:
        """Project x goal: weights so far apart that each goal outweighs all that follow it."""
        scores, weights = self.model.scores, np.empty(self.ceilings.shape)
        capacity = self.problem.calendar.capacity / FULL_TIME
        crowding = (scores.crowding * capacity).max() * self.model.groups.work.max()
        worth = self.ceilings[:, SEATS] * (scores.fit.max() + scores.cost.max() + 2 * crowding) + 1
        for goal in reversed(range(GOALS)):
            weights[:, goal] = worth
            worth = worth * (self.ceilings[:, goal] + 1)
        return weights

    def _frames(self, free: np.ndarray, periods: np.ndarray) -> Iterator[Frame]:
        priorities = [project.priority for project in self.problem.projects]
        levels = np.unique(priorities, return_inverse=True)[1]
        for rules, had, (start, stop), level in zip(
            self.rules, self.had, periods, levels, strict=True
        ):
            least = np.where(rules.allowed, free[start:stop].min(axis=0), 0)
            able = np.array([group.having_role & (least >= group.units) for group in rules.groups])
            length = rules.project.days / self.days
            yield Frame(start, stop, level, length, able, _kept(rules, had))

    def _scores(self, options: StaffingOptions) -> Scores:
        problem, calendar = self.problem, self.problem.calendar
        fit = np.zeros((len(problem.projects), len(problem.pool)), np.float32)
        if problem.fit is not None:
            np.multiply(problem.fit, options.fit_weight, out=fit, casting="same_kind")
        cost = np.zeros(len(problem.pool))
        if options.price_weight:
            prices = problem.pool.numbers("price")
            highest = np.nanmax(prices, initial=0) or 1
            cost = options.price_weight * np.nan_to_num(prices / highest, nan=1)
        employed = np.minimum(calendar.until + 1, self.cuts[-1]) - np.maximum(
            calendar.since, self.cuts[0]
        )
        size = calendar.capacity / FULL_TIME * employed / self.days
        crowding = np.divide(options.load_weight, size, out=np.zeros(len(size)), where=size > 0)
        return Scores(fit, cost, crowding)


def teams_in(model: Model, all_rules: Sequence[TeamRules], state: State) -> list[np.ndarray]:
    """Within a group, people come in the pool's order, and empty seats last."""
    order = np.lexsort((state.person, state.person < 0, state.group))
    firsts = model.groups.first_seat[model.projects.first_group]
    teams = np.split(state.person[order], firsts[1:-1])
    return [
        team[np.argsort([seat for group in rules.groups for seat in group.seats])]
        for rules, team in zip(all_rules, teams, strict=True)
    ]


def _teams_of(problem: StaffingProblem, last: Sequence[Assignment]) -> list[dict[int, Assignment]]:
    teams: dict[str, dict[int, Assignment]] = defaultdict(dict)
    taken = [row for row in last if row.expert is not None]
    people = problem.pool.experts.find(str(row.expert) for row in taken)
    for row, person in zip(taken, people.tolist(), strict=True):
        if person >= 0:
            teams[row.project][person] = row
    return [teams[project.id] for project in problem.projects]


def _kept(rules: TeamRules, had: dict[int, Assignment]) -> list[list[int]]:
    """For each group, who had such a seat. A role or allocation that no seat has matches any."""
    kept: list[list[int]] = [[] for _ in rules.groups]
    groups = list(enumerate(rules.groups))
    for person, row in had.items():
        alike = [
            pair for pair in groups if fold(pair[1].role or "") == fold(row.role or "")
        ] or groups
        same = [pair for pair in alike if pair[1].units == to_units(row.allocation)] or alike
        for index, _ in same:
            kept[index].append(person)
    return kept


def _usable(free: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Free time, rounded down to a sum of allocations. That rules out no plan, and helps bounds."""
    totals, most = np.zeros(1, np.int64), free.max(initial=0)
    while len(totals) <= MOST_TOTALS:
        grown = np.union1d(totals, totals[:, None] + np.unique(units))
        if np.count_nonzero(grown <= most) == len(totals):
            return totals.astype(np.int32)[np.searchsorted(totals, free, "right") - 1]
        totals = grown[grown <= most]
    return free
