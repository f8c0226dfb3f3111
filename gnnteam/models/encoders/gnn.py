"""The base of the message-passing encoders, which differ only in their layer."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.teams import Teams
from gnnteam.graph.aggregate import aggregate, unit_bags, working_dtype
from gnnteam.graph.neighbours import Neighbours
from gnnteam.graph.structures import EdgeType
from gnnteam.models.encoders.graph_model import GraphConfig, GraphModel
from gnnteam.models.encoders.layers import BlockLayer, StockLayer
from gnnteam.models.towers.network import SMALL_SPREAD, table
from gnnteam.models.weights import Weights

# The width at which the learning rate applies as it is given.
RATE_WIDTH = 256


class GnnConfig(GraphConfig):
    """Settings of a ``GnnEncoder``. Subclass it to add your own."""

    layers: int = Field(1, ge=0, le=3, description="Rounds of message passing.")
    fan_out: int | None = Field(
        16, gt=0, description="Neighbours sampled per node in training; all if null."
    )

    def readable_vectors(self) -> tuple[str, ...]:
        of_teams = {"stm": ("team",), "stml": ("team", "location")}.get(self.structure, ())
        return "skill", "expert", *of_teams


class WideGnnConfig(GnnConfig):
    """For layers that hold no vector for each edge, and so can afford wide ones."""

    size: int = Field(768, gt=0, le=4096, description="Width of skill and expert vectors.")


class GnnEncoder(GraphModel):
    """A graph neural network that encodes each expert from their neighbourhood.

    Subclass it and write ``make_layer``::

        class Mine(gnnteam.GnnEncoder):
            def make_layer(self):
                return TransformerConv(self.config.size, self.config.size)

    Skills, experts and locations start from learned tables. A team starts as the sum of its skills
    and terms, plus its location, and so has no parameter of its own. Features are projected and
    added. Each layer's output is added to its input. A step computes only the neighbourhoods of
    the experts that the loss asks about, without the memberships that it is to predict.

    Attributes:
        config: the settings, an instance of ``Config``.
        graph: the training teams as a ``HeteroData``; see ``build_graph``.
    """

    Config: ClassVar[type[GnnConfig]] = GnnConfig
    defaults: ClassVar[dict[str, Any]] = {"train": {"learning_rate": 0.004}, "loss": {}}

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        self.tables = nn.ParameterDict({"skill": table(teams.num_skills, config.size)})
        for name, nodes in self.neighbours.team_nodes.items():
            if name not in ("skill", "team"):
                # An expert starts as little more than the sum of their neighbours' messages.
                self.tables[name] = table(nodes.width, config.size, SMALL_SPREAD)
        self.layers = nn.ModuleList(
            nn.ModuleDict({"_".join(edge_type): self._adapted_layer() for edge_type in edge_types})
            for edge_types in self._edge_types_by_depth()
        )

    @abstractmethod
    def make_layer(self) -> nn.Module:
        """A new layer. It is called once for each edge type at each depth.

        Return any module that can be called as ``layer((sources, targets), edge_index)``, as PyG's
        bipartite layers can, with inputs and output of width ``self.config.size``.
        """

    def _adapted_layer(self) -> nn.Module:
        layer = self.make_layer()
        if isinstance(layer, BlockLayer):
            return layer
        return StockLayer(layer, self.config.size, self.config.fan_out)

    def combine(self, depth: int, node_type: str, messages: list[Tensor]) -> Tensor:
        """Merge the layers' ``[nodes, size]`` outputs, one for each edge type. It adds them."""
        return sum(messages[1:], messages[0])

    def _edge_types_by_depth(self) -> list[list[EdgeType]]:
        """For each layer, the relations whose output can still reach an expert."""
        needed = {"expert"}
        layers: list[list[EdgeType]] = []
        for _ in range(self.config.layers):
            layers.insert(0, [each for each in self.neighbours.adjacency if each[2] in needed])
            needed |= {source for source, _, _ in layers[0]}
        return layers

    def rate_of(self, name: str) -> float:
        # Adam moves every coordinate alike, so a wider vector moves further at the same rate.
        return super().rate_of(name) * (RATE_WIDTH / self.config.size) ** 0.5

    def skill_vectors(self) -> Tensor:
        vectors = self.node_vectors("skill")
        return vectors.to(working_dtype(vectors))

    def expert_vectors(self, experts: Tensor, skills: Tensor, hidden: Tensor) -> Tensor:
        neighbours = self.neighbours.hiding(hidden)
        return self._states(neighbours, skills, ("expert",), experts, self.config.layers)

    def _states(
        self,
        neighbours: Neighbours,
        skills: Tensor,
        route: tuple[str, ...],
        nodes: Tensor,
        depth: int,
    ) -> Tensor:
        """The vectors of ``nodes`` after ``depth`` layers.

        ``route`` lists the node types by which they were reached from the experts, theirs last.
        """
        node_type, name = route[-1], "/".join(route)
        if depth == 0:
            return self._inputs(skills, node_type, nodes, name)
        own = self._states(neighbours, skills, (*route, node_type), nodes, depth - 1)
        fan_out, messages = self.config.fan_out if self.training else None, []
        for edge_type in neighbours.adjacency:
            if edge_type[2] == node_type:
                block = neighbours.block(edge_type, nodes, fan_out, name)
                onward = (*route, edge_type[0])
                sources = self._states(neighbours, skills, onward, block.sources, depth - 1)
                layer = self.layers.get_submodule(f"{depth - 1}.{'_'.join(edge_type)}")
                messages.append(layer((sources, own), block))
        update = self.combine(depth - 1, node_type, messages)
        return own + (update if depth == self.config.layers else self.activate(update))

    def activate(self, update: Tensor) -> Tensor:
        """The activation of every layer's output but the last one's. It is ELU."""
        return functional.elu(update)

    def _inputs(self, skills: Tensor, node_type: str, nodes: Tensor, name: str) -> Tensor:
        """The vectors of ``nodes`` before the first layer."""
        if node_type == "skill":
            return skills.index_select(0, nodes)
        if node_type != "team":
            return self.node_vectors(node_type, nodes).to(skills.dtype)
        inputs = self.capacities.take(f"{name}: inputs", self.team_inputs, nodes)
        bags = self.plus_features(unit_bags(inputs, skills), "team", nodes)
        if "location" not in self.tables:
            return bags
        places = self.capacities.take(
            f"{name}: places", self.neighbours.team_nodes["location"], nodes
        )
        return bags + aggregate(places, self.node_vectors("location"))
