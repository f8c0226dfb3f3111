"""Whatever a command does can be done from Python, under the same names."""

import dataclasses
import inspect
import json
import operator

import click
import pytest

import gnnteam
from gnnteam.cli import main
from gnnteam.diversity import read_pool
from gnnteam.errors import ConfigError
from gnnteam.formation import AttributionSettings, Request
from gnnteam.runs.staffing_settings import StaffingSettings
from tests.formation.pools import EXAMPLES

PLAYERS = EXAMPLES.parent / "diverse-team" / "players.csv"
EXPERTS, TIES = EXAMPLES / "experts.csv", EXAMPLES / "ties.csv"

COUNTERPARTS = {
    "assign-reviewers": ["assign_reviewers"],
    "attribute-skills": ["attribute_skills"],
    "audit": ["Run.audit"],
    "compare": ["compare"],
    "data download": ["download_mag"],
    "data generate": ["generate"],
    "data import": ["import_data"],
    "data stats": ["describe", "write_statistics_page"],
    "diverse-team": ["diverse_team"],
    "evaluate": ["Run.evaluate", "evaluate_predictions"],
    "export": ["Run.export", "open_run"],
    "form": ["Run.form", "Composer.open", "Composer.stream"],
    "hire": ["hire"],
    "plan": ["plan"],
    "recommend": ["Run.recommend", "Run.recommend_file", "open_run"],
    "score-team": ["Run.score_team", "Run.score_teams", "Run.evaluate_chances"],
    "serve": ["serve"],
    "staff": ["staff", "Run.staff", "Composer.open"],
    "study-groups": ["study_groups"],
    "sweep": ["sweep"],
    "train": ["train", "train_folds"],
    "update": ["update"],
}
# By command, what takes its functions' further keywords, and the options that Python spells as a
# method or as a slice of the result.
KEYWORDS = {
    "attribute-skills": ([AttributionSettings], {"top"}),
    "audit": ([gnnteam.Reranking], set()),
    "compare": ([], set()),
    "diverse-team": ([read_pool], set()),
    "export": ([], set()),
    "form": ([Request, gnnteam.SearchOptions, gnnteam.Limits], {"stream"}),
    "hire": ([], set()),
    "recommend": ([gnnteam.Limits, gnnteam.Reranking], set()),
    "score-team": ([], {"evaluate"}),
    "serve": ([], set()),
    "staff": ([StaffingSettings, Request, gnnteam.Limits], {"page"}),
    "study-groups": ([], set()),
}
OF_EVERY_COMMAND = {"run", "gpu", "out", "plot", "as_json"}


