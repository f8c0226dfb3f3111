"""The vector models' chances come true."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.models.calibration import scaled, tries_for
from gnnteam.models.registry import make_scorer
from gnnteam.models.towers.boldness import BOLDNESS
from gnnteam.recommend.query import Query
from gnnteam.recommend.recommender import Recommender


@pytest.fixture(scope="module")
def run(train_quickly):
    """Each skill has five people, of whom a team takes four: far surer than a softmax says."""
    rng = np.random.default_rng(0)
    skills = rng.integers(6, size=300)
    table = {
        "id": [f"t{n}" for n in range(len(skills))],
        "skills": [[f"s{s}"] for s in skills],
        "members": [[f"p{s}-{n}" for n in rng.choice(5, 4, replace=False)] for s in skills],
    }
    return train_quickly("sage", gnnteam.Teams.from_tables(pa.table(table)))


def test_a_top_ten_promises_the_members_that_it_finds(run):
    whole = run.metrics["shapes"]["everything"]
    assert whole["found"] == 4
    assert 0.85 < whole["promised"] / whole["found"] < 1.15
    assert [each.score for each in run.recommend(["s0"], k=5)] == pytest.approx([0.8] * 5, abs=0.15)


def test_a_run_stored_without_boldness_keeps_its_chances_and_the_order_is_the_same(run):
    weights = run.scorer.weights
    settings = {key: value for key, value in weights.settings.items() if key != BOLDNESS}
    plain = make_scorer(replace(weights, settings=settings), run.teams, run.device)
    before, after = Recommender(plain).chances(Query(skills=["s0"])), run.score(["s0"])
    assert before.sum() < 3
    assert (np.diff(after[np.argsort(before)]) >= 0).all()


def test_a_chosen_member_leaves_the_others_chances_as_they_were(run):
    assert run.recommend(["s0"], with_members=["p0-0"]) == run.recommend(["s0"], without=["p0-0"])


def test_tries_bring_each_row_to_its_total():
    chances = torch.tensor([[0.5, 0.5, 0], [0.9, 0.1, 0.01], [1e-9, 3e-9, 0]])
    totals = torch.tensor([1.5, 0.2, 0.004])
    tries = tries_for(chances, totals)
    assert float(tries[0]) == pytest.approx(2)
    torch.testing.assert_close(scaled(chances, tries).sum(1), totals)
