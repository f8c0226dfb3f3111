import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gnnteam.cli import main
from tests.formation.pools import EXAMPLES

TABLES = "--experts", EXAMPLES / "experts.csv", "--ties", EXAMPLES / "ties.csv"
TASK = *TABLES, "--skills", "python; design; security; statistics"
STREAM = *TABLES, "--stream", EXAMPLES / "tasks.csv", "--limit", "diameter=1"


def run(*arguments):
    return CliRunner().invoke(main, ["form", *map(str, arguments)], catch_exceptions=False)


def result_of(*arguments):
    outcome = run(*arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def test_plain_tables_give_teams_without_loading_torch_or_numba():
    script = "import sys; from gnnteam.cli import main; main(standalone_mode=False); "
    script += "assert not {'torch', 'numba', 'ortools'} & set(sys.modules)"
    command = [sys.executable, "-c", script, "form", *TASK, "--objective", "steiner", "--json"]
    best = json.loads(subprocess.check_output(command))["teams"][0]
    assert (best["members"], best["connectors"]) == (["ana", "bo", "hana"], ["ivo"])
    assert (best["objectives"]["steiner"], best["status"]) == (pytest.approx(0.9), "optimal")


def test_text_table_and_picture_show_who_covers_what(tmp_path):
    outcome = run(*TASK, "-k", 1, "--out", tmp_path / "team.csv", "--plot", tmp_path / "team.svg")
    assert "Team 1: spanning-tree 0.9 (optimal)" in outcome.stdout
    roles = {
        row["expert"]: row
        for row in csv.DictReader((tmp_path / "team.csv").read_text().splitlines())
    }
    assert (roles["ivo"]["role"], roles["hana"]["covers"]) == ("connector", "design")
    assert "hana" in (tmp_path / "team.svg").read_text()


def test_every_rule_reaches_the_solver():
    best = result_of(
        *TASK,
        *("--objective", "price=2; sum_distances", "--budget", 500, "--size", 5),
        *("--with", "eli", "--without", "dara", "--apart", "ana; bo; chen"),
        *("--holders", "python=2", "--min-level", 2, "--quota", "gender=f:3.."),
        *("--region", "oslo; Lisbon; Toronto", "--max-load", 3),
    )["teams"][0]
    assert best["members"] == ["ana", "eli", "farah", "gus", "hana"]


def test_a_pareto_front_is_listed_and_drawn(tmp_path):
    arguments = *TASK, "--objective", "price; steiner", "--pareto"
    teams = result_of(*arguments, "--plot", tmp_path / "front.svg")["teams"]
    assert [team["objectives"]["price"] for team in teams] == [185, 195, 215, 280]
    assert "Pareto front, complete" in (tmp_path / "front.svg").read_text()
    assert "The front is complete." in run(*arguments).stdout


def test_past_teams_are_enough():
    best = result_of(EXAMPLES / "teams.csv", "--skills", "python; databases", "--recent-ties")
    assert (best["objectives"], best["teams"][0]["members"]) == (
        {"spanning-tree": 1},
        ["ana", "bo"],
    )
    # Ana was on one team with databases, and others on two.
    chance = "--skills", "python; databases", "--recent-ties", "--min-skill-teams", 1
    assert result_of(EXAMPLES / "teams.csv", *chance)["teams"][0]["members"] == ["ana"]


def test_a_stream_resumes_without_placing_a_task_twice(tmp_path):
    arguments = *STREAM, "--state", tmp_path / "state.json"
    first = result_of(*arguments, "--out", tmp_path / "teams.csv")
    loads = {summary["policy"]: summary["max_load"] for summary in first["policies"]}
    assert loads["expload"] < loads["size"]
    assert "raise the limit on diameter to 1.3" in (tmp_path / "teams.csv").read_text()
    written = list(csv.reader((tmp_path / "teams.csv").read_text().splitlines()))
    again = result_of(*arguments, "--no-baselines", "--out", tmp_path / "teams.csv")
    assert sorted(csv.reader((tmp_path / "teams.csv").read_text().splitlines())) == sorted(written)
    assert ([task["task"] for task in again["tasks"]], again["loads"]) == (
        ["launch"],
        first["loads"],
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--skills", "a"), "give a run"),
        (TABLES, "give --skills"),
        ((*TASK, "--budget", 100), "raise the budget to 250"),
        ((*TASK, "--budget", "nan"), "budget: Input should be a finite number"),
        ((*TASK, "--seconds", 0), "seconds: Input should be greater than 0"),
        ((*TASK, "--limit", "diameter"), "is not like NAME=VALUE"),
        ((*TASK, "--quota", "gender=f"), "is not like gender=f:2.."),
        ((*TASK, "--quota", "gendre=f:1.."), "did you mean 'gender'"),
        ((*TASK, "--with", "anna"), "did you mean 'ana'"),
        ((*TASK, "--apart", "ana"), "two or more ids"),
        ((*TASK, "--solver", "rarestfirst"), "did you mean 'rarest-first'"),
        ((*TASK, "--limit", "steiner=1; Steiner=2"), "given both 1.0 and 2.0"),
        ((*TASK, "--holders", "python=2; Python=1"), "given both 2 and 1"),
        ((*TASK, "--solver", "densest", "--seconds", 1), "--seconds needs the default solver"),
        ((*STREAM, "--holders", "pyton=2"), "did you mean 'python'"),
        ((*STREAM, "--limit", "fit=0.1"), "drop the limit on fit"),
        ((*STREAM[:-2], "--relaxed"), "--relaxed needs a limit on diameter"),
        ((*TASK, "--start", "03/04/2027", "--end", "2027-06-01"), "write it like 2027-03-01"),
        ((*TASK, "--roles", "Lead=1"), "nobody has a role"),
        ((*STREAM, "--start", "2027-03-01"), "`gnnteam staff` plans by dates"),
        ((*TASK, "--pareto"), "two or more objectives"),
        ((*TASK, "--state", "state.json"), "--state needs --stream"),
        ((*STREAM, "--pareto"), "--pareto does not go with --stream"),
        ((*STREAM, "--with", "nobody"), "no expert has the id 'nobody'"),
    ],
)
def test_mistakes_get_one_plain_message(arguments, message):
    outcome = run(*arguments)
    assert outcome.exit_code != 0
    assert message in outcome.stderr


