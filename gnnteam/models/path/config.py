"""Settings of the path network."""

from typing import Self

import numpy as np
from pydantic import Field

from gnnteam.data.groups import Groups
from gnnteam.data.teams import Teams
from gnnteam.models.evidence.config import EvidenceConfig
from gnnteam.models.model import ContextConfig

MOST_GROUPS = 16


class PathConfig(ContextConfig, EvidenceConfig):
    skills: int = Field(
        24, gt=0, le=256, description="A request's weightiest skills that get a node."
    )
    neighbours: int = Field(160, gt=0, le=2048, description="Nearest past teams in a subgraph.")
    candidates: int = Field(128, gt=0, le=2048, description="Experts in a subgraph.")
    hops: int = Field(2, ge=1, le=4, description="Rounds of messages from teams to experts.")
    size: int = Field(64, gt=0, le=512, description="Width of an expert's state.")
    profiles: bool = Field(True, description="Messages from skills straight to their users.")
    skill_links: bool = Field(True, description="Messages among a request's own skills.")
    recency: bool = Field(True, description="Use the age of past teams, if requests are dated.")
    partial_share: float = Field(
        0.2, ge=0, le=1, description="Share of training requests with some members chosen."
    )
    short_share: float = Field(
        0.15, ge=0, le=1, description="Share of training requests cut to a few skills."
    )
    newcomer_share: float = Field(
        0.03, ge=0, lt=1, description="Share of active experts trained as newcomers; thrice if few."
    )
    echoes: int = Field(2, ge=1, description="Steps that each batch of subgraphs serves for.")
    recent_teams: int = Field(
        24_000, gt=0, description="If dated, only so many newest teams are training requests."
    )
    groups: str | None = Field(None, description="A grouping that it sees. `fairness` sets it.")
    group_names: tuple[str, ...] = ()

    def suited_to(self, teams: Teams) -> Self:
        suited = super().suited_to(teams)
        if self.groups is None or self.group_names:
            return suited
        groups = Groups.of(teams, self.groups)
        largest = groups.names.names(np.argsort(-groups.totals(), kind="stable")[:MOST_GROUPS])
        return suited.model_copy(update={"group_names": tuple(largest)})
