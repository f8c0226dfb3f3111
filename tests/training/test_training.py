import json
import logging
import shutil

import numpy as np
import pytest
import torch
from pytorch_lightning.utilities.exceptions import SIGTERMException

import gnnteam
from gnnteam.data.splits import split_teams
from gnnteam.errors import DataError, DeviceError, GnnteamError, RunError
from gnnteam.evaluation.comparison import compare
from gnnteam.evaluation.rankings import mean_ndcg
from gnnteam.models.registry import make_scorer
from gnnteam.store.locks import locked
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.lightning.base_module import mean_losses
from gnnteam.training.lightning.module import TeamModule
from gnnteam.training.split_data import SplitData

CPU = torch.device("cpu")


def interrupt_at(monkeypatch, step, error=MemoryError):
    """Fail at a training step, and return the list that counts them."""
    steps, original = [], TeamModule.training_step

    def training_step(self, batch):
        steps.append(1)
        if len(steps) == step:
            raise error
        return original(self, batch)

    monkeypatch.setattr(TeamModule, "training_step", training_step)
    return steps


@pytest.mark.parametrize("model", ["sage", "metapath2vec", "path"])
def test_an_interrupted_run_resumes_to_the_same_result(model, train_quickly, tmp_path, monkeypatch):
    settings = {"train.epochs": 3, "train.checkpoint_seconds": 0}
    steps = interrupt_at(monkeypatch, None)
    unbroken = train_quickly(model, settings=settings)
    total = len(steps)
    monkeypatch.undo()
    steps = interrupt_at(monkeypatch, 50)
    with pytest.raises(MemoryError):
        train_quickly(model, settings=settings, out=tmp_path)
    with pytest.raises(RunError, match="unfinished; continue it: gnnteam train --resume"):
        gnnteam.open_run(tmp_path)
    with pytest.raises(RunError, match="other data or settings"):
        train_quickly(model, settings=settings, out=tmp_path, seed=1)
    resumed = train_quickly(model, settings=settings, out=tmp_path)
    assert len(steps) - 50 < total - 19  # At least an epoch was not done again.
    assert resumed.metrics == unbroken.metrics
    for name in ("predictions.parquet", "serving/weights.safetensors"):
        assert (resumed.path / name).read_bytes() == (unbroken.path / name).read_bytes()
    assert not (tmp_path / "unfinished").exists()


@pytest.mark.parametrize(
    ("error", "expected"), [(KeyboardInterrupt, "KeyboardInterrupt()"), (SIGTERMException, "(143)")]
)
def test_a_stop_is_no_success_and_says_how_to_go_on(
    error, expected, train_quickly, tmp_path, monkeypatch, caplog
):
    interrupt_at(monkeypatch, 2, error)
    with (
        caplog.at_level(logging.INFO, "gnnteam"),
        pytest.raises((KeyboardInterrupt, SystemExit)) as stop,
    ):
        train_quickly("sage", out=tmp_path / "my run")
    assert repr(stop.value).endswith(expected)
    assert f"gnnteam train --resume '{tmp_path / 'my run'}'" in caplog.text


def test_a_full_gpu_is_an_error_with_the_remedy(train_quickly, monkeypatch):
    interrupt_at(monkeypatch, 1, torch.OutOfMemoryError)
    with pytest.raises(DeviceError, match=r"ran out of memory.*train\.batch_size"):
        train_quickly("sage")


def test_a_step_that_overflows_is_left_out_of_the_curve():
    steps = [{"loss": loss} for loss in torch.tensor([1, torch.inf, 3, torch.nan])]
    assert mean_losses(steps) == {"loss": 2}
    with pytest.raises(GnnteamError, match="diverged"):
        mean_losses(steps[3:])


def test_early_stopping_ends_on_the_best_weights(small_teams, monkeypatch):
    scores, seen = iter([0.1, 0.5, 0.4, 0.3, 0.9]), []

    def scripted(scorer, held_out):
        seen.append(scorer.weights.tensors["experts"])
        return next(scores)

    monkeypatch.setattr("gnnteam.training.fitting.validation.validation_score", scripted)
    config = load_config(
        None, {"model": "sage", "model.size": 8, "train.patience": 2, "train.precision": "32-true"}
    )
    fitted = SplitData.of(small_teams, config).fit(config, Fitter(CPU, 0))
    assert [point["valid_ndcg@10"] for point in fitted.curve] == [0.1, 0.5, 0.4, 0.3]
    assert [torch.equal(fitted.weights.tensors["experts"], each) for each in seen] == [
        False,
        True,
        False,
        False,
    ]


