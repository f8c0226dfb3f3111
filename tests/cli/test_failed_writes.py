"""A full disk or Ctrl-C leaves the earlier output as it was, and nothing beside it."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from gnnteam.cli import main
from gnnteam.data import folder

EXAMPLES = Path(__file__).parents[2] / "examples"
IMPORT = "data import @formation/teams.csv --out set --overwrite"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    words = [str(EXAMPLES / word[1:]) if word[0] == "@" else word for word in command.split()]
    return CliRunner().invoke(main, words)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "command",
    [
        IMPORT,
        "study-groups @formation/class.csv --size 4 --out groups.csv",
        "assign-reviewers --scores @reviewers/scores.csv --out assigned.parquet",
        "assign-reviewers --scores @reviewers/scores.csv --save-weights weights.json",
        "plan --programme @plan/programme.csv --solver ils --ics plan.ics",
        "diverse-team --items @diverse-team/players.csv --size 3 --plot team.svg",
    ],
)
def test_a_full_disk(command):
    resource = pytest.importorskip("resource")
    assert run(command).exit_code == 0
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        result = run(command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert isinstance(result.exception, SystemExit)
    assert "File too large" in result.stderr
    assert contents() == before
    assert run(command).exit_code == 0


@pytest.mark.parametrize("step", ["write_table", "write_json"])
def test_ctrl_c_during_an_import(step, monkeypatch):
    def interrupted(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    assert run(IMPORT).exit_code == 0
    before, write = contents(), getattr(folder, step)
    monkeypatch.setattr(folder, step, interrupted)
    assert "Aborted" in run(f"{IMPORT} --min-size 2").stderr
    assert contents() == before