def commands(group=main, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def counterparts(name):
    return [operator.attrgetter(path)(gnnteam) for path in COUNTERPARTS[name]]


def options_of(name):
    return {option.name for option in dict(commands())[name].params}


def test_every_command_has_a_counterpart():
    assert {name for name, _ in commands()} == set(COUNTERPARTS)
    for name in COUNTERPARTS:
        assert all(map(callable, counterparts(name))), name


@pytest.mark.parametrize("name", KEYWORDS)
def test_every_option_is_a_keyword_of_the_same_name(name):
    takers, spelt_otherwise = KEYWORDS[name]
    keywords = {
        keyword
        for each in (*counterparts(name), *takers)
        for keyword in inspect.signature(each).parameters
    }
    assert options_of(name) - keywords - OF_EVERY_COMMAND == spelt_otherwise


def test_a_request_has_the_same_fields_in_python_on_the_command_line_and_over_http():
    schemas = pytest.importorskip("gnnteam.server.schemas")
    for_team = {field.name for field in dataclasses.fields(Request)}
    for_team |= set(gnnteam.SearchOptions.model_fields)
    for_ranking = set(gnnteam.Query.model_fields)
    assert set(schemas.FormRequest.model_fields) == for_team
    assert set(schemas.RecommendRequest.model_fields) == for_ranking
    assert set(inspect.signature(gnnteam.Run.recommend).parameters) == {"self", *for_ranking}
    assert for_team - options_of("form") == {"where"}  # Its fields have a flag each.
    assert for_ranking - options_of("recommend") == {"where", "fairness"}
    assert for_team & for_ranking >= {"skills", "text", "with_members", "without", "where"}


@pytest.mark.parametrize(
    ("words", "call"),
    [
        (
            ["hire", "--experts", EXPERTS, "--projects", EXAMPLES / "projects.csv", "--budget=300"],
            lambda: gnnteam.hire(EXPERTS, EXAMPLES / "projects.csv", 300),
        ),
        (
            ["study-groups", EXAMPLES / "class.csv", "--size=4", "--single"],
            lambda: gnnteam.study_groups(EXAMPLES / "class.csv", 4, single=True),
        ),
        (
            ["attribute-skills", EXAMPLES / "teams.csv", "--skills=python", "--min-share=0.7"],
            lambda: gnnteam.attribute_skills(EXAMPLES / "teams.csv", "python", min_share=0.7),
        ),
        (
            ["diverse-team", "--items", PLAYERS, "--size=3", "--high=points"],
            lambda: gnnteam.diverse_team(PLAYERS, 3, high=["points"]),
        ),
        (
            ["form", "--experts", EXPERTS, "--skills=python", "--size=2", "--quota=gender=f:2"],
            lambda: gnnteam.Composer.open(experts=str(EXPERTS)).form(
                "python", size=2, quotas=[{"attribute": "gender", "value": "f", "least": 2}]
            ),
        ),
        (
            ["form", "--experts", EXPERTS, "--stream", EXAMPLES / "tasks.csv", "--region=Oslo"],
            lambda: gnnteam.Composer.open(experts=EXPERTS).stream(
                EXAMPLES / "tasks.csv", where={"regions": "Oslo"}
            ),
        ),
    ],
)
def test_a_result_writes_the_table_that_its_command_writes(words, call, cli, tmp_path):
    assert cli(*words, "--out", tmp_path / "command.csv").exit_code == 0
    result = call()
    result.write(tmp_path / "python.csv")
    assert result.rows()
    assert (tmp_path / "python.csv").read_text() == (tmp_path / "command.csv").read_text()


def test_a_run_forms_evaluates_and_compares_as_its_commands_do(shared_run, cli):
    run = shared_run("knn")
    skill, theirs = run.teams.skill_vocabulary.ids[0], run.path / "predictions.parquet"
    for words, result in (
        (["form", "--skills", skill, "--with=e001"], run.form(skill, with_members="e001")),
        (["evaluate", "--groups=gender"], run.evaluate(fairness={"groups": "gender"})),
        (
            ["evaluate", "--predictions", theirs, "--rerank=det_greedy"],
            run.evaluate(theirs, fairness="det_greedy"),
        ),
        (["compare"], gnnteam.compare([run])),
    ):
        printed = cli(words[0], run.path, *words[1:], "--json").stdout
        assert json.loads(printed) == json.loads(json.dumps(result.to_dict()))


def test_predictions_are_measured_without_a_run(shared_run, small_teams):
    run = shared_run("knn")
    found = gnnteam.evaluate_predictions(run.path / "predictions.parquet", small_teams)
    assert found.results["test"]["ndcg@10"] == pytest.approx(run.metrics["test"]["ndcg@10"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"budgt": 3}, "did you mean 'budget'"),
        ({"max_size": "many"}, "max_size: Input should be a valid integer"),
        ({"max_size": -1}, "from 0 up"),
        ({"min_size": -1}, "from 0 up"),
        ({"apart": [["ana"]]}, "two or more ids"),
        ({"quotas": [{"attribute": "gender", "value": "f", "lest": 1}]}, "lest"),
        ({"solver": "densest", "pareto": True}, "need the default solver"),
    ],
)
def test_a_mistaken_rule_is_named(fields, message):
    with pytest.raises(ConfigError, match=message):
        gnnteam.Composer.open(experts=EXPERTS, ties=TIES).form(["python"], **fields)


def test_the_tighter_of_a_shorthand_and_a_limit_holds():
    request = Request(limits={"price": 5, "size": 9}, budget=7, size=3, apart=(("a", "b", "c"),))
    pairs = ("a", "b"), ("a", "c"), ("b", "c")
    assert request == Request(limits={"price": 5, "size": 3}, min_size=3, apart=pairs)
