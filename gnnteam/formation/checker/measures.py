"""Each objective once more, straight from its definition and on SciPy's graph routines."""

import math
from collections.abc import Callable
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy.sparse import csgraph, csr_array

from gnnteam.formation.answer import ComposedTeam
from gnnteam.formation.forecast import Forecast, Scores
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import Request

MAXIMISED = {"match", "fit", "density"}


def exceeds(value: float, limit: float) -> bool:
    """Whether ``value`` is over ``limit`` by more than rounding explains."""
    return not value <= limit + min(1e-9 * abs(limit), 1e-4) + 4 * math.ulp(limit)


class Measures:
    """The objectives of one team. ``staff`` are those of its people who count."""

    def __init__(
        self,
        pool: Pool,
        request: Request,
        team: ComposedTeam,
        staff: list[str],
        scores: Scores,
    ) -> None:
        self._pool, self._request, self._team = pool, request, team
        self._forecast = Forecast.of(scores, len(pool))
        self._staff = pool.experts.find(staff)
        self._everybody = pool.experts.find(team.members + team.connectors)

    def connected(self) -> bool:
        return csgraph.connected_components(self._within("cost", self._everybody))[0] <= 1

    def value(self, name: str) -> float:
        staff, numbers = self._staff, self._pool.numbers
        definitions: dict[str, Callable[[], float]] = {
            "size": lambda: len(staff),
            "match": self._match,
            "fit": self._fit,
            "price": lambda: math.fsum(numbers("price")[staff]),
            "load": lambda: math.fsum(numbers("load")[staff]),
            "proficiency": lambda: math.fsum(1 / max(self._level(p), 0.01) for p in staff),
            "diameter": lambda: csgraph.dijkstra(self._within("cost", staff)).max(),
            "spanning-tree": lambda: self._tree("cost", staff),
            "edge-sum": lambda: self._within("cost", staff).sum() / 2,
            "temporal": lambda: self._tree("recency_cost", staff),
            "density": lambda: self._within("strength", staff).sum() / 2 / len(staff),
            "steiner": self._steiner,
            "network-diameter": lambda: self._distances(staff, staff).max(),
            "sum-distances": lambda: self._distances(self._duties(), self._duties()).sum() / 2,
            "leader-distance": self._leader_distance,
            "geographic": lambda: max(self._kilometres(), default=0),
            "geographic-sum": lambda: math.fsum(self._kilometres()),
            "timezone": lambda: max(self._hours(), default=0),
            "timezone-sum": lambda: math.fsum(self._hours()),
        }
        return float(definitions[name]()) if len(staff) else 0.0

    def _fit(self) -> float:
        assert self._forecast is not None
        scores = self._forecast.scores
        counted = len(self._seats()) if self._forecast.usual else None
        likeliest = np.sort(scores[self._staff])[::-1][:counted]
        return 2 * likeliest.sum() / (len(self._staff) + scores.sum())

    def _match(self) -> float:
        from scipy.optimize import linear_sum_assignment

        assert self._forecast is not None
        staff, seats, forecast = self._staff, self._seats(), self._forecast
        # Somebody in a seat that they cannot take leaves it empty, and has none: two misfits.
        chances = [np.where(self._can_take(r), forecast.chances(r)[staff], -2) for r in seats]
        matrix = np.reshape(chances, (len(seats), len(staff)))
        seating = matrix[linear_sum_assignment(-matrix)].sum() - abs(len(seats) - len(staff))
        both = sum(forecast.together[p][staff].sum() for p in staff if p in forecast.together)
        size = max(len(staff), len(seats), 2)
        expertise = [self._expertise(skill) for skill in self._team.covers] or [0.0]
        return seating / max(len(seats), 1) + both / (2 * size * (size - 1)) + fmean(expertise) / 2

    def _seats(self) -> list[str | None]:
        assert self._forecast is not None
        request = self._request
        asked = [role for role, count in request.roles.items() for _ in range(count)]
        if not asked:
            return list(self._forecast.seats)
        names = self._pool.require_roles().names
        return [*names.names(names.find(asked)), *[None] * (request.size_range[0] - len(asked))]

    def _can_take(self, role: str | None) -> np.ndarray:
        if role is None:
            return np.ones(len(self._staff), bool)
        roles = self._pool.require_roles()
        own = roles.shares[:, self._staff].toarray() > 0
        return own[roles.names.find([role])[0]] | (~own.any(axis=0) & (not self._request.roles))

    def _expertise(self, skill: str) -> float:
        pool, team = self._pool, self._team
        [row] = pool.skills.find([skill])
        values = [0.0]
        for person in (*team.covers[skill], *team.backups.get(skill, ())):
            cell = row, pool.experts.find([person])[0]
            if pool.inferred is not None and (confidence := float(pool.inferred[cell])):
                values.append(0.1 + 0.1 * confidence)
            else:
                highest = pool.rated and pool.levels.max()
                values.append(0.25 + 0.75 * pool.levels[cell] / highest if highest else 1)
        return max(values)

    def _level(self, person: int) -> float:
        pool = self._pool
        if pool.has("level"):
            return pool.numbers("level")[person]
        if not pool.rated:
            assert pool.team_counts is not None
            return pool.team_counts[person]
        own = pool.levels[:, [person]].tocoo()
        wanted = own.data[np.isin(own.row, pool.skills.find(self._request.skills))]
        return fmean(wanted.tolist() or own.data.tolist() or [0])

    def _graph(self, weight: str) -> csr_array:
        network = self._pool.network
        assert network is not None
        arcs = getattr(network, weight), network.neighbours, network.starts
        return csr_array(arcs, shape=(len(network), len(network)))

    def _within(self, weight: str, people: np.ndarray) -> csr_array:
        return self._graph(weight)[people][:, people]

    def _tree(self, weight: str, people: np.ndarray) -> float:
        graph = self._within(weight, people)
        graph.data[graph.data == 0] = 1e-300  # SciPy takes a zero for a missing tie here.
        tree = csgraph.minimum_spanning_tree(graph)
        return math.fsum(tree.data[tree.data > 1e-300])

    def _steiner(self) -> float:
        return self._tree("cost", self._everybody)

    def _distances(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Through the whole network, which can only be shorter than through those allowed."""
        return csgraph.dijkstra(self._graph("cost"), indices=sources)[:, targets]

    def _duties(self) -> np.ndarray:
        return self._pool.experts.find(p for held in self._team.covers.values() for p in held)

    def _leader_distance(self) -> float:
        find = self._pool.experts.find
        distances = self._distances(find([self._team.leader or ""]), self._staff)[0]
        total = 0.0
        for skill, held in self._team.covers.items():
            holders = self._pool.holders(self._pool.skills.find([skill])[0])[0]
            total += np.sort(distances[np.isin(self._staff, holders)])[: len(held)].sum()
        return total

    def _kilometres(self) -> list[float]:
        lat, lon = (np.radians(self._pool.numbers(name)[self._staff]) for name in ("lat", "lon"))
        points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], 1)
        chords = (math.dist(first, second) for first, second in combinations(points, 2))
        return [2 * 6371.0088 * math.asin(min(chord / 2, 1)) for chord in chords]

    def _hours(self) -> list[float]:
        zones = self._pool.numbers("timezone")[self._staff]
        return [abs(math.remainder(first - second, 24)) for first, second in combinations(zones, 2)]
