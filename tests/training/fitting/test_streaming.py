import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.errors import ConfigError, RunError
from gnnteam.graph.snapshots import cut_snapshots, in_time_order
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting import streaming
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.lightning.module import TeamModule
from gnnteam.training.split_data import SplitData

CPU = torch.device("cpu")
STREAM = {"stream.period": "year"}


def without_seconds(run):
    return [
        (record["name"], record["teams"], {k: v["ndcg@10"] for k, v in record["tests"].items()})
        for record in run.manifest.snapshots
    ]


def test_each_snapshot_is_the_teams_up_to_its_period_and_extends_the_last(small_teams):
    shuffled = small_teams.take(np.random.default_rng(0).permutation(600)).compact()
    ordered = in_time_order(shuffled, "year")
    snapshots = cut_snapshots(ordered, None, "year", 4)
    assert [snapshot.name for snapshot in snapshots] == ["2021", "2022", "2023", "2024"]
    for snapshot in snapshots:
        expected = small_teams.take(np.flatnonzero(small_teams.years <= int(snapshot.name)))
        found = snapshot.of(ordered)
        assert repr(found) == repr(expected.compact())
        rows = [
            {
                row["id"]: (set(row["skills"]), set(row["members"]))
                for row in t.to_table().to_pylist()
            }
            for t in (found, expected)
        ]
        assert rows[0] == rows[1]


@pytest.mark.parametrize("model", ["path", "sage", "gat", "metapath2vec"])
def test_a_warm_start_keeps_up_where_a_frozen_model_falls_behind(model, train_quickly, tmp_path):
    run = train_quickly(model, settings=STREAM)
    name, teams, tests = without_seconds(run)[-1]
    assert (name, teams) == ("2024", 600)
    assert tests["warm"] > tests["frozen"] + 0.03
    # The last snapshot is the test year, on which the tested state was measured.
    assert tests["warm"] == pytest.approx(run.metrics["test"]["ndcg@10"])
    older, newer = (gnnteam.open_run(run.path, snapshot=year).scorer for year in ("2022", "2024"))
    first, second = older.embeddings().experts, newer.embeddings().experts
    assert older.teams.expert_vocabulary.ids == newer.teams.expert_vocabulary.ids[: len(first)]
    assert torch.cosine_similarity(first, second[: len(first)]).median() > 0.6


def test_a_snapshots_members_do_not_reach_the_model_that_it_tests(train_quickly, small_teams):
    rows = np.arange(600)
    rows[small_teams.years == 2023] = rows[small_teams.years == 2023][::-1]
    runs = [
        train_quickly("sage", teams, STREAM)
        for teams in (small_teams, replace(small_teams, members=small_teams.members[rows]))
    ]
    for year, same in ("2022", True), ("2023", False):
        first, second = (
            gnnteam.open_run(run.path, snapshot=year).score(["writing"]) for run in runs
        )
        assert np.array_equal(first, second) == same


def test_a_killed_stream_resumes_at_its_last_snapshot(train_quickly, tmp_path, monkeypatch):
    unbroken, joins, join = train_quickly("sage", settings=STREAM), [], Fitter.join

    def failing_once(*arguments, **options):
        if "valid" in options:  # The last calibration, which is no snapshot.
            return join(*arguments, **options)
        joins.append(1)
        if len(joins) == 3:
            raise MemoryError
        return join(*arguments, **options)

    monkeypatch.setattr(Fitter, "join", failing_once)
    with pytest.raises(MemoryError):
        train_quickly("sage", settings=STREAM, out=tmp_path)
    resumed = train_quickly("sage", settings=STREAM, out=tmp_path)
    assert len(joins) == len(unbroken.manifest.snapshots)  # One each, and the one that failed.
    assert without_seconds(resumed) == without_seconds(unbroken)
    name = "serving/weights.safetensors"
    assert (resumed.path / name).read_bytes() == (unbroken.path / name).read_bytes()


def test_the_optimiser_goes_on_and_new_nodes_start_from_their_neighbours(
    small_teams, quick_settings
):
    config = load_config(None, {"model": "sage"}, quick_settings("sage"), STREAM)
    teams, fitter = small_teams.take(np.arange(300)).compact(), Fitter(CPU, 0)
    fitted, (a, b) = fitter.fit(config, teams, None), teams.skill_vocabulary.ids[:2]
    row = {"id": ["new"], "skills": [[a, b, "novel"]], "members": [["x"]], "year": [2024]}
    grown = teams.join(gnnteam.Teams.from_tables(pa.table(row)))
    skills = fitter.join(config, fitted, grown, refit=False).parameters.tensors["tables.skill"]
    assert (skills[-1] - skills[:2].mean(0)).std() < 0.07  # Only its own small noise differs.
    assert torch.cosine_similarity(skills[-1], skills[:2].mean(0), dim=0) > 0.5
    steps = [
        each.parameters.tensors["moments/0/step"].item()
        for each in (fitted, fitter.join(config, fitted, grown, refit=True))
    ]
    assert steps == [40, 48]


