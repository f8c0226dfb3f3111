"""Which kinds of node each graph structure joins, and the edges that follow from teams."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from gnnteam.data.incidence import incidence
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError

Structure = Literal["m", "sm", "stm", "stml"]
EdgeType = tuple[str, str, str]

MEMBERSHIP: EdgeType = ("team", "to", "expert")
# The most edges that one team may add to a relation. Each costs about 100 bytes in training.
MAX_EDGES_PER_TEAM = 10_000_000

LINKS: dict[str, tuple[tuple[str, str], ...]] = {
    "m": (("expert", "expert"),),
    "sm": (("skill", "expert"),),
    "stm": (("skill", "team"), ("team", "expert")),
    "stml": (("skill", "team"), ("team", "expert"), ("location", "team")),
}


def edge_types(structure: Structure) -> list[EdgeType]:
    """Both directions of each link, as PyG's (source, relation, target)."""
    if structure not in LINKS:
        raise ConfigError(f"no structure {structure!r}; use {', '.join(LINKS)}")
    pairs = [pair for link in LINKS[structure] for pair in (link, link[::-1])]
    return [(source, "to", target) for source, target in dict.fromkeys(pairs)]


def nodes_of_teams(teams: Teams, node_type: str) -> csr_array:
    """The team x node incidence for one kind of node. A short seat counts as part of one."""
    if node_type == "team":
        return eye_array(len(teams), dtype=np.float32, format="csr")
    if node_type == "location":
        return _locations(teams)
    return weighted_members(teams) if node_type == "expert" else teams.skills


def check_structure(teams: Teams, structure: Structure) -> None:
    """Refuse teams that lack the structure's nodes, or of which one would add too many edges."""
    for link in LINKS[structure]:
        sources, targets = (np.diff(nodes_of_teams(teams, name).indptr) for name in link)
        edges = sources.astype(np.int64) * targets
        if edges.max(initial=0) > MAX_EDGES_PER_TEAM:
            row = edges.argmax()
            raise DataError(
                f"{teams.name}: team {teams.columns['id'][row].as_py()!r} has {targets[row]:,} "
                f"members, and the graph {structure} joins each to every {link[0]} of the team. "
                f"That makes {edges[row]:,} edges, and the limit is {MAX_EDGES_PER_TEAM:,}; drop "
                "the team, or set model.structure=stm (for han, also model.metapaths=[])"
            )


def shared_teams(teams: Teams, source: str, target: str, weights: np.ndarray) -> csr_array:
    """Target x source: the total weight of the teams with both. Nobody is their own neighbour."""
    sources = diags_array(weights.astype(np.float32)) @ nodes_of_teams(teams, source)
    counts = csr_array(nodes_of_teams(teams, target).T) @ sources
    if source == target:
        counts.setdiag(0)
        counts.eliminate_zeros()
    counts.sort_indices()
    return counts


def _locations(teams: Teams) -> csr_array:
    names, numbers = teams.places
    if not len(names):
        raise DataError(f"{teams.name} has no team with a location, which the stml graph needs")
    return incidence(np.arange(len(teams)), numbers, (len(teams), len(names)))
