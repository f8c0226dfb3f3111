import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from gnnteam.cli import main

PLAYERS = Path(__file__).parents[2] / "examples" / "diverse-team" / "players.csv"


def run_diverse_team(*arguments):
    return CliRunner().invoke(main, ["diverse-team", "--items", str(PLAYERS), *arguments])


def test_the_example_with_every_constraint(tmp_path):
    result = run_diverse_team(
        *("-k5", "--tags=tags", "--high=points; assists", "--high=rebounds", "--with=Ivo"),
        *("--role=position", "--quota=guard=2; forward=1..2; centre=1..", "--relevance=rating"),
        *("--weights=shooter=2", f"--out={tmp_path}/t.parquet", f"--plot={tmp_path}/t.svg"),
        "--json",
    )
    answer = json.loads(result.stdout)
    roles = [item["role"] for item in answer["items"]]
    assert (len(roles), roles.count("guard"), answer["optimal"]) == (5, 2, True)
    assert "centre" in roles
    assert "Ivo" in answer["members"]
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == answer["items"]
    assert "Ivo (forward), pinned" in (tmp_path / "t.svg").read_text()


def test_text_output():
    lines = run_diverse_team("-k3").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["Dev", "Gus", "Kit"]
    assert lines[-1] == "Jaccard index 0.0000, 7 of 7 traits (exhaustive)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k13"], "cannot be made from 12 items"),
        (["-k3", "--weights=fast"], "is not like 'TRAIT=2"),
        (["-k3", "--quota=guard=many"], "B=1..3"),
        (["-k3", "--quota=guard=1"], "--role"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    result = run_diverse_team(*arguments)
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr
