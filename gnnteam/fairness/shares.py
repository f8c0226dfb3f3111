"""The share of seats that each group is due."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.groups import Groups
from gnnteam.data.incidence import incidence
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

Notion = Literal["parity", "opportunity"]

# Of two groups, neither is due less than this.
LEAST_SHARE = 0.1
MAX_GROUPS = 256
PAIRS_AT_ONCE = 2**24


@dataclass(frozen=True)
class DueShares:
    """Under demographic parity a group is due its share of all experts. Under equal opportunity
    it is due its share of a request's qualified experts: those seen with one of its skills.

    Experts of no known group, and those who are not available, count in neither.
    """

    teams: Teams
    groups: Groups
    notion: Notion

    @classmethod
    def of(cls, teams: Teams, by: str, notion: Notion = "parity") -> Self:
        groups = Groups.of(teams, by)
        if not 2 <= len(groups) <= MAX_GROUPS:
            raise DataError(
                f"{teams.name}: the experts have {len(groups):,} known value(s) of {groups.by!r}, "
                f"and fairness takes 2 to {MAX_GROUPS} groups; fill in the column or choose another"
            )
        return cls(teams, groups, notion)

    def __call__(self, skills: csr_array) -> np.ndarray:
        """``[requests, groups]``. A request for which nobody is qualified gets parity's shares."""
        counts = np.tile(self._sizes, (skills.shape[0], 1))
        if self.notion == "opportunity":
            size = max(1, PAIRS_AT_ONCE // self.teams.num_experts)
            for start in range(0, len(counts), size):
                qualified = skills[start : start + size] @ self._users
                qualified.data[:] = 1
                found = (qualified @ self._group_of).toarray()
                np.copyto(counts[start : start + size], found, where=found.any(1, keepdims=True))
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        return shares.clip(LEAST_SHARE, 1 - LEAST_SHARE) if len(self.groups) == 2 else shares

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self.groups.totals(self.teams.available.astype(float))

    @cached_property
    def _users(self) -> csr_array:
        return csr_array(self.teams.skills.T) @ self.teams.members

    @cached_property
    def _group_of(self) -> csr_array:
        labels = np.where(self.teams.available, self.groups.labels, -1)
        return incidence(np.arange(len(labels)), labels, (len(labels), len(self.groups)))
