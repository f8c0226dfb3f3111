"""Past teams, arranged so that a request's subgraph is quick to cut out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from gnnteam.data.incidence import column_counts, row_fingerprints, row_indexes
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import scale_columns
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Postings
from gnnteam.models.evidence.index import EvidenceIndex
from gnnteam.models.evidence.texts import TeamWords
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.lookalikes import Lookalikes
from gnnteam.models.path.signals import signal_classes

LENGTH_POWER = 0.3
PROFILE_HALF_LIFE = 2  # years
# Below 1, the search for candidates prefers long records to perfectly matching short ones.
PROFILE_NORM_POWER = 0.7
NEVER = 50  # The age, in years, of what has not happened.
MIXER = np.uint64(0x9E3779B97F4A7C15)  # An odd factor, which spreads small numbers apart.


@dataclass(frozen=True)
class TeamNodes:
    """Past teams, with those that have the same skills, text, context and members merged.

    Attributes:
        rows: the newest team of each node.
        of_set: skill set x node, the heaviest first.
    """

    rows: np.ndarray
    sets: Tensor
    weights: Tensor
    skills: Csr
    members: Csr
    of_set: Csr
    features: Tensor


class PathIndex(EvidenceIndex):
    """Everything that the path network reads. None of it is learned."""

    def __init__(
        self,
        teams: Teams,
        ages: np.ndarray,
        config: PathConfig,
        device: torch.device,
        words: TeamWords | None = None,
    ) -> None:
        words = (words or TeamWords(teams)) if config.text else None
        super().__init__(teams, 1 / (1 + ages), LENGTH_POWER, words, config.context, device)
        members, self._ages, self._searches_jointly = self.members, ages, bool(config.joint)
        self.num_teams, self.num_experts = members.shape
        self._idf = self.sets.counts.idf.cpu().numpy()
        self.nodes = self._merge_teams()
        self.signals = [kind(self, self.nodes.rows, config) for kind in signal_classes(config)]

        # A team says more about its members if it is recent, and if it needed few skills.
        norms = np.sqrt(self.sets.lengths[self.sets.set_of_team])
        emphasis = 0.5 ** (ages.clip(max=NEVER) / PROFILE_HALF_LIFE) * norms.mean() / norms
        teams_of_skill = csr_array(self.sets.counts.skills.T)
        uses = teams_of_skill @ members
        emphasised = scale_columns(teams_of_skill, emphasis) @ members
        if np.array_equal(emphasised.indices, uses.indices):
            emphasised.indices = uses.indices  # They are the largest part of an index.
        self.uses, self.emphasised_uses = Postings(uses, device), Postings(emphasised, device)

        self.lookalikes = None
        if self.declarations:
            by_expert = csr_array(emphasised[:-1].T)  # The last skill is the blank one.
            self.lookalikes = Lookalikes(self.declarations, by_expert, self._idf[:-1])

        profile_norms = self._profile_norms(uses)
        self.profile_norms = self._tensor(profile_norms)
        self.search_weights = self._tensor(self._profile_norms(emphasised) ** -PROFILE_NORM_POWER)
        self.degrees = self._tensor(members.sum(axis=0))
        self.skill_emphasis = self._tensor(teams_of_skill @ emphasis)
        self.skill_features = self._describe_skills(uses, teams_of_skill @ emphasis)
        self.expert_features = self._describe_experts(uses, profile_norms, emphasis @ members)

    @cached_property
    def teams_of_expert(self) -> Csr:
        """Expert x team node, the heaviest first."""
        members = self.nodes.members
        weighted = members.with_values(self.nodes.weights[members.row] * members.values)
        return weighted.transposition[0].sorted_by_value()

    @cached_property
    def joint_nodes(self) -> tuple[Tensor, Csr]:
        """Each team node's joint set, and joint set x node, the heaviest first."""
        return self._nodes_by_set(self.joint_sets.set_of_team[self.nodes.rows], self.nodes.weights)

    def built_in_full(self) -> Self:
        """With its large parts built now, where several threads would each build them."""
        _ = self.teams_of_expert
        if self._searches_jointly:
            _ = self.joint_nodes
        return self

    def _nodes_by_set(self, set_of_node: np.ndarray, weights: Tensor) -> tuple[Tensor, Csr]:
        pairs = set_of_node, np.arange(len(set_of_node))
        of_set = Csr.from_scipy(csr_array((weights.cpu().numpy(), pairs)), self.device)
        return torch.tensor(set_of_node, device=self.device), of_set.sorted_by_value()

    def _with_descriptions(self, keys: np.ndarray) -> np.ndarray:
        """``keys``, now equal only for teams that also have the same context and text."""
        keys = keys + row_fingerprints(self.context.of_teams, seed=1)
        if self.words:
            _, key_of_team, counts = np.unique(keys, return_inverse=True, return_counts=True)
            alike = np.flatnonzero(counts[key_of_team] > 1)  # The others' texts need no reading.
            numbers = pc.dictionary_encode(self.words.texts_of(alike)).indices.to_numpy()
            keys[alike] += numbers.astype(np.uint64) * MIXER
        return keys

    def _merge_teams(self) -> TeamNodes:
        sets, ages = self.sets, self._ages
        _, group_of_team, group_counts = np.unique(
            row_fingerprints(self.members), return_inverse=True, return_counts=True
        )
        newest_first = np.argsort(ages, kind="stable")
        keys = (sets.set_of_team * len(group_counts) + group_of_team).astype(np.uint64)
        keys = self._with_descriptions(keys)
        _, firsts, node_of, copies = np.unique(keys[newest_first], True, True, True)
        rows = newest_first[firsts]
        weights = np.bincount(node_of, self.weights[newest_first])
        set_of_node, members, skills = (
            sets.set_of_team[rows],
            self.members[rows],
            sets.counts.skills[rows],
        )
        sets_on_device, of_set = self._nodes_by_set(set_of_node, self._tensor(weights))
        amounts = [
            copies,
            weights,
            1 + ages[rows],
            np.diff(members.indptr).clip(min=1),
            np.diff(skills.indptr),
            group_counts[group_of_team[rows]],
            np.bincount(set_of_node, weights)[set_of_node],
            sets.lengths[set_of_node],
        ]
        return TeamNodes(
            rows,
            sets_on_device,
            self._tensor(weights),
            Csr.for_taking(skills @ diags_array(self._idf), self.device),
            Csr.from_scipy(members, self.device),
            of_set,
            self._logs(amounts),
        )

    def _describe_skills(self, uses: csr_array, emphasis: np.ndarray) -> Tensor:
        counts = column_counts(self.sets.counts.skills).clip(min=1)
        # How often two teams with the skill share a member, which is how telling the skill is.
        shared = (_squared(uses).sum(axis=1) - uses.sum(axis=1) + 0.3) / (
            counts * (counts - 1.0) + 1
        )
        most = np.maximum.reduceat(np.pad(uses.data, (0, 1)), uses.indptr[:-1])
        busiest = (most * (np.diff(uses.indptr) > 0) + 0.01) / counts
        users = 1 + np.diff(uses.indptr)
        return self._logs(
            [counts, users, shared.clip(min=1e-9), busiest, (emphasis + 0.1) / counts]
        )

    def _describe_experts(
        self, uses: csr_array, profile_norms: np.ndarray, emphasis: np.ndarray
    ) -> Tensor:
        members, degrees = self.members, self.members.sum(axis=0)
        ages = self._ages[row_indexes(members)]
        latest, earliest = (
            np.full(len(degrees), NEVER, np.float32),
            np.zeros(len(degrees), np.float32),
        )
        np.minimum.at(latest, members.indices, ages)
        np.maximum.at(earliest, members.indices, ages)
        amounts = [
            1 + degrees,
            0.1 + emphasis,
            1 + latest,
            1 + earliest,
            1 + (self._ages == 0) @ members,
            1 + column_counts(uses),
            1 + self.partners.lengths.cpu().numpy(),
            (1 + np.diff(members.indptr) @ members) / (1 + degrees),
            (1 + profile_norms) / (1 + degrees),
        ]
        return self._logs(amounts)

    def _profile_norms(self, uses: csr_array) -> np.ndarray:
        return np.sqrt(self._idf**2 @ _squared(uses) + 1e-6)

    def _logs(self, amounts: list[np.ndarray]) -> Tensor:
        return self._tensor(np.stack(amounts, axis=1)).log()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


def _squared(matrix: csr_array) -> csr_array:
    """SciPy's own would first sort each row, and copy the columns."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
