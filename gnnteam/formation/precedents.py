"""The past teams that are most like a request: their size, their roles and their members."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts, row_indexes
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import scale_columns, unit_rows
from gnnteam.formation.forecast import UsualTeam
from gnnteam.formation.roles import Roles
from gnnteam.formation.sources import recency

NEAREST_TEAMS = 50
SHARPNESS = 3
HALF_LIFE = 3  # years
# A mean size this close to a whole number is that number.
ROUNDING_SLACK = 0.25
# A role gets a seat only if similar teams gave it this share of one.
LEAST_ROLE_SHARE = 0.3
# Added to a team's similarity, so that partners on other work still count.
OTHER_WORK = 0.1


class Precedents:
    """Finds similar past teams by their skills. It needs no model.

    A team weighs its cosine with the request to the power ``SHARPNESS``, less as it ages. A seat of
    very few hours, such as a sign-off, counts as part of one.

    Attributes:
        roles: those of the pool, which tell the role of a past seat that has none.
        members: team x expert, with the weight of each seat.
        recency: what each team still counts.
    """

    def __init__(self, teams: Teams, roles: Roles | None = None) -> None:
        self._teams, self.roles, self.members = teams, roles, weighted_members(teams)
        self._idf = np.log1p(len(teams) / column_counts(teams.skills).clip(min=1))
        self._teams_of_skill = csr_array(unit_rows(scale_columns(teams.skills, self._idf)).T)
        dated = not np.isnan(teams.years).all()
        self.recency = recency(teams.years, HALF_LIFE) + 1e-30 if dated else np.ones(len(teams))

    def similar_to(self, skills: Sequence[str]) -> "SimilarTeams":
        """If no past team had any of the skills, all count alike."""
        known = np.unique(self._teams.skill_vocabulary.find(skills))
        known = known[known >= 0]
        cosines = self._idf[known] @ self._teams_of_skill[known]
        cosines = cosines / np.linalg.norm(self._idf[known]) if cosines.any() else cosines + 1
        return SimilarTeams(self, cosines)

    @cached_property
    def teams_of_expert(self) -> csr_array:
        """``members`` as expert x team."""
        return csr_array(self.members.T)

    @cached_property
    def role_counts(self) -> csr_array:
        """Team x role: how many seats it had in each."""
        assert self.roles is not None
        members, (names, roles) = self.members, self._teams.roles
        named, teams = roles >= 0, row_indexes(members)
        columns = self.roles.names.find(names.ids)[roles[named]]
        shape = len(self._teams), len(self.roles.names)
        counts = csr_array((members.data[named], (teams[named], columns)), shape)
        unnamed = csr_array((members.data * ~named, members.indices, members.indptr), members.shape)
        # Where some seats of a team have roles, the others are taken to have none.
        unnamed = unnamed.multiply((np.diff(counts.indptr) == 0)[:, None]).tocsr()
        return csr_array(counts + unnamed @ self.roles.shares[:, : members.shape[1]].T)


class SimilarTeams:
    """The past teams that are nearest to one request."""

    def __init__(self, precedents: Precedents, cosines: np.ndarray) -> None:
        self._past, self._cosines = precedents, cosines
        weights = cosines**SHARPNESS * precedents.recency
        cut = max(len(weights) - NEAREST_TEAMS, 0)
        self._rows = np.flatnonzero(weights >= np.partition(weights, cut)[cut])
        self._weights = weights[self._rows] / weights[self._rows].sum()

    @cached_property
    def votes(self) -> np.ndarray:
        """The share of these teams that each expert was on."""
        return np.minimum(self._weights @ self._past.members[self._rows], 1)

    def companions(self, expert: int) -> np.ndarray:
        """The share of one expert's teams that each other was on. Similar teams count most."""
        teams = self._past.teams_of_expert[[expert]]
        rows = teams.indices
        weights = teams.data * (self._cosines[rows] + OTHER_WORK) * self._past.recency[rows]
        return np.minimum(weights @ self._past.members[rows] / max(weights.sum(), 1e-300), 1)

    def usual_size(self, chances: np.ndarray | None = None) -> int:
        """Their mean size, rounded.

        With experts' ``chances``, it is rounded towards the better F1. That is not done where seats
        have roles, since one more seat would be in a mix that these teams seldom had.
        """
        mean = self.votes.sum()
        low, high = max(int(mean + ROUNDING_SLACK), 1), int(np.ceil(mean - ROUNDING_SLACK))
        if (
            chances is None
            or self._past.roles
            or not (chances.any() and low < high <= len(chances))
        ):
            return max(round(mean), 1)
        best = -np.sort(np.partition(-chances, high - 1)[:high])
        return max(low, high, key=lambda size: best[:size].sum() / (size + chances.sum()))

    def usual_team(self, size: int) -> UsualTeam:
        """Their mix of roles, scaled to ``size`` seats and rounded by largest remainder."""
        if self._past.roles is None or not size:
            return UsualTeam(size)
        means = self._weights @ self._past.role_counts[self._rows]
        due = means * size / max(self.votes.sum(), means.sum())
        counts = np.floor(due + 1e-6).astype(int)
        open_seats = round(due.sum()) - counts.sum()
        for role in np.argsort(counts - due, kind="stable")[: max(open_seats, 0)]:
            counts[role] += due[role] - counts[role] >= LEAST_ROLE_SHARE
        names = self._past.roles.names.ids
        return UsualTeam(size, {names[role]: int(counts[role]) for role in np.flatnonzero(counts)})
