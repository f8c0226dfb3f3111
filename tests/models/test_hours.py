"""A seat of very few hours counts for little in what the vector models learn."""

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.graph.neighbours import Neighbours
from gnnteam.graph.structures import MEMBERSHIP


@pytest.fixture(scope="module")
def teams():
    """Each skill has five people, of whom a team takes two. The boss signs all teams off."""
    rng = np.random.default_rng(0)
    skills = rng.integers(6, size=240)
    table = {
        "id": [f"t{n}" for n in range(len(skills))],
        "skills": [[f"s{s}"] for s in skills],
        "members": [[*(f"p{s}-{n}" for n in rng.choice(5, 2, False)), "boss"] for s in skills],
        "hours": [[400, 400, 2]] * len(skills),
    }
    return gnnteam.Teams.from_tables(pa.table(table))


@pytest.mark.parametrize(
    ("model", "loss"),
    [("sage", "softmax"), ("gat", "bpr"), ("metapath2vec", "softmax"), ("fnn", "softmax")],
)
def test_the_exported_vectors_put_those_who_work_before_who_signs_off(
    model, loss, teams, train_quickly, tmp_path
):
    settings = {"loss": loss, "train.epochs": 8, "train.patience": 8, "train.learning_rate": 0.02}
    run = train_quickly(model, teams, settings)
    scorer = run.scorer
    embeddings, boss = scorer.embeddings(), scorer.teams.expert_vocabulary.find(["boss"])[0]
    requests = gnnteam.Requests.of_teams(scorer.teams, scorer.teams)
    products = embeddings.encode(requests) @ embeddings.experts.T
    assert (products > products[:, [boss]]).sum(1).min() >= 4


@pytest.mark.parametrize("structure", ["m", "sm", "stm"])
def test_hiding_teams_leaves_the_edges_of_the_others(structure, teams):
    def edges(some, hidden):
        neighbours = Neighbours.of(gnnteam.build_graph(some, structure), some, torch.device("cpu"))
        source = {"m": "expert", "sm": "skill", "stm": "team"}[structure]
        return neighbours.hiding(hidden).visible((source, "to", "expert")).to_dense()

    left = edges(teams, torch.arange(200, 240))
    expected = edges(teams.take(np.arange(200)), torch.arange(0))
    torch.testing.assert_close(left[:, : expected.shape[1]], expected)
    assert not left[:, expected.shape[1] :].any()


def test_a_sign_off_is_a_light_edge(teams):
    weights = gnnteam.build_graph(teams)[MEMBERSHIP].edge_weight
    assert weights.unique().tolist() == pytest.approx([2 / 100, 1])
