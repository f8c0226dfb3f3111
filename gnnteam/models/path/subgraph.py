"""The small graph around each request, as dense tensors with a row per request."""

from typing import NamedTuple

from torch import Tensor

from gnnteam.models.path import plain
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.signals import signal_classes

FEATURE_COUNTS = {"request": 9, "skill": 7, "team": 19, "expert": 26}
JOINT_COUNTS = {"request": 4, "team": 5, "expert": 4}


def feature_counts(config: PathConfig) -> dict[str, int]:
    """With those that the configured signals add."""
    counts = FEATURE_COUNTS | {"evidence": plain.NUM_FEATURES}
    if config.joint:
        counts |= {kind: counts[kind] + count for kind, count in JOINT_COUNTS.items()}
    for of_team, of_expert in (kind.widths(config) for kind in signal_classes(config)):
        counts["team"] += of_team
        counts["expert"] += of_expert
    return counts


class Subgraphs(NamedTuple):
    """For B requests, each with L skills, K past teams and C candidate experts.

    Attributes:
        experts: [B, C] rows of the expert vocabulary.
        teams: [B, K] team nodes of the index.
        is_skill, is_team, is_expert: which places are filled.
        skill_counts: [B, L] past teams with the skill.
        skill_pairs: [B, L, L] past teams with both skills.
        team_skills: [B, K, L] incidence.
        team_members: [B, K, C] incidence.
        uses: [B, 2, L, C] the expert's teams with the skill, counted and emphasised.
        degrees: [B, C] the expert's teams.
        votes: [B, C] the expert's share of the near teams' votes.
        ballots: [B, K] what each team added to its members' ``votes``.
        evidence: [B, C] the expert's chance by plain counting, of which ``votes`` is a part.
        evidence_features: [B, C, n] the other parts.
        declared: [B, C] the part of ``evidence`` that a declaration gives.
        repeats: [B, C] for a member of a team that matches exactly, their ``evidence`` over the
            most that anyone outside such teams has; otherwise 0.
        floors: [B, C] the least chance that a declaration secures.
        roles: [B] the wanted role, or -1.
        kinds: [B] the kind of request, by which the network is trusted.
    """

    experts: Tensor
    teams: Tensor
    is_skill: Tensor
    is_team: Tensor
    is_expert: Tensor
    request_features: Tensor
    skill_features: Tensor
    team_features: Tensor
    expert_features: Tensor
    skill_counts: Tensor
    skill_shares: Tensor
    skill_pairs: Tensor
    team_skills: Tensor
    team_members: Tensor
    uses: Tensor
    degrees: Tensor
    votes: Tensor
    ballots: Tensor
    evidence: Tensor
    evidence_features: Tensor
    declared: Tensor
    repeats: Tensor
    floors: Tensor
    roles: Tensor
    kinds: Tensor

    def take(self, rows: Tensor | slice) -> "Subgraphs":
        return Subgraphs(*(tensor[rows] for tensor in self))
