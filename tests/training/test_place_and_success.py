import json

import numpy as np
import pyarrow as pa
import pytest

import gnnteam
from gnnteam.errors import DataError

MODELS = ["path", "sage", "gat", "metapath2vec"]
LONGER = {"train.epochs": 5}


def twins(column, values):
    """Each skill has two pairs of experts, between whom only ``column`` can tell."""
    rng = np.random.default_rng(0)
    skills, sides = rng.integers(12, size=500), rng.integers(2, size=500)
    return gnnteam.Teams.from_tables(
        pa.table(
            {
                "id": [f"t{row}" for row in range(500)],
                "skills": [[f"s{skill}"] for skill in skills],
                "members": [
                    [f"{s}-{side}-{n}" for n in "ab"] for s, side in zip(skills, sides, strict=True)
                ],
                column: [values[side] for side in sides],
            }
        )
    )


def sides_chosen(run, **request):
    answers = [run.recommend([f"s{skill}"], 2, **request) for skill in range(12)]
    return np.mean([int(each.expert.split("-")[1]) for pair in answers for each in pair])


@pytest.mark.parametrize("model", MODELS)
def test_the_requests_place_decides_between_equals(model, train_quickly):
    run = train_quickly(model, twins("location", ["Oslo", "Lima"]), LONGER | {"model.place": True})
    assert sides_chosen(run, location="oslo") < 0.1
    assert sides_chosen(run, location="Lima") > 0.9
    assert run.recommend(["s3"], 1)[0].expert.startswith("3-")
    assert run.metrics["uses_place"]
    assert "its place" in (run.path / "report.html").read_text()


def test_a_composed_team_follows_the_place(train_quickly, cli):
    run = train_quickly("path", twins("location", ["Oslo", "Lima"]), LONGER | {"model.place": True})
    for side, place in enumerate(["Oslo", "Lima"]):
        result = cli("form", run.path, "--skills", "s3", "--location", place, "--json")
        assert json.loads(result.stdout)["teams"][0]["members"] == [f"3-{side}-a", f"3-{side}-b"]


def test_a_test_teams_place_is_not_used_unasked(train_quickly):
    run = train_quickly("sage", twins("location", ["Oslo", "Lima"]), {"model.structure": "stml"})
    assert sides_chosen(run, location="Oslo") == sides_chosen(run, location="Lima")
    assert "uses_place" not in run.metrics


@pytest.mark.parametrize("model", MODELS)
def test_members_of_failed_teams_are_passed_over(model, train_quickly):
    teams = twins("success", [True, False])
    run = train_quickly(model, teams, LONGER, config="configs/success.yaml")
    assert sides_chosen(run) == 0
    assert run.metrics["test"]["recall@2"] > 0.95
    assert 25 < run.metrics["teams"]["evaluated"] == run.metrics["teams"]["test"] < 50
    assert run.evaluate().results == run.metrics
    assert run.score_team(["3-0-a", "3-0-b"]).chance > run.score_team(["3-1-a", "3-1-b"]).chance


def test_a_model_that_ignores_the_label_is_measured_on_the_same_teams(train_quickly):
    run = train_quickly("sage", twins("success", [True, False]), {"evaluation.teams": "successful"})
    assert 0.2 < sides_chosen(run) < 0.8
    assert 25 < run.metrics["teams"]["evaluated"] < 50


@pytest.mark.parametrize(
    ("config", "message"), [("place", "no training team has a location"), ("success", "has failed")]
)
def test_data_without_the_column_is_refused(config, message, train_quickly):
    with pytest.raises(DataError, match=message):
        train_quickly("path", twins("title", "ab"), config=f"configs/{config}.yaml")
