"""Each layer on a block gives the outputs and gradients of PyG's layer on the whole graph."""

from functools import partial

import pytest
import torch
from torch.nn import functional
from torch_geometric.nn import GATv2Conv, GCNConv, GINConv, HANConv, LGConv

from gnnteam.graph import aggregate
from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import Neighbours
from gnnteam.models.encoders.gat import GatLayer
from gnnteam.models.encoders.gatv2 import GatV2Layer
from gnnteam.models.encoders.gcn import GcnLayer
from gnnteam.models.encoders.gin import GinLayer
from gnnteam.models.encoders.han import SemanticAttention
from gnnteam.models.encoders.lightgcn import LightGcnLayer

SOURCES, TARGETS, SIZE = 9, 6, 8
RELATION = "team", "to", "expert"
assert_close = partial(torch.testing.assert_close, atol=1e-4, rtol=1e-4)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def random_relation(wanted):
    """A block into ``wanted``, and all edges, repeated by their weight. Target 0 has none."""
    counts = torch.randint(3, (TARGETS, SOURCES)) * torch.arange(TARGETS).bool()[:, None]
    targets, sources = counts.nonzero().T
    weights = counts[targets, sources]
    edges = Csr.from_sorted(targets, sources, weights.float(), counts.shape)
    block = Neighbours({RELATION: edges}, {}, torch.ones(0)).block(RELATION, wanted)
    return block, torch.stack([sources, targets]).repeat_interleave(weights, dim=1)


def random_nodes():
    return tuple(torch.randn(count, SIZE, requires_grad=True) for count in (SOURCES, TARGETS))


def randomised(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return module


def assert_same_with_gradients(ours, theirs, our_leaves, their_leaves):
    assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    found, expected = (
        torch.autograd.grad(output, leaves, direction, materialize_grads=True)
        for output, leaves in ((ours, our_leaves), (theirs, their_leaves))
    )
    for mine, reference in zip(found, expected, strict=True):
        assert_close(mine.flatten(), reference.flatten())


def on_two_kinds(layer, x, edge_index):
    return layer(x, edge_index)


def on_one_kind(layer, x, edge_index):
    """For layers that take only a graph with one kind of node."""
    edge_index = edge_index + torch.tensor([[0], [SOURCES]])
    return layer(torch.cat(x), torch.cat([edge_index, edge_index.flip(0)], dim=1))[SOURCES:]


def attention_pair(heads):
    theirs = GATv2Conv((SIZE, SIZE), SIZE // heads, heads, add_self_loops=False)
    return GatV2Layer(SIZE, heads), theirs, on_two_kinds


PAIRS = {
    "gcn": lambda: (GcnLayer(SIZE), GCNConv(SIZE, SIZE, add_self_loops=False), on_one_kind),
    "lightgcn": lambda: (LightGcnLayer(), LGConv(), on_one_kind),
    "gin": lambda: (GinLayer(SIZE), GINConv(GinLayer(SIZE).nn, train_eps=True), on_two_kinds),
    "gatv2": lambda: attention_pair(1),
    "gatv2 with two heads": lambda: attention_pair(2),
}


@pytest.mark.parametrize("name", PAIRS)
def test_layer_equals_pyg(name, monkeypatch):
    monkeypatch.setitem(aggregate.CELLS_AT_ONCE, "cpu", 5 * SIZE)  # Several slices of edges.
    ours, theirs, call = PAIRS[name]()
    theirs.load_state_dict(randomised(ours).state_dict())
    wanted, x = torch.tensor([0, 2, 3, 5]), random_nodes()
    block, edge_index = random_relation(wanted)
    assert_same_with_gradients(
        ours((x[0][block.sources], x[1][wanted]), block),
        call(theirs, x, edge_index)[wanted],
        [*x, *ours.parameters()],
        [*x, *theirs.parameters()],
    )


@pytest.mark.parametrize("make", [LightGcnLayer, partial(GinLayer, SIZE)])
def test_a_sample_of_equal_neighbours_gives_the_sum_over_all(make):
    edges = Csr(torch.tensor([0, 100]), torch.arange(100), torch.ones(100), 100)
    graph, layer, own = (
        Neighbours({RELATION: edges}, {}, torch.ones(0)),
        make(),
        torch.randn(1, SIZE),
    )
    blocks = [graph.block(RELATION, torch.tensor([0]), fan_out) for fan_out in (10, None)]
    assert len(blocks[0].sources) < 30
    assert_close(*(layer((torch.ones(len(b.sources), SIZE), own), b) for b in blocks))


def test_gin_starts_as_a_plain_sum():
    x = torch.randn(5, SIZE)
    assert_close(GinLayer(SIZE).nn(x), x)


def test_both_levels_of_attention_equal_pyg():
    relations = [("team", "to", "expert"), ("team", "near", "expert")]
    theirs = randomised(HANConv(SIZE, SIZE, (["team", "expert"], relations), heads=2))
    semantics = SemanticAttention(SIZE, len(relations))
    semantics.key = theirs.k_lin
    semantics.query.weight = theirs.q
    x, messages, edges = random_nodes(), [], {}
    for relation in relations:
        block, edges[relation] = random_relation(torch.arange(TARGETS))
        layer, key = GatLayer(SIZE, 2), "__".join(relation)
        layer.lin_src, layer.lin_dst = theirs.proj["team"], theirs.proj["expert"]
        layer.att_src, layer.att_dst = theirs.lin_src[key], theirs.lin_dst[key]
        messages.append(layer((x[0][block.sources], x[1]), block))
    for projection in theirs.proj.values():
        torch.nn.init.zeros_(projection.bias)
    leaves = [*x, *(p for name, p in theirs.named_parameters() if not name.endswith(".bias"))]
    assert_same_with_gradients(
        semantics(functional.relu(torch.stack(messages))),
        theirs({"team": x[0], "expert": x[1]}, edges)["expert"],
        leaves,
        leaves,
    )


def test_semantic_attention_serves_with_the_shares_that_it_trained_with():
    semantics, messages = randomised(SemanticAttention(SIZE, 3)), torch.randn(3, 7, SIZE)
    for _ in range(150):
        trained = semantics(messages)
    assert_close(semantics.eval()(messages[:, :1]), trained[:1])
