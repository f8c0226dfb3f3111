"""Chances for the experts of a pool, from a run's model or from the votes of similar teams."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from gnnteam.data.incidence import incidence
from gnnteam.formation import Pool
from gnnteam.formation.precedents import Precedents

if TYPE_CHECKING:
    from gnnteam.models.requests import Requests
    from gnnteam.models.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Chances(ABC):
    """Some requests that are ready to be scored.

    Attributes:
        members: for each request, the pool's rows of those who are on its team already.
    """

    pool: Pool
    members: list[np.ndarray]

    def in_role(self, role: str | None) -> np.ndarray:
        """Requests x experts: the chance of being on the team in a role, or in any."""
        shares = np.ones(len(self.pool))
        if role is not None:
            shares = self.pool.require_roles().shares_of(role)
        chances = self._learned(role) if role else None
        if chances is None:
            chances = self._in_any_role * shares
        for row, members in zip(chances, self.members, strict=True):
            row[members] = shares[members]
        return chances

    def with_each(self, additions: Sequence[np.ndarray]) -> Self:
        """The one request once for each of ``additions``, who join its members."""
        [members] = self.members
        if len(additions) == 1 and not len(additions[0]):
            return self
        return replace(self, members=[np.union1d(members, each) for each in additions])

    def _learned(self, role: str) -> np.ndarray | None:
        """The chances in a role, if they are known better than by people's shares of it."""
        return None

    @cached_property
    def _in_any_role(self) -> np.ndarray:
        return self._score()

    @abstractmethod
    def _score(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class VotedChances(Chances):
    """The share of the similar past teams that each expert was on.

    A newcomer has been on none. For each skill that they declare, they get as much as its holders
    on those teams have on average, in the share of the highest level that is theirs.
    """

    skills: list[tuple[str, ...]]
    precedents: Precedents

    def _score(self) -> np.ndarray:
        pool = self.pool
        votes = padded([self.precedents.similar_to(each).votes for each in self.skills], pool)
        assert pool.team_counts is not None
        highest = pool.levels.data.max(initial=0) or 1
        for row, skills in zip(votes, self.skills, strict=True):
            past, known = row.copy(), pool.skills.find(skills)
            for people, levels in map(pool.holders, known[known >= 0]):
                usual = past[people].sum() / max(np.count_nonzero(past[people]), 1)
                new = pool.team_counts[people] == 0
                row[people[new]] = np.maximum(row[people[new]], usual * levels[new] / highest)
        return votes


@dataclass(frozen=True, eq=False)
class ModelChances(Chances):
    """A model's. ``requests`` has a row for each list of members, or one for them all.

    Those at the end of the pool, whom the run lacks, have no chance.
    """

    scorer: "Scorer"
    requests: "Requests"

    def _learned(self, role: str) -> np.ndarray | None:
        from gnnteam.recommend.roles import known_roles  # Only a run loads torch.

        is_known = self.scorer.uses_role and known_roles(self.scorer.teams).find([role])[0] >= 0
        return self._score(role) if is_known else None

    def _score(self, role: str | None = None) -> np.ndarray:
        from gnnteam.models.ranking import encode_requests, score_blocks  # Only a run loads torch.

        scorer, count = self.scorer, len(self.members)
        rows = np.repeat(np.arange(count), [len(members) for members in self.members])
        chosen = incidence(rows, np.concatenate(self.members), (count, len(self.pool)))
        requests = self.requests[np.arange(count) % len(self.requests)]
        requests = replace(requests, chosen=chosen[:, : scorer.teams.num_experts])
        if role:
            requests = replace(requests, roles=pa.array([role] * count))
        blocks = score_blocks(scorer, encode_requests(scorer, requests))
        chances = [scorer.chances(scores, requests[rows]).cpu().numpy() for rows, scores in blocks]
        return padded(np.concatenate(chances), self.pool)


def padded(rows: Sequence[np.ndarray] | np.ndarray, pool: Pool) -> np.ndarray:
    """Rows with an entry per expert of the past teams, with zeros for the rest of the pool."""
    chances = np.asarray(rows, float)
    return np.pad(chances, ((0, 0), (0, len(pool) - chances.shape[1])))
