"""Experts' declared skills and profiles as evidence, for what their past teams do not show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams, joined_texts
from gnnteam.data.text.weighting import scale_columns, scale_rows, shares, with_values
from gnnteam.data.text.words import WordIndex
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Postings, add_product
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.evidence.related import added_by_meaning
from gnnteam.models.evidence.texts import PAIR_WEIGHT, SkillNames, has_text
from gnnteam.models.requests import Related, Requests

# A skill that a profile names counts as declared at this share of the highest level.
NAMED_LEVEL = 0.8
# A profile fits a description perfectly if it is as near as the nearest team, within these bounds.
FULL_COSINE = 0.2, 0.4
COVER_POWER, FOCUS_POWER = 2.5, 0.5
# The chance of somebody who alone can bring a requested skill.
SOLE_HOLDER = 0.9
WEAK_MATCH = 0.1
# Near teams differ, so nobody covers all their skills.
FULL_IMPLIED_COVER = 0.75


@dataclass(frozen=True)
class Matches:
    """How well the declarations of ``experts`` fit: ``[requests, experts]``, from 0 to 1.

    Attributes:
        cover: the share of the request that the expert declares.
        focus: the share of the expert's declaration that is requested.
        implied_cover, implied_focus: the same for the skills of the nearest past teams.
        needed: the expert's share of a skill, or a whole request, that no past team has had.
        votes: what the declaration is worth beside past teams' votes.
    """

    experts: Tensor
    cover: Tensor
    focus: Tensor
    implied_cover: Tensor
    implied_focus: Tensor
    needed: Tensor
    votes: Tensor

    def best(self, count: int) -> tuple[Tensor, Tensor]:
        """``[requests, count]`` experts with the most votes, and those votes."""
        votes, columns = top_k(self.votes, count)
        return self.experts[columns], votes


class Declarations:
    """Matches requests with what experts declare.

    A declared skill counts by its level, divided by one plus the expert's teams with it.
    It therefore counts in full for a newcomer and for a veteran's new skill, and fades as past
    teams take over. All who match a request share at most one seat.

    Attributes:
        experts: those who declare skills or have a profile.
        columns: each expert's place among ``experts``, or -1.
        levels: ``experts`` x skills, as shares of the highest level.
        is_declared: for each skill, whether anyone declares it.
        newness: for each of ``experts``, one over one plus their teams.
    """

    def __init__(
        self, teams: Teams, skills: csr_array, members: csr_array, device: torch.device
    ) -> None:
        self._teams, self.device, experts = teams, device, np.flatnonzero(teams.introduced)
        self.experts = torch.tensor(experts, device=device)
        self.columns = torch.full((teams.num_experts,), -1, device=device)
        self.columns[self.experts] = torch.arange(len(experts), device=device)
        self._profiles = teams.profiles.take(experts)
        levels = teams.declared[experts] / teams.declared.data.max(initial=1e-9)
        if np.any(has_text(self._profiles)):
            levels = levels.maximum(NAMED_LEVEL * self._names.find(self._profiles))
        teams_of_expert = csr_array(members[:, experts].T)
        self.newness = 1 / (1 + teams_of_expert.sum(axis=1))
        uses = teams_of_expert @ skills
        unshown = levels - levels * with_values(uses, uses.data / (1 + uses.data))

        self.levels, counts = levels, column_counts(skills)
        self.is_declared = column_counts(levels) > 0
        self._idf = np.log1p(len(teams) / counts.clip(min=1))
        focus = scale_rows(scale_columns(unshown, self._idf), 1 / (levels @ self._idf + 1e-9))
        self._cover, self._focus = (
            Postings(_by_skill(matrix), device) for matrix in (unshown, focus)
        )
        holders = _by_skill(scale_columns(levels, counts == 0))
        self._holders = Csr.from_scipy(SOLE_HOLDER * shares(holders), device)
        self._skills = Csr.for_taking(skills, device)
        self._shares = Csr.for_taking(shares(scale_columns(skills, self._idf)), device)

    def match(self, requests: Requests, near_teams: Csr, best_team: Tensor) -> Matches:
        """``near_teams`` is requests x past teams, with shares that add up to at most 1.

        ``best_team`` is ``[requests, 1]``, the similarity of the nearest.

        A request without skills wants those that its text names, or that its near teams had.
        """
        skills, texts = requests.skills, requests.texts
        without_skills = np.diff(skills.indptr) == 0
        if texts is not None and np.any(has_text(texts) & without_skills):
            skills = skills + self._names.find(pc.if_else(without_skills, texts, ""))
        wanted = Csr.from_scipy(skills, self.device)
        weighted = Csr.from_scipy(shares(scale_columns(skills, self._idf)), self.device)
        cover, focus = self._cover.weigh(weighted), self._focus.weigh(wanted)
        implied_cover = self._cover.weigh(_product(near_teams, self._shares))
        implied_focus = self._focus.weigh(_product(near_teams, self._skills))
        if without_skills.any():
            is_open = torch.tensor(without_skills, device=self.device)[:, None]
            cover = cover.maximum((implied_cover / FULL_IMPLIED_COVER).clamp(max=1) * is_open)
            focus = focus.maximum(implied_focus * is_open)
        if texts is not None and np.any(has_text(texts)) and np.any(has_text(self._profiles)):
            fits = self._profile_fits(texts, requests.related, best_team)
            cover, focus = cover.maximum(fits), focus.maximum(fits)
        strengths = cover**COVER_POWER * focus**FOCUS_POWER
        needed = add_product(torch.zeros_like(cover), wanted, self._holders).clamp(max=SOLE_HOLDER)
        total = strengths.sum(1, keepdim=True)
        votes = strengths / (1 + total)
        is_unheard_of = (near_teams.lengths == 0)[:, None]
        needed = needed.maximum(is_unheard_of * SOLE_HOLDER * strengths / (WEAK_MATCH + total))
        return Matches(
            self.experts, cover, focus, implied_cover, implied_focus, needed, votes.maximum(needed)
        )

    def _profile_fits(self, texts: pa.Array, related: Related | None, best_team: Tensor) -> Tensor:
        index, by_term = self._profile_index
        terms = index.encode(texts)
        cosines = add_product(
            torch.zeros(len(texts), len(self.experts), device=self.device),
            Csr.from_scipy(terms, self.device),
            by_term,
        )
        if related:
            of_profiles = related.profiles[:, self.experts.cpu().numpy()]
            added = added_by_meaning(of_profiles, terms, index.rows)
            cosines += Csr.from_scipy(added, self.device).to_dense()
        newness = torch.tensor(self.newness, dtype=torch.float32, device=self.device)
        return (cosines / best_team.clamp(*FULL_COSINE)).clamp(max=1) * newness.sqrt()

    @cached_property
    def _profile_index(self) -> tuple[WordIndex, Csr]:
        """It holds some teams' texts too, which tell it the words that are common in requests."""
        of_teams = joined_texts(self._teams.columns[-len(self._profiles) - 1000 :])
        texts = pa.concat_arrays([self._profiles, of_teams])
        index = WordIndex(texts, PAIR_WEIGHT)
        return index, Csr.for_taking(csr_array(index.rows[: len(self._profiles)].T), self.device)

    @cached_property
    def _names(self) -> SkillNames:
        return SkillNames(self._teams.skill_vocabulary)


def _by_skill(matrix: csr_array) -> csr_array:
    """Skill x expert, with one more row, so that it has one even if there are no skills."""
    transposed = csr_array(matrix.T, dtype=np.float32)
    transposed.resize(matrix.shape[1] + 1, matrix.shape[0])
    return transposed


def _product(left: Csr, right: Csr) -> Csr:
    """``left @ right``, in which a column may occur several times in a row."""
    reached = right.take(left.col)
    values = reached.values * left.values.index_select(0, reached.row)
    return Csr(reached.rowptr[left.rowptr], reached.col, values, right.width)
