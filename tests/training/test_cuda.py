"""What a training step and a block of scores ask of a GPU. See ``tests/test_cuda.py``."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pytorch_lightning import Callback, Trainer

import gnnteam
from experiments.steps import count_steps
from gnnteam.errors import ConfigError
from gnnteam.models.ranking import encode_requests, rank, score_blocks
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.fitter import Fitter
from tests.quick import quick_settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

GPU = torch.device("cuda", 0)
SMALL = {"model.size": 16, "loss.shared_negatives": 30}
HALF = {"train.precision": "16-mixed"}
SPARSE = {"model.sparse_from": 1}
GRAPH = {"train.cuda_graph": True}
EXHAUSTIVE = pytest.mark.exhaustive


def fit(teams, model, settings, callbacks=()):
    config = load_config(None, {"model": model}, SMALL | {"train.epochs": 1} | settings)
    fitter = Fitter(GPU, 0, callbacks=callbacks)
    return config, fitter, fitter.fit(config, teams, None)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("sage", {}),
        ("sage", HALF | SPARSE | {"train.optimizer": "muon", "success": {}}),
        ("gat", HALF | {"model.layers": 2, "model.structure": "sm"}),
        ("gat", {"model.place": True, "loss.name": "weighted"}),
        ("metapath2vec", SPARSE),
    ],
)
def test_the_host_waits_for_nothing_in_a_step(small_teams, model, settings):
    places = count_steps(small_teams, model, SMALL | settings, steps=2).operations.places
    assert places["launches"]
    assert not places["syncs"] + places["copies"]


def test_the_host_waits_for_nothing_in_a_step_of_path(small_teams):
    places = count_steps(small_teams, "path", quick_settings("path"), steps=2).operations.places
    assert places["launches"]
    assert not places["syncs"] + places["copies"]


@pytest.mark.parametrize("model", ["gat", "path"])
def test_a_replayed_step_takes_few_launches(small_teams, model):
    """It could not have been captured with a sync in it."""
    counter = count_steps(small_teams, model, quick_settings(model) | HALF | GRAPH, steps=2)
    assert counter.per_step("launches") < 100
    assert counter.per_step("syncs") == counter.per_step("copies") == 0


def test_replayed_steps_learn_what_written_ones_do(small_teams):
    without_chance = {
        "model": {"skill_dropout": 0, "fan_out": None, "text": False},
        "loss.shared_negatives": None,
        "train.precision": "32-true",
    }
    written, replayed = (
        fit(small_teams, "sage", without_chance | SPARSE | each)[2].weights.tensors
        for each in ({}, GRAPH)
    )
    torch.testing.assert_close(replayed, written, atol=0.02, rtol=0.02)


def test_a_step_that_cannot_be_replayed_says_so(small_teams):
    with pytest.raises(ConfigError, match=r"cannot be captured.*train\.cuda_graph=false"):
        fit(small_teams, "sage", GRAPH | {"loss.name": "bce"})


class LossScales(Callback):
    def __init__(self):
        self.at_ends = []

    def on_train_start(self, trainer, module):
        self.at_ends.append(trainer.precision_plugin.scaler.get_scale())

    def on_after_backward(self, trainer, module):
        self.gradients = [each.grad for each in module.network.tables.values()]

    on_train_end = on_train_start


def test_a_refit_in_float16_goes_on_from_the_loss_scale_of_the_training(small_teams, monkeypatch):
    monkeypatch.setattr("gnnteam.training.lightning.trainer.FIRST_LOSS_SCALE", 2.0**24)
    scales, earlier = LossScales(), small_teams.take(np.arange(590))
    config, fitter, fitted = fit(earlier, "sage", HALF | SPARSE, [scales])
    joined = replace(fitter, callbacks=[scales]).join(config, fitted, small_teams, refit=True)
    first, settled, resumed, _ = scales.at_ends
    assert any(each.is_sparse for each in scales.gradients)
    assert first > settled == resumed
    assert all(tensor.isfinite().all() for tensor in joined.parameters.tensors.values())


@pytest.fixture
def growing(monkeypatch):
    """Settings of ``path`` under which a few hundred teams are enough for a larger batch."""
    monkeypatch.setattr("gnnteam.training.fitting.schedule.MIN_GROWN_STEPS_PER_EPOCH", 1)
    train = {"batch_size": 4, "gpu_batch_factor": 4, "max_epoch_teams": 16, "epochs": 2}
    return {f"train.{key}": value for key, value in (train | {"checkpoint_seconds": 0}).items()}


class FailsInSecondEpoch(Callback):
    def on_train_batch_start(self, trainer, *_):
        if trainer.current_epoch == 1:
            raise MemoryError


def batch_and_rate(run):
    train = load_config(run.path / "config.yaml").train
    return train.batch_size, train.learning_rate


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [("0", "cpu", (16, 0.02)), pytest.param("cpu", "0", (4, 0.01), marks=EXHAUSTIVE)],
)
def test_a_run_resumes_on_another_device_with_the_batch_that_it_began_with(
    first, then, expected, growing, train_quickly, tmp_path
):
    given = {"settings": growing, "out": tmp_path}
    with pytest.raises(MemoryError):
        train_quickly("path", gpu=first, callbacks=FailsInSecondEpoch(), **given)
    assert batch_and_rate(train_quickly("path", gpu=then, **given)) == pytest.approx(expected)


def test_the_run_of_ones_own_trainer_records_the_batch_that_it_took(growing, small_teams, tmp_path):
    data = gnnteam.TeamDataModule(small_teams)
    module = gnnteam.TeamModule(data, "path", settings=quick_settings("path") | growing)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    Trainer(accelerator="cuda", devices=1, max_epochs=1, **quiet).fit(module, datamodule=data)
    assert batch_and_rate(module.to_run(tmp_path)) == (4, 0.01)


def test_blocks_of_scores_shrink_to_the_free_memory(shared_run, monkeypatch):
    run = gnnteam.open_run(shared_run("knn").path)
    scorer = make_scorer(run.scorer.weights, run.teams, GPU)
    requests = Requests.of_skills(run.teams.skills[:40], run.teams.num_experts)
    expected = rank(scorer, requests, 5)
    monkeypatch.setattr("gnnteam.models.ranking.free_bytes", lambda _: 2**19)
    blocks = [scores for _, scores in score_blocks(scorer, encode_requests(scorer, requests))]
    assert len(blocks) > 1
    np.testing.assert_allclose(rank(scorer, requests, 5)[1], expected[1], rtol=1e-4)
