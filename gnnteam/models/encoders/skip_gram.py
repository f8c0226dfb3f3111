"""The base of the random-walk encoders: skip-gram on walks, and a head on top of the result."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.teams import Teams
from gnnteam.graph.aggregate import working_dtype
from gnnteam.graph.csr import Csr
from gnnteam.models.encoders.graph_model import GraphConfig, GraphModel
from gnnteam.models.model import Step
from gnnteam.models.towers.network import table
from gnnteam.models.weights import Weights

# A step to a skill weighs it by its idf to this power.
RARITY = 2


class SkipGramConfig(GraphConfig):
    """Settings of the random-walk encoders."""

    walks: int = Field(2, gt=0, le=100, description="Walks per team of a batch.")
    walk_length: int = Field(8, gt=0, le=200, description="Steps of a walk.")
    window: int = Field(2, gt=0, description="Steps within which two nodes are a positive pair.")
    walk_negatives: int = Field(5, gt=0, description="Negatives per positive pair.")
    finetune: bool = Field(True, description="Let the head's loss move the node vectors too.")


class SkipGram(GraphModel):
    """Node vectors learn from walks, while a head learns to project experts onto requests.

    Features are added on the way to the head. The walks see only the tables.
    """

    Config: ClassVar[type[SkipGramConfig]] = SkipGramConfig

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        self.counts = {"skill": teams.num_skills}
        self.counts |= {name: nodes.width for name, nodes in self.neighbours.team_nodes.items()}
        self.counts = {name: count for name, count in self.counts.items() if self.embeds(name)}
        self.tables = nn.ParameterDict({k: table(n, config.size) for k, n in self.counts.items()})
        self.project = nn.Linear(config.size, config.size, bias=False)
        nn.init.eye_(self.project.weight)
        counts = self.team_skills.col.bincount(minlength=teams.num_skills)
        self.idf = (len(teams) / counts.clamp(min=1)).log1p()
        self._scales = (self.idf / self.idf.mean())[:, None]

    def embeds(self, node_type: str) -> bool:
        """Whether nodes of this type have vectors. Walks pass through the others."""
        return True

    def types_sharing_space(self, node_type: str) -> tuple[str, ...]:
        return "skill", "expert"  # Walks put all types of node in one space.

    def steps(self, here: str, there: str) -> Csr:
        """``here`` x ``there``: the weight of each step between two node types.

        Steps to rare skills weigh more.
        """
        edges = self.neighbours.adjacency[there, "to", here]
        if there != "skill":
            return edges
        return edges.with_values(edges.values * self.idf[edges.col] ** RARITY)

    @abstractmethod
    def walk_loss(self, batch: Tensor) -> Tensor:
        """``skip_gram_loss`` of walks that start at the teams ``batch``."""

    def forward(self, batch: Tensor) -> Step:
        return Step(super().forward(batch).scores, self.walk_loss(batch))

    def skill_vectors(self) -> Tensor:
        vectors = self.plus_features(self._for_head("skill"), "skill")
        return vectors.to(working_dtype(vectors)) * self._scales.to(working_dtype(vectors))

    def expert_vectors(self, experts: Tensor, skills: Tensor, hidden: Tensor) -> Tensor:
        vectors = self.project(self.read_rows("expert", experts, self._for_head("expert")))
        return self.plus_features(vectors, "expert", experts)

    def _for_head(self, node_type: str) -> Tensor:
        """A table, detached if the head's loss is not to change it."""
        vectors = self.tables[node_type]
        # Without skills in the graph, only the head can teach their vectors anything.
        taught_by_walks = node_type in self.neighbours.team_nodes
        return vectors.detach() if taught_by_walks and not self.config.finetune else vectors


def skip_gram_loss(
    visited: Tensor, places: Tensor, present: Tensor, noise: Tensor, window: int, negatives: int
) -> Tensor:
    """Negative-sampling loss per positive pair, with one matrix product per walk.

    Args:
        visited: ``[walks, length, size]`` vectors, of which ``present`` marks the real ones.
        places: ``[length]``, the step at which a walk reaches each.
        noise: ``[any, size]`` vectors of random nodes. All pairs share them, weighted so that
            each pair counts ``negatives`` of them.
    """
    gaps = (places[:, None] - places).abs()
    pairs = (gaps > 0) & (gaps <= window) & present[:, :, None] & present[:, None]
    # Pairs are symmetric, so twice the gradient of one side is that of both, at half the cost.
    products = (visited @ visited.detach().mT).float()
    attraction = functional.softplus(products.detach() - 2 * products) * pairs
    repulsion = functional.softplus((visited @ noise.T).float()).mean(2) * pairs.sum(2)
    return (attraction.sum() + negatives * repulsion.sum()) / pairs.sum().clamp(min=1)
