import json

from click.testing import CliRunner

from gnnteam.cli import main
from tests.formation.pools import EXAMPLES


def run(*arguments, class_list=EXAMPLES / "class.csv"):
    words = ["study-groups", *map(str, (class_list, *arguments))]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_groups_are_shown_beside_the_baselines(tmp_path):
    result = json.loads(run("--size", 4, "--out", tmp_path / "groups.csv", "--json").stdout)
    assert result["followers"] == 10 > max(row["followers"] for row in result["baselines"])
    assert (tmp_path / "groups.csv").read_text().count("follower") == 10


def test_the_best_single_group_for_gain_pairs_the_extremes():
    line = run("--size", 2, "--objective", "gain", "--single").stdout.splitlines()[1]
    assert line.split() == ["1", "Bea", "Ines", "67", "28"]


def test_a_missing_ability_names_its_row(tmp_path):
    (tmp_path / "class.csv").write_text("name,score\na,1\nb,\nc,3\n")
    assert "row 3" in run("--size", 2, class_list=tmp_path / "class.csv").stderr


def test_a_school_year_is_not_taken_for_a_mark(tmp_path):
    path = tmp_path / "class.csv"
    path.write_text("Student ID;Grade;Mark;Maths test\n007;9;55,5;3\n7;9;60,5;1\n")
    assert "'grade' and 'mark' could each" in run("--size", 2, class_list=path).stderr
    for column, followers, gain in ("mark", ["007"], 2.5), ("maths test", ["7"], 1):
        result = json.loads(run("--size", 2, "--ability", column, "--json", class_list=path).stdout)
        assert (result["groups"][0]["followers"], result["gain"]) == (followers, gain)
