import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from gnnteam.cli import main
from gnnteam.itinerary import read_programme

EXAMPLES = Path(__file__).parents[2] / "examples" / "plan"
FESTIVAL = [f"--{name}={EXAMPLES / name}.csv" for name in ("programme", "travel", "history")]


def run_plan(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)])


def test_the_example_gives_one_schedule_in_every_form(tmp_path):
    files = {"out": "p.parquet", "ics": "p.ics", "plot": "p.svg", "transitions": "t.csv"}
    outputs = [f"--{option}={tmp_path / name}" for option, name in files.items()]
    result = run_plan(*FESTIVAL, *outputs, "--timezone=Europe/Paris", "--with=u8", "--json")
    answer = json.loads(result.stdout)

    assert [day["day"] for day in answer["days"]] == ["2027-06-12", "2027-06-13"]
    assert {"s2", "s9", "s11", "u8"} <= set(answer["visits"])  # Science and jazz, as on day one.
    assert answer["schedule"][0]["start"] == "2027-06-12T10:00:00+02:00"
    assert pq.read_table(tmp_path / "p.parquet").to_pylist() == answer["schedule"]
    titles = [row["title"] for row in answer["schedule"]]
    assert [each.title for each in read_programme(tmp_path / "p.ics").activities] == titles
    assert all(title in (tmp_path / "p.svg").read_text() for title in titles[:2])
    assert '"category","Music","Science"' in (tmp_path / "t.csv").read_text()


def test_text_output():
    result = run_plan(*FESTIVAL, "--solver=ils-tp", "--strategy=daily", "--last-day=2027-06-12")
    assert result.stdout.startswith("Saturday 2027-06-12")
    assert "23:00-00:30  s11  Midnight meteors" in result.stdout
    assert "Sunday" not in result.stdout


def test_pictures_show_markup_as_text_and_survive_an_empty_plan(tmp_path):
    (tmp_path / "p.csv").write_text("title,start,duration\n$\\bad{$ <b>,2027-06-01 10:00,30\n")
    arguments = "--programme", tmp_path / "p.csv", "--plot", tmp_path / "p.svg"
    assert run_plan(*arguments).exit_code == 0
    assert "<b>" not in (tmp_path / "p.svg").read_text()
    assert json.loads(run_plan(*arguments, "--min-score=5", "--json").stdout)["visits"] == []


def test_benchmark_instance(tmp_path):
    # Point 1 starts at its closing time, which is allowed here. Point 3 then cannot be reached.
    points = ["0 0 0 0 0 0 60", "1 3 4 10 5 0 5", "2 3 0 10 4 20 30", "3 0 9 10 3 0 9"]
    (tmp_path / "i.txt").write_text("\n".join(["1 1 3 1", "0 0", *points]))
    answer = json.loads(run_plan("--optw", tmp_path / "i.txt", "--seconds=1", "--json").stdout)
    assert (answer["visits"], answer["score"], answer["optimal"]) == ([1, 2], 9, True)
    assert answer["schedule"][1] == {"id": 2, "start": 20, "end": 30, "score": 4}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --programme"),
        ([*FESTIVAL, "--optw", __file__], "--optw does not go with --programme"),
        ([FESTIVAL[0], "--attendee=me"], "--attendee needs --history"),
        ([*FESTIVAL, "--out=plan.doc"], "must end in"),
        ([*FESTIVAL, "--with=s9", "--with=s10"], "no schedule with the pinned"),
        ([*FESTIVAL, "--from=Campsight"], "did you mean 'Campsite'"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    result = run_plan(*arguments)
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr


def test_an_exact_plan_needs_no_compiler():
    code = f"""
import sys
from gnnteam.cli import main
main(["plan", {FESTIVAL[0]!r}], standalone_mode=False)
sys.exit(", ".join({{"numba", "torch", "matplotlib"}} & set(sys.modules)) or 0)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
