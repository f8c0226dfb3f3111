"""The part of a graph that one training step reads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from torch import Tensor

from gnnteam.data.teams import Teams
from gnnteam.graph.aggregate import normalise_rows
from gnnteam.graph.capacities import Capacities
from gnnteam.graph.csr import Csr
from gnnteam.graph.structures import EdgeType, nodes_of_teams

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

# Hiding subtracts weights, and what is left below this share of an edge is rounding error.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Block:
    """A bipartite piece of the graph: the edges of one type that lead into some target nodes.

    Attributes:
        adjacency: a matrix with a row per target and a column per entry of ``sources``. An edge
            with the value 0 is hidden or padding, and must not count.
        sources: node numbers in the whole graph, distinct and ascending.
        source_degrees: a function that gives each source's total edge weight in this relation.
        target_degrees: the same for each target, before any sampling.
    """

    adjacency: Csr
    sources: Tensor
    source_degrees: Callable[[], Tensor]
    target_degrees: Callable[[], Tensor]

    @property
    def sum_weights(self) -> Tensor:
        """Edge weights with which a sum over a sample estimates the sum over all neighbours."""
        edges = self.adjacency
        return normalise_rows(edges, edges.values) * self.target_degrees()[edges.row]


@dataclass(frozen=True)
class Neighbours:
    """A graph's edges as sparse rows on the device, from which a step takes what it needs.

    Attributes:
        adjacency: a target x source matrix for each edge type.
        team_nodes: a team x node matrix for each node type, which says whose edges a team made.
        team_weights: what each team added to those edges.
        capacities: fix the sizes of blocks; by default they are exact.
        hidden: the teams whose members count as unknown, if any.
    """

    adjacency: dict[EdgeType, Csr]
    team_nodes: dict[str, Csr]
    team_weights: Tensor
    capacities: Capacities = field(default_factory=lambda: Capacities().eval())
    hidden: Tensor | None = None

    @classmethod
    def of(
        cls,
        graph: "HeteroData",
        teams: Teams,
        device: torch.device,
        team_weights: np.ndarray | None = None,
    ) -> Self:
        """From what ``build_graph`` made of ``teams`` and their weights, sharing its memory."""
        adjacency = {}
        for edge_type, edges in graph.edge_items():
            sources, targets = edges.edge_index.to(device)
            shape = graph[edge_type[2]].num_nodes, graph[edge_type[0]].num_nodes
            weights = edges.edge_weight.to(device)
            adjacency[edge_type] = Csr.from_sorted(targets, sources, weights, shape)
        linked = [name for name in graph.node_types if any(name in each for each in adjacency)]
        incidences = {name: nodes_of_teams(teams, name) for name in linked}
        team_nodes = {k: Csr.for_taking(v, device) for k, v in incidences.items()}
        team_weights = np.ones(len(teams)) if team_weights is None else team_weights
        return cls(adjacency, team_nodes, torch.tensor(team_weights, device=device).float())

    def hiding(self, rows: Tensor) -> Self:
        """The graph as if the members of the teams ``rows`` were unknown."""
        return replace(self, hidden=rows.sort().values if len(rows) else None)

    def visible(self, edge_type: EdgeType) -> Csr:
        """The edges of one type, less the weight that the hidden teams gave them."""
        (source, _, target), edges, rows = edge_type, self.adjacency[edge_type], self.hidden
        if rows is None or "expert" not in (source, target) or not len(edges.col):
            return edges
        take, name = self.capacities.take, f"hidden {source} to {target}"
        targets = take(f"{name}: targets", self.team_nodes[target], rows)
        sources = take(f"{name}: sources", self.team_nodes[source], rows[targets.row])
        found, positions = edges.locate(targets.col[sources.row], sources.col)
        is_first = rows.diff(prepend=rows[:1] - 1) > 0  # A batch may hold a team twice.
        of_targets = (self.team_weights[rows] * is_first)[targets.row] * targets.values
        positions, lost = positions * found, of_targets[sources.row] * sources.values * found
        weights = edges.values.index_add(0, positions, lost, alpha=-1)
        left = weights[positions]
        weights[positions] = left * (left > ROUNDING * edges.values[positions])
        return edges.with_values(weights)

    def block(
        self, edge_type: EdgeType, targets: Tensor, fan_out: int | None = None, name: str = ""
    ) -> Block:
        """The edges into ``targets``: all, or a random sample of ``fan_out`` for each.

        ``name`` tells the blocks of one edge type in a step apart.
        """
        name, visible = f"{name} {edge_type[0]} to {edge_type[2]}", self.visible(edge_type)
        edges = self.capacities.take(f"{name}: edges", visible, targets, fan_out)
        if fan_out:
            edges = _sampled(edges, targets, self.adjacency[edge_type], visible)
        sources, adjacency = self.capacities.compact(f"{name}: sources", edges)
        return Block(
            adjacency,
            sources,
            lambda: visible.column_sums()[sources],
            lambda: visible.row_sums()[targets],
        )


def _sampled(first: Csr, targets: Tensor, whole: Csr, visible: Csr) -> Csr:
    """The ``first`` edges of ``targets``, with a sample in their place where they are not all.

    A target's edges lie side by side, each as long as its weight. Evenly spaced points with a
    random start pick the sample, and each pick weighs the spacing, which keeps the total. The
    work grows with the sample, and not with the target's degree.
    """
    starts, ends = whole.rowptr[targets], whole.rowptr[targets + 1]
    lows, rows = whole.bounds[starts], first.row
    spacings = (whole.bounds[ends] - lows) / first.lengths.clamp(min=1)
    origins = lows.addcmul(torch.rand_like(lows), spacings)
    points = origins[rows].addcmul(first.places.double(), spacings[rows])
    picks = torch.searchsorted(whole.bounds, points, right=True).minimum(ends[rows]) - 1
    shown = (visible.values[picks] / whole.values[picks]).nan_to_num()
    is_sampled = (ends - starts > first.lengths)[rows] & first.is_real
    weights = (spacings.float()[rows] * shown).where(is_sampled, first.values)
    columns = whole.col[picks].where(is_sampled, first.col)
    return first.with_columns(columns, first.width).with_values(weights)


def distinct(nodes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """``nodes.unique(return_inverse=True)`` for numbers below ``count``, without a sort."""
    present = torch.zeros(count, dtype=torch.bool, device=nodes.device).index_fill_(0, nodes, True)
    return present.nonzero().squeeze(1), (present.cumsum(0) - 1).index_select(0, nodes)
