from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import gnnteam
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.results import result_notes
from gnnteam.evaluation.shapes import SHAPES, mixed, reshaped


@pytest.fixture(scope="module")
def held_out():
    teams = gnnteam.generate(3000, skills=80, experts=150)
    return HeldOut.of(teams.take(np.arange(1000, 3000)), teams.take(np.arange(1000)), dated=True)


def test_each_shape_keeps_only_its_parts_of_the_same_teams(held_out):
    shapes = reshaped(held_out, 50, seed=0)
    whole = shapes.pop("everything")
    skills = whole.requests.skills.toarray()
    for name, most in ("skills", 99), ("one_skill", 1), ("two_skills", 2), ("three_skills", 3):
        requests = shapes[name].requests
        assert (requests.skills.toarray() <= skills).all()
        assert (requests.skills.sum(axis=1) == skills.sum(1).clip(max=most)).all()
        assert requests.texts.null_count == 50
    assert shapes["text"].requests.texts == whole.requests.texts
    assert not shapes["text"].requests.skills.nnz
    alone, pairs = shapes["members"], whole[np.flatnonzero(whole.sizes > 1)]
    assert (alone.requests.chosen.sum(axis=1) == 1).all()
    assert (alone.requests.chosen + alone.members != pairs.members).nnz == 0
    assert (alone.requests.skills.nnz, alone.requests.texts.null_count) == (0, len(alone))


def test_context_alone_names_one_of_a_teams_own_values():
    teams = gnnteam.generate(400, skills=40, experts=60)
    clients = pa.array([None if row % 4 == 0 else f"client {row % 7}" for row in range(400)])
    teams = replace(teams, columns=teams.columns.append_column("client", clients))
    teams = teams.with_context(["client", "location"])
    shapes = reshaped(HeldOut.of(teams, teams, dated=False), 400, seed=0)
    alone, whole = shapes["context"].requests, shapes["everything"].requests
    assert (alone.skills.nnz, alone.texts.null_count) == (0, 400)
    given = pa.table(alone.context).to_pylist()
    for named, own in zip(given, pa.table(whole.context).to_pylist(), strict=True):
        [(column, value)] = [item for item in named.items() if item[1]]
        assert value == own[column]
    assert 100 < sum(bool(named["client"]) for named in given) < 200


@pytest.mark.parametrize(("teams", "whole"), [(2000, 1400), (100, 100), (1, 1)])
def test_the_validation_mix_is_mostly_whole_requests(held_out, teams, whole):
    first, *others = map(len, mixed(held_out[np.arange(teams)]))
    assert first == whole
    assert sum(others) == pytest.approx(whole * 3 / 7, abs=3)


def test_a_run_has_every_shape_beside_knn_in_its_metrics_and_report(shared_run):
    run = shared_run("path")
    shapes, page = run.metrics["shapes"], (run.path / "report.html").read_text()
    possible = [name for name in SHAPES if name != "context"]
    assert list(shapes) == list(run.metrics["baselines"]["knn"]["shapes"]) == possible
    # There are fewer test teams than a shape takes, so the predictions hold the same top tens.
    table = run.evaluate().predictions.to_pydict()
    promised = sum(s for s, rank in zip(table["score"], table["rank"], strict=True) if rank <= 10)
    assert shapes["everything"] == pytest.approx(
        {
            "teams": run.metrics["teams"]["test"],
            "ndcg@10": run.metrics["test"]["ndcg@10"],
            "promised": promised / run.metrics["teams"]["test"],
            "found": 10 * run.metrics["test"]["precision@10"],
        },
        rel=1e-3,
    )
    assert all(SHAPES[name].capitalize() in page for name in possible)


def test_a_model_with_a_vector_per_expert_is_not_measured_on_newcomers(shared_run):
    assert "newcomers" not in shared_run("sage").metrics["shapes"]


def test_a_fair_runs_gap_is_that_of_its_audit(train_quickly):
    run = train_quickly("sage", settings={"fairness.groups": "popularity"})
    [audit] = run.audit("popularity")["audits"]
    assert run.metrics["test"]["gap"] == pytest.approx(audit["gap"])
    note = f"by popularity (parity): sage {audit['gap']:.3f}"
    assert note in result_notes(run.metrics)[0]
    assert note in (run.path / "report.html").read_text()


def test_path_learns_from_text_context_and_seats_without_any_skill(small_teams, train_quickly):
    table = small_teams.to_table()
    members, skills = table["members"].to_pylist(), table["skills"].to_pylist()
    columns = {
        "id": table["id"],
        "year": table["year"],
        "skills": pa.array([[]] * len(table), pa.list_(pa.string())),
        "members": members,
        "text": [" ".join(each) for each in skills],
        "client": [f"of {each[0]}" for each in members],
        "roles": [["Lead"] + ["Member"] * (len(each) - 1) for each in members],
        "hours": [[100.0] * len(each) for each in members],
    }
    teams = gnnteam.Teams.from_tables(pa.table(columns))
    results = train_quickly("path", teams, context=["client"]).metrics
    assert results["reads"] == {"text": True, "context": ["client"], "declarations": False}
    everything, text = (results["shapes"][name]["ndcg@10"] for name in ("everything", "text"))
    assert everything > text + 0.1
    assert text > results["baselines"]["popularity"]["test"]["ndcg@10"] + 0.05
