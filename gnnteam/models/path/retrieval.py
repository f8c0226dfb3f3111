"""Which past teams and which experts get a place in a request's subgraph."""

import torch
from torch import Tensor

from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import add_product, cached_rows, row_slice
from gnnteam.graph.search.team_sets import Nearest
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.evidence.declarations import Matches
from gnnteam.models.evidence.gathering import Evidence
from gnnteam.models.path.companions import ChosenTeams
from gnnteam.models.path.index import PathIndex

# Chosen for the share of true members that they find on validation teams.
VOTE_POWERS = (4, 5)  # For the search by skills, and for the joint one.
DECLARING, DECLARED_WEIGHT = 16, 2
PROFILE_WEIGHT = 0.04
PARTNER_WEIGHT = 0.3
SEEDS = 8
PARTNERS_PER_SEED = 32
BUSY_SHARE = 0.25


def nearest_teams(index: PathIndex, asked: Evidence, count: int) -> tuple[Tensor, Tensor]:
    """``[requests, count]`` team nodes of the nearest sets, padded with -1, and how similar.

    Both come from the joint search if the request is described, and else from that by skills.
    """
    teams, similarities = _teams_of(index.nodes.of_set, asked.by_skills.nearest, count)
    if asked.jointly is None:
        return teams, similarities
    joint_teams, jointly = _teams_of(index.joint_nodes[1], asked.jointly.nearest, count)
    described = asked.described[:, None]
    return joint_teams.where(described, teams), jointly.where(described, similarities)


def _teams_of(of_set: Csr, nearest: Nearest, count: int) -> tuple[Tensor, Tensor]:
    # No one set takes more than half of the places.
    sizes = of_set.lengths[nearest.sets].clamp(max=max(1, count // 2)) * (nearest.similarities > 0)
    ends = sizes.cumsum(1)
    places = torch.arange(count, device=sizes.device).repeat(len(sizes), 1)
    owners = torch.searchsorted(ends, places, right=True).clamp(max=sizes.shape[1] - 1)
    is_team = places < ends[:, -1:]
    entries = (of_set.rowptr[nearest.sets] - (ends - sizes)).gather(1, owners) + places
    teams = of_set.col[entries * is_team].where(is_team, -1)
    return teams, nearest.similarities.gather(1, owners) * is_team


def candidates(
    index: PathIndex, asked: Evidence, companions: ChosenTeams | None, count: int
) -> tuple[Tensor, Tensor]:
    """``[requests, count]`` experts, and the rough scores that picked them; -inf marks a gap.

    Most are picked by the votes of near teams, by the skills that they have used or declare, and
    as partners of the leaders. The last few are simply those who used the skills most.
    """
    requests = asked.by_skills.requests
    norms = requests.row_sums(requests.values.square()).sqrt().clamp(min=1e-6)
    weights = requests.values * index.sets.counts.idf[requests.col] / norms[requests.row]
    requests = requests.with_values(weights)
    votes = [
        (sets.ballots(nearest, power), sets.votes)
        for (sets, nearest), power in zip(asked.leading, VOTE_POWERS, strict=False)
    ]
    if companions:
        votes.append((companions.ballots, index.nodes.members))
    declaring = asked.matches and _best_declarations(asked.matches)
    preferences = [signal.preference(asked) for signal in index.signals]
    preferences.append(index.roles.factors(asked.roles) if asked.wants_roles else None)
    # Activity ranks those about whom nothing else is known.
    least = 1e-9 * index.activity
    parts = []
    for rows in cached_rows(len(requests), index.num_experts, index.device):
        usage = index.emphasised_uses.weigh(row_slice(requests, rows))
        scores = torch.addcmul(least, usage, index.search_weights, value=PROFILE_WEIGHT)
        for ballots, voters in votes:
            add_product(scores, row_slice(ballots, rows), voters)
        if declaring:
            scores.scatter_add_(1, *(each[rows] for each in declaring))
        for preference in preferences:
            if preference is not None:
                scores *= preference[rows]
                usage *= preference[rows]
        _add_partners_of_leaders(index, scores)
        if companions:
            chosen = row_slice(asked.chosen, rows)
            scores[chosen.row, chosen.col] = usage[chosen.row, chosen.col] = -torch.inf
        parts.append(_pick(scores, usage, min(count, index.num_experts)))
    experts, rough_scores = map(torch.cat, zip(*parts, strict=True))
    return experts, rough_scores


def _best_declarations(matches: Matches) -> tuple[Tensor, Tensor]:
    """``[requests, DECLARING]`` experts, and how well their declarations fit."""
    implied = matches.implied_cover * matches.implied_focus
    fits, columns = top_k(DECLARED_WEIGHT * matches.votes + implied**2, DECLARING)
    return matches.experts[columns], fits


def _add_partners_of_leaders(index: PathIndex, scores: Tensor) -> None:
    leads, seeds = top_k(scores, SEEDS)
    leaders = Csr.from_padded(seeds, PARTNER_WEIGHT * leads, leads > 0, index.num_experts)
    add_product(scores, leaders, index.partners, PARTNERS_PER_SEED)
    if index.lookalikes:
        add_product(scores, leaders, index.lookalikes.of_veteran, PARTNERS_PER_SEED)


def _pick(scores: Tensor, usage: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The experts with the best scores, and then the busiest of the others, with their scores."""
    busy_count = int(BUSY_SHARE * count)
    values, picked = top_k(scores, count - busy_count)
    if not busy_count:
        return picked, values
    used, busy = top_k(usage.scatter_(1, picked, -torch.inf), busy_count)
    busy_values = scores.gather(1, busy).where(used.isfinite(), -torch.inf)
    return torch.cat([picked, busy], dim=1), torch.cat([values, busy_values], dim=1)
