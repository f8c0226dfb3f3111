"""Votes of the nearest past teams."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np
import torch
from pydantic import Field
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import scale_rows, shares
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.index_cache import shared
from gnnteam.graph.search.postings import add_product
from gnnteam.graph.search.team_sets import Nearest
from gnnteam.models.evidence.config import EvidenceConfig
from gnnteam.models.evidence.gathering import Evidence
from gnnteam.models.evidence.index import EvidenceIndex
from gnnteam.models.evidence.seats import has_roles
from gnnteam.models.evidence.texts import TeamWords
from gnnteam.models.model import Baseline
from gnnteam.models.recency import team_ages
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.models.weights import Weights

# What tuning tries for each setting: from a usual value outwards, in either direction.
SEARCH = {
    "recency": ((1, 0.5, 0), (1, 2, 3)),
    "length_power": ((0.25, 0.5),),
    "power": ((4, 2.5, 1.5), (4, 6, 9, 14)),
}
# Popularity only orders those who got no vote, unless no team is near at all.
POPULARITY_WEIGHT = 1e-9
MOST_DECLARING = 256


class KnnConfig(EvidenceConfig):
    neighbours: int = Field(300, gt=0, description="Nearest distinct skill sets whose teams vote.")
    power: float | None = Field(
        None, gt=0, description="A vote is the similarity to this power; null tunes it."
    )
    length_power: float | None = Field(
        None, ge=0, le=1, description="Penalty on past teams with many skills; null tunes it."
    )
    recency: float | None = Field(
        None,
        ge=0,
        le=10,
        description="A vote is divided by (1 + age) to this power; null tunes it.",
    )


class Knn(Baseline):
    Config = KnnConfig

    def tune(self, validate: Callable[[Weights], float], seed: int) -> Weights:
        given = self.config.model_dump(mode="json", exclude={"name"}, exclude_none=True)
        if np.isnan(self.teams.years).all():
            given["recency"] = 0
        settings = {name: paths[0][0] for name, paths in SEARCH.items()} | given
        # Text and context have their own weights, and would hide what these settings do.
        bare = {"text": False, "context": (), "joint": None} if self.teams.skills.nnz else {}

        @cache
        def score(values: tuple[float, ...]) -> float:
            tried = dict(zip(SEARCH, values, strict=True))
            return validate(Weights("knn", settings=settings | tried | bare))

        def score_with(name: str, value: float) -> float:
            return score(tuple((settings | {name: value})[each] for each in SEARCH))

        for name, paths in SEARCH.items():
            if name not in given:
                settings[name] = _climb(paths, partial(score_with, name))
        return Weights("knn", settings=settings)


def _climb(paths: Sequence[Sequence[float]], score: Callable[[float], float]) -> float:
    """The best value met, following each path for as long as the score rises."""
    ends = []
    for start, *rest in paths:
        end = start
        for value in rest:
            if score(value) <= score(end):
                break
            end = value
        ends.append(end)
    return max(ends, key=score)


class KnnScorer(Scorer):
    """An expert's score is their share of the weighted votes, plus what their declaration adds.

    Members already chosen add the share of their own past teams that the expert was on.
    """

    completes_teams = True
    uses_declarations = True

    def __init__(self, weights: Weights, teams: Teams, device: torch.device) -> None:
        super().__init__(weights, teams, device)
        self.config = KnnConfig(name="knn", **weights.settings)
        self.uses_text, self.uses_context = bool(self.config.text), self.config.context
        self.uses_role = has_roles(teams)

    @cached_property
    def _index(self) -> EvidenceIndex:
        teams, settings = self.teams, self.weights.settings
        weights = (1 + team_ages(teams.years)) ** np.float32(-settings["recency"])
        words = TeamWords(teams) if self.uses_text else None
        power, context = settings["length_power"], self.uses_context
        build = partial(EvidenceIndex, teams, weights, power, words, context, self.device)
        key = power, settings["recency"], self.uses_text, context, self.device
        return shared(teams, key, build)

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        evidence = self._evidence(requests)
        nothing = torch.zeros(len(requests), 0, device=self.device)
        declaring, declared = nothing.long(), nothing
        if evidence.matches:
            declaring, declared = evidence.matches.best(MOST_DECLARING)
        chosen = evidence.chosen.padded(int(evidence.chosen.lengths.max()), -1)
        near = [part for _, each in evidence.leading for part in (each.sets, each.similarities)]
        numbers = evidence.roles, evidence.weight_of_teams, evidence.joint_power
        return *numbers, declaring, declared, chosen, *near

    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        scores, roles = self._votes(encoding), encoding[0]
        return self._index.roles.in_role(scores, roles) if (roles >= 0).any() else scores

    def membership(self, scores: Tensor) -> Tensor:
        return scores.clamp(0, 1)

    def credit_teams(self, request: Requests, experts: Tensor) -> tuple[Tensor, Tensor]:
        """Exactly what each team added: as a near team, and as a team of the chosen members."""
        index, evidence = self._index, self._evidence(request)
        weight_of_teams, votes = float(evidence.weight_of_teams), np.zeros(len(self.teams))
        powers = self.weights.settings["power"], evidence.joint_power
        for (sets, nearest), power in zip(evidence.leading, powers, strict=False):
            [of_sets] = sets.ballots(nearest, power).to_dense().cpu().numpy()
            votes += weight_of_teams * of_sets[sets.set_of_team] * index.weights
        if request.chosen.nnz:
            seats = scale_rows(index.members[:, request.chosen.indices], index.weights)
            parts = shares(csr_array(seats.T)).sum(axis=0) / request.chosen.nnz
            votes += (1 - weight_of_teams) * parts
        rows = np.flatnonzero(votes)
        credits = index.members[rows][:, experts.cpu().numpy()].toarray().T * votes[rows]
        return torch.tensor(rows), torch.tensor(credits)

    def credit_declarations(self, request: Requests, experts: Tensor) -> Tensor:
        encoding = self.encode(request)
        (declaring, declared), votes = encoding[3:5], self._votes(encoding)
        added = torch.zeros_like(votes).scatter_(1, declaring, declared)
        return (added / votes.clamp(min=1e-20))[0, experts]

    def _evidence(self, requests: Requests) -> Evidence:
        return Evidence(self._index, requests, self.config.neighbours, self.config.joint)

    def _votes(self, encoding: tuple[Tensor, ...]) -> Tensor:
        _, weight_of_teams, joint_power, declaring, declared, chosen, *near = encoding
        index, settings = self._index, self.weights.settings
        has_votes = torch.cat(near[1::2], dim=1).any(dim=1, keepdim=True)
        scores = torch.where(has_votes, POPULARITY_WEIGHT, 1) * index.activity
        ballots = index.sets.ballots(Nearest(*near[:2]), settings["power"])
        add_product(scores, ballots, index.sets.votes)
        if len(near) > 2:
            ballots = index.joint_sets.ballots(Nearest(*near[2:]), joint_power)
            add_product(scores, ballots, index.joint_sets.votes)
        if chosen.numel():
            counts = (chosen >= 0).sum(1, keepdim=True)
            each = ((1 - weight_of_teams[:, None]) / counts).expand_as(chosen)
            scores *= weight_of_teams[:, None].clamp(min=1e-6)
            members = Csr.from_padded(chosen, each, chosen >= 0, scores.shape[1])
            add_product(scores, members, index.partners)
        return scores.scatter_add_(1, declaring, declared)
