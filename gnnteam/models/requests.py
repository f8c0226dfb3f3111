"""What a model is asked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Requests:
    """A row per request, numbered by the model's own vocabularies.

    Attributes:
        skills: requests x skills; a row is empty if none of its skills is known.
        years: NaN means now.
        chosen: requests x experts, the members already on the team.
        places: numbers among the locations of the model's teams; -1 means anywhere.
    """

    skills: csr_array
    years: np.ndarray
    chosen: csr_array
    places: np.ndarray

    @classmethod
    def of_skills(cls, skills: csr_array, num_experts: int) -> Self:
        count = skills.shape[0]
        nobody = csr_array((count, num_experts), dtype=np.float32)
        return cls(skills, np.full(count, np.nan), nobody, np.full(count, -1))

    def __len__(self) -> int:
        return len(self.years)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.skills[rows], self.years[rows], self.chosen[rows], self.places[rows])
