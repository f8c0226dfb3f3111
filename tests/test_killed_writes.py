import subprocess
import sys

from gnnteam.files import atomic_path, names_in, write_text

KILLED = """
import os, sys, pathlib
from gnnteam.files import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(9)
"""


def test_the_next_writer_clears_away_a_killed_ones_draft(tmp_path):
    write_text(target := tmp_path / "a[1].txt", "old")
    subprocess.run([sys.executable, "-c", KILLED, target], check=False)
    assert target.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
    assert names_in(tmp_path) == [target.name]
    write_text(target, "new")
    assert list(tmp_path.iterdir()) == [target]


def test_a_draft_in_use_is_left_alone(tmp_path):
    with atomic_path(target := tmp_path / "a.txt") as draft:
        draft.write_text("slow")
        write_text(target, "quick")
    assert target.read_text() == "slow"
