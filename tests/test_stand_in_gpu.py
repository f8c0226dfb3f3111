"""The CUDA tests on the stand-in GPU, which needs a process of its own."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.stand_in_gpu.build import UnavailableError, build_hooks

ROOT, CUDA_TESTS = Path(__file__).parents[1], "tests/**/test_cuda.py"


def test_the_cuda_tests_pass_on_the_stand_in(tmp_path):
    try:
        build_hooks()
    except UnavailableError as error:
        pytest.skip(str(error))
    report = tmp_path / "report.xml"
    command = [sys.executable, "-m", "tests.stand_in_gpu", "pytest", *ROOT.glob(CUDA_TESTS)]
    options = ["-q", "-m", "not exhaustive", "--basetemp", tmp_path / "runs", "--junitxml", report]
    finished = subprocess.run(command + options, cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    reasons = {each.get("message") for each in ElementTree.parse(report).iter("skipped")}
    assert reasons == {"needs two GPUs"}
