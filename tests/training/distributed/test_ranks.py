"""Two CPU processes stand in for two GPUs."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter

import pyarrow.parquet as pq
import pytest

import gnnteam
from gnnteam.devices import choose_devices
from gnnteam.errors import DataError, DeviceError
from gnnteam.ranks import Rank

# Trains as a user's script would, and notes what this rank saw and wrote.
SCRIPT = """
import json, os, sys
import gnnteam
from gnnteam.evaluation import rankings
from gnnteam.training.lightning.module import TeamModule

home, notes = sys.argv[1], {"sums": [], "rows": [], "ranked": [], "written": []}
step, encode_requests = TeamModule.training_step, rankings.encode_requests

def watched_step(self, batch):
    notes["sums"].append(sum(t.double().sum().item() for t in self.state_dict().values()))
    notes["rows"].append(self.network.rows_of(batch).tolist())
    return step(self, batch)

def watched_summarise(scorer, requests):
    notes["ranked"].append(len(requests))
    return encode_requests(scorer, requests)

def watch_files(event, arguments):
    if event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        notes["written"] += [str(arguments[0])] * (f"{home}/run" in str(arguments[0]))

TeamModule.training_step, rankings.encode_requests = watched_step, watched_summarise
sys.addaudithook(watch_files)
teams = gnnteam.generate(602, skills=80, experts=150, seed=1)
gnnteam.train(teams, split="temporal:2023", out=f"{home}/run", settings=json.loads(sys.argv[2]))
with open(f"{home}/{os.environ.get('RANK') or os.environ['SLURM_PROCID']}.json", "w") as file:
    json.dump(notes, file)
"""


def cluster_variables(launcher, rank):
    if launcher == "torchrun":
        return {"TORCHELASTIC_RUN_ID": "x", "RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2}
    tasks = {"SLURM_NTASKS": 2, "SLURM_STEP_NUM_TASKS": 2, "SLURM_NTASKS_PER_NODE": 2}
    return tasks | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank}


@pytest.mark.parametrize(
    ("launcher", "model", "more"),
    [
        ("torchrun", "path", {"fairness.target_gap": 0.1, "train.epochs": 2}),
        ("srun", "gat", {"stream.snapshots": 2, "model.sparse_from": 1}),
    ],
)
def test_ranks_stay_in_step_share_the_test_teams_and_one_writes(
    launcher, model, more, quick_settings, tmp_path
):
    settings = quick_settings(model) | {"model": model, "train.checkpoint_seconds": 0} | more
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free.getsockname()[1]}
    meeting |= {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", SCRIPT, tmp_path, json.dumps(settings)],
            env=os.environ
            | {k: str(v) for k, v in (meeting | cluster_variables(launcher, rank)).items()},
        )
        for rank in range(2)
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert first["sums"] == second["sums"]
    assert len(set(first["sums"])) > 40
    assert not set(first["rows"][0]) & set(second["rows"][0])
    assert first["written"]
    assert not second["written"]

    run = gnnteam.open_run(tmp_path / "run")
    tested = run.metrics["teams"]["test"]
    assert tested % 2 == 1  # A sampler that pads would count one twice.
    assert first["ranked"][0] + second["ranked"][0] == tested
    ids = Counter(pq.read_table(run.path / "per_team.parquet")["id"].to_pylist())
    assert ids == Counter(run.test_teams.columns["id"].to_pylist())
    assert run.evaluate().results["test"] == pytest.approx(run.metrics["test"], abs=1e-4)


def test_a_list_of_devices_starts_its_own_processes(train_quickly, shared_run):
    run = train_quickly("metapath2vec", gpu="cpu,cpu", settings={"model.sparse_from": 1})
    assert run.manifest.processes == 2
    alone = shared_run("metapath2vec").metrics["test"]["ndcg@10"]
    assert run.metrics["test"]["ndcg@10"] == pytest.approx(alone, abs=0.06)


def test_a_workers_error_reaches_the_caller(train_quickly):
    with pytest.raises(DataError, match="has no team in 1900"):
        train_quickly("sage", gpu="cpu,cpu", split="temporal:1900")


@pytest.mark.parametrize("gpu", ["0,0", "0,cpu", "0,", "a,b"])
def test_a_bad_list_of_devices_is_refused(gpu):
    with pytest.raises(DeviceError, match="distinct GPU indexes"):
        choose_devices(gpu)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_shares_cover_each_row_once(count):
    for rows in range(20):
        shares = [range(rows)[Rank(index, count).share(rows)] for index in range(count)]
        assert [row for share in shares for row in share] == list(range(rows))
