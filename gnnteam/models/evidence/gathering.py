"""The near teams, matching declarations, roles and chosen members of a batch of requests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from gnnteam.data.incidence import row_indexes
from gnnteam.data.text.weighting import only, scale_rows
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.joint_sets import Fields
from gnnteam.graph.search.set_search import Searched
from gnnteam.graph.search.team_sets import Nearest, TeamSets
from gnnteam.models.evidence.declarations import Matches
from gnnteam.models.evidence.index import EvidenceIndex
from gnnteam.models.evidence.related import added_by_meaning, with_additions
from gnnteam.models.evidence.texts import has_text
from gnnteam.models.evidence.weighing import JointWeights
from gnnteam.models.requests import Requests

# Beside the chosen members' past partners, the rest of a request mostly settles ties.
WEIGHT_BESIDE_MEMBERS = 0.3
# So many of the nearest sets tell which skills a request implies.
IMPLYING_SETS, IMPLYING_POWER = 12, 4


@dataclass(frozen=True)
class Search:
    """One way of finding near teams, applied to the weighted terms of ``requests``."""

    sets: TeamSets
    requests: Csr
    searched: Searched
    nearest: Nearest

    @classmethod
    def of(cls, sets: TeamSets, requests: Csr, searched: Searched, neighbours: int) -> Self:
        return cls(sets, requests, searched, sets.nearest(searched, neighbours))


class Evidence:
    """A request is *described* if it has a known word or context value, or teams near in meaning.

    Its near teams are then found by skills, context and text together, and otherwise by skills.

    Attributes:
        jointly: None if no request is described. Those that are not find nothing in it.
        joint_power: ``[requests, 1]``, the power of a vote in that search.
        leading: the sets of each search, with the nearest for the requests that it serves.
        context: requests x context values.
        by_context_alone: whether a request has such a value, and no skill or known word.
        roles: each request's numbered role, or -1.
        weight_of_teams: the part of the votes that near teams give. Partners give the rest.
        matches: how well the experts' declarations fit, if there are any.
    """

    def __init__(
        self, index: EvidenceIndex, requests: Requests, neighbours: int, joint: JointWeights | None
    ) -> None:
        self.index, count = index, len(requests)
        context = index.context.number(requests.context, count)
        words, related = self._read_texts(requests)
        described = np.diff(context.indptr + words.indptr + related.indptr) > 0
        self.described, self.places = self._tensor(described), self._tensor(requests.places)
        self.has_skills = self._tensor(np.diff(requests.skills.indptr) > 0)
        self.context = Csr.from_scipy(context, index.device)
        says_more = np.diff(requests.skills.indptr + words.indptr + related.indptr) > 0
        self.by_context_alone = self._tensor(described & ~says_more)
        self.chosen = Csr.from_scipy(requests.chosen, index.device)
        roles = np.full(count, -1) if requests.roles is None else index.roles.number(requests.roles)
        self.roles, self.wants_roles = self._tensor(roles), bool((roles >= 0).any())
        beside = WEIGHT_BESIDE_MEMBERS * (self.has_skills | self.described)
        self.weight_of_teams = torch.where(self.chosen.lengths > 0, beside, 1)

        skills = self._weigh_skills(requests)
        self.by_skills = Search.of(index.sets, skills, index.sets.search(skills), neighbours)
        self.jointly: Search | None = None
        nearest = self.by_skills.nearest
        plain = Nearest(nearest.sets, nearest.similarities * ~self.described[:, None])
        self.leading: list[tuple[TeamSets, Nearest]] = [(index.sets, plain)]
        self.joint_power = torch.ones(count, 1, device=index.device)
        if joint and described.any():
            listed = only(requests.skills, described[row_indexes(requests.skills)])
            fields = Fields(listed, context, words)
            self.jointly = self._search_jointly(fields, related, joint, neighbours)
            self.leading.append((index.joint_sets, self.jointly.nearest))
            has_labels = (self.has_skills | (self.context.lengths > 0))[:, None]
            self.joint_power = torch.where(has_labels, joint.power, joint.text_power or joint.power)
        self.matches = self._match_declarations(requests)

    def _read_texts(self, requests: Requests) -> tuple[csr_array, csr_array]:
        """Requests x the joint search's words, and requests x the teams near in meaning.

        A text that a model has understood keeps its unknown words, in a last column that no team
        has. Its few known words then count for no more than their part of it.
        """
        index, count = self.index, len(requests)
        related = csr_array((count, len(index.teams)), dtype=np.float32)
        if not (index.words and np.any(has_text(requests.texts))):
            return csr_array((count, index.team_words.shape[1] + 1), dtype=np.float32), related
        words = index.words.encode(requests.texts)
        if requests.related is None:
            words.resize(count, words.shape[1] + 1)
            return words, related
        related = requests.related.teams
        known = index.words.index.known_shares(requests.texts) * (np.diff(words.indptr) > 0)
        known = np.where(np.diff(related.indptr) > 0, known, 1)
        unknown = csr_array(np.sqrt(1 - known**2)[:, None])
        return hstack([scale_rows(words, known), unknown], "csr", np.float32), related

    def _search_jointly(
        self, fields: Fields, related: csr_array, joint: JointWeights, neighbours: int
    ) -> Search:
        sets = self.index.joint_sets
        terms = sets.weigh(fields, (1, joint.context, joint.text))
        searched = sets.search(terms)
        if related.nnz:
            is_word = terms.col >= terms.width - fields.words.shape[1]
            text_shares = terms.row_sums((terms.values * is_word) ** 2).sqrt().cpu().numpy()
            added = added_by_meaning(related, fields.words[:, :-1], self.index.team_words)
            searched = with_additions(sets, searched, scale_rows(added, text_shares))
        return Search.of(sets, terms, searched, neighbours)

    def _weigh_skills(self, requests: Requests) -> Csr:
        """Teams without skills are near to a request without any, if nothing better is known."""
        index = self.index
        skills = index.sets.counts.weigh(requests.skills)
        says_more = (self.roles >= 0) | (index.words is not None)
        if index.declarations:
            says_more |= self._tensor(requests.skills @ index.declarations.is_declared > 0)
        is_blank = skills.col == skills.width - 1
        return skills.with_values(skills.values * ~(is_blank & says_more[skills.row]))

    def _match_declarations(self, requests: Requests) -> Matches | None:
        if (declarations := self.index.declarations) is None:
            return None
        teams, strengths = [], []
        for sets, nearest in self.leading:
            teams.append(sets.example_teams[nearest.sets[:, :IMPLYING_SETS]])
            strengths.append(nearest.similarities[:, :IMPLYING_SETS] ** IMPLYING_POWER)
        shares = torch.cat(strengths, 1) * (self.weight_of_teams > 0)[:, None]
        shares /= shares.sum(1, keepdim=True).clamp(min=1e-20)
        near = Csr.from_padded(torch.cat(teams, 1), shares, shares > 0, len(self.index.teams))
        best = torch.stack([nearest.best for _, nearest in self.leading]).amax(0)
        return declarations.match(requests, near, best)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.index.device)
