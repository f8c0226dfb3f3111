"""What the path network may know beside skills and members: context, places, outcomes and groups.

Each signal adds a few features to the teams and experts of a subgraph.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.groups import Groups
from gnnteam.data.incidence import column_counts, incidence
from gnnteam.data.text.weighting import scale_rows
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Postings, add_product
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.evidence.gathering import Evidence
from gnnteam.models.evidence.index import EvidenceIndex
from gnnteam.models.evidence.weighing import IMPLIED_POWER, IMPLIED_VALUES
from gnnteam.models.path.config import PathConfig

# An expert's share of teams in a place starts from the place's share, worth this many teams.
PLACE_PRIOR = 1.0
PLACE_PREFERENCE = 0.5


class Signal(ABC):
    """``rows`` has a team for each team node."""

    def __init__(self, index: EvidenceIndex, rows: np.ndarray, config: PathConfig) -> None:
        self.device = index.device

    @staticmethod
    @abstractmethod
    def widths(config: PathConfig) -> tuple[int, int]:
        """How many features it adds to a team, and to an expert."""

    def of_teams(self, asked: Evidence, teams: Tensor) -> Tensor:
        return torch.empty(*teams.shape, 0, device=self.device)

    @abstractmethod
    def of_experts(self, asked: Evidence, experts: Tensor) -> Tensor: ...

    def preference(self, asked: Evidence) -> Tensor | None:
        """``[requests, all experts]`` factors on the rough scores that pick the candidates."""
        return None

    def revote(self, asked: Evidence, experts: Tensor, votes: Tensor) -> Tensor:
        """The candidates' shares of the past teams' ``votes``, once this signal has had its say."""
        return votes

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


class Places(Signal):
    """Messages from the request's location node to its teams, and on to their members."""

    def __init__(self, index: EvidenceIndex, rows: np.ndarray, config: PathConfig) -> None:
        super().__init__(index, rows, config)
        teams, device = index.teams, index.device
        names, places = teams.places
        # A last place, which no team has, stands for a request without one.
        located = incidence(np.arange(len(teams)), places, (len(teams), len(names) + 1))
        counts = csr_array(located.T) @ teams.members
        counts.sort_indices()
        self._postings, self._counts = Postings(counts, device), Csr.from_scipy(counts, device)
        self._shares = self._tensor((column_counts(located) + 1) / (located.nnz + 1))
        self._degrees = self._tensor(counts.sum(axis=0))
        self._of_team = torch.tensor(places[rows], device=device)

    @staticmethod
    def widths(config: PathConfig) -> tuple[int, int]:
        return 2, 4

    def of_teams(self, asked: Evidence, teams: Tensor) -> Tensor:
        own, wanted = self._of_team[teams], asked.places[:, None]
        compared = (own >= 0) & (wanted >= 0)
        return torch.stack([compared & (own == wanted), compared & (own != wanted)], dim=2).float()

    def of_experts(self, asked: Evidence, experts: Tensor) -> Tensor:
        places = asked.places
        counts = self._counts.lookup(places[:, None] % len(self._counts), experts)
        degrees = self._degrees[experts]
        lifts = self._lifts(places, counts, degrees)
        features = [lifts.log(), counts.log1p(), counts / degrees.clamp(min=1), counts == 0]
        return torch.stack(features, dim=2) * (places >= 0)[:, None, None]

    def preference(self, asked: Evidence) -> Tensor:
        places = asked.places[:, None]
        ones = torch.ones_like(places).float()
        wanted = Csr.from_padded(places, ones, places >= 0, len(self._counts))
        lifts = self._lifts(asked.places, self._postings.weigh(wanted), self._degrees)
        return lifts.pow_(PLACE_PREFERENCE).masked_fill_(places < 0, 1)

    def _lifts(self, places: Tensor, counts: Tensor, degrees: Tensor) -> Tensor:
        """How much likelier than anyone's an expert's next team is to be in the place."""
        return (counts / self._shares[places, None] + PLACE_PRIOR) / (degrees + PLACE_PRIOR)


