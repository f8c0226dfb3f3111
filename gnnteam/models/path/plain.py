"""The candidates' chances by plain counting, from which the network starts."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gnnteam.graph.search.postings import Selection
from gnnteam.models.evidence.gathering import Evidence
from gnnteam.models.path import lookalikes
from gnnteam.models.path.index import PathIndex
from gnnteam.models.path.trust import maturity_of

NUM_FEATURES = 14 + lookalikes.NUM_FEATURES
# For one skill, its users' shares count this much beside the near teams' votes. For n skills,
# they count this much over n squared.
USE_WEIGHT = 0.8
# A small history has few near teams for any skills, so there the broad votes count this much.
BREADTH = 0.8
HIGHEST_CHANCE = 0.98
# The network may discount a declaration, but to no less than this share of its votes.
DECLARED_FLOOR = 0.6


@dataclass(frozen=True)
class Counted:
    """``[requests, candidates]``, as ``Subgraphs`` describes them."""

    chances: Tensor
    features: Tensor
    declared: Tensor
    repeats: Tensor
    floors: Tensor


def count(
    index: PathIndex,
    asked: Evidence,
    candidates: Selection,
    votes: Tensor,
    totals: Tensor,
    uses: Tensor,
    skills: Tensor,
    is_skill: Tensor,
) -> Counted:
    """Near teams' votes, the skills' users, the chosen members' partners and declarations.

    ``votes`` is ``[B, C, kinds]`` and ``totals`` ``[B, kinds]``: broad, middling, sharp and exact.
    ``uses`` is ``[B, L, C]``, the emphasised uses of ``skills``.
    """
    lengths = is_skill.sum(1, keepdim=True)
    used = (uses / index.skill_emphasis[skills, None].clamp(min=1e-20)).sum(1) / lengths
    use_weight = USE_WEIGHT / lengths**2 * ~asked.described[:, None]
    broad, middling = (votes[:, :, :2] / totals[:, None, :2]).unbind(2)
    breadth = BREADTH * (1 - maturity_of(index.num_teams)) * ~asked.described[:, None]
    by_teams = middling.lerp(broad, breadth).lerp(used, use_weight)
    for signal in index.signals:
        by_teams = signal.revote(asked, candidates.nodes, by_teams)
    by_teams = torch.where(
        votes[:, :, 1].any(1, keepdim=True), by_teams, index.activity[candidates.nodes]
    )
    partners = torch.zeros_like(used)
    if len(asked.chosen.col):
        chosen = asked.chosen
        each = (1 / chosen.lengths[chosen.row])[:, None]
        partners = candidates.product(chosen.with_values(each), index.partners)[:, :, 0]
    weight = asked.weight_of_teams[:, None]
    cover, focus, implied, implied_focus, needed, declared = _matches(
        index, asked, candidates.nodes
    )
    chances = (partners.lerp(by_teams, weight) + declared).clamp(max=HIGHEST_CHANCE)

    # Every team of a client matches that client exactly, and none is thereby asked for again.
    is_repeat = (votes[:, :, 3] > 0) & (weight > 0) & ~asked.by_context_alone[:, None]
    best_stranger = (chances * ~is_repeat).amax(1, keepdim=True).clamp(min=1e-6)
    is_new = (index.degrees[candidates.nodes] == 0) & (implied + cover > 0)
    features = [
        (1000 * chances).log1p(),
        (1000 * used).log1p(),
        (300 * partners).log1p() / 2,
        partners,
        1 - weight.expand_as(used),
        (1 / lengths * asked.has_skills[:, None]).expand_as(used),
        is_new,
        2 * cover,
        2 * focus,
        2 * implied,
        2 * implied_focus,
        (100 * implied * implied_focus).log1p() / 2,
        4 * cover * focus,
        (300 * declared).log1p() / 2,
    ]
    alike = used.new_zeros(*used.shape, lookalikes.NUM_FEATURES)
    if index.lookalikes:
        alike = index.lookalikes.features(candidates, chances)
    floors = needed.maximum(DECLARED_FLOOR * declared)
    return Counted(
        chances,
        torch.cat([torch.stack(features, 2), alike], 2),
        declared,
        is_repeat * chances / best_stranger,
        floors,
    )


def _matches(index: PathIndex, asked: Evidence, experts: Tensor) -> list[Tensor]:
    if asked.matches is None or index.declarations is None:
        return [torch.zeros_like(experts, dtype=torch.float32)] * 6
    found, columns = asked.matches, index.declarations.columns[experts]
    parts = (
        found.cover,
        found.focus,
        found.implied_cover,
        found.implied_focus,
        found.needed,
        found.votes,
    )
    return [part.gather(1, columns.clamp(min=0)) * (columns >= 0) for part in parts]
