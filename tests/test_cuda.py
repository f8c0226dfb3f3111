"""What needs a GPU. ``make gpu-check`` runs this file on a real one.

``test_stand_in_gpu.py`` runs it on the stand-in, but for the cases marked ``exhaustive``.
"""

import numpy as np
import pytest
import torch

import gnnteam
from experiments.operations import OperationCounter
from gnnteam.errors import DeviceError
from gnnteam.graph import csr
from gnnteam.graph.aggregate import aggregate
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.set_search import PrunedSearch
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.registry import MODELS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

THE_FOUR = ["path", "sage", "gat", "metapath2vec"]
EVERYTHING = {
    "stream.snapshots": 2,
    "fairness.target_gap": 0.1,
    "success.failure_weight": 0.3,
    "model.place": True,
}


def cases(values, always):
    """Parameters, of which all but those in ``always`` are exhaustive."""
    marks = {True: (), False: pytest.mark.exhaustive}
    return [pytest.param(value, marks=marks[value in always]) for value in values]


@pytest.mark.parametrize("model", cases(MODELS, always=["path", "gat", "metapath2vec", "knn"]))
def test_a_model_trains_as_well_as_on_the_cpu_and_serves_on_both(model, train_quickly, shared_run):
    run = train_quickly(model, gpu="0")
    assert run.manifest.device.startswith("cuda:0")
    ndcg = run.metrics["test"]["ndcg@10"]
    assert ndcg == pytest.approx(shared_run(model).metrics["test"]["ndcg@10"], abs=0.08)
    assert run.evaluate().results["test"]["ndcg@10"] == pytest.approx(ndcg, abs=0.01)
    skills = run.teams.skill_vocabulary.ids[:3]
    on_gpu = gnnteam.open_run(run.path, device="cuda:0")
    np.testing.assert_allclose(on_gpu.score(skills), run.score(skills), atol=5e-3)


@pytest.mark.parametrize("model", cases(THE_FOUR, always=["path"]))
def test_float16_for_older_gpus_stays_finite(model, train_quickly):
    run = train_quickly(model, gpu="0", settings={"train.precision": "16-mixed"})
    assert np.isfinite([point["loss"] for point in run.manifest.curve]).all()


def test_kernels_agree_with_the_cpu(small_teams, monkeypatch):
    monkeypatch.setattr(csr, "LONGEST_BAG", 7)
    results = []
    for device in ("cpu", "cuda"):
        torch.manual_seed(0)
        edges = Csr.from_scipy(small_teams.skills, device)
        x = torch.randn(small_teams.num_skills, 16).to(device).requires_grad_()
        weights = edges.values.clone().requires_grad_()
        total = aggregate(edges, x, weights)
        ranked = top_k(torch.randint(50, (4, 9000)).float().to(device), 10)
        results.append([total, *torch.autograd.grad(total.sin().sum(), (x, weights)), *ranked])
    torch.testing.assert_close(*results, check_device=False, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("precision", cases(["auto", "16-mixed"], always=["16-mixed"]))
@pytest.mark.parametrize("model", cases(THE_FOUR, always=["sage"]))
def test_a_fair_placed_stream_trains_updates_and_answers(
    model, precision, train_quickly, small_teams
):
    earlier = small_teams.take(np.flatnonzero(small_teams.years < 2024))
    run = train_quickly(model, earlier, EVERYTHING | {"train.precision": precision}, gpu="0")
    assert run.metrics["test"]["ndcg@10"] > 0.1
    gnnteam.update(run.path, small_teams, train=True, gpu="0")
    on_cpu, on_gpu = (gnnteam.open_run(run.path, device=each) for each in ("cpu", "cuda:0"))
    np.testing.assert_allclose(on_gpu.score(["python"]), on_cpu.score(["python"]), atol=5e-3)
    request = {"location": "Tokyo", "where": {"regions": "London"}, "fairness": "det_greedy"}
    assert len(on_gpu.recommend(["python"], 3, explain=model == "path", **request)) == 3
    assert on_gpu.audit(methods=["det_const_sort"])["audits"][1]["gap"] < 0.11
    older = gnnteam.open_run(run.path, device="cuda:0", snapshot="2022")
    assert older.export(run.path / "older")["snapshot"] == "2022"


@pytest.mark.exhaustive
@pytest.mark.parametrize("rebalance", ["resample", "reweight"])
def test_vivafemme_and_rebalancing_train(rebalance, train_quickly):
    fairness = {"groups": "gender", "term": "vivafemme", "weight": 0.01, "rebalance": rebalance}
    run = train_quickly("sage", settings={"fairness": fairness}, gpu="0")
    assert run.metrics["test"]["ndcg@10"] > 0.1


def test_the_search_of_a_large_history_agrees_with_the_cpu(small_teams):
    skills, found = small_teams.skills, []
    for device in map(torch.device, ("cpu", "cuda")):
        search = PrunedSearch(skills, np.linspace(1, 2, len(small_teams)), device)
        found.append(search(Csr.from_scipy(skills[:20], device)).best(5)[0])
    torch.testing.assert_close(*found, check_device=False)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
@pytest.mark.parametrize("model", THE_FOUR)
def test_two_gpus_train_as_well_as_one(model, train_quickly):
    one, two = (train_quickly(model, settings=EVERYTHING, gpu=gpu) for gpu in ("1", "0,1"))
    assert two.manifest.processes == 2
    assert two.metrics["teams"] == one.metrics["teams"]
    ndcg = two.metrics["test"]["ndcg@10"]
    assert ndcg == pytest.approx(one.metrics["test"]["ndcg@10"], abs=0.08)
    assert two.evaluate().results["test"]["ndcg@10"] == pytest.approx(ndcg, abs=0.01)


def test_a_wrong_index_is_an_error(train_quickly):
    with pytest.raises(DeviceError, match="there is no GPU 99"):
        train_quickly("knn", gpu="99")


@torch.inference_mode()
def test_inference_mode_works():
    numbers = torch.arange(3).to("cuda").float().reshape(1, 3)
    assert numbers.is_cuda
    assert (numbers @ numbers.T).item() == 5


def test_the_host_and_the_gpu_do_not_mix():
    on_gpu = torch.ones(3, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        on_gpu + torch.ones(3)
    with pytest.raises((TypeError, RuntimeError)):
        on_gpu.numpy()


@pytest.mark.parametrize(
    ("kind", "work"),
    [
        ("launches", lambda x: x.view(1, -1) + 1),
        ("launches", lambda x: x[x]),
        ("launches", lambda x: torch.repeat_interleave(x, output_size=3)),
        ("syncs", torch.repeat_interleave),
        ("syncs", lambda x: x[0].item()),
        ("syncs", lambda x: x.tolist()),
        ("syncs", lambda x: x[x > 0]),
        ("syncs", torch.nonzero),
        ("syncs", torch.unique),
        ("syncs", torch.bincount),
        ("copies", lambda x: x.new_tensor([1, 2])),
        ("copies", lambda x: x[torch.tensor([0, 1])]),
    ],
)
def test_the_counter_tells_launches_syncs_and_copies_apart(kind, work):
    numbers = torch.arange(3, device="cuda")
    with OperationCounter() as counter:
        work(numbers)
    counts = {name: places.total() for name, places in counter.places.items()}
    assert counts[kind] == 1
    assert counts["syncs"] + counts["copies"] == (kind != "launches")
