import json

from click.testing import CliRunner

from gnnteam.cli import main
from tests.formation.pools import EXAMPLES


def run(*arguments):
    tables = "--experts", EXAMPLES / "experts.csv", "--projects", EXAMPLES / "projects.csv"
    return CliRunner().invoke(main, ["hire", *map(str, tables + arguments)], catch_exceptions=False)


def test_the_profit_scheme_decides_who_is_hired():
    dollars = json.loads(run("--budget", 105, "--json").stdout)
    bids = json.loads(run("--budget", 105, "--profit", "competition", "--json").stdout)
    assert (dollars["hired"], dollars["profit"]) == (["eli", "kim"], 450)
    assert (bids["hired"], bids["profit"]) == (["gus", "lev"], 43)


def test_the_plan_is_printed_and_written(tmp_path):
    outcome = run("--budget", 400, "--capacity", 9, "--out", tmp_path / "hires.csv")
    assert "profit 2,380 (optimal) from 8 of 8 projects" in outcome.stdout
    assert "launch" in (tmp_path / "hires.csv").read_text()


def test_the_plot_has_a_curve_for_each_solver(tmp_path):
    outcome = run("--budget", 300, "--plot", tmp_path / "profit.svg", "--json")
    curves = json.loads(outcome.stdout)["curves"]
    assert curves["auto"] == sorted(curves["auto"])
    assert all(map(float.__ge__, curves["auto"], curves["clique-greedy"]))
    assert "project-greedy" in (tmp_path / "profit.svg").read_text()


def test_a_negative_budget_is_refused():
    assert "give a number from 0 up" in run("--budget", -1).stderr


def test_a_misspelt_skill_is_pointed_out(tmp_path):
    (tmp_path / "projects.csv").write_text("id,skills,profit\nsite,pyton,5\n")
    outcome = run("--budget", 100, "--projects", tmp_path / "projects.csv")
    assert "nobody holds 'pyton' (did you mean 'python'" in outcome.stderr


def test_a_greedy_solver_takes_no_time_limit():
    assert "--seconds needs" in run("--budget", 1, "--solver", "random", "--seconds", 1).stderr
