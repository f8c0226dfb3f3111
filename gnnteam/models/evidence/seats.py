"""In which role an expert would take a seat."""

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.incidence import row_indexes
from gnnteam.data.labels import number_labels
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams

# The role in the expert table counts as much as this many recent seats.
ROLE_PRIOR = 0.5
# The chance of filling another role than one's own.
OTHER_ROLE = 0.01
# Those who fill a wanted role share this much of a seat, however little else speaks for them.
ROLE_ALONE = 0.02


def has_roles(teams: Teams) -> bool:
    return bool(len(teams.roles[0]) or len(teams.expert_roles[0]))


class Roles:
    """Factors that turn an expert's chance of a seat into that of a seat in one role.

    A factor is the share of the expert's recent seats that had the role. It starts from their
    role in the expert table or, without one, from the role's share of all seats.
    """

    def __init__(self, teams: Teams, weights: np.ndarray, device: torch.device) -> None:
        (of_seats, seat_roles), (of_experts, listed) = teams.roles, teams.expert_roles
        self.names, self.device = of_seats.grown(of_experts), device
        known, shape = seat_roles >= 0, (len(self.names), teams.num_experts)
        experts, recency = teams.members.indices[known], weights[row_indexes(teams.members)[known]]
        self._seats = csr_array((recency, (seat_roles[known], experts)), shape)
        self._totals = self._seats.sum(axis=0)
        # Chances count a short seat as part of one. In its own role, it is a whole one.
        weighted = np.bincount(experts, recency * weighted_members(teams).data[known], shape[1])
        self._seat_weights = (weighted + 1e-9) / (self._totals + 1e-9)
        pairs = self.names.find(of_experts.ids)[listed.indices], row_indexes(listed)
        self._listed = csr_array((listed.data, pairs), shape)
        self._has_listed = np.diff(listed.indptr) > 0

    def number(self, roles: pa.Array) -> np.ndarray:
        """-1 for a request without a role, or with an unknown one."""
        names, numbers = number_labels(roles)
        return np.append(self.names.find(names.ids), -1)[numbers]

    def factors(self, roles: Tensor) -> Tensor:
        """``[requests, experts]`` for numbered roles."""
        distinct, rows = roles.unique(return_inverse=True)
        factors = np.stack([self._factors(role) for role in distinct.tolist()])
        return torch.tensor(factors, dtype=torch.float32, device=self.device)[rows]

    def in_role(self, chances: Tensor, roles: Tensor, experts: Tensor | None = None) -> Tensor:
        """Chances of a seat in each request's role, from those of any seat.

        ``chances`` has a column for everyone, or belongs to ``[requests, candidates]`` ``experts``.
        """
        factors = self.factors(roles)
        floors = ROLE_ALONE * (roles >= 0)[:, None] * factors / factors.sum(1, keepdim=True)
        if experts is not None:
            factors, floors = factors.gather(1, experts), floors.gather(1, experts)
        # Among those whom the floor holds up, the likelier still come first.
        return (chances * factors).maximum(floors * (1 + chances))

    def _factors(self, role: int) -> np.ndarray:
        if role < 0:
            return np.ones(len(self._totals))
        seats, listed = (matrix[[role]].toarray()[0] for matrix in (self._seats, self._listed))
        if not seats.any():
            return np.maximum(listed, OTHER_ROLE**2)
        usual = seats.sum() / self._seats.sum()
        prior = np.where(self._has_listed & listed.any(), np.maximum(listed, OTHER_ROLE), usual)
        return (seats + ROLE_PRIOR * prior) / (self._totals + ROLE_PRIOR) / self._seat_weights
