"""Any bipartite PyG layer works in an encoder, and the fast layers work in plain PyG code."""

import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.utils import add_self_loops

import gnnteam
from gnnteam.errors import ConfigError
from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import Block
from gnnteam.models.encoders import layers
from gnnteam.models.encoders.gat import GatLayer
from gnnteam.models.encoders.gatv2 import GatV2Layer
from gnnteam.models.encoders.gcn import GcnLayer
from gnnteam.models.encoders.gin import GinLayer
from gnnteam.models.encoders.layers import StockLayer
from gnnteam.models.encoders.lightgcn import LightGcnLayer
from gnnteam.models.encoders.sage import SageLayer

SIZE = 8
STOCK = {
    "sage": lambda: pyg.SAGEConv(SIZE, SIZE),
    "lazy sage": lambda: pyg.SAGEConv((-1, -1), SIZE, aggr=["mean", "max"]),
    "gat": lambda: pyg.GATConv(SIZE, SIZE // 2, heads=2),
    "lazy gat": lambda: pyg.GATConv((-1, -1), SIZE, edge_dim=-1),
    "gatv2": lambda: pyg.GATv2Conv(SIZE, SIZE, edge_dim=1),
    "transformer": lambda: pyg.TransformerConv(SIZE, SIZE),
    "transformer with edges": lambda: pyg.TransformerConv(-1, SIZE, beta=True, edge_dim=3),
    "graph": lambda: pyg.GraphConv(SIZE, SIZE),
    "le": lambda: pyg.LEConv(SIZE, SIZE),
    "gin": lambda: pyg.GINConv(pyg.MLP([SIZE, SIZE, SIZE])),
    "gine": lambda: pyg.GINEConv(nn.Linear(SIZE, SIZE)),
    "gine with edges": lambda: pyg.GINEConv(nn.Linear(SIZE, SIZE), edge_dim=2),
    "res gated": lambda: pyg.ResGatedGraphConv(SIZE, SIZE, edge_dim=2),
    "general": lambda: pyg.GeneralConv(SIZE, SIZE, in_edge_channels=2, attention=True),
    "gen": lambda: pyg.GENConv(SIZE, SIZE, edge_dim=2),
    "nn": lambda: pyg.NNConv(SIZE, SIZE, nn.Linear(2, SIZE * SIZE)),
    "gmm": lambda: pyg.GMMConv(SIZE, SIZE, dim=2, kernel_size=2),
    "cg": lambda: pyg.CGConv(SIZE),
    "edge": lambda: pyg.EdgeConv(nn.Linear(2 * SIZE, SIZE)),
    "feast": lambda: pyg.FeaStConv(SIZE, SIZE),
    "film": lambda: pyg.FiLMConv(SIZE, SIZE),
    "mf": lambda: pyg.MFConv(SIZE, SIZE),
    "rgcn": lambda: pyg.RGCNConv(SIZE, SIZE, 1),
    "simple": pyg.SimpleConv,
    "wl": pyg.WLConvContinuous,
    "sequence": lambda: pyg.Sequential(
        "x, edge_index", [(pyg.GATConv(SIZE, 4), "x, edge_index -> x"), nn.Linear(4, SIZE)]
    ),
}


class Transformer(gnnteam.GnnEncoder):
    def make_layer(self):
        return pyg.TransformerConv(self.config.size, self.config.size)


class Looped(pyg.SAGEConv):
    def forward(self, x, edge_index):
        return super().forward(x, add_self_loops(edge_index, num_nodes=len(x[1]))[0])


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def encoder_of(make, teams, **settings):
    class Mine(gnnteam.GnnEncoder):
        def make_layer(self):
            return make()

    return Mine(Mine.Config(name="mine", size=SIZE, **settings), teams, torch.device("cpu"))


def random_block(weighted):
    """Sources and targets, their block, and its edges. Target 0 has none."""
    dense = (torch.rand(6, 30) < 0.5) * torch.arange(6).bool()[:, None]
    targets, sources = dense.nonzero().T
    weights = torch.rand(len(targets)) + 0.1 if weighted else torch.ones(len(targets))
    edges = Csr.from_sorted(targets, sources, weights, dense.shape)
    block = Block(edges, torch.arange(30), edges.column_sums, edges.row_sums)
    return (torch.randn(30, SIZE), torch.randn(6, SIZE)), block, torch.stack([sources, targets])


@pytest.mark.parametrize("name", STOCK)
def test_a_stock_layer_trains_and_encodes_in_mixed_precision(name, small_teams):
    structure = ("m", "sm", "stm", "stml")[list(STOCK).index(name) % 4]
    network = encoder_of(STOCK[name], small_teams, layers=2, structure=structure, fan_out=4)
    with torch.autocast("cpu", torch.bfloat16):
        network(torch.arange(30)).scores.against(torch.arange(40)).sin().sum().backward()
        with torch.no_grad():
            experts = network.eval().weights().tensors["experts"]
    assert experts.isfinite().all()
    assert network.tables["expert"].grad.isfinite().all()
    # A layer that was built for edge attributes gets them.
    readers = [p for key, p in network.named_parameters() if ".lin_edge." in key]
    assert all(parameter.grad is not None for parameter in readers)


def test_self_loops_between_two_kinds_of_node_are_left_out():
    x, block, edge_index = random_block(weighted=False)
    layer = StockLayer(pyg.GATConv(SIZE, SIZE), SIZE, None)
    without = pyg.GATConv(SIZE, SIZE, add_self_loops=False)
    without.load_state_dict(layer.conv.state_dict())
    torch.testing.assert_close(layer(x, block), without(x, edge_index))
    torch.testing.assert_close(layer.eval()(x, block), without(x, edge_index))


@pytest.mark.parametrize("training", [True, False])
def test_a_weighted_mean_is_exact_in_groups_and_slices(training, monkeypatch):
    monkeypatch.setitem(layers.EDGE_CELLS_AT_ONCE, "cpu", 10 * SIZE)
    x, block, _ = random_block(weighted=True)
    layer, seen = StockLayer(pyg.SimpleConv("mean"), SIZE, fan_out=4).train(training), []
    layer.conv.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1].shape[1]))
    dense = block.adjacency.to_dense()
    expected = dense @ x[0] / dense.sum(1, keepdim=True).clamp(min=1e-9)
    torch.testing.assert_close(layer(x, block), expected)
    assert training or max(seen) <= 14


