"""Teams as a PyG graph."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch_geometric.data import HeteroData

from gnnteam.data.features import NODE_TYPES, node_features, node_ids
from gnnteam.data.incidence import row_indexes
from gnnteam.data.teams import Teams
from gnnteam.graph.structures import Structure, check_structure, edge_types, shared_teams


def build_graph(
    teams: Teams,
    structure: Structure = "stm",
    weights: np.ndarray | None = None,
    *,
    features: Sequence[str] = (),
    vectors: Collection[str] = NODE_TYPES,
) -> HeteroData:
    """The undirected graph of ``teams``, with edges sorted by target and then by source.

    Each node type has ``id``, the users' own ids, and ``node_id``, the numbers from 0. Dated teams
    have ``time``: the year, or 0 for a team without one. A node type with features has ``x``,
    which is 0 wherever ``x_known`` is false. ``edge_weight`` counts the teams behind an edge, and
    a seat of very few hours as part of one.

    Args:
        structure: ``m`` joins experts who shared a team, and ``sm`` a skill to the experts who
            used it. ``stm`` has a node for each team, joined to its skills and members; ``stml``
            adds its location.
        weights: what each team adds to ``edge_weight``; by default 1.
        features: numeric columns of the expert table, with which the experts' ``x`` begins.
        vectors: the node types whose vectors, if they have any, go into ``x``.
    """
    graph, weights = HeteroData(), np.ones(len(teams)) if weights is None else weights
    relations = edge_types(structure)
    check_structure(teams, structure)
    for source, relation, target in relations:
        counts = shared_teams(teams, source, target, weights)
        if target not in graph.node_types:
            add_nodes(graph, teams, target, features, vectors)
        edges = graph[source, relation, target]
        edges.edge_index = torch.from_numpy(np.stack([counts.indices, row_indexes(counts)]))
        edges.edge_weight = torch.from_numpy(counts.data)
    return graph


def add_nodes(
    graph: HeteroData,
    teams: Teams,
    node_type: str,
    features: Sequence[str],
    vectors: Collection[str],
) -> None:
    """Put all nodes of one type into ``graph``, with the attributes that ``build_graph`` lists."""
    nodes, ids = graph[node_type], node_ids(teams, node_type).ids
    nodes.num_nodes, nodes.id = len(ids), np.array(ids, object)
    nodes.node_id = torch.from_numpy(np.arange(len(ids), dtype=np.int64))
    if node_type == "team" and not np.isnan(years := teams.years).all():
        nodes.time = torch.from_numpy(np.nan_to_num(years).astype(np.int64))
    if (x := node_features(teams, node_type, features, node_type in vectors)) is not None:
        nodes.x_known = torch.from_numpy(~np.isnan(x))
        nodes.x = torch.from_numpy(np.nan_to_num(x, copy=False))
