"""Votes of the past teams nearest to a request, found by inner product alone.

One vector cannot hold all that an expert has done, but a vector for each of their teams can.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array, hstack, vstack
from torch import Tensor
from torch.nn import functional

from gnnteam.data.incidence import column_counts, incidence, row_fingerprints
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams, joined_texts
from gnnteam.data.text.weighting import only, scale_columns, scale_rows, shares
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import add_product
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.evidence.texts import has_text
from gnnteam.models.recency import team_ages
from gnnteam.models.towers.stand_ins import stand_ins

# The key of a ``VoteRule``'s fields in ``Weights.settings``.
VOTES = "votes"
# What a voter's members count for in its vector, beside 1 for its inputs.
MEMBER_WEIGHT = 0.8
# By skills alone, scaling to length 1 penalises a team with many too much. This gives some back.
LENGTH_POWER = 0.15
# Keeps an expert's own vote above zero in float32.
LOWEST_EXPONENT = -75
VOTERS_AT_ONCE = 2**13
# The ridge in ``pointing_at``, as a share of the voters' mean variance.
RIDGE = 0.3
# An entry of a sparse matrix takes about as long to multiply as so many of a dense one.
SPARSE_COST = 16


class VoteRule(NamedTuple):
    """The numbers of the recipe. Validation teams choose the first three.

    Attributes:
        sharpness: a voter's strength is exp(sharpness x (its similarity - the nearest one's)).
        own_vote: what the expert with the best vector gets without any team.
        recency: a team's ballot is divided by (1 + age) to this power.
        neighbours: how many of the nearest voters vote.
        most_voters: only so many voters, the newest, are searched.
        outcomes: whether failed teams are left out.
    """

    sharpness: float = 18
    own_vote: float = 0.1
    recency: float = 2
    neighbours: int = 200
    most_voters: int = 200_000
    outcomes: bool = False


class Voters:
    """The past teams that have the same inputs are one voter, however many they are.

    A voter's vector is that of its request plus the mean of its members' unit vectors. It is near
    to a request if it did similar work, with people who suit the request. Who declares its
    skills is on its ballot too. An expert's declared skills that no voter has are one more voter,
    like a team of one.

    Args:
        inputs: team x input: skills, and perhaps terms.
        input_vectors: ``[inputs, size]``.
        experts: ``[experts, size]``.
        credence: what each expert's unit vector counts for, if not in full.
    """

    def __init__(
        self,
        teams: Teams,
        inputs: csr_array,
        input_vectors: Tensor,
        experts: Tensor,
        rule: VoteRule,
        credence: np.ndarray | None = None,
    ) -> None:
        self.rule, self._teams, self._device = rule, teams, experts.device
        self._seats = weighted_members(teams)
        self._ages = team_ages(teams.years if rule.recency else np.zeros(len(teams)))
        can_vote = (np.diff(inputs.indptr) > 0) & (np.diff(teams.members.indptr) > 0)
        rows = np.flatnonzero(can_vote & (teams.outcomes >= 0) if rule.outcomes else can_vote)[::-1]
        rows = rows[np.argsort(self._ages[rows], kind="stable")]
        self._newest, self._pools = _pooled(rows, row_fingerprints(inputs), rule.most_voters)
        is_unused = column_counts(teams.skills[self._newest]) == 0
        declared = only(teams.declared, is_unused[teams.declared.indices])
        self._declarers = np.flatnonzero(np.diff(declared.indptr))
        declared = declared[self._declarers]
        declared.resize(len(self._declarers), inputs.shape[1])
        self._selves = eye_array(teams.num_experts, dtype=np.float32, format="csr")[self._declarers]

        own = vstack([inputs[self._newest], declared], format="csr")
        scales = 1 / _norms(own, input_vectors).clip(min=1e-12)
        if inputs.shape[1] == teams.num_skills and own.nnz:
            counts = np.diff(own.indptr)
            scales *= (counts / counts.mean()) ** LENGTH_POWER
        members = vstack([shares(self._pools @ shares(self._seats)), self._selves], format="csr")
        if credence is not None:
            members = scale_columns(members, credence)
        mix = hstack([scale_rows(own, scales), MEMBER_WEIGHT * members], format="csr")
        lengths = np.append(levelling(teams, inputs)[self._newest], np.ones(len(self._declarers)))
        self._mix = Csr.from_scipy(scale_rows(mix, lengths), self._device)
        self._table = torch.cat([input_vectors, functional.normalize(experts, dim=1)])

    def __len__(self) -> int:
        return len(self._mix)

    @property
    def ids(self) -> list[str]:
        """Each voter's newest team, or ``declared by`` and an expert."""
        declarers = self._teams.expert_vocabulary.names(self._declarers)
        newest = self._teams.columns["id"].take(self._newest).to_pylist()
        return [*newest, *(f"declared by {expert}" for expert in declarers)]

    @cached_property
    def vectors(self) -> Tensor:
        """``[voters, size]``."""
        return self._mix @ self._table

    def ballots(self, recency: float) -> csr_array:
        """Voter x expert: seats on the voter's teams, held or declared for, by age and hours."""
        pools = scale_columns(self._pools, (1 + self._ages) ** -recency)
        of_teams = pools @ self._seats
        if self._stand_ins.nnz:
            of_teams += scale_rows(self._stand_ins, pools.sum(axis=1))
        return vstack([of_teams, self._selves], format="csr")

    def pointing_at(self, groups: csr_array) -> Tensor:
        """For each row of group x team, a unit request to which those teams' voters stand out.

        It is their linear discriminant against the newest voters, or zero if none of them votes.
        """
        own = shares(csr_array(groups @ self._pools.T))
        own.resize(groups.shape[0], len(self))
        used = np.unique(own.indices)
        newest = np.arange(min(len(self), VOTERS_AT_ONCE))
        vectors, others = (
            self._mix.take(torch.tensor(rows, dtype=torch.long, device=self._device)) @ self._table
            for rows in (used, newest)
        )
        mean = others.mean(0)
        spread = (others - mean).T @ (others - mean) / len(others)
        spread.diagonal().add_(RIDGE * spread.diagonal().mean() + 1e-9)
        directions = torch.linalg.solve(spread, (vectors - mean).T).T.contiguous()
        return functional.normalize(Csr.from_scipy(own[:, used], self._device) @ directions, dim=1)

    def nearest(self, requests: Tensor) -> tuple[Tensor, Tensor]:
        """``[requests, neighbours]``: how far each is behind the nearest, and its number."""
        if not len(self):
            return requests[:, :0], requests[:, :0].long()
        sparse_cost = self._table.numel() + SPARSE_COST * len(self._mix.col)
        if len(self) * self._table.shape[1] < sparse_cost:
            similarities = requests @ self.vectors.T
        else:  # The same products, without holding a wide vector for every voter.
            similarities = (self._mix @ (self._table @ requests.T)).T.contiguous()
        values, voters = top_k(similarities, self.rule.neighbours)
        return values[:, :1] - values, voters

    def add_votes(self, logits: Tensor, gaps: Tensor, voters: Tensor) -> Tensor:
        """The log of each expert's votes, given their own ``logits`` and the ``nearest`` voters."""
        strengths = (-self.rule.sharpness * gaps).exp()
        near = Csr.from_padded(voters, strengths, voters >= 0, len(self))
        return add_product(own_votes(logits).mul_(self.rule.own_vote), near, self._ballots).log_()

    @cached_property
    def _stand_ins(self) -> csr_array:
        return stand_ins(self._teams, self._newest)

    @cached_property
    def _ballots(self) -> Csr:
        return Csr.from_scipy(self.ballots(self.rule.recency), self._device)