@pytest.mark.parametrize("settings", [STREAM, {}])
def test_update_with_train_learns_the_new_teams(settings, train_quickly, small_teams):
    settings = settings | {"model.votes": False}  # Votes count new teams with no training.
    run = train_quickly("metapath2vec", small_teams.take(np.arange(450)), settings)
    measured = (run.path / "metrics.json").read_bytes()

    def found():
        opened, rows = gnnteam.open_run(run.path), small_teams.to_table().to_pylist()[450:]
        return sum(
            each.expert in r["members"] for r in rows for each in opened.recommend(r["skills"])
        )

    gnnteam.update(run.path, small_teams)
    untrained = found()
    gnnteam.update(run.path, train=True)
    assert found() > 1.1 * untrained
    assert (run.path / "metrics.json").read_bytes() == measured
    before = gnnteam.open_run(run.path).scorer.weights.tensors["skills"]
    gnnteam.update(run.path, small_teams, train=True)  # Nothing is left to learn.
    again = gnnteam.open_run(run.path).scorer.weights.tensors["skills"]
    assert torch.allclose(again, before, atol=2e-3)


@pytest.mark.parametrize("where", [(TeamModule, "training_step"), (streaming, "save_weights")])
def test_a_failed_update_leaves_the_run_whole(where, train_quickly, small_teams, monkeypatch, cli):
    run = train_quickly("sage", small_teams.take(np.flatnonzero(small_teams.years < 2024)), STREAM)

    def contents():
        return {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}

    def fail(*arguments):
        raise OSError("No space left on device")

    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(*where, fail)
        with pytest.raises(OSError, match="No space"):
            gnnteam.update(run.path, small_teams, train=True)
    assert contents() == before
    with pytest.raises(RunError, match=r"no snapshot '2024'; it has .*2023"):
        gnnteam.open_run(run.path, snapshot="2024").recommend(["writing"])
    gnnteam.update(run.path, small_teams, train=True)
    result = cli("export", run.path, "--snapshot", 2024, "--out", run.path / "x", "--json")
    assert json.loads(result.stdout)["snapshot"] == "2024"


def test_months_of_a_single_year_are_snapshots(train_quickly, small_teams):
    dates = [f"2024-{1 + row // 100:02}-15" for row in range(600)]
    columns = pa.table({"id": small_teams.columns["id"], "year": [2024] * 600, "date": dates})
    settings = {"stream": {"period": "month", "snapshots": 3, "retrain": True}}
    run = train_quickly("sage", replace(small_teams, columns=columns), settings)
    names, counts, tests = zip(*without_seconds(run), strict=True)
    assert names == ("2024-03", "2024-04", "2024-05", "2024-06")
    assert counts == (300, 400, 500, 600)
    assert set(tests[-1]) == {"warm", "scratch", "frozen"}
    assert "Each snapshot tests the model" in (run.path / "report.html").read_text()


def test_undated_teams_train_at_once_and_say_so(train_quickly, small_teams, caplog):
    run = train_quickly("sage", small_teams.undated(), config="configs/streaming.yaml")
    assert "stream is ignored" in caplog.text
    with pytest.raises(RunError, match="has no snapshots"):
        gnnteam.open_run(run.path, snapshot="2020").recommend(["writing"])


def three_years(teams, **columns):
    """Sixty teams, twenty to a year."""
    first = teams.take(np.arange(60)).compact()
    years = np.repeat([2001, 2010, 2020], 20)
    return replace(first, columns=pa.table({"id": first.columns["id"], "year": years} | columns))


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"year": [2001] + [2010] * 39 + [2020] * 20}, {}),
        ({"location": [None] * 20 + ["Oslo", "Lima"] * 20}, {"model.place": True}),
        ({"location": [None] * 20 + ["Oslo", "Lima"] * 20}, {"encoder.model.structure": "stml"}),
        ({"success": [False] * 20 + [True] * 40}, {"success.failure_weight": 0.3}),
    ],
)
def test_a_stream_starts_once_it_has_what_training_needs(
    columns, settings, train_quickly, small_teams
):
    run = train_quickly("path", three_years(small_teams, **columns), STREAM | settings)
    assert without_seconds(run)[0][:2] == ("2010", 40)


@pytest.mark.parametrize(("founders", "start"), [("aa", "2010"), ("ab", "2001")])
def test_a_group_may_first_appear_in_a_later_snapshot(founders, start, train_quickly, small_teams):
    teams = three_years(small_teams)
    early = set(teams.members[:20].indices)
    groups = [founders[row % 2] if row in early else "late" for row in range(teams.num_experts)]
    teams = replace(teams, experts=teams.experts.append_column("guild", pa.array(groups)))
    run = train_quickly("path", teams, STREAM | {"fairness.groups": "guild"})
    assert without_seconds(run)[0][0] == start
    assert set(run.scorer.config.group_names) == {*founders, "late"}


def test_late_teams_rename_no_snapshot_and_offsets_widen_them_all(train_quickly, small_teams):
    teams = three_years(small_teams)
    run = train_quickly("sage", teams, STREAM | {"fairness.target_gap": 0.1})
    row = {"id": ["late"], "skills": [["writing"]], "members": [["x"]], "year": [2001]}
    gnnteam.update(run.path, gnnteam.Teams.from_tables(pa.table(row)), train=True)
    first, last = (gnnteam.open_run(run.path, snapshot=year).scorer for year in ("2001", "2020"))
    assert (len(first.teams), len(last.teams)) == (20, 61)
    assert first.embeddings().experts.shape[1] == last.embeddings().experts.shape[1] == 33


def test_a_trial_streams_only_as_its_split_allows(small_teams, quick_settings):
    def fit(split, trial):
        base = {"model": "sage", "split": split} | quick_settings("sage")
        parts = SplitData.of(three_years(small_teams), load_config(None, base))
        return parts.fit(load_config(None, base, trial), Fitter(CPU, 0))

    assert not fit("random", {"stream.period": "month"}).snapshots
    with pytest.raises(ConfigError, match="decides the split"):
        fit("none", STREAM)
