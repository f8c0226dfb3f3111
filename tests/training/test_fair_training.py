import logging
import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import gnnteam
from gnnteam.data.groups import Groups
from gnnteam.errors import ConfigError, DataError
from gnnteam.fairness.reranking import Reranking
from gnnteam.models.ranking import rank
from gnnteam.models.requests import Requests
from gnnteam.training.config.files import load_config

MODELS = ["path", "sage", "gat", "metapath2vec"]


def served_gap(run, teams):
    """Of what `recommend` gives for the skills of fresh teams."""
    groups = Groups.of(run.teams, "popularity")
    listed = [
        each.expert
        for skills in teams.to_table()["skills"].to_pylist()[-60:]
        for each in run.recommend(skills)
    ]
    unpopular = groups.labels == groups.protected()
    return unpopular.mean() - unpopular[run.teams.expert_vocabulary.find(listed)].mean()


@pytest.mark.parametrize("model", MODELS)
def test_a_target_gap_survives_into_what_is_served(model, train_quickly, shared_run, small_teams):
    run = train_quickly(model, settings={"fairness.target_gap": 0.02})
    plain, fair = served_gap(shared_run(model), small_teams), served_gap(run, small_teams)
    assert abs(fair) < min(0.12, plain - 0.05)
    assert run.metrics["test"]["ndcg@10"] > 0.5 * shared_run(model).metrics["test"]["ndcg@10"]
    assert run.evaluate().results == run.metrics


@pytest.mark.parametrize(
    "settings",
    [
        {"weight": 20},
        {"weight": 20, "notion": "opportunity"},
        {"term": "vivafemme", "weight": 0.01},
        {"term": None, "rebalance": "resample", "strength": 2},
        {"term": None, "rebalance": "reweight", "strength": 2},
    ],
)
def test_each_stage_narrows_the_gap_without_any_offset(settings, train_quickly, shared_run):
    run = train_quickly("sage", settings={"fairness": settings})
    [plain], [fair] = (each.audit(["popularity"])["audits"] for each in (shared_run("sage"), run))
    assert fair["gap"] < plain["gap"] - 0.01
    assert "offsets" not in run.scorer.weights.settings


def test_rebalancing_alone_does_not_show_the_model_who_is_in_which_group(small_teams):
    given = {"groups": "gender", "rebalance": "resample"}
    with_term, without = (
        load_config(None, {"fairness": given | {"term": term}}).model_for(small_teams)
        for term in ("exposure", None)
    )
    assert set(with_term.group_names) >= {"female", "male"}
    assert without.group_names == ()


@pytest.mark.parametrize("model", ["sage", "fnn"])
def test_exported_vectors_carry_the_offsets(model, train_quickly):
    plain = {"model.votes": False} if model == "sage" else {}
    run = train_quickly(
        model, settings={"fairness": {"groups": "gender", "target_gap": 0.0}} | plain
    )
    experts, teams = (
        np.stack(pq.read_table(run.path / f"embeddings/{kind}.parquet")["vector"].to_pylist())
        for kind in ("experts", "teams")
    )
    request = Requests.of_skills(run.teams.skills[:1], run.teams.num_experts)
    [rows], [logits] = rank(run.scorer, request, 10)
    assert experts[:, -1].any()
    assert experts[rows] @ teams[0] == pytest.approx(logits, abs=1e-3)


@pytest.mark.parametrize("train", [False, True])
def test_the_gap_holds_after_an_update_that_nearly_doubles_the_teams(
    train, train_quickly, small_teams
):
    run = train_quickly(
        "sage", small_teams.take(np.arange(300)).compact(), {"fairness.target_gap": 0.05}
    )
    # The target is for new requests, so the 60 teams that are asked for stay out.
    gnnteam.update(run.path, small_teams.take(np.arange(540)).compact(), train=train)
    assert served_gap(gnnteam.open_run(run.path), small_teams) == pytest.approx(0.05, abs=0.1)


def test_settings_that_cannot_work_are_refused_before_training(train_quickly, tmp_path):
    with pytest.raises(ConfigError, match="target_gap belongs to the term exposure"):
        load_config(None, {"fairness": {"term": "vivafemme", "target_gap": 0.1}})
    with pytest.raises(DataError, match="did you mean 'gender'"):
        train_quickly("path", settings={"fairness.groups": "gendr"}, out=tmp_path / "run")
    assert not list((tmp_path / "run").glob("[!.]*"))


def test_fa_ir_protects_the_group_that_training_did(train_quickly):
    section = {"groups": "gender", "term": "vivafemme", "weight": 0.01, "protected": "male"}
    run = train_quickly("sage", settings={"fairness": section})
    for given, protected in (
        ({"method": "fair"}, "male"),
        ({"method": "fair", "groups": "Gender"}, "male"),
        ({"method": "fair", "protected": "female"}, "female"),
        ({"method": "fair", "groups": "popularity"}, None),
        ({"method": "det_greedy"}, None),
    ):
        assert run.defaults.fill_fairness(Reranking(**given)).protected == protected


def test_who_is_free_today_changes_neither_the_term_nor_the_audit(train_quickly, small_teams):
    men = pc.equal(small_teams.experts["gender"], "male")
    busy = replace(small_teams, experts=small_teams.experts.append_column("available", men))
    settings = {"fairness": {"groups": "gender", "weight": 20, "rebalance": "reweight"}}
    first, second = (train_quickly("sage", teams, settings) for teams in (small_teams, busy))
    assert first.audit(methods=["det_greedy"]) == second.audit(methods=["det_greedy"])


def test_a_target_is_a_ceiling_and_pushes_no_group_down(train_quickly, caplog):
    with caplog.at_level(logging.INFO, "gnnteam"):
        run = train_quickly("sage", settings={"fairness.target_gap": 0.0})
    offsets = run.scorer.weights.settings["offsets"]["groups"]
    assert min(offsets.values()) == 0
    for seed in range(2):  # Training raises the short group at first, and then has room to spare.
        section = {"groups": "gender", "target_gap": 0.03}
        run = train_quickly("sage", seed=seed, settings={"fairness": section})
        assert min(run.scorer.weights.settings["offsets"]["groups"].values()) == 0
    assert re.search(r"Offsets of the groups' logits: (unpopular \+\d\.\d\d|none)", caplog.text)
