"""How many members each role may have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.diversity.pool import Pool
from gnnteam.errors import ConfigError, InfeasibleError, did_you_mean

_MOST_MEMBERS = 10**9  # Keeps sums of quotas within 64 bits.

Quota = int | tuple[int, int | None]


@dataclass(frozen=True, eq=False)
class Quotas:
    """Each item's role, and the least and most members of each role in a team of ``size``."""

    size: int
    names: Sequence[str]
    role: np.ndarray
    least: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, pool: Pool, size: int, quotas: Mapping[str, Quota]) -> Self:
        """Roles match regardless of letter case. All those without a quota count as one."""
        if quotas and pool.roles is None:
            raise ConfigError("quotas need the items' roles; name their column with --role")
        roles = pool.roles or [""] * len(pool)
        role = FoldedVocabulary(tuple(quotas)).find(roles) % (len(quotas) + 1)
        bounds = []
        for number, (name, quota) in enumerate(quotas.items()):
            least, most = (quota, quota) if isinstance(quota, int) else quota
            if least < 0 or (most is not None and most < least):
                raise ConfigError(f"the quota of {name!r} is from {least} to {most}; correct it")
            if number not in role:
                hint = did_you_mean(name, sorted(set(roles)))
                raise ConfigError(f"no item has the role {name!r}{hint}")
            bounds.append((min(least, _MOST_MEMBERS), size if most is None else min(most, size)))
        return cls(size, list(quotas), role, *np.array([*bounds, (0, size)]).T)

    def check(self, pinned: Sequence[int]) -> None:
        """Refuse quotas that no team with these members can meet."""
        available, held = self._counts(range(len(self.role))), self._counts(pinned)
        for role, name in enumerate(self.names):
            if available[role] < self.least[role]:
                raise InfeasibleError(
                    f"{name!r} needs {self.least[role]} members, but only {available[role]} "
                    "items have that role; lower its quota"
                )
            if held[role] > self.most[role]:
                raise InfeasibleError(
                    f"{held[role]} pinned items have the role {name!r}, which allows "
                    f"{self.most[role]}; raise its quota or remove a pin"
                )
        fewest, most = np.maximum(self.least, held).sum(), np.minimum(self.most, available).sum()
        if not fewest <= self.size <= most:
            bound = f"need at least {fewest}" if fewest > self.size else f"allow at most {most}"
            raise InfeasibleError(
                f"the quotas and pins {bound} members, but the team is to have {self.size}; "
                "change them or its size"
            )

    def addable(self, team: Sequence[int]) -> np.ndarray:
        """Which items can join ``team`` so that it can still be completed."""
        counts = self._counts(team)
        must_fill = np.maximum(self.least - counts, 0).sum() >= self.size - len(team)
        addable = (counts < (self.least if must_fill else self.most))[self.role]
        addable[list(team)] = False
        return addable

    def met_by(self, teams: np.ndarray) -> np.ndarray:
        """Which rows of a team x member array meet every quota."""
        met, roles = np.ones(len(teams), bool), self.role[teams]
        for role in range(len(self.names)):
            count = (roles == role).sum(axis=1)
            met &= (self.least[role] <= count) & (count <= self.most[role])
        return met

    def _counts(self, team: Sequence[int]) -> np.ndarray:
        return np.bincount(self.role[list(team)], minlength=len(self.least))