class Context(Signal):
    """Messages from the request's context nodes to their teams, and on to their members.

    Each column has its own features, so the network learns how much each one tells.
    """

    def __init__(self, index: EvidenceIndex, rows: np.ndarray, config: PathConfig) -> None:
        super().__init__(index, rows, config)
        values, self._count = index.context.of_teams, len(config.context)
        seats = csr_array(scale_rows(values, index.weights).T) @ index.members
        self._seats = Csr.from_scipy(seats.sorted_indices(), self.device)
        self._of_teams = Csr.from_scipy(values[rows], self.device)
        self._columns = torch.tensor(index.context.columns, device=self.device)
        self._value_totals = self._tensor(index.weights @ values)
        self._expert_totals = self._tensor(index.weights @ index.members)
        self._implied_share = config.joint.implied_share if config.joint else 0
        if config.joint and self._implied_share:
            self._implied_column = config.joint.implied_column
            implied = values[:, index.context.columns == self._implied_column]
            self._implied_values = Csr.from_scipy(implied, self.device)
            self._first_implied = int((index.context.columns < self._implied_column).sum())

    @staticmethod
    def widths(config: PathConfig) -> tuple[int, int]:
        return 2 * len(config.context), 6 * len(config.context)

    def of_teams(self, asked: Evidence, teams: Tensor) -> Tensor:
        """Whether the team has the requested values, or lacks them."""
        wanted = asked.context
        has = self._of_teams.locate(teams[wanted.row], wanted.col[:, None])[0].float()
        return self._by_column(wanted, [has, 1 - has])

    def of_experts(self, asked: Evidence, experts: Tensor) -> Tensor:
        """The expert's recent teams with the values: as such, among theirs, and among all."""
        wanted = asked.context
        candidates, totals = experts[wanted.row], self._value_totals[wanted.col, None]
        seats = self._seats.lookup(wanted.col[:, None], candidates)
        features = [
            (4 * seats).log1p(),
            seats / (self._expert_totals[candidates] + 0.05),
            (100 * seats / totals).log1p(),
            (seats == 0).float(),
            (seats > 0).float(),
            totals.log1p().expand_as(seats) / 2,
        ]
        return self._by_column(wanted, features)

    def revote(self, asked: Evidence, experts: Tensor, votes: Tensor) -> Tensor:
        """Near texts tell a request's department or client more surely than they tell its people.

        So the people of the likeliest values get votes, and more the farther the nearest team is.
        """
        if not (self._implied_share and asked.jointly and self._implied_values.width):
            return votes
        sets, nearest, given = asked.jointly.sets, asked.jointly.nearest, asked.context
        near = sets.ballots(nearest, asked.joint_power)
        near = near.with_values(near.values * sets.masses[near.col])
        near = near.with_columns(sets.example_teams[near.col], len(self._implied_values))
        value_votes = votes.new_zeros(len(votes), self._implied_values.width)
        likely, values = top_k(add_product(value_votes, near, self._implied_values), IMPLIED_VALUES)
        likely, values = likely**IMPLIED_POWER, values[..., None] + self._first_implied
        likely /= likely.sum(1, keepdim=True).clamp(min=1e-20)
        totals = self._value_totals[values].clamp(min=1e-20)
        implied = (likely[..., None] * self._seats.lookup(values, experts[:, None]) / totals).sum(1)
        is_open = given.row_sums((self._columns[given.col] == self._implied_column).float()) == 0
        doubts = (1 - nearest.best.clamp(max=1)) * likely.sum(1, keepdim=True) * is_open[:, None]
        return votes.lerp(implied, self._implied_share * doubts)

    def _by_column(self, wanted: Csr, features: list[Tensor]) -> Tensor:
        """From features for each requested value to their means for each request and column."""
        stacked, groups = (
            torch.stack(features, 2),
            wanted.row * self._count + self._columns[wanted.col],
        )
        means = stacked.new_zeros(len(wanted) * self._count, *stacked.shape[1:])
        counts = means.new_zeros(len(means)).index_add_(0, groups, wanted.values)
        means.index_add_(0, groups, stacked / counts[groups, None, None])
        return means.unflatten(0, (-1, self._count)).transpose(1, 2).flatten(2)


class Outcomes(Signal):
    """Which past teams succeeded, and each expert's record."""

    def __init__(self, index: EvidenceIndex, rows: np.ndarray, config: PathConfig) -> None:
        super().__init__(index, rows, config)
        teams = index.teams
        ends = np.stack([teams.outcomes > 0, teams.outcomes < 0], axis=1).astype(np.float32)
        self._of_team = self._tensor(ends[rows])
        records = self._tensor(teams.members.T @ ends).log1p()
        self._of_expert = torch.cat([records, records.diff()], dim=1)

    @staticmethod
    def widths(config: PathConfig) -> tuple[int, int]:
        return 2, 3

    def of_teams(self, asked: Evidence, teams: Tensor) -> Tensor:
        return self._of_team[teams]

    def of_experts(self, asked: Evidence, experts: Tensor) -> Tensor:
        return self._of_expert[experts]


class Membership(Signal):
    """Each expert's group. With no parameter per expert, nothing else could carry fairness."""

    def __init__(self, index: EvidenceIndex, rows: np.ndarray, config: PathConfig) -> None:
        super().__init__(index, rows, config)
        teams = index.teams
        assert config.groups is not None
        groups = Groups.of(teams, config.groups)
        named = groups.names.find(config.group_names)
        self._of_expert = self._tensor((groups.labels[:, None] == named) & (named >= 0))

    @staticmethod
    def widths(config: PathConfig) -> tuple[int, int]:
        return 0, len(config.group_names)

    def of_experts(self, asked: Evidence, experts: Tensor) -> Tensor:
        return self._of_expert[experts]


def signal_classes(config: PathConfig) -> list[type[Signal]]:
    wanted: dict[Any, object] = {
        Places: config.place,
        Outcomes: config.outcomes,
        Membership: config.groups,
        Context: config.context,
    }
    return [kind for kind, is_wanted in wanted.items() if is_wanted]
