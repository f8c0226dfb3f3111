"""``TeamModule`` and ``TeamDataModule`` as Lightning's users know such things."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import (
    EarlyStopping,
    LearningRateMonitor,
    ModelCheckpoint,
    StochasticWeightAveraging,
)
from pytorch_lightning.loggers import CSVLogger

import gnnteam
from gnnteam.errors import ConfigError, DataError

SCORE = "valid/ndcg@10"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def data(small_teams):
    return gnnteam.TeamDataModule(small_teams)


def trainer(home, **options):
    quiet = {"enable_progress_bar": False, "accelerator": "cpu", "logger": False}
    return Trainer(default_root_dir=home, **quiet | options)


def logged(logger, key):
    with Path(logger.log_dir, "metrics.csv").open() as file:
        return [(int(row["step"]), float(row[key])) for row in csv.DictReader(file) if row.get(key)]


@pytest.mark.parametrize("model", ["sage", "path"])
def test_the_best_checkpoint_reloads_to_its_score_and_becomes_a_run(
    model, data, quick_settings, tmp_path, monkeypatch
):
    best, logger = ModelCheckpoint(monitor=SCORE, mode="max"), CSVLogger(tmp_path)
    callbacks = [best, EarlyStopping(SCORE, mode="max"), LearningRateMonitor()]
    module = gnnteam.TeamModule(data, model, settings=quick_settings(model))
    options = {"gradient_clip_val": 5, "precision": "bf16-mixed", "max_epochs": 2}
    trainer(tmp_path, callbacks=callbacks, logger=logger, **options).fit(module, datamodule=data)
    assert max(score for _, score in logged(logger, SCORE)) == best.best_model_score > 0.15
    assert len(logged(logger, "train/loss")) == 2

    monkeypatch.delattr("gnnteam.training.lightning.trainer.train_learner")  # Nothing is retrained.
    loaded = gnnteam.TeamModule.load_from_checkpoint(best.best_model_path, data=data)
    judge = trainer(tmp_path, precision="bf16-mixed")
    assert judge.validate(loaded, data, verbose=False) == [{SCORE: best.best_model_score}]
    [tested] = judge.test(loaded, data, verbose=False)
    monkeypatch.undo()
    run = loaded.to_run(tmp_path / "run")
    assert run.metrics["valid"]["ndcg@10"] == pytest.approx(best.best_model_score.item(), abs=0.01)
    assert 0.15 < tested["test/ndcg@10"] < run.metrics["test"]["ndcg@10"] + 0.02  # It is refitted.
    assert len(run.teams) == 600


def test_an_own_trainer_learns_what_train_does(data, shared_run, quick_settings, tmp_path):
    settings = quick_settings("sage") | {"train.precision": "32-true"}
    module = gnnteam.TeamModule(data, "sage", settings=settings)
    trainer(tmp_path, max_epochs=2).fit(module, data)
    run = gnnteam.train(
        data.split_data.teams, model="sage", settings=settings, out=tmp_path / "run"
    )
    assert [point["loss"] for point in module.curve] == [p["loss"] for p in run.manifest.curve]


def test_a_checkpoint_resumes_and_refuses_other_teams(data, small_teams, quick_settings, tmp_path):
    def module():
        return gnnteam.TeamModule(data, "sage", settings=quick_settings("sage"))

    unbroken, resumed = module(), module()
    every = ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)
    trainer(tmp_path, max_epochs=3, callbacks=[every]).fit(unbroken, data)
    trainer(tmp_path, max_epochs=3).fit(resumed, data, ckpt_path=tmp_path / "epoch=0.ckpt")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    other = gnnteam.TeamDataModule(small_teams, split="random")
    with pytest.raises(DataError, match="trained on other teams"):
        gnnteam.TeamModule.load_from_checkpoint(every.best_model_path, data=other)
    with pytest.raises(ConfigError, match="pass data="):
        gnnteam.TeamModule.load_from_checkpoint(every.best_model_path)


def test_train_takes_callbacks_and_a_logger(small_teams, quick_settings, data, tmp_path):
    class Epochs(Callback):
        def on_train_epoch_end(self, trainer, module):
            seen.append(module.network.config.name)

    seen, logger = [], CSVLogger(tmp_path)
    best = ModelCheckpoint(tmp_path / "best", monitor=SCORE, mode="max")
    callbacks = [Epochs(), best, EarlyStopping(SCORE, min_delta=1, patience=1, mode="max")]
    settings = quick_settings("path") | {"train.epochs": 5, "wandb.mode": "offline"}
    run = gnnteam.train(
        small_teams, settings=settings, out=tmp_path / "run", callbacks=callbacks, logger=logger
    )
    assert seen == ["path", "path"]
    assert not (run.path / "wandb").exists()
    assert logged(logger, "test/ndcg@10")[0][1] == run.metrics["test"]["ndcg@10"]
    steps = [step for step, _ in logged(logger, "encoder/train/loss")]
    assert len(steps) == 3  # Its epoch, and two refits.
    assert steps == sorted(set(steps))
    assert gnnteam.TeamModule.load_from_checkpoint(best.best_model_path, data=data).curve


def test_a_fair_stream_logs_its_losses_under_the_same_keys(small_teams, quick_settings, tmp_path):
    settings = quick_settings("sage") | {"model": "sage", "fairness.target_gap": 0.0}
    settings["model.votes"] = False  # With votes, a target gap needs no term.
    fair, streamed = CSVLogger(tmp_path, "fair"), CSVLogger(tmp_path, "streamed")
    run = gnnteam.train(small_teams, settings=settings, out=tmp_path / "a", logger=fair)
    (_, total), (_, model), (_, term) = (
        logged(fair, f"train/loss{part}")[0] for part in ("", "/model", "/fairness")
    )
    assert total == pytest.approx(model + term, abs=1e-4)
    assert logged(fair, "train/multiplier")[0][1] > 0
    assert len(logged(fair, "valid/gap")) >= len(run.manifest.curve)
    run = gnnteam.train(
        small_teams, "streaming", settings=settings, out=tmp_path / "b", logger=streamed
    )
    assert len(logged(streamed, "train/loss")) > len(run.manifest.snapshots)
    with pytest.raises(ConfigError, match="does not validate"):
        gnnteam.train(small_teams, "streaming", callbacks=[EarlyStopping(SCORE)])


SCRIPT = """
import sys, gnnteam
from pytorch_lightning import Trainer

