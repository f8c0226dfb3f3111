"""Past teams and declarations, indexed."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.graph.partners import partner_shares
from gnnteam.graph.search.joint_sets import Fields, JointSets
from gnnteam.graph.search.skill_sets import SkillSets
from gnnteam.models.evidence.context import ContextValues
from gnnteam.models.evidence.declarations import Declarations
from gnnteam.models.evidence.seats import Roles
from gnnteam.models.evidence.texts import TeamWords, with_implied_skills


class EvidenceIndex:
    """What ``path`` and ``knn`` search. Nothing is learned, and each part is built at first use.

    Args:
        weights: what each team's vote weighs.
        words: the teams' texts, or None to ignore them.
        context: the columns to read.

    Attributes:
        members: team x expert, weighted by hours.
        skills: team x skill, with those that their words imply for teams without any.
    """

    def __init__(
        self,
        teams: Teams,
        weights: np.ndarray,
        length_power: float,
        words: TeamWords | None,
        context: Sequence[str],
        device: torch.device,
    ) -> None:
        self.teams, self.weights, self.words, self.device = teams, weights, words, device
        self.members = weighted_members(teams)
        self.skills = with_implied_skills(teams.skills, words) if words else teams.skills
        self.context = ContextValues(teams, context)
        self.sets = SkillSets(self.skills, self.members, weights, length_power, device)

    @property
    def team_words(self) -> csr_array:
        return self.words.rows if self.words else csr_array((len(self.teams), 0), dtype=np.float32)

    @cached_property
    def joint_sets(self) -> JointSets:
        """Its words have a last column that no team has, for a request's unknown words."""
        words = self.team_words
        parts, (count, width) = (words.data, words.indices, words.indptr), words.shape
        fields = Fields(self.skills, self.context.of_teams, csr_array(parts, (count, width + 1)))
        return JointSets(fields, self.members, self.weights, self.device)

    @cached_property
    def activity(self) -> Tensor:
        """Each expert's weighted share of all teams: the answer if nothing else is known."""
        shares = self.weights @ self.members / self.weights.sum()
        return torch.tensor(shares, dtype=torch.float32, device=self.device)

    @cached_property
    def partners(self) -> Csr:
        """Expert x expert: the weighted share of one's teams with the other, the highest first."""
        shares = partner_shares(self.members, self.weights)
        return Csr.from_scipy(shares, self.device).sorted_by_value()

    @cached_property
    def declarations(self) -> Declarations | None:
        if not self.teams.introduced.any():
            return None
        return Declarations(self.teams, self.skills, self.members, self.device)

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.teams, self.weights, self.device)
