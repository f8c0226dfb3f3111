import sys

import click
import numpy as np
import pytest

import gnnteam
from experiments.peers.__main__ import race_row, seconds_to
from experiments.peers.peer import PECOS, Attempt, Peer
from gnnteam.evaluation.held_out import HeldOut

NEAREST_TEAM = """
import sys
from pathlib import Path
import numpy as np
from scipy.sparse import load_npz
folder = Path(sys.argv[1])
names = "features", "members", "requests"
features, members, requests = (load_npz(folder / f"{name}.npz").toarray() for name in names)
np.save(folder / "top.npy", np.argsort(-members[(requests @ features.T).argmax(1)])[:, :10])
print('{"train_seconds": 2, "answer_seconds": 0.5}')
"""


@pytest.fixture(scope="module")
def own_teams():
    teams = gnnteam.generate(100, seed=1)
    return HeldOut.of(teams, teams, dated=False)


def attempt(seconds, ndcg):
    return Attempt(seconds, 1, {"ndcg@10": np.array([ndcg])})


def test_a_peer_that_copies_the_nearest_team_finds_the_teams_that_it_was_given(own_teams, tmp_path):
    (tmp_path / "nearest.py").write_text(NEAREST_TEAM)
    python = tmp_path / "env/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    made = Peer("env", str(tmp_path / "nearest.py")).attempt(own_teams, tmp_path)
    assert made.ndcg > 0.95
    assert (made.train_seconds, made.requests_per_second) == (2, 200)


def test_a_missing_environment_says_how_to_make_it(own_teams, tmp_path):
    with pytest.raises(click.ClickException, match=r"install\.sh"):
        PECOS.attempt(own_teams, tmp_path)


def test_a_race_is_to_the_best_score_that_both_reach():
    ours = [attempt(1, 0.2), attempt(4, 0.4)]
    assert seconds_to(0.1, ours) == pytest.approx(1)
    assert seconds_to(0.5, ours) is None
    row = race_row("ours", "peer", {"ours": ours, "peer": [attempt(6, 0.3)]})
    assert row[2:] == ["30.0", "2.0", "6.0", "3.0x"]
