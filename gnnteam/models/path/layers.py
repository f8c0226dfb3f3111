"""Message passing on a request's subgraph. No parameter belongs to a skill, team or expert."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from gnnteam.graph.aggregate import working_dtype
from gnnteam.models.calibration import Kind
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.subgraph import FEATURE_COUNTS, Subgraphs, feature_counts
from gnnteam.models.path.trust import STAND_INS, Opinions

TEAM_SIZE = 32
SKILL_SIZE = 32
LINK_SIZE = 16
MESSAGES = 16
REPLIES = 8
SKILL_HEADS = 4
USE_VIEWS = 5
# The share of votes at which an expert without any starts.
VOTE_FLOOR = 1e-3


@dataclass(frozen=True)
class PathOutput:
    """What the network makes of a batch of subgraphs.

    Attributes:
        logits: ``[B, C]`` after each hop.
        calibrated: the last logits, shifted and scaled for each request into true log odds.
        log_outsiders: ``[B]``, the log of the expected number of members who are no candidate.
    """

    logits: list[Tensor]
    calibrated: Tensor
    log_outsiders: Tensor


class Standardise(nn.Module):
    """Centres and scales features as a sample of training requests had them."""

    mean: Tensor
    scale: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("scale", torch.ones(count))

    def fit(self, sample: Tensor) -> None:
        if len(sample):
            self.mean.copy_(sample.mean(0))
            self.scale.copy_(1 / (sample.std(0, correction=0) + 0.1).clamp(min=0.25))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp_(-8, 8).to(working_dtype(features))


class SkillWeights(nn.Module):
    """How much each skill of a request counts, given the others.

    Skills that usually come together are one piece of evidence, not several.
    """

    def __init__(self, heads: int, request_features: int, links: bool) -> None:
        super().__init__()
        self.links = links
        self.own = nn.Linear(FEATURE_COUNTS["skill"], SKILL_SIZE + 2 * LINK_SIZE)
        self.context = nn.Linear(request_features, SKILL_SIZE)
        self.link = nn.Linear(4, LINK_SIZE)
        self.gather = nn.Linear(LINK_SIZE, SKILL_SIZE, bias=False)
        self.weigh = nn.Linear(SKILL_SIZE, heads)

    def forward(self, graph: Subgraphs, skills: Tensor, request: Tensor) -> Tensor:
        """``[B, L, heads]``, summing to one over L."""
        state, receiving, sending = self.own(skills).split(
            [SKILL_SIZE, LINK_SIZE, LINK_SIZE], dim=2
        )
        state = state + self.context(request)[:, None]
        if self.links:
            both, counts = graph.skill_pairs, graph.skill_counts[:, :, None]
            implies = 3 * both / (counts + 1)
            lift = ((both + 0.1) / (counts * graph.skill_shares[:, None] + 0.1)).log()
            edges = torch.stack([implies, implies.mT, 0.3 * lift, 0.3 * both.log1p()], dim=3)
            messages = silu(self.link(edges) + receiving[:, :, None] + sending[:, None])
            others = graph.is_skill[:, None] & ~torch.eye(
                both.shape[1], dtype=torch.bool, device=both.device
            )
            state = state + self.gather((messages * others[..., None]).sum(2) / 4)
        logits = self.weigh(silu(state)).masked_fill(~graph.is_skill[..., None], -1e4)
        return logits.softmax(dim=1).to(skills.dtype)


class Hop(nn.Module):
    """Past teams send to their members, who then form a belief."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.think = nn.Linear(TEAM_SIZE, TEAM_SIZE)
        self.send = nn.Linear(TEAM_SIZE, MESSAGES)
        self.receive = nn.Linear(MESSAGES, size)
        self.update = nn.Linear(size, size)
        self.believe = _silent(size, 1)

    def forward(
        self, teams: Tensor, experts: Tensor, members: Tensor, odds: Tensor
    ) -> tuple[Tensor, Tensor]:
        """New states of both. ``odds`` are the teams' log weights before learning."""
        teams = teams + self.think(silu(teams))
        attention = (self.send(silu(teams)).mT + odds).softmax(dim=2).to(members.dtype)
        heard = (attention @ members + 1e-3).log() / 2 + 2
        experts = experts + self.receive(heard.mT)
        return teams, experts + self.update(silu(experts))


