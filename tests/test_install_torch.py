"""The choice of torch, from the answers of nvidia-smi."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from scripts import install_torch
from scripts.install_torch import BUILDS, SetupError, check_python, choose_tag, has_kernels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice")

ROOT = Path(__file__).parents[1]
H100 = "0, NVIDIA H100 80GB HBM3, 580.65.06, 9.0"
OLD_AND_NEW = "0, NVIDIA GeForce GTX 1080 Ti, 580.95.05, 6.1\n1, NVIDIA RTX 5090, 580.95.05, 12.0"
# Driver 470 refuses the first query with status 2, and answers the second.
DRIVER_470 = """case "$1" in
*compute_cap*) echo 'Field "compute_cap" is not a valid field to query.'; exit 2;;
*) echo '0, Tesla V100-SXM2-16GB, 470.182.03';;
esac"""
NO_DRIVER = """echo "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
exit 9"""
# What real machines answered, from their owners' public reports, in the columns of our query.
RECORDED = [
    ("0, Tesla T4, 550.54.15, 7.5", "x86_64", "cu126"),
    ("0, NVIDIA A100 80GB PCIe, 545.23.06, 8.0", "x86_64", "cu126"),
    ("0, NVIDIA H100 80GB HBM3, 535.216.03, 9.0", "x86_64", "cu126"),
    ("0, NVIDIA H200, 550.163.01, 9.0", "x86_64", "cu126"),
    ("0, NVIDIA GeForce RTX 4090, 565.57.01, 8.9", "x86_64", "cu126"),
    ("0, NVIDIA GeForce RTX 4090, 580.76.05, 8.9", "x86_64", "cu130"),
    ("0, NVIDIA RTX 4000 Ada Generation Laptop GPU, 595.84, 8.9", "x86_64", "cu130"),
    ("0, NVIDIA GeForce RTX 5080, 590.48.01, 12.0", "x86_64", "cu130"),
    ("0, NVIDIA GH200 120GB, 590.48.01, 9.0", "aarch64", "cu130"),
    ("0, NVIDIA GB10, 580.126.09, 12.1", "aarch64", "cu130"),
    (
        "0, NVIDIA TITAN V, 570.86.15, 7.0\n1, NVIDIA RTX 5880 Ada Generation, 570.86.15, 8.9",
        "x86_64",
        "cu126",
    ),
]


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(answer=None, script=None):
        program = tmp_path / "nvidia-smi"
        program.write_text("#!/bin/sh\n" + (script or f"echo '{answer}'"))
        program.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return install


@pytest.mark.parametrize(
    ("answer", "machine", "asked", "tag"),
    [
        *((answer, machine, "0", tag) for answer, machine, tag in RECORDED),
        ("0, Tesla V100-SXM2-32GB, 580.82.07, 7.0", "x86_64", "0", "cu126"),
        ("0, Tesla T4, 590.44.01, 7.5", "x86_64", "", "cu130"),
        ("0, NVIDIA B200, 580.82.07, 10.0", "x86_64", "0", "cu130"),
        ("0, NVIDIA GH200 480GB, 550.90.07, 9.0", "aarch64", "0", "cu126"),
        ("0, GRID A100D-40C, 535.54.03, [N/A]", "x86_64", "0", "cu126"),
        (f"{H100}\nWARNING: infoROM is corrupted at gpu 0000:3B:00.0", "x86_64", "0", "cu130"),
        (f"{H100}\n1, NVIDIA TITAN V, 580.65.06, 7.0", "x86_64", "0", "cu126"),
        (OLD_AND_NEW, "x86_64", "", "cu126"),
        (OLD_AND_NEW, "x86_64", "1", "cu130"),
    ],
)
def test_the_build_suits_the_driver_and_the_cards(nvidia_smi, answer, machine, asked, tag):
    nvidia_smi(answer)
    assert choose_tag("Linux", machine, "", asked) == tag
    assert choose_tag("Linux", machine, "1", asked) == "cpu"


@pytest.mark.parametrize(
    ("smi", "asked", "message"),
    [
        ({"script": DRIVER_470}, "0", "driver 525 or newer for the Tesla V100.* has 470"),
        ({"answer": "0, NVIDIA RTX 5090, 570.133.07, 12.0"}, "0", "driver 580 or newer"),
        ({"answer": OLD_AND_NEW}, "0,1", "no build .* GTX 1080 Ti and NVIDIA RTX 5090"),
    ],
)
def test_a_gpu_without_a_build_is_refused_if_asked_for(nvidia_smi, smi, asked, message):
    nvidia_smi(**smi)
    with pytest.raises(SetupError, match=message):
        choose_tag("Linux", "x86_64", "", asked)


def test_without_a_usable_gpu_the_cpu_build_is_taken(nvidia_smi, capsys):
    nvidia_smi(script=DRIVER_470)
    assert choose_tag("Linux", "x86_64", "", "") == "cpu"
    assert "Update the driver" in capsys.readouterr().err
    nvidia_smi(script=NO_DRIVER)
    assert choose_tag("Linux", "x86_64", "", "0") == "cpu"
    assert choose_tag("Linux", "x86_64", "0", "") == "cu130"
    assert choose_tag("Darwin", "arm64", "", "0") is None


@pytest.mark.skipif(not torch.__version__.startswith("2.13"), reason="the table is of torch 2.13")
def test_the_kernels_of_each_build_are_those_that_torch_lists():
    assert "TORCH := 2.13" in (ROOT / "Makefile").read_text()
    for build in BUILDS:
        listed = torch.cuda.PYTORCH_RELEASES_CODE_CC[f"{build.tag[2:4]}.{build.tag[4:]}"]
        for machine, kernels in listed.items():
            for card in torch.cuda.DEVICE_REQUIREMENT.keys() - {101}:
                runs = any(card in torch.cuda.DEVICE_REQUIREMENT[each] for each in kernels)
                assert has_kernels(build, machine, card) == runs, (build.tag, machine, card)


@pytest.mark.parametrize("version", [(3, 10, 13), (3, 13, 0)])
def test_an_unsuitable_python_is_refused_before_anything_is_made(version, tmp_path, monkeypatch):
    ast.parse(Path(install_torch.__file__).read_text(), feature_version=(3, 6))
    check_python((3, 12, 1), "python3")
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(SetupError, match=rf"is 3\.{version[1]}\..*PYTHON=python3\.12"):
        install_torch.install(tmp_path / ".venv", "2.13.0", "", "", "")
    assert not (tmp_path / ".venv").exists()


def test_make_asks_pip_for_the_chosen_build(nvidia_smi, tmp_path):
    """The environment's Python is a script that notes what it is asked to install."""
    nvidia_smi("0, Tesla V100-SXM2-32GB, 580.82.07, 7.0")
    for name in "Makefile", "pyproject.toml", "scripts":
        (tmp_path / name).symlink_to(ROOT / name)
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(
        '#!/bin/sh\ncase "$*" in -c*) echo 3 12;; *show*) exit 1;; *) echo "$*" >> asked;; esac\n'
    )
    python.chmod(0o755)
    command = ["make", ".venv/.core", "GPU=0", f"PYTHON={sys.executable}", "TORCH_INDEXES=wheels"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, check=True)
    assert (tmp_path / "asked").read_text().splitlines() == [
        "-m pip install -q --index-url wheels/cu126 torch==2.13.0+cu126",
        "-m pip install -q -e .",
    ]
