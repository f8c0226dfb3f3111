"""Cutting each request's subgraph out of an index, and computing its nodes' features."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Selection
from gnnteam.graph.search.team_sets import Nearest, TeamSets
from gnnteam.models.calibration import request_kinds
from gnnteam.models.evidence.gathering import Evidence, Search
from gnnteam.models.path import companions, plain, retrieval
from gnnteam.models.path.companions import ChosenTeams
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.index import PathIndex
from gnnteam.models.path.subgraph import Subgraphs
from gnnteam.models.requests import Requests

# Broad, middling and nearly exact agreement of skills. The middle one is the starting guess.
VOTE_POWERS = (2, 5, 16)


@torch.no_grad()
def cut_subgraphs(
    index: PathIndex, asked: Requests, config: PathConfig, skill_places: int | None = None
) -> Subgraphs:
    """Given ``skill_places``, the tensors have the same shapes whatever the requests say."""
    with torch.autocast(index.device.type, enabled=False):
        return _Cut(index, asked, config, skill_places).subgraphs()


class _Cut:
    """Picks the nodes of a batch of subgraphs, and then describes them."""

    def __init__(
        self, index: PathIndex, given: Requests, config: PathConfig, skill_places: int | None
    ) -> None:
        self.index, self.config, sets = index, config, index.sets
        self.asked = asked = Evidence(index, given, config.neighbours, config.joint)
        self.requests = requests = asked.by_skills.requests
        self.lengths = requests.row_sums(sets.counts.idf[requests.col]).clamp(min=1e-6)
        kinds = request_kinds(given, bool(config.text), config.context)
        self.kinds = torch.tensor(kinds, device=index.device)
        self.chosen = asked.chosen
        self.companions = None
        if given.chosen.nnz or skill_places:
            self.companions = ChosenTeams.find(index, asked.chosen, asked.by_skills.searched)

        longest = int(requests.lengths.max())
        count = skill_places or min(config.skills, longest)
        by_weight = requests.sorted_by_value().padded(max(count, longest), -1)
        self.all_skills = Selection(by_weight.clamp(min=0), requests.width, by_weight >= 0)
        self.is_skill, self.skills = by_weight[:, :count] >= 0, self.all_skills.nodes[:, :count]
        teams, found = retrieval.nearest_teams(index, asked, config.neighbours)
        if self.companions:
            teams = torch.cat([teams, self.companions.best_teams()], dim=1)
            found = functional.pad(found, (0, companions.TEAMS_IN_SUBGRAPH))
        self.is_near = torch.arange(teams.shape[1], device=index.device) < config.neighbours
        self.is_team, self.teams = teams >= 0, teams.clamp(min=0)
        self.rows = torch.arange(len(teams), device=index.device)[:, None]
        described = asked.described[:, None]
        self.similarities = self._similarities(
            asked.by_skills, index.nodes.sets, found * ~described
        )
        self.by_skills = (self.similarities / asked.by_skills.nearest.best).clamp(max=1)
        self.jointly, self.relative = torch.zeros_like(self.similarities), self.by_skills
        if joint := asked.jointly:
            self.jointly = self._similarities(joint, index.joint_nodes[0], found * described)
            relative = (self.jointly / joint.nearest.best).clamp(max=1)
            self.relative = torch.where(described, relative, self.by_skills)
        experts, self.rough_scores = retrieval.candidates(
            index, asked, self.companions, config.candidates
        )
        self.is_expert = self.rough_scores.isfinite()
        self.candidates = Selection(experts, index.num_experts, self.is_expert)

    def subgraphs(self) -> Subgraphs:
        index, skills = self.index, self.skills
        most = self.is_team.flatten() * max(index.num_experts, self.requests.width)
        members = index.nodes.members.take(self.teams.flatten(), most)
        team_skills, shared = self._shared_skills(
            index.nodes.skills.take(self.teams.flatten(), most)
        )
        wanted = skills.where(self.is_skill, -1)
        uses = torch.stack(
            [each.pick(wanted, self.candidates) for each in (index.uses, index.emphasised_uses)], 1
        )
        asked, relative = self.asked, self.relative
        votes, totals = of_skills = self._votes(index.sets, asked.by_skills.nearest, VOTE_POWERS)
        powers = torch.full_like(relative, VOTE_POWERS[1])
        if asked.jointly:
            power = asked.joint_power
            kinds = [each * power / VOTE_POWERS[1] for each in VOTE_POWERS]
            joint_votes, joint_totals = self._votes(
                asked.jointly.sets, asked.jointly.nearest, kinds
            )
            powers = torch.where(asked.described[:, None], power, powers)
            votes = torch.where(asked.described[:, None, None], joint_votes, votes)
            totals = torch.where(asked.described[:, None], joint_totals, totals)
        strengths = relative**powers * index.nodes.weights[self.teams]
        counts = index.sets.counts.teams[skills].clamp(min=1)
        weights = self.requests.lookup(self.rows, skills) * self.is_skill
        counted = plain.count(
            index, asked, self.candidates, votes, totals, uses[:, 1], skills, self.is_skill
        )
        features = {
            "request": self._describe_requests(totals),
            "team": self._describe_teams(members, shared),
            "expert": self._describe_experts(votes, totals, uses[:, 0], weights),
        }
        if self.config.joint:
            joint = self._describe_joint_search(*of_skills)
            features = {kind: torch.cat([features[kind], joint[kind]], -1) for kind in features}
        return Subgraphs(
            experts=self.candidates.nodes,
            teams=self.teams,
            is_skill=self.is_skill,
            is_team=self.is_team,
            is_expert=self.is_expert,
            request_features=features["request"],
            skill_features=self._describe_skills(weights),
            team_features=features["team"],
            expert_features=features["expert"],
            skill_counts=counts,
            skill_shares=counts / index.num_teams,
            skill_pairs=self._skill_pairs(),
            team_skills=team_skills,
            team_members=self.candidates.pick(members),
            uses=uses,
            degrees=index.degrees[self.candidates.nodes],
            votes=votes[:, :, 1] / totals[:, None, 1],
            ballots=strengths * self.is_team * self.is_near / totals[:, None, 1],
            evidence=counted.chances * self.is_expert,
            evidence_features=counted.features,
            declared=counted.declared,
            repeats=counted.repeats * self.is_expert,
            floors=counted.floors * self.is_expert,
            roles=asked.roles,
            kinds=self.kinds,
        )

    def _similarities(self, search: Search, set_of_node: Tensor, found: Tensor) -> Tensor:
        """``found``, with the similarities of the teams that ``search`` did not find filled in."""
        has_terms = search.requests.lengths[:, None] > 0
        rows, places = (self.is_team & has_terms & (found == 0)).nonzero(as_tuple=True)
        if len(rows):
            sets = set_of_node[self.teams[rows, places]]
            found[rows, places] = search.sets.similarities(search.searched, rows, sets)
        return found

    def _shared_skills(self, of_teams: Csr) -> tuple[Tensor, Tensor]:
        """``[B, K, L]``, whether each team has each skill node, and ``[3, B, K]``, the count and
        the idf of all the requested skills that it has, and the idf of its own."""
        places, count = self.all_skills.places_in_runs(of_teams), self.skills.shape[1]
        has = torch.zeros(*self.teams.shape, count + 1, dtype=torch.bool, device=places.device)
        has.view(-1).index_fill_(0, of_teams.row * (count + 1) + places.clamp(max=count), True)
        is_shared = (places < self.all_skills.size).float()
        amounts = is_shared, is_shared * of_teams.values, of_teams.values
        sums = torch.stack([of_teams.row_sums(each) for each in amounts])
        return has[:, :, :count], sums.view(3, *self.teams.shape)

    def _skill_pairs(self) -> Tensor:
        """The table of pairs is large, so each pair of real skills is looked up only once."""
        is_pair = (self.is_skill[:, :, None] & self.is_skill[:, None]).triu()
        rows, left, right = is_pair.nonzero(as_tuple=True)
        counts = self.index.sets.counts.pairs.lookup(
            self.skills[rows, left], self.skills[rows, right]
        )
        pairs = counts.new_zeros(is_pair.shape)
        pairs[rows, left, right] = pairs[rows, right, left] = counts
        return pairs

    def _votes(
        self, sets: TeamSets, nearest: Nearest, powers: Sequence[float | Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Votes of all teams of the nearest sets, and their totals, by kind."""
        relative = nearest.similarities / nearest.best
        kinds = [*(relative**power for power in powers), _is_one(nearest.similarities)]
        strengths = torch.stack(kinds, dim=2)
        totals = (strengths * sets.masses[nearest.sets][:, :, None]).sum(1) + 1e-6
        ballots = Csr.from_padded(
            nearest.sets, strengths, nearest.similarities > 0, len(sets.masses)
        )
        return self.candidates.product(ballots, sets.votes), totals

    def _describe_requests(self, totals: Tensor) -> Tensor:
        similarities = self.asked.by_skills.nearest.similarities
        columns = [
            *totals.clamp(min=1e-2).log().T,
            similarities.amax(1),
            similarities[:, :10].amin(1),
            self.lengths.log1p(),
            self.requests.lengths.log(),
            self.chosen.lengths.log1p(),
        ]
        return torch.stack(columns, dim=1)

    def _describe_joint_search(self, votes: Tensor, totals: Tensor) -> dict[str, Tensor]:
        """What tells its parts apart. ``votes`` and ``totals`` are those of the skills alone."""
        asked, cosines = self.asked, torch.zeros_like(self.jointly)
        if asked.jointly:
            sets = self.index.joint_nodes[0][self.teams]
            cosines = self.index.joint_sets.text_cosines(asked.jointly.requests, sets, self.jointly)
        best = [(each * self.is_team).amax(1) for each in (self.jointly, cosines)]
        of_teams = [self.by_skills, self.jointly, _is_one(self.jointly), cosines]
        return {
            "request": torch.stack([*best, asked.described, asked.has_skills], 1),
            "team": torch.stack([*of_teams, (cosines + 0.02).log()], 2),
            "expert": (votes / totals[:, None] + 1e-4).log(),
        }

    def _describe_skills(self, weights: Tensor) -> Tensor:
        covered = torch.zeros_like(weights)
        if self.companions:
            uses = self.index.uses.pick(
                self.skills.where(self.is_skill, -1), self.companions.chosen
            )
            places = torch.arange(uses.shape[2], device=uses.device)
            uses = uses * (places < self.chosen.lengths[:, None, None])
            covered = uses.sum(2).log1p() / 2
        own = torch.stack([(weights + 0.05).log(), covered], dim=2)
        return torch.cat([self.index.skill_features[self.skills], own], dim=2)

    def _describe_teams(self, members: Csr, shared: Tensor) -> Tensor:
        shape, requests, relative = self.teams.shape, self.requests, self.relative
        shared_count, shared_idf, own_idf = shared
        met = torch.zeros_like(relative)
        if self.companions:
            chosen = self.companions.chosen
            met = members.row_sums((chosen.places_in_runs(members) < chosen.size).float()).view(
                shape
            )
        columns = [
            (relative + 0.02).log(),
            relative,
            self.similarities,
            _is_one(self.similarities),
            shared_count.log1p(),
            shared_count / requests.lengths[:, None],
            shared_idf / own_idf.clamp(min=1e-6),
            shared_idf / self.lengths[:, None],
            self.is_near.cumsum(0).log().expand(shape) * self.is_near,
            met / self.chosen.lengths.clamp(min=1)[:, None],
            met / members.lengths.view(shape).clamp(min=1),
        ]
        parts = [torch.stack(columns, dim=2), self.index.nodes.features[self.teams]]
        parts += [signal.of_teams(self.asked, self.teams) for signal in self.index.signals]
        return torch.cat(parts, dim=2)

    def _describe_experts(
        self, votes: Tensor, totals: Tensor, uses: Tensor, weights: Tensor
    ) -> Tensor:
        index, experts = self.index, self.candidates.nodes
        shares = (weights / weights.sum(1, keepdim=True).clamp(min=1e-6))[:, :, None]
        matches = (shares * index.sets.counts.idf[self.skills, None] * uses).sum(1)
        profile = 2 * matches / index.profile_norms[experts]
        places = torch.arange(1, experts.shape[1] + 1, device=index.device).log().expand_as(profile)
        rough = (self.rough_scores.clamp(min=0) + 1e-4).log()
        covered = (shares * (uses > 0)).sum(1)
        together = votes.new_zeros(*experts.shape, companions.NUM_FEATURES)
        if self.companions:
            together = self.companions.features(self.candidates)
        parts = [
            (votes / totals[:, None] + 1e-4).log(),
            (votes + 0.01).log(),
            torch.stack([profile, (profile + 0.01).log(), covered, rough, places], dim=2),
            together,
            index.expert_features[experts],
            *(signal.of_experts(self.asked, experts) for signal in index.signals),
        ]
        return torch.cat(parts, dim=2)


def _is_one(similarities: Tensor) -> Tensor:
    """1 where a team has just the requested skills."""
    return ((similarities - 1).abs() < 1e-5).float()
