"""Features reach the encoders, help where the answer is planted in them, and stay with a run."""

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.data.features import NODE_TYPES, add_vectors, node_ids
from gnnteam.errors import DataError
from gnnteam.models.registry import MODELS

FIELDS, PER_FIELD, NEWCOMERS = 6, 12, 2
CPU = torch.device("cpu")


def planted():
    """A team draws on one field's skills and experts. Each field's last two were on no team."""
    rng, rows = np.random.default_rng(0), []
    for number in range(600):
        field = number % FIELDS
        skills, members = (rng.choice(PER_FIELD - NEWCOMERS, 2, replace=False) for _ in range(2))
        rows.append(
            {
                "id": f"t{number}",
                "skills": [f"s{field}-{each}" for each in skills],
                "members": [f"e{field}-{each}" for each in members],
            }
        )
    names = [f"{field}-{each}" for field in range(FIELDS) for each in range(PER_FIELD)]
    vectors = np.eye(FIELDS).repeat(PER_FIELD, 0) + rng.normal(0, 0.1, (len(names), FIELDS))
    experts = {"id": [f"e{name}" for name in names]}
    # As large as salaries, which half precision cannot hold.
    experts |= {f"c{field}": 1e5 * (vectors[:, field] + 3) for field in range(FIELDS)}
    return gnnteam.Teams.from_tables(pa.Table.from_pylist(rows), pa.table(experts)), names, vectors


TEAMS, NAMES, VECTORS = planted()
WITH_VECTORS = add_vectors(TEAMS, "expert", VECTORS, [f"e{name}" for name in NAMES])
COLUMNS = [f"c{field}" for field in range(FIELDS)]


def fields_found(run, skill):
    """The share of the first twelve places that go to the field, with one skill asked of each."""
    lists = [run.recommend([f"s{field}-{skill}"], PER_FIELD) for field in range(FIELDS)]
    return np.mean([[e.expert[1] == str(field) for e in each] for field, each in enumerate(lists)])


@pytest.mark.parametrize(
    ("model", "teams", "settings", "finds_newcomers"),
    [
        ("sage", TEAMS, {}, False),  # No column is a feature unasked.
        ("sage", TEAMS, {"model.features": "; ".join(COLUMNS)}, True),
        ("gat", WITH_VECTORS, {"model.votes": False}, True),
        ("metapath2vec", WITH_VECTORS, {"model.votes": False}, True),
    ],
)
def test_features_find_experts_who_were_on_no_team(
    model, teams, settings, finds_newcomers, train_quickly
):
    run = train_quickly(model, teams, settings, split="none")
    assert fields_found(run, 0) == pytest.approx(1 if finds_newcomers else 10 / 12, abs=0.02)


def test_features_find_most_newcomers_where_past_teams_vote(train_quickly):
    # No team votes for a newcomer, so a stray vote from another field can take a last place.
    run = train_quickly("metapath2vec", WITH_VECTORS, split="none")
    assert fields_found(run, 0) > 11 / 12


def test_vectors_outlast_their_file_and_serve_nodes_that_join_later(train_quickly):
    teams = add_vectors(WITH_VECTORS, "skill", VECTORS, [f"s{name}" for name in NAMES])
    path = train_quickly("sage", teams, split="none").path
    # The new skills are on no team, only declared. Their vectors came with the training data.
    table = {
        "id": ["zed", "away"],
        "vector": [VECTORS[0].tolist(), None],
        "skills": [None, [f"s{field}-11" for field in range(FIELDS)]],
        "available": [True, False],
    }
    new = gnnteam.Teams.from_tables(TEAMS.to_table()[:0], pa.table(table))
    gnnteam.update(path, new)
    run = gnnteam.open_run(path)
    assert "zed" in [each.expert for each in run.recommend(["s0-0"], PER_FIELD + 1)]
    assert fields_found(run, 11) > 0.9


def with_every_kind_of_vector(teams):
    rng = np.random.default_rng(0)
    for node_type in NODE_TYPES:
        ids = node_ids(teams, node_type).ids[::2]
        teams = add_vectors(teams, node_type, rng.normal(size=(len(ids), 3)), ids)
    return teams


@pytest.mark.parametrize(
    ("model", "settings", "used"),
    [
        ("sage", {"structure": "stml"}, NODE_TYPES),
        ("han", {}, ("skill", "expert", "team")),
        ("gin", {"structure": "m"}, ("skill", "expert")),
        ("lightgcn", {"vectors": "team"}, ("team",)),
        ("node2vec", {"place": True}, ("skill", "expert", "location")),
    ],
)
def test_each_usable_kind_of_vector_reaches_the_scores(model, settings, used, small_teams, caplog):
    teams, kind = with_every_kind_of_vector(small_teams), MODELS.load(model)
    network = kind(kind.Config(name=model, size=8, **settings).suited_to(teams), teams, CPU)
    assert set(network.graph.x_dict) == set(used)
    network(torch.arange(50)).scores.against(torch.arange(60)).sin().sum().backward()
    assert all(network.features[f"{name}_x"].weight.grad.any() for name in used)
    assert ("are not used" in caplog.text) == (len(used) < 4 and "vectors" not in settings)


def test_a_stream_carries_features_through_its_snapshots(train_quickly, small_teams):
    teams = with_every_kind_of_vector(small_teams)
    run = train_quickly("sage", teams, {"stream.snapshots": 2, "model.structure": "stml"})
    popularity = run.metrics["baselines"]["popularity"]["test"]["ndcg@10"]
    assert run.metrics["test"]["ndcg@10"] > 2 * popularity


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.features": ["c9"]}, "no column 'c9'.*columns of numbers are 'c0'"),
        ({"model.vectors": ["skill"]}, "--vectors skill=FILE"),
    ],
)
def test_features_that_the_data_lacks_are_refused(settings, message, train_quickly):
    with pytest.raises(DataError, match=message):
        train_quickly("sage", TEAMS, settings)
