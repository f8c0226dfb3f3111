"""Our three encoders as PyG's documentation would have them written.

Each is one of our networks with only the encoder replaced. Batches, head, loss, optimiser and
starting weights are shared, so a difference in time is the encoder's.
"""

import warnings

import torch
from torch import nn
from torch.nn import functional
from torch_geometric.nn import GATConv, MetaPath2Vec, SAGEConv, to_hetero
from torch_geometric.utils import to_torch_csr_tensor

from gnnteam.graph.structures import MEMBERSHIP
from gnnteam.models.encoders.gat import Gat
from gnnteam.models.encoders.metapath2vec import METAPATHS, Metapath2Vec
from gnnteam.models.encoders.sage import Sage


class OneLayer(nn.Module):
    def __init__(self, conv):
        super().__init__()
        self.conv = conv

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


class StockMessagePassing:
    """``to_hetero`` on the full graph: without pyg-lib, PyG has no neighbour loader.

    It is given only the relation that reaches experts, so it computes nothing in vain.
    """

    sparse_adjacency = False

    def __init__(self, config, teams, device, encoder=None):
        super().__init__(config, teams, device, encoder)
        self.edge_index = self.graph[MEMBERSHIP].edge_index
        with warnings.catch_warnings(action="ignore"):
            self.gnn = to_hetero(OneLayer(self.stock_layer()), (["team", "expert"], [MEMBERSHIP]))
        self.gnn.conv["__".join(MEMBERSHIP)].load_state_dict(
            self.layers[0]["_".join(MEMBERSHIP)].state_dict()
        )
        del self.layers

    def expert_vectors(self, experts, skills, hidden):
        bags = self.team_skills
        sums = functional.embedding_bag(bags.col, skills, bags.rowptr[:-1], mode="sum")
        lengths = sums.detach().norm(dim=1, keepdim=True).clamp(min=1e-4)
        x = {"team": sums / lengths, "expert": self.tables["expert"]}
        visible = torch.ones(len(self.teams), dtype=torch.bool, device=self.device)
        visible[hidden] = False
        edges = self.edge_index[:, visible[self.edge_index[0]]]
        if self.sparse_adjacency:
            edges = to_torch_csr_tensor(
                edges.flip(0), size=(len(x["expert"]), len(x["team"])), is_coalesced=True
            )
        return (x["expert"] + self.gnn(x, {MEMBERSHIP: edges})["expert"])[experts]


class StockSage(StockMessagePassing, Sage):
    def stock_layer(self):
        return SAGEConv(self.config.size, self.config.size, root_weight=self.config.root_weight)


class StockSageOnCsr(StockSage):
    sparse_adjacency = True


class StockGat(StockMessagePassing, Gat):
    def stock_layer(self):
        size, heads = self.config.size, self.config.heads
        return GATConv((size, size), size // heads, heads, add_self_loops=False)


class StockMetapath2Vec(Metapath2Vec):
    """``MetaPath2Vec`` and its loader, with as many walks of the same length and window."""

    def __init__(self, config, teams, device, encoder=None):
        super().__init__(config, teams, device, encoder)
        graph, path = self.graph, METAPATHS[config.structure]
        self.walker = MetaPath2Vec(
            graph.edge_index_dict,
            config.size,
            [(here, "to", there) for here, there in zip(path, (*path[1:], path[0]), strict=True)],
            config.walk_length,
            config.window + 1,
            config.walks,
            config.walk_negatives,
            graph.num_nodes_dict,
        )
        nn.init.normal_(self.walker.embedding.weight, std=self.tables["skill"].std().item())
        del self.tables
        self.loader = None

    def rate_of(self, name):
        return 1.0 if name.startswith("walker.") else super().rate_of(name)

    def walk_loss(self, batch):
        walks = next(self.loader, None) if self.loader else None
        if walks is None:
            self.loader = iter(self.walker.loader(batch_size=len(batch), shuffle=True))
            walks = next(self.loader)
        return self.walker.loss(*(each.to(self.device) for each in walks))

    def _for_head(self, node_type):
        vectors = self.walker(node_type)
        return vectors if self.config.finetune else vectors.detach()


STOCK = {
    "sage": (StockSage, StockSageOnCsr),
    "gat": (StockGat,),
    "metapath2vec": (StockMetapath2Vec,),
}
