"""A text that names no department still reaches the people of the one that its near teams had."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from scipy.sparse import csr_array

import gnnteam
from gnnteam.errors import ConfigError
from gnnteam.models.evidence.weighing import JointWeights, weigh_fields
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.cutting import cut_subgraphs
from gnnteam.models.path.index import PathIndex
from gnnteam.models.requests import Requests
from gnnteam.training.config.files import load_config

CONTEXT = ("floor", "department")


def teams_of(texts, departments, members, **columns):
    table = {
        "id": [str(row) for row in range(len(texts))],
        "skills": [["work"]] * len(texts),
        "members": members,
        "text": texts,
        "floor": [str(row % 2) for row in range(len(texts))],
        "department": departments,
    }
    return gnnteam.Teams.from_tables(pa.table(table | columns)).with_context(CONTEXT)


def counted(text, share=0.6, **context):
    """Everyone's chance by plain counting."""
    teams = teams_of(
        ["disk quota", "volume snapshot", "packet filter"],
        ["storage", "storage", "network"],
        [["ann"], ["bob"], ["cy"]],
    )
    joint = JointWeights(1, 1, 4, 2, implied_column=1, implied_share=share)
    config = PathConfig(name="path", joint=joint).suited_to(teams)
    index = PathIndex(teams, np.zeros(3, np.float32), config, torch.device("cpu"))
    given = {name: pa.array([value]) for name, value in context.items()}
    blank = Requests.of_skills(csr_array((1, 1), dtype=np.float32), teams.num_experts)
    graph = cut_subgraphs(index, replace(blank, texts=pa.array([text]), context=given), config)
    names = teams.expert_vocabulary.names(graph.experts[0].numpy())
    return dict(zip(names, graph.evidence[0].tolist(), strict=True))


def test_the_implied_department_gets_votes_as_far_as_the_nearest_team_is_off():
    assert counted("disk", share=0) == pytest.approx({"ann": 0.98, "bob": 0, "cy": 0})
    # "disk" meets one of two words, and not their pair, which weighs half: a cosine of 2/3.
    assert counted("disk") == pytest.approx({"ann": 0.9, "bob": 0.1, "cy": 0}, abs=1e-4)


def test_nothing_is_implied_beside_an_exact_match_a_given_value_or_no_near_team():
    for text, context in [("disk quota", {}), ("disk", {"department": "network"}), ("tea", {})]:
        assert counted(text, **context) == pytest.approx(counted(text, 0, **context), abs=1e-6)
    assert counted("disk", floor="0")["bob"] > counted("disk", 0, floor="0")["bob"]


def test_the_column_that_tells_more_than_the_text_is_implied():
    rng = np.random.default_rng(0)
    departments, topics, people = rng.integers([20, 8, 8], size=(600, 3)).T
    texts = [f"topic{d}x{t} topic{d}y{t}" for d, t in zip(departments, topics, strict=True)]
    texts = [f"{text} item{row}" for row, text in enumerate(texts)]
    members = [[f"{d}-{person}"] for d, person in zip(departments, people, strict=True)]
    teams = teams_of(texts, departments.astype(str), members, year=2020 + np.arange(600) // 100)
    joint = weigh_fields(teams, True, CONTEXT)
    assert joint.implied_column == 1
    assert joint.implied_share > 0
    assert weigh_fields(teams, True, ()).implied_share == 0


def test_stored_weights_imply_nothing_and_a_share_is_bounded():
    assert PathConfig(name="path", joint=[1, 2, 5, 3]).joint.implied_share == 0
    with pytest.raises(ConfigError, match="joint"):
        load_config(None, {"model.joint": [1, 2, 5, 3, 0, 1.5]})


def test_an_empty_column_implies_nothing():
    teams = teams_of(["disk quota", "disk image"], pa.nulls(2, pa.string()), [["ann"], ["bob"]])
    assert weigh_fields(teams, True, ("department",)).implied_share == 0