def test_within_the_first_steps_the_last_epoch_is_kept(small_teams, monkeypatch):
    scores, seen = iter([0.9, 0.5, 0.4]), []

    def scripted(scorer, held_out):
        seen.append(scorer.weights.tensors["experts"])
        return next(scores)

    monkeypatch.setattr("gnnteam.training.fitting.validation.validation_score", scripted)
    train = {"epochs": 3, "min_steps": 100, "precision": "32-true"}
    config = load_config(None, {"model": "sage", "model.size": 8, "train": train})
    fitted = SplitData.of(small_teams, config).fit(config, Fitter(CPU, 0))
    assert torch.equal(fitted.weights.tensors["experts"], seen[-1])


@pytest.mark.parametrize(("min_steps", "epochs"), [(0, 4), (90, 5)])
def test_training_stops_when_gains_become_small(small_teams, monkeypatch, min_steps, epochs):
    scores = iter([0.4, 0.5, 0.502, 0.504, 0.505, 0.9])
    monkeypatch.setattr(
        "gnnteam.training.fitting.validation.validation_score", lambda *_: next(scores)
    )
    stopping = {"epochs": 6, "patience": 2, "min_gain": 0.01, "min_steps": min_steps}
    config = load_config(None, {"model": "sage", "model.size": 8, "train": stopping})
    fitted = SplitData.of(small_teams, config).fit(config, Fitter(CPU, 0))
    assert len(fitted.curve) == epochs  # Each has 20 steps.


def test_seeds_differ_and_the_callers_random_state_is_left_alone(train_quickly, shared_run):
    before = torch.get_rng_state()
    other = train_quickly("sage", seed=1)
    assert torch.equal(torch.get_rng_state(), before)
    assert other.metrics["test"] != shared_run("sage").metrics["test"]


def test_tested_has_seen_validation_and_serving_everything(shared_run, small_teams):
    serving = shared_run("sage")
    tested, counts = gnnteam.open_run(serving.path, "tested"), serving.metrics["teams"]
    assert len(tested.teams) == counts["train"] + counts["valid"]
    assert not set(tested.teams.columns["id"].to_pylist()) & set(
        serving.test_teams.columns["id"].to_pylist()
    )
    assert len(serving.teams) == len(small_teams)
    assert serving.manifest.device == "cpu"


def test_a_refit_learns_the_teams_that_join(small_teams):
    config = load_config(None, {"model": "metapath2vec", "model.size": 32, "train.epochs": 3})
    parts, fitter = SplitData.of(small_teams, config), Fitter(CPU, 0)
    fitted = parts.fit(config, fitter)
    new = small_teams.take(parts.split.valid).compact()
    teams = parts.train.join(new)
    asked = type(parts.valid).of(new, teams, dated=True)
    stale, refitted = (
        mean_ndcg(
            make_scorer(fitter.join(config, fitted, teams, refit).weights, teams, CPU),
            asked,
        )
        for refit in (False, True)
    )
    assert refitted > stale + 0.02


def test_large_tables_are_narrowed_once_and_stay_so_as_teams_join(train_quickly, small_teams):
    train = small_teams.take(split_teams(small_teams).train).compact()
    limit = 256 * (train.num_skills + train.num_experts)
    settings = {
        "model.text": False,
        "model.size": 512,
        "model.max_table_values": limit,
        "train.epochs": 1,
    }
    assert train_quickly("sage", settings=settings).scorer.embeddings().experts.shape[1] == 256


def test_many_test_teams_are_sampled_and_it_says_so(train_quickly):
    counts = train_quickly("knn", settings={"evaluation.max_test_teams": 20}).metrics["teams"]
    assert counts["evaluated"] == 20 < counts["test"]


def test_split_none_validates_but_cannot_be_evaluated(train_quickly):
    run = train_quickly("knn", split="none")
    assert run.metrics["test"] == {}
    assert run.metrics["valid"]["ndcg@10"] > 0.1
    with pytest.raises(RunError, match="kept no test teams"):
        run.evaluate()


def test_no_run_or_foreign_folder_is_overwritten_unasked(train_quickly, copy_of_run, tmp_path):
    run = copy_of_run("sage")
    with pytest.raises(RunError, match="already holds a run"):
        train_quickly("knn", out=run)
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(RunError, match="is not a run"):
        train_quickly("knn", out=tmp_path, overwrite=True)
    assert train_quickly("knn", out=run, overwrite=True).manifest.model == "knn"
    assert not (run / "embeddings").exists()


