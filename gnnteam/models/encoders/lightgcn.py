"""LightGCN (He et al., 2020): graph convolution with neither weights nor activations."""

from typing import Any, ClassVar

from torch import Tensor, nn
from torch_geometric.nn import LGConv

from gnnteam.graph.aggregate import aggregate
from gnnteam.graph.neighbours import Block
from gnnteam.models.encoders.gnn import GnnEncoder, WideGnnConfig
from gnnteam.models.encoders.graph_model import AS_PUBLISHED
from gnnteam.models.encoders.layers import BlockLayer


def convolve(block: Block, sources: Tensor) -> Tensor:
    """Each target's sum of its neighbours, divided by the root of both ends' degrees."""
    edges = block.adjacency
    degrees = block.target_degrees()[edges.row] * block.source_degrees()[edges.col]
    return aggregate(edges, sources, block.sum_weights * degrees.where(degrees > 0, 1).rsqrt())


class LightGcnLayer(BlockLayer, LGConv):
    """``LGConv`` on a block."""

    def forward_block(self, x: tuple[Tensor, Tensor], block: Block) -> Tensor:
        return convolve(block, x[0])


class LightGcn(GnnEncoder):
    """The encoder ``lightgcn``: ``LGConv`` layers, with no activation between them."""

    Config = WideGnnConfig
    # With no weight to scale the messages down, an expert's own vector has to grow to match them.
    defaults: ClassVar[dict[str, Any]] = {
        "train": {"learning_rate": 0.015},
        "loss": {},
        **AS_PUBLISHED,
    }

    def make_layer(self) -> nn.Module:
        return LightGcnLayer()

    def activate(self, update: Tensor) -> Tensor:
        return update