def test_a_stream_points_out_missing_ids_and_prices(tmp_path):
    (tmp_path / "e.csv").write_text("id,skills,price\na,x,\nb,x,1\n")
    arguments = "--experts", tmp_path / "e.csv", "--stream", tmp_path / "t.csv", "--budget", 5
    (tmp_path / "t.csv").write_text("id,skills\nt1,x\n,x\n")
    assert "row 3: the task has no id" in run(*arguments).stderr
    (tmp_path / "t.csv").write_text("id,skills\nt1,x\nt2,x\n")
    assert run(*arguments).stderr.count("left out 1 experts without a price") == 1


def test_a_name_and_a_huge_price_are_printed(tmp_path):
    (tmp_path / "e.csv").write_text("ID,Name,skills,price\n007,Bond,x,1.5e90\n")
    lines = run("--experts", tmp_path / "e.csv", "--skills", "x").stdout.splitlines()
    assert lines[2].split() == ["007", "Bond", "member", "x"]
    assert lines[-1].split() == ["price", "1.5e+90"]


def test_a_run_adds_learned_fit_and_an_expert_table_adds_prices(tmp_path):
    data, model = str(EXAMPLES / "teams.csv"), str(tmp_path / "run")
    training = ["train", "--data", data, "--model", "knn", "--split", "none", "--out", model]
    assert CliRunner().invoke(main, training, catch_exceptions=False).exit_code == 0
    arguments = model, "--skills", "design; frontend", "--experts", EXAMPLES / "experts.csv"
    result = result_of(*arguments)
    assert result["objectives"] == {"match": 1}
    assert {"chen", "gus"} <= set(result["teams"][0]["members"])
    # Gus costs 65 and was on a team that needed design, but does not declare it.
    assert "raise the budget to 70" in run(*arguments, "--budget", 65).output

    (tmp_path / "new.csv").write_text("id,skills\nnewcomer,cobol\n")
    outcome = run(model, "--skills", "design; cobol", "--experts", tmp_path / "new.csv", "--json")
    assert json.loads(outcome.stdout)["teams"][0]["covers"]["cobol"] == ["newcomer"]
    assert "the model has not seen 'cobol'" in outcome.stderr


def test_an_inferred_skill_is_marked_in_every_output(tmp_path):
    (tmp_path / "e.csv").write_text("id,skills,role\nhana,design,Designer\n")
    arguments = EXAMPLES / "teams.csv", "--experts", tmp_path / "e.csv", "-k", 1
    arguments += "--skills", "python; design"
    text = run(*arguments, "--out", tmp_path / "t.csv", "--plot", tmp_path / "t.svg").stdout
    assert result_of(*arguments)["teams"][0]["inferred"] == {"python": ["ana"]}
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert [(row["role"], row["covers"], row["inferred"]) for row in rows] == [
        ("member", "python", "python"),
        ("Designer", "design", ""),
    ]
    for shown in text, (tmp_path / "t.svg").read_text():
        assert ("python*" in shown, "design*" in shown) == (True, False)
        assert "* inferred from past teams" in shown
        assert "Designer" in shown


def test_roles_and_a_period_give_those_who_are_free(tmp_path):
    (tmp_path / "e.csv").write_text(
        "id,skills,Role,FTE,Leaving date\n"
        "ann,x,Lead,1,\nbo,x,Developer,1,\ncy,x,Developer,80%,\ndi,x,Developer,1,2127-04-30\n"
    )
    (tmp_path / "b.csv").write_text("Person,From,To,Allocation\nbo,2127-05-31,2127-06-04,60%\n")
    arguments = "--experts", tmp_path / "e.csv", "--skills", "x", "--roles", "Lead=1; developers=1"
    period = "--start", "1 March 2127", "--end", "2127-05-31", "--bookings", tmp_path / "b.csv"
    lines = run(*arguments, *period, "--allocation", "50%").stdout.splitlines()
    assert [line.split()[:3] for line in lines[2:4]] == [
        ["ann", "Lead", "100%"],
        ["cy", "Developer", "80%"],
    ]
    refusal = run(*arguments, *period).stderr
    assert "0 of the 3 can serve (3 not free in the period)" in refusal
    assert "start on 2127-06-05" in refusal
    assert "--bookings needs a period" in run(*arguments, *period[4:]).stderr


def test_people_may_be_named_and_a_skill_of_another_role_is_pointed_out(tmp_path):
    rows = "1,Ann Ng,x,Lead\n2,Bo,x,Lead\n3,Cy,y,Designer\n4,Di,x,Lead\n"
    (tmp_path / "e.csv").write_text(f"id,name,skills,role\n{rows}")
    experts = "--experts", tmp_path / "e.csv"
    swap = "--skills", "x", "--with", "cy", "--replace", "Ann Ng", "--without", "Bo"
    assert result_of(*experts, *swap)["teams"][0]["members"] == ["3", "4"]
    refusal = run(*experts, "--skills", "x; y", "--roles", "Lead=1").stderr
    assert "no Lead who may take part holds 'y'. It would work to allow 2 people" in refusal
