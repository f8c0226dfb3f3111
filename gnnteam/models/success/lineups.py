"""Teams, past or proposed, as the estimator sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.incidence import incidence, row_indexes, translate
from gnnteam.data.teams import Teams

# Ties grow with the square of a team's size, and one tie in a crowd says little.
MAX_TIES_PER_TEAM = 1000

Layers = dict[str, csr_array]


@dataclass(frozen=True)
class Lineups:
    """Who is on each team and what it needs.

    Attributes:
        sizes: the number of members, newcomers included, who have no column in ``members``.
    """

    members: csr_array
    skills: csr_array
    sizes: np.ndarray

    @classmethod
    def of(cls, teams: Teams, known: Teams) -> Self:
        """``teams``, over the experts and skills of ``known``."""
        return cls(
            translate(teams.members, teams.expert_vocabulary, known.expert_vocabulary),
            translate(teams.skills, teams.skill_vocabulary, known.skill_vocabulary),
            np.diff(teams.members.indptr).clip(1),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.members[rows], self.skills[rows], self.sizes[rows])


class Ties:
    """Numbers the pairs of members, and the pairs of a member and a skill, that past teams had."""

    def __init__(self, past: Lineups) -> None:
        self._known = {name: np.unique(codes) for name, (_, codes) in _ties(past).items()}

    def layers(self, lineups: Lineups) -> Layers:
        """Incidence matrices of teams and their ``members``, ``skills``, ``pairs`` and ``uses``."""
        layers = {"members": lineups.members, "skills": lineups.skills}
        for name, (rows, codes) in _ties(lineups).items():
            known = self._known[name]
            places = np.searchsorted(known, codes)
            columns = np.where(np.append(known, -1)[places] == codes, places, -1)
            layers[name] = incidence(rows, columns, (len(lineups), len(known)))
        return layers


def take_rows(layers: Layers, rows: np.ndarray) -> Layers:
    return {name: layer[rows] for name, layer in layers.items()}


def _ties(lineups: Lineups) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The team and a code of each tie."""
    rows, first, second = _combinations(lineups.members, lineups.members)
    once = first < second
    pairs = rows[once], first[once] * lineups.members.shape[1] + second[once]
    rows, member, skill = _combinations(lineups.members, lineups.skills)
    return {"pairs": pairs, "uses": (rows, member * lineups.skills.shape[1] + skill)}


def _combinations(left: csr_array, right: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row and both columns, for every two entries of ``left`` and ``right`` in one row."""
    rows = row_indexes(left)
    counts = np.diff(left.indptr).astype(np.int64) * np.diff(right.indptr)
    kept = counts[rows] <= MAX_TIES_PER_TEAM
    rows, columns = rows[kept], left.indices[kept].astype(np.int64)
    partners = right[rows]
    entries = row_indexes(partners)
    return rows[entries], columns[entries], partners.indices