def test_a_sum_keeps_the_scale_that_it_was_trained_at():
    edges = Csr(torch.tensor([0, 400]), torch.arange(400), torch.ones(400), 400)
    block = Block(edges, torch.arange(400), edges.column_sums, edges.row_sums)
    layer = StockLayer(pyg.SimpleConv("sum"), SIZE, fan_out=16).eval()
    output = layer((torch.ones(400, SIZE), torch.zeros(1, SIZE)), block)
    torch.testing.assert_close(output, torch.full((1, SIZE), 16.0))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pyg.GCNConv(SIZE, SIZE), "GCNConv.*must be a bipartite layer"),
        (lambda: pyg.TAGConv(SIZE, SIZE), "TAGConv.*must be a bipartite layer"),
        (lambda: pyg.SAGEConv(64, SIZE), "input width is self.config.size"),
        (lambda: pyg.GATConv(SIZE, SIZE, heads=4), r"shape \[3, 32\].*concat=False"),
        (lambda: Looped(SIZE, SIZE), "Add no self loops"),
        (lambda: pyg.SAGEConv, "must return a torch module"),
    ],
)
def test_a_layer_that_cannot_work_is_refused_with_the_cause(make, message, small_teams):
    with pytest.raises(ConfigError, match=message):
        encoder_of(make, small_teams)


@pytest.mark.parametrize(
    ("ours", "stock"),
    [
        (lambda: SageLayer(SIZE), lambda: pyg.SAGEConv(SIZE, SIZE)),
        (lambda: GatLayer(SIZE, 2), lambda: pyg.GATConv((SIZE, SIZE), 4, 2, add_self_loops=False)),
        (
            lambda: GatV2Layer(SIZE, 2),
            lambda: pyg.GATv2Conv((SIZE, SIZE), 4, 2, add_self_loops=False),
        ),
        (lambda: GinLayer(SIZE), lambda: pyg.GINConv(GinLayer(SIZE).nn, train_eps=True)),
        (lambda: GcnLayer(SIZE), lambda: pyg.GCNConv(SIZE, SIZE, add_self_loops=False)),
        (LightGcnLayer, pyg.LGConv),
    ],
)
def test_a_fast_layer_given_an_edge_index_is_its_stock_parent(ours, stock):
    ours, stock = ours(), stock()
    ours.load_state_dict(stock.state_dict())
    x, edge_index = torch.randn(9, SIZE), torch.randint(9, (2, 30))
    torch.testing.assert_close(ours(x, edge_index), stock(x, edge_index))


def test_a_stock_transformer_learns_with_default_settings(small_teams, tmp_path):
    settings = {"wandb.mode": "disabled", "model.size": 32}
    run = gnnteam.train(small_teams, model=Transformer, out=tmp_path, gpu="cpu", settings=settings)
    popularity = run.metrics["baselines"]["popularity"]["test"]["ndcg@10"]
    assert run.metrics["test"]["ndcg@10"] > 2 * popularity
