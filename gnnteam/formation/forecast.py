"""What the past says of a new team: its size and roles, and who is likely to be on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from gnnteam.errors import DataError


@dataclass(frozen=True)
class UsualTeam:
    """The size and the mix of roles of similar past teams. Seats beyond ``roles`` have no role."""

    size: int
    roles: dict[str, int] = field(default_factory=dict)

    @property
    def seats(self) -> tuple[str | None, ...]:
        """The role of each seat, or None for a seat that anybody can take."""
        named = tuple(role for role, count in self.roles.items() for _ in range(count))
        return named + (None,) * (self.size - len(named))

    def __str__(self) -> str:
        roles = "; ".join(f"{role}={count}" for role, count in self.roles.items())
        people = "1 person" if self.size == 1 else f"{self.size} people"
        return f"{people} ({roles})" if roles else people


@dataclass(frozen=True, eq=False)
class Forecast:
    """A model's answers for one request, as arrays with an entry per expert of the pool.

    Attributes:
        scores: the chance of being on the team.
        seats: the role of each seat to fill, or None for any role.
        in_role: for the roles of ``seats``, how likely each is in such a seat, beside those who
            must be on the team. It defaults to ``scores``.
        together: for a few likely people, the chance that they and each other expert are both on
            the team.
        usual: the size and roles of similar past teams.
    """

    scores: np.ndarray
    seats: tuple[str | None, ...]
    in_role: Mapping[str | None, np.ndarray] = field(default_factory=dict)
    together: Mapping[int, np.ndarray] = field(default_factory=dict)
    usual: UsualTeam | None = None

    @classmethod
    def of(cls, scores: "Scores", size: int) -> Self | None:
        """A forecast for a pool of ``size``. Bare chances get as many seats as they add up to."""
        if scores is None or isinstance(scores, cls):
            return scores
        chances = np.asarray(scores, float)
        if chances.shape != (size,) or not np.all((chances >= 0) & (chances <= 1 + 1e-6)):
            raise DataError(f"learned scores must be {size:,} probabilities, one for each expert")
        return cls(chances, (None,) * max(round(chances.sum()), 1))

    def chances(self, role: str | None) -> np.ndarray:
        return self.in_role.get(role, self.scores)


Scores = np.ndarray | Forecast | None
"""Each expert's chance of being on the team, alone or as part of a whole forecast."""
