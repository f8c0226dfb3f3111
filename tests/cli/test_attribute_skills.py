import json

from click.testing import CliRunner

from gnnteam.cli import main
from tests.formation.pools import EXAMPLES


def run(command, *arguments):
    words = [command, *map(str, (EXAMPLES / "teams.csv", *arguments))]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_the_likeliest_holders_are_listed():
    (python,) = json.loads(run("attribute-skills", "--skills", "Python", "-k", 2, "--json").stdout)[
        "skills"
    ]
    assert [holder["expert"] for holder in python["holders"]] == ["ana", "gus"]
    assert "frequency_rank" in run("attribute-skills").stdout


def test_form_takes_the_result_as_its_skill_table(tmp_path):
    run("attribute-skills", "--solver", "minimum", "--out", tmp_path / "skills.csv")
    request = "--skills", "python", "--objective", "size", "--json"
    outcome = run("form", "--skill-table", tmp_path / "skills.csv", *request)
    assert [team["members"] for team in json.loads(outcome.stdout)["teams"]] == [["ana"], ["gus"]]


def test_an_unknown_skill_gets_a_suggestion():
    assert "did you mean 'python'" in run("attribute-skills", "--skills", "pyton").stderr


def test_a_skill_that_only_failed_teams_had_is_pointed_out(tmp_path):
    (tmp_path / "teams.csv").write_text("skills,members,success\nx,a,true\ny,b,false\n")
    words = ["attribute-skills", str(tmp_path / "teams.csv"), "--skills", "y"]
    assert "no successful team has the skill 'y'" in CliRunner().invoke(main, words).stderr
