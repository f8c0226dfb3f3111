"""The past teams of the members who are already chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Selection
from gnnteam.graph.search.set_search import Searched
from gnnteam.models.path.index import PathIndex

TEAMS_PER_MEMBER = 128
TEAMS_IN_SUBGRAPH = 32
NUM_FEATURES = 4


@dataclass(frozen=True)
class ChosenTeams:
    """The newest teams of each request's chosen members.

    Attributes:
        shares: requests x team nodes, the share of the chosen members that the team had.
        similarities: for each entry of ``shares``, the team's similarity to the request by skills.
        chosen: the members themselves.
    """

    index: PathIndex
    shares: Csr
    similarities: Tensor
    chosen: Selection
    chosen_counts: Tensor

    @classmethod
    def find(cls, index: PathIndex, chosen: Csr, searched: Searched) -> Self:
        count = len(index.nodes.rows)
        reached = index.teams_of_expert.take(chosen.col, TEAMS_PER_MEMBER)
        keys = chosen.row[reached.row] * count + reached.col
        keys, overlaps = keys.unique(return_counts=True)
        requests, teams = keys // count, keys % count
        shares = Csr.from_sorted(
            requests, teams, overlaps / chosen.lengths[requests], (len(chosen), count)
        )
        similarities = index.sets.similarities(searched, requests, index.nodes.sets[teams])
        members = chosen.padded(max(1, int(chosen.lengths.max())), -1)
        selection = Selection(members.clamp(min=0), index.num_experts, members >= 0)
        return cls(index, shares, similarities, selection, chosen.lengths)

    @cached_property
    def ballots(self) -> Csr:
        """Requests x team nodes: votes that sum to one, for teams like the one being formed."""
        shares = self.shares
        votes = shares.values**2 * (self.similarities + 0.1) * self.index.nodes.weights[shares.col]
        return shares.with_values(votes / shares.row_sums(votes)[shares.row])

    def best_teams(self) -> Tensor:
        """``[requests, TEAMS_IN_SUBGRAPH]`` team nodes, padded with -1."""
        return self.ballots.sorted_by_value().padded(TEAMS_IN_SUBGRAPH, -1)

    def features(self, candidates: Selection) -> Tensor:
        """Each candidate's teams with some, with all, and with exactly the chosen members."""
        shares, teams = self.shares, self.index.nodes
        one_more = teams.members.lengths[shares.col] == self.chosen_counts[shares.row] + 1
        share = shares.values
        kinds = torch.stack(
            [share, share**6, (share == 1) & one_more, 4 * (share * self.similarities) ** 2], 1
        )
        weighted = shares.with_values(kinds * teams.weights[shares.col, None])
        return (10 * candidates.product(weighted, teams.members)).log1p() / 2
