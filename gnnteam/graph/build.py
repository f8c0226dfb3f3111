"""Teams as a PyG graph."""

import numpy as np
import torch
from torch_geometric.data import HeteroData

from gnnteam.data.incidence import row_indexes
from gnnteam.data.teams import Teams
from gnnteam.graph.structures import Structure, edge_types, shared_teams


def build_graph(
    teams: Teams, structure: Structure = "stm", weights: np.ndarray | None = None
) -> HeteroData:
    """The undirected graph of ``teams``, with edges sorted by target and then by source.

    ``m`` joins experts who shared a team, and ``sm`` a skill to the experts who used it. ``stm``
    has a node for each team, joined to its skills and members; ``stml`` adds its location.
    ``edge_weight`` counts the teams behind an edge, each by its ``weights`` if given.
    """
    graph, weights = HeteroData(), np.ones(len(teams)) if weights is None else weights
    for source, relation, target in edge_types(structure):
        counts = shared_teams(teams, source, target, weights)
        graph[target].num_nodes = counts.shape[0]
        edges = graph[source, relation, target]
        edges.edge_index = torch.from_numpy(np.stack([counts.indices, row_indexes(counts)]))
        edges.edge_weight = torch.from_numpy(counts.data)
    return graph