def levelling(teams: Teams, inputs: csr_array) -> np.ndarray:
    """A factor for each team, below 1 if it lacks the text and context that a usual team has.

    Skills are one of a usual team's parts, each of length 1. Scaled up to fill a whole vector, they
    would leave every such team far behind.
    """
    factors = np.ones(len(teams))
    if inputs.shape[1] == teams.num_skills:
        return factors
    bare = np.flatnonzero(np.diff(inputs.indptr) == np.diff(teams.skills.indptr))
    bare = bare[~np.asarray(has_text(joined_texts(teams.columns.take(bare))))]
    if len(bare):
        factors[bare] = np.median(inputs.power(2).sum(axis=1).round()).clip(min=1) ** -0.5
    return factors


def own_votes(logits: Tensor) -> Tensor:
    """Each expert's odds against the best one's. ``logits`` is overwritten."""
    return logits.sub_(logits.amax(1, keepdim=True)).clamp_(min=LOWEST_EXPONENT).exp_()


def _pooled(rows: np.ndarray, keys: np.ndarray, most: int) -> tuple[np.ndarray, csr_array]:
    """The first of ``rows`` for each of the ``most`` first keys, and those keys x all rows."""
    _, firsts, key_of_row = np.unique(keys[rows], return_index=True, return_inverse=True)
    pools = incidence(key_of_row, rows, (len(firsts), len(keys)))
    kept = np.argsort(firsts)[:most]
    return rows[firsts[kept]], pools[kept]


def _norms(bags: csr_array, vectors: Tensor) -> np.ndarray:
    """The length of each row of ``bags @ vectors``, which is never held whole."""
    norms = np.empty(bags.shape[0], np.float32)
    for start in range(0, len(norms), VOTERS_AT_ONCE):
        rows = slice(start, start + VOTERS_AT_ONCE)
        norms[rows] = (Csr.from_scipy(bags[rows], vectors.device) @ vectors).norm(dim=1).cpu()
    return norms