data = gnnteam.TeamDataModule(gnnteam.generate(600, skills=80, experts=150, seed=1))
module = gnnteam.TeamModule(data, "sage", settings={"model.size": 32})
quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
trainer = Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=2, **quiet)
trainer.fit(module, data)
total = sum(p.sum().item() for p in module.parameters())
with open(f"{trainer.global_rank}.txt", "w") as file:
    file.write(f"{total} {module.curve[-1]['valid_ndcg@10']}")
"""


def test_lightning_launches_it_on_two_devices(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(SCRIPT)
    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=300)
    first, second = ((tmp_path / f"{rank}.txt").read_text() for rank in range(2))
    assert first == second
    assert float(first.split()[1]) > 0.15


def test_nothing_is_measured_or_written_that_is_not_what_it_seems(data, small_teams, tmp_path):
    module = gnnteam.TeamModule(data, "sage", settings={"model.size": 8, "train.epochs": 9})
    with pytest.raises(DataError, match="other training teams"):
        trainer(tmp_path).fit(module, gnnteam.TeamDataModule(small_teams, split="random"))
    with pytest.raises(ConfigError, match="seed decides the split"):
        gnnteam.TeamModule(data, "sage", settings={"seed": 7})
    with pytest.raises(ConfigError, match="untrained"):
        module.to_run(tmp_path / "run")
    fitting = trainer(tmp_path, max_epochs=1)
    fitting.fit(module, gnnteam.TeamDataModule(small_teams))
    [predictions] = fitting.predict(module, data)
    run = module.to_run(tmp_path / "run")
    assert "epochs: 1\n" in (run.path / "config.yaml").read_text()
    assert set(predictions["id"].to_pylist()) == set(run.test_teams.columns["id"].to_pylist())


def test_averaged_weights_are_the_ones_that_train_keeps(small_teams, quick_settings, tmp_path):
    class Averaging(StochasticWeightAveraging):
        def on_fit_end(self, trainer, module):
            kept.append(
                torch.equal(module.network.log_scale, self._average_model.network.log_scale)
            )

    kept, settings = [], quick_settings("sage") | {"train.epochs": 4}
    callbacks = [Averaging(0.01, swa_epoch_start=2, device=None)]
    gnnteam.train(small_teams, model="sage", settings=settings, callbacks=callbacks, out=tmp_path)
    assert kept == [True]