@pytest.mark.parametrize("lookalike", ["serving/app.py", "unfinished/notes.txt", "run.json"])
def test_a_project_that_shares_a_name_with_a_run_is_left_alone(lookalike, train_quickly, tmp_path):
    files = [tmp_path / name for name in (lookalike, "test/test_app.py", "config.yaml")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    with pytest.raises(RunError, match="is not a run"):
        train_quickly("popularity", out=tmp_path, overwrite=True)
    assert [file.read_text() for file in files] == ["mine"] * 3


def test_a_run_without_its_manifest_is_replaced_only_if_asked(train_quickly, copy_of_run):
    run = copy_of_run("knn")
    (run / "run.json").unlink()
    with pytest.raises(RunError, match="already holds a run"):
        train_quickly("popularity", out=run)


def test_refused_input_leaves_an_empty_folder_usable(train_quickly, tmp_path, monkeypatch):
    def refuse(*_):
        (tmp_path / "wandb").mkdir()
        raise DataError("no")

    with monkeypatch.context() as patch:
        patch.setattr(SplitData, "fit", refuse)
        with pytest.raises(DataError):
            train_quickly("popularity", out=tmp_path)
    assert train_quickly("popularity", out=tmp_path).manifest.model == "popularity"


def test_a_relative_folder_may_look_like_a_uri(train_quickly, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = train_quickly("popularity", out="temporal:2020")
    assert run.evaluate().results == run.metrics
    assert compare([run]).runs[0]["mean"] == pytest.approx(run.metrics["test"]["ndcg@10"])


def test_walks_need_a_training_team_with_a_skill(train_quickly, tmp_path):
    (tmp_path / "t.csv").write_text("skills,members,year\n" + ",x;y,2000\n" * 5 + "a,x,2001\n")
    with pytest.raises(DataError, match="no training team has any"):
        train_quickly("metapath2vec", tmp_path / "t.csv", split="temporal:2001")


def test_a_failed_overwrite_leaves_the_old_run_whole(train_quickly, copy_of_run, monkeypatch):
    run = copy_of_run("knn")
    interrupt_at(monkeypatch, 3)
    with pytest.raises(MemoryError):
        train_quickly("sage", out=run, overwrite=True)
    assert gnnteam.open_run(run).evaluate().results == json.loads(
        (run / "metrics.json").read_text()
    )


def test_two_writers_do_not_share_a_run(train_quickly, tmp_path):
    with locked(tmp_path), pytest.raises(RunError, match="another process is writing"):
        train_quickly("knn", out=tmp_path)


@pytest.mark.parametrize("model", ["path", "sage", "metapath2vec", "knn"])
def test_a_handful_of_teams_is_enough(model, train_quickly, tmp_path):
    (tmp_path / "t.csv").write_text("skills,members\n" + "a;b,x;y\nb,y\nc,z\na,x\nc;a,z;x\n" * 2)
    run = train_quickly(model, tmp_path / "t.csv")
    assert np.isfinite([each.score for each in run.recommend(["a"])]).sum() == 3


@pytest.mark.parametrize("model", ["knn", "sage"])
def test_a_run_of_teams_in_memory_repeats_from_its_config(model, train_quickly, tmp_path):
    everything = gnnteam.load("synthetic")
    subset = everything.take(np.arange(100, 250)).join(everything.take(np.arange(150, 0, -2)[30:]))
    first = train_quickly(model, subset)
    moved = shutil.move(first.path, tmp_path / "moved")
    expected = (moved / "predictions.parquet").read_bytes()
    for _ in range(2):
        again = gnnteam.train(config=moved / "config.yaml", out=moved, overwrite=True)
        assert len(again.teams) == len(subset)
        assert (moved / "predictions.parquet").read_bytes() == expected


def test_the_command_resumes_a_run_of_teams_in_memory(
    cli, train_quickly, shared_run, tmp_path, monkeypatch
):
    expected = shared_run("sage").metrics
    interrupt_at(monkeypatch, 30)
    with pytest.raises(MemoryError):
        train_quickly("sage", out=tmp_path)
    assert cli("train", "--resume", tmp_path).exit_code == 0
    assert gnnteam.open_run(tmp_path).metrics == expected
