"""Past teams grouped for a search, and the votes of those that it finds."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.incidence import row_fingerprints
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.set_search import Searched

# Of two equally similar sets, the search prefers the one with the heavier (newer) team.
WEIGHT_PREFERENCE = 0.25


@dataclass(frozen=True)
class Nearest:
    """``[requests, k]`` sets, the nearest first, and their similarities, perhaps zero."""

    sets: Tensor
    similarities: Tensor

    @property
    def best(self) -> Tensor:
        return self.similarities.amax(1, keepdim=True).clamp(min=1e-9)


class TeamSets:
    """Teams with the same ``terms`` are one entry, a set. A subclass says what is similar.

    A cut at the nearest hundred sets therefore keeps all of a thousand teams that tie, as they
    do where there are only twenty skills.

    Attributes:
        set_of_team: each team's entry.
        examples: a team of each set; ``example_teams`` has them on the device.
        favour: the factor on each set's similarity by which the search prefers heavy teams.
        votes: set x expert: the summed weight of the set's teams that had the expert.
        masses: the summed weight of each set's teams.
    """

    def __init__(
        self, terms: csr_array, members: csr_array, weights: np.ndarray, device: torch.device
    ) -> None:
        _, self.examples, self.set_of_team = np.unique(
            row_fingerprints(terms), return_index=True, return_inverse=True
        )
        self.example_teams = torch.tensor(self.examples, device=device)
        heaviest = np.zeros(len(self.examples), np.float32)
        np.maximum.at(heaviest, self.set_of_team, weights)
        self.favour = heaviest**WEIGHT_PREFERENCE
        self._favour = torch.tensor(self.favour, device=device)
        teams = np.arange(len(weights), dtype=np.int32)
        teams_of_set = csr_array((weights, (self.set_of_team.astype(np.int32), teams)))
        self.votes = Csr.for_taking(teams_of_set @ members, device)
        self.masses = torch.tensor(teams_of_set.sum(axis=1), dtype=torch.float32, device=device)

    def nearest(self, searched: Searched, k: int) -> Nearest:
        favoured, sets = searched.best(k)
        return Nearest(sets, favoured / self._favour[sets])

    def similarities(self, searched: Searched, requests: Tensor, sets: Tensor) -> Tensor:
        return searched.scores(requests, sets) / self._favour[sets]

    def ballots(self, nearest: Nearest, power: float | Tensor) -> Csr:
        """Requests x sets. Times ``votes``, it gives each expert's share of the nearest teams."""
        strengths = (nearest.similarities / nearest.best) ** power
        strengths /= (strengths * self.masses[nearest.sets]).sum(1, keepdim=True).clamp(min=1e-9)
        return Csr.from_padded(nearest.sets, strengths, nearest.similarities > 0, len(self.masses))
