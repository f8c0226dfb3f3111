"""GraphSAGE (Hamilton, Ying and Leskovec, 2017)."""

from pydantic import Field
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from gnnteam.graph.aggregate import aggregate, normalise_rows
from gnnteam.graph.neighbours import Block
from gnnteam.models.encoders.gnn import GnnEncoder, WideGnnConfig
from gnnteam.models.encoders.layers import BlockLayer


class SageConfig(WideGnnConfig):
    """Settings of ``sage``."""

    root_weight: bool = Field(
        True, description="Project a node's own vector too. It is added in any case."
    )


class SageLayer(BlockLayer, SAGEConv):
    """``SAGEConv`` on a block: ``W1 mean(neighbours)``, plus ``W2 self`` with ``root_weight``."""

    def __init__(self, size: int, root_weight: bool = True) -> None:
        super().__init__(size, size, root_weight=root_weight)
        # Requests are bags of the same skill vectors, so the plain mean is already a good answer.
        nn.init.eye_(self.lin_l.weight)
        nn.init.zeros_(self.lin_l.bias)
        if root_weight:
            nn.init.zeros_(self.lin_r.weight)

    def forward_block(self, x: tuple[Tensor, Tensor], block: Block) -> Tensor:
        edges = block.adjacency
        messages = self.lin_l(aggregate(edges, x[0], normalise_rows(edges, edges.values)))
        return messages + self.lin_r(x[1]) if self.root_weight else messages


class Sage(GnnEncoder):
    """The encoder ``sage``: ``SAGEConv`` layers with the mean aggregator."""

    Config = SageConfig
    defaults = GnnEncoder.defaults | {
        "model": {"root_weight": False},
        "loss": {"shared_negatives": 2048},
    }

    def make_layer(self) -> nn.Module:
        return SageLayer(self.config.size, self.config.root_weight)
