import shutil
import subprocess
import sys


def test_an_update_that_trains_nothing_does_not_load_lightning(shared_run, tmp_path):
    run = shutil.copytree(shared_run("path").path, tmp_path / "run")
    (tmp_path / "new.csv").write_text("skills,members\nwelding,ada\n")
    command = "-X", "importtime", "-m", "gnnteam", "update", run, "--data", tmp_path / "new.csv"
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "torch" in imported
    assert not {"pytorch_lightning", "wandb"} & imported
