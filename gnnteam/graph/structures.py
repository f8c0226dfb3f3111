"""Which kinds of node each graph structure joins, and the edges that follow from teams."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from gnnteam.data.incidence import incidence
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

Structure = Literal["m", "sm", "stm", "stml"]
EdgeType = tuple[str, str, str]

LINKS: dict[str, tuple[tuple[str, str], ...]] = {
    "m": (("expert", "expert"),),
    "sm": (("skill", "expert"),),
    "stm": (("skill", "team"), ("team", "expert")),
    "stml": (("skill", "team"), ("team", "expert"), ("location", "team")),
}


def edge_types(structure: Structure) -> list[EdgeType]:
    """Both directions of each link, as PyG's (source, relation, target)."""
    pairs = [pair for link in LINKS[structure] for pair in (link, link[::-1])]
    return [(source, "to", target) for source, target in dict.fromkeys(pairs)]


def nodes_of_teams(teams: Teams, node_type: str) -> csr_array:
    """The team x node incidence for one kind of node."""
    if node_type == "team":
        return eye_array(len(teams), dtype=np.float32, format="csr")
    if node_type == "location":
        return _locations(teams)
    return {"skill": teams.skills, "expert": teams.members}[node_type]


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
