import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.teams import Teams
from gnnteam.runs import team_chances
from gnnteam.runs.team_chances import TeamChances, evaluate_chances


@pytest.fixture(scope="module")
def teams():
    """Teams with ``ace`` succeed and those with ``dud`` fail. Every tenth has no outcome."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "id": f"t{row}",
            "skills": [f"s{rng.integers(5)}"],
            "members": ["ace" if row % 2 else "dud", f"m{rng.integers(20)}"],
            "success": bool(row % 2) if row % 10 else None,
        }
        for row in range(200)
    ]
    return Teams.from_tables(pa.Table.from_pylist(rows))


@pytest.fixture(scope="module")
def run(train_quickly, teams):
    return train_quickly("popularity", teams)


def with_success(teams, values):
    columns = teams.columns.drop_columns("success")
    return replace(teams, columns=columns.append_column("success", pa.array(values, pa.bool_())))


def test_a_team_is_scored_with_its_reasons(cli, run):
    words = "score-team", run.path, "--members", "m1; dud", "--skills", "S1; knitting"
    result = cli(*words, "--json")
    found = json.loads(result.stdout)
    assert found["chance"] < 0.1
    assert (found["past_teams"], found["unknown_skills"]) == (180, ["knitting"])
    assert "ignored unknown skill 'knitting'" in result.stderr
    dud = found["members"][0]
    assert (dud["id"], dud["successes"], dud["failures"]) == ("dud", 0, 80)
    assert dud["effect"] < -0.1
    assert f"Chance of success: {found['chance']:.0%}" in cli(*words).stdout


def test_a_file_gets_the_same_chances(cli, run, tmp_path):
    path, out = tmp_path / "proposed.csv", tmp_path / "chances.csv"
    path.write_text("members,skills\nace; m1,s1\ndud,\n")
    rows = json.loads(cli("score-team", run.path, "--teams", path, "--json").stdout)
    chances = TeamChances(run)
    alone = [chances.score(["m1", "ace"], "s1").chance, chances.score("dud").chance]
    assert [row["chance"] for row in rows] == pytest.approx(alone)
    path.write_text("id,members\nx,dud\n")
    assert cli("score-team", run.path, "--teams", path, "--out", out).exit_code == 0
    assert float(out.read_text().split(",")[-1]) == pytest.approx(alone[1])


def test_evaluation_learns_from_no_test_team(cli, run):
    results = evaluate_chances(run)
    assert results["past_teams"] + results["test_teams"] == 180
    aucs = {name: found["auc"] for name, found in results["estimators"].items()}
    assert aucs == {"graph": 1, "logistic": 1, "base rate": 0.5}
    assert json.loads(cli("score-team", run.path, "--evaluate", "--json").stdout) == results
    assert "1.000 (1.000 to 1.000)" in cli("score-team", run.path, "--evaluate").stdout


def test_a_long_history_is_cut(run, monkeypatch):
    monkeypatch.setattr(team_chances, "MAX_PAST_TEAMS", 100)
    assert TeamChances(run).score(["ace"]).past_teams == 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--members", "acee"], "no expert has the id 'acee' (did you mean 'ace'?)"),
        (["--members", " ; "], "give one of --members"),
        (["--teams", "proposed.csv"], "row 3: no expert has the id 'zed'"),
        (["--teams", "proposed.csv", "--out", "proposed.csv"], "would overwrite"),
        (["--evaluate", "--skills", "s1"], "--skills goes with --members"),
        ([], "give one of"),
    ],
)
def test_bad_requests_are_refused(cli, run, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "proposed.csv").write_text("id,members\na,ace; m1\nb,m2; zed\n")
    result = cli("score-team", run.path, *words)
    assert result.exit_code
    assert message in result.stderr


@pytest.mark.parametrize("outcome", [None, True])
def test_both_outcomes_are_needed(cli, train_quickly, teams, outcome):
    run = train_quickly("popularity", with_success(teams, [outcome] * len(teams)))
    result = cli("score-team", run.path, "--members", "ace")
    assert result.exit_code == 1
    assert "needs past teams of both outcomes" in result.stderr


def test_two_outcomes_give_a_rough_estimate(cli, train_quickly, teams):
    run = train_quickly("popularity", with_success(teams, [False, True] + [None] * 198))
    result = cli("score-team", run.path, "--members", "m3", "--json")
    assert json.loads(result.stdout)["chance"] == pytest.approx(0.5, abs=0.15)
    assert "the estimate is rough" in result.stderr
