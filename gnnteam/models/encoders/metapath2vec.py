"""metapath2vec (Dong, Chawla and Swami, 2017)."""

from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import torch
from pydantic import Field
from torch import Tensor

from gnnteam.data.teams import Teams
from gnnteam.errors import DataError
from gnnteam.graph.aggregate import working_dtype
from gnnteam.graph.walks import Stepper, walk
from gnnteam.models.encoders.skip_gram import SkipGram, SkipGramConfig, skip_gram_loss

METAPATHS = {
    "m": ("expert",),
    "sm": ("expert", "skill"),
    "stm": ("team", "skill", "team", "expert"),
    "stml": ("team", "skill", "team", "expert", "team", "location", "team", "expert"),
}
# All walks of a batch share their negatives, which makes them one large matrix product.
NOISE_PER_TYPE = 16
MOST_TEAM_VALUES = 2**26


class Metapath2VecConfig(SkipGramConfig):
    """Settings of ``metapath2vec``."""

    team_vectors: bool = Field(
        True, description="Learn a vector per team too, unless that takes over 256 MiB."
    )

    def suited_to(self, teams: Teams) -> Self:
        suited = super().suited_to(teams)
        fits = len(teams) * suited.size <= MOST_TEAM_VALUES
        return suited.model_copy(update={"team_vectors": self.team_vectors and fits})


class Metapath2Vec(SkipGram):
    """Walks follow a cycle of node types. A step to a skill favours the rarer ones."""

    Config = Metapath2VecConfig
    defaults: ClassVar[dict[str, Any]] = {"train": {"learning_rate": 0.01}, "loss": {}}

    def embeds(self, node_type: str) -> bool:
        return node_type != "team" or self.config.team_vectors

    @cached_property
    def _cycle(self) -> list[Stepper]:
        path = METAPATHS[self.config.structure]
        if "skill" in path and not self.teams.num_skills:
            raise DataError(
                f"{self.teams.name}: metapath2vec walks through skills, and no training team has "
                "any; choose another --split or --model"
            )
        return [Stepper(self.steps(here, there)) for here, there in pairwise((*path, path[0]))]

    @cached_property
    def _start(self) -> Stepper:
        """From a team to the first node of a walk."""
        return Stepper(self.neighbours.team_nodes[METAPATHS[self.config.structure][0]])

    @cached_property
    def _places(self) -> dict[str, Tensor]:
        """For each node type with vectors, the steps at which a walk is on such a node."""
        path, length = METAPATHS[self.config.structure], self.config.walk_length + 1
        places = {
            kind: [place for place in range(length) if path[place % len(path)] == kind]
            for kind in filter(self.embeds, path)
        }
        return {
            kind: torch.tensor(own, dtype=torch.long, device=self.device)
            for kind, own in places.items()
        }

    def walk_loss(self, batch: Tensor) -> Tensor:
        config, visited, noise = self.config, [], []
        walks = walk(self._start(batch.repeat(config.walks)), self._cycle, config.walk_length)
        for kind, places in self._places.items():
            drawn = torch.randint(self.counts[kind], (NOISE_PER_TYPE,), device=self.device)
            nodes = torch.cat([walks[:, places].clamp(min=0).flatten(), drawn])
            vectors = self.read_rows(kind, nodes).to(working_dtype(self.idf))
            on_walks, drawn_vectors = vectors.split([len(nodes) - NOISE_PER_TYPE, NOISE_PER_TYPE])
            visited.append(on_walks.view(len(walks), len(places), config.size))
            noise.append(drawn_vectors)
        order = torch.cat(list(self._places.values()))
        return skip_gram_loss(
            torch.cat(visited, 1),
            order,
            walks[:, order] >= 0,
            torch.cat(noise),
            config.window,
            config.walk_negatives,
        )