class Reply(nn.Module):
    """Experts tell their teams, and each other, how likely they now seem."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.send = nn.Linear(size, REPLIES - 2)
        self.receive = nn.Linear(REPLIES + 1, TEAM_SIZE)
        self.summary = nn.Linear(size + 1, size)

    def forward(
        self, teams: Tensor, active: Tensor, logits: Tensor, members: Tensor
    ) -> tuple[Tensor, Tensor]:
        """New team states, and an addition to every expert's."""
        log_shares = logits.log_softmax(dim=1)[..., None]
        shares, levels = (
            x.to(active.dtype) for x in (log_shares.exp(), 0.4 * log_shares.clamp(min=-10) + 2)
        )
        heard = (torch.cat([shares, levels, self.send(active)], dim=2).mT @ members.mT).mT
        sizes = members.sum(2, keepdim=True).clamp(min=1)
        mass = (heard[..., :1] + 0.003).log() / 2 + 1
        teams = teams + self.receive(torch.cat([mass, heard[..., 1:] / sizes, sizes.log()], dim=2))
        expected = logits.sigmoid().sum(1).log1p()[:, None, None].to(active.dtype)
        return teams, self.summary(torch.cat([shares.mT @ active, expected], dim=2))


class PathLayers(nn.Module):
    """Request -> skills -> past teams -> experts -> their teams -> co-members.

    Untrained, it gives the chances of plain counting; what it learns is a correction to them.

    Attributes:
        reliance: 1, or 0 in weights of run format 1, which correct the near teams' votes alone.
        trust: for each kind of request, the network's share of an answer. The rest is counting.
        maturity: how far the network, and not counting, decides what the chances add up to.
        boldness: for each kind, about the factor on chances that made them come true.
    """

    boldness: Tensor
    maturity: Tensor
    reliance: Tensor
    trust: Tensor

    def __init__(self, config: PathConfig) -> None:
        super().__init__()
        self.profiles, counts = config.profiles, feature_counts(config)
        self.standardise = nn.ModuleDict({kind: Standardise(n) for kind, n in counts.items()})
        self.skill_weights = SkillWeights(
            SKILL_HEADS * (1 + USE_VIEWS), counts["request"], config.skill_links
        )
        self.start_team = nn.Linear(counts["team"] + 2 * SKILL_HEADS, TEAM_SIZE)
        self.start_expert = nn.Linear(counts["expert"] + USE_VIEWS * SKILL_HEADS, config.size)
        self.context = nn.Linear(counts["request"], TEAM_SIZE + config.size, bias=False)
        self.hops = nn.ModuleList(Hop(config.size) for _ in range(config.hops))
        self.replies = nn.ModuleList(Reply(config.size) for _ in range(config.hops - 1))
        self.calibrate = _silent(config.size, 3)
        self.read_evidence = nn.Linear(counts["evidence"], config.size, bias=False)
        self.register_buffer("reliance", torch.tensor(1.0))
        self.register_buffer("maturity", torch.tensor(1.0))
        self.register_buffer("trust", torch.ones(len(Kind)))
        self.register_buffer("boldness", torch.ones(len(Kind)))

    def upgraded(self, stored: Mapping[str, Tensor], prefix: str = "") -> dict[str, Tensor]:
        """``stored``, with what older runs lack set so that it changes no answer."""
        weight, ones = self.read_evidence.weight, torch.ones_like(self.read_evidence.weight[0])
        neutral = {
            "read_evidence.weight": torch.zeros_like(weight),
            "standardise.evidence.mean": 0 * ones,
            "standardise.evidence.scale": ones,
            "reliance": 0 * ones[0],
            "maturity": ones[0],
            "trust": ones[: len(Kind)],
            "boldness": ones[: len(Kind)],
        }
        state = {prefix + name: tensor for name, tensor in neutral.items()} | dict(stored)
        for name in (f"{prefix}trust", f"{prefix}boldness"):
            if (count := len(state[name])) < len(Kind):
                state[name] = state[name][[*range(count), *STAND_INS[count:]]]
        return state

    def fit_standardisers(self, graph: Subgraphs) -> None:
        present = {
            "request": ...,
            "skill": graph.is_skill,
            "team": graph.is_team,
            "expert": graph.is_expert,
            "evidence": graph.is_expert,
        }
        for kind, module in self.standardise.items():
            assert isinstance(module, Standardise)
            module.fit(getattr(graph, f"{kind}_features")[present[kind]])

    def forward(self, graph: Subgraphs, log_gates: Tensor | None = None) -> PathOutput:
        """``log_gates``, ``[B, K]`` zeros, are a handle for the gradient of each team's part."""
        teams, experts = self._start(graph)
        members = graph.team_members.to(teams.dtype)
        votes = graph.votes.lerp(graph.evidence, self.reliance)
        odds = 2 * graph.team_features[..., 0].masked_fill(~graph.is_team, -1e3)
        if log_gates is not None:
            odds = odds + log_gates
            votes = votes + ((log_gates * graph.ballots)[:, None] @ members)[:, 0]
        start, logits = (votes + VOTE_FLOOR).log(), []
        for depth, hop in enumerate(self.hops):
            assert isinstance(hop, Hop)
            teams, experts = hop(teams, experts, members, odds[:, None].to(teams.dtype))
            active = silu(experts)
            belief = start + hop.believe(active)[..., 0].float()
            logits.append(belief.masked_fill(~graph.is_expert, -1e4))
            if depth < len(self.replies):
                teams, summary = self.replies[depth](teams, active, logits[-1], members)
                experts = experts + summary
        # Calibration reads the ranking, and must not bend it.
        last = logits[-1].detach()
        leaders = last.softmax(dim=1)[:, None].to(active.dtype) @ active.detach()
        shift, log_scale, log_outsiders = (self.calibrate(leaders).float() / 4).unbind(2)
        return PathOutput(logits, shift + log_scale.clamp(-1, 1).exp() * last, log_outsiders[:, 0])

    def opinions(self, graph: Subgraphs) -> tuple[Opinions, Tensor]:
        """Those of the candidates, and the expected number of members who are no candidate."""
        beliefs = self(graph)
        learned, repeats = beliefs.calibrated.sigmoid(), self.reliance * graph.repeats
        found = Opinions(graph.experts, learned, graph.evidence, graph.floors, repeats, graph.kinds)
        return found, beliefs.log_outsiders.exp()

    def chances(self, graph: Subgraphs) -> tuple[Tensor, Tensor]:
        """What serves: the candidates' chances, and the expected number of other members."""
        opinions, outsiders = self.opinions(graph)
        return opinions.blend(self.maturity, self.trust, self.boldness), outsiders

    def _start(self, graph: Subgraphs) -> tuple[Tensor, Tensor]:
        request, skills, teams, experts, evidence = (
            module(getattr(graph, f"{kind}_features")) for kind, module in self.standardise.items()
        )
        weights = self.skill_weights(graph, skills, request).unflatten(2, (-1, SKILL_HEADS))
        overlap = graph.team_skills.to(weights.dtype) @ weights[:, :, 0]
        teams = torch.cat([teams, 4 * overlap - 2, (overlap + 0.02).log() + 1], dim=2)
        profiles = _use_views(graph, weights.dtype).mT @ weights[:, :, 1:].transpose(1, 2)
        experts = torch.cat([experts, profiles.transpose(1, 2).flatten(2) * self.profiles], dim=2)
        for_teams, for_experts = self.context(request)[:, None].tensor_split([TEAM_SIZE], dim=2)
        return self.start_team(teams) + for_teams, self.start_expert(experts) + self.read_evidence(
            evidence
        ) + for_experts


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """A layer whose output is zero until it has learned something."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _use_views(graph: Subgraphs, dtype: torch.dtype) -> Tensor:
    """``[B, USE_VIEWS, L, C]``: ways to read how often an expert has used a skill."""
    uses, emphasised = graph.uses.unbind(1)
    by_chance = (graph.degrees[:, None] + 2) * graph.skill_shares[..., None]
    views = [
        (1 + uses).log(),
        (1 + emphasised).log(),
        uses / (uses + 0.5),
        (1 + uses / by_chance).log() / 2,
        4 * (uses / graph.skill_counts[..., None]).sqrt(),
    ]
    return torch.stack([view.to(dtype) for view in views], dim=1)
