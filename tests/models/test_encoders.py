from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch_geometric.nn import GATConv, SAGEConv

from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import Block
from gnnteam.models.encoders.gat import GatLayer
from gnnteam.models.encoders.sage import Sage, SageLayer
from gnnteam.models.encoders.skip_gram import skip_gram_loss
from gnnteam.models.registry import HEADS

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("ours", "stock"),
    [
        (SageLayer(8), SAGEConv(8, 8)),
        (GatLayer(8, 1), GATConv((8, 8), 8, add_self_loops=False)),
        (GatLayer(8, 2), GATConv((8, 8), 4, heads=2, add_self_loops=False)),
    ],
)
def test_layers_equal_pygs_with_a_count_as_a_repeated_edge(ours, stock):
    torch.manual_seed(0)
    counts = np.random.default_rng(0).choice(3, (6, 9), p=[0.6, 0.3, 0.1])
    counts[2] = 0
    for parameter in stock.parameters():
        torch.nn.init.normal_(parameter)
    ours.load_state_dict(stock.state_dict())
    edges = Csr.from_scipy(csr_array(counts))
    edge_index = torch.stack([edges.col, edges.row]).repeat_interleave(edges.values.long(), 1)
    x = torch.randn(9, 8, requires_grad=True), torch.randn(6, 8, requires_grad=True)
    results = (
        ours(x, Block(edges, torch.arange(9), lambda: torch.ones(9), edges.row_sums)),
        stock(x, edge_index),
    )
    gradients = [
        torch.autograd.grad(result.sin().sum(), [*x, *layer.parameters()])
        for result, layer in zip(results, (ours, stock), strict=True)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("structure", ["m", "sm", "stm", "stml"])
def test_a_batchs_own_members_do_not_reach_its_scores(small_teams, structure):
    batch, rows = torch.arange(40), np.arange(len(small_teams))
    rows[:40] = rows[40:80]
    config = Sage.Config(name="sage", size=8, layers=2, structure=structure, skill_dropout=0)
    scores = []
    for teams in (small_teams, replace(small_teams, members=small_teams.members[rows])):
        torch.manual_seed(0)
        network = Sage(config, teams, CPU).eval()
        scores.append(
            [
                network(each).scores.against(torch.arange(teams.num_experts))
                for each in (batch, batch + 100)
            ]
        )
    torch.testing.assert_close(scores[0][0], scores[1][0])
    assert not torch.allclose(scores[0][1], scores[1][1], atol=1e-3)


@pytest.mark.parametrize("name", HEADS)
def test_a_head_scores_pairs_as_it_scores_all(name):
    head, requests, experts = HEADS.load(name)(8), torch.randn(5, 8), torch.randn(5, 8)
    torch.testing.assert_close(head(requests, experts).diagonal(), head.pairs(requests, experts))


def test_skip_gram_loss_equals_a_loop_over_pairs():
    torch.manual_seed(0)
    visited, noise, places = (
        torch.randn(3, 5, 4, requires_grad=True),
        torch.randn(7, 4),
        [0, 2, 4, 1, 3],
    )
    present = torch.rand(3, 5) < 0.8
    terms = [
        -(walk[i] @ walk[j]).sigmoid().log() - 5 * (-noise @ walk[i]).sigmoid().log().mean()
        for walk, real in zip(visited, present, strict=True)
        for i in range(5)
        for j in range(5)
        if real[i] and real[j] and 0 < abs(places[i] - places[j]) <= 2
    ]
    loss = skip_gram_loss(visited, torch.tensor(places), present, noise, window=2, negatives=5)
    expected = torch.stack(terms).mean()
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, visited) for each in (loss, expected)))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("sage", {"model.head": "mlp", "loss.name": "bce", "loss.sampler": "unigram"}),
        ("sage", {"model.structure": "sm", "loss.name": "bpr", "loss.sampler": "batch_unigram"}),
        ("gat", {"model.structure": "stml", "model.layers": 2, "model.heads": 2}),
        ("gat", {"model.structure": "m", "model.head": "mlp", "loss.shared_negatives": 20}),
        ("metapath2vec", {"model.structure": "stml", "model.head": "mlp"}),
        ("metapath2vec", {"model.structure": "sm", "model.finetune": True}),
        ("metapath2vec", {"model.structure": "m"}),
    ],
)
def test_other_heads_losses_and_graphs_learn(model, settings, train_quickly):
    results = train_quickly(
        model, settings={"train.epochs": 4, "train.learning_rate": 0.02, **settings}
    ).metrics
    assert results["test"]["ndcg@10"] > 2 * results["baselines"]["popularity"]["test"]["ndcg@10"]
