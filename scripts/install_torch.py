"""Make an environment with the build of torch that suits this machine's NVIDIA driver and cards.

The Makefile runs this with whatever Python the user has, so it keeps to the syntax of Python 3.6
and the standard library.
"""

import argparse
import csv
import platform
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

PYTHONS = (3, 11), (3, 12)
QUERY = ["--query-gpu=index,name,driver_version,compute_cap", "--format=csv,noheader"]
# Drivers that are too old for any build do not know the field compute_cap.
OLD_QUERY = ["--query-gpu=index,name,driver_version", "--format=csv,noheader"]

Gpu = namedtuple("Gpu", "index name driver capability")
# "kernels" lists, for each kind of processor, the compute capabilities that a build is made for.
Build = namedtuple("Build", "tag driver kernels")

# Of torch 2.13, in order of preference. A driver runs all builds of a CUDA major version.
BUILDS = [
    Build("cu130", 580, {"x86_64": (75, 80, 86, 90, 100, 120), "aarch64": (80, 90, 100, 110, 120)}),
    Build("cu126", 525, {"x86_64": (50, 60, 70, 75, 80, 86, 90), "aarch64": (80, 90)}),
]
# What pip gives Linux without being told an index.
DEFAULT_BUILD = "cu130"
# Jetson boards, which run only kernels made for them.
INTEGRATED = {53, 62, 72, 87, 101}


class SetupError(Exception):
    """Nothing should be downloaded. The message has the remedy."""


def check_python(version, where):
    if tuple(version[:2]) not in PYTHONS:
        raise SetupError(
            "gnnteam needs Python 3.11 or 3.12, and {} is {}.{}. Name another, as in: "
            "make train PYTHON=python3.12".format(where, *version[:2])
        )


def check_platform(system, machine):
    if (system, machine) == ("Darwin", "x86_64"):
        raise SetupError("torch has no build for Intel Macs. On Apple silicon, use an arm64 Python")


def find_gpus():
    """There are none without a driver that answers."""
    for query in (QUERY, OLD_QUERY) if shutil.which("nvidia-smi") else ():
        answer = _output(["nvidia-smi", *query])
        if answer is not None:
            return parse_gpus(answer)
    return []


def parse_gpus(answer):
    """From lines such as ``0, NVIDIA A10, 570.86.15, 8.6``. An unknown capability is None."""
    gpus = []
    for fields in csv.reader(answer.splitlines(), skipinitialspace=True):
        if len(fields) >= 3 and fields[0].isdigit():  # Warnings come among them.
            capability = "".join(fields[3:]).replace(".", "")
            capability = int(capability) if capability.isdigit() else None
            gpus.append(Gpu(fields[0], fields[1], int(fields[2].split(".")[0]), capability))
    return gpus


def has_kernels(build, machine, capability):
    """A kernel runs on later cards of the same major version too."""
    if capability is None:
        return True
    return capability not in INTEGRATED and any(
        made_for // 10 == capability // 10 and made_for <= capability
        for made_for in build.kernels.get(machine, ())
    )


def choose_build(gpus, machine, asked=""):
    """The tag of a CUDA build for all ``gpus``, or else for those with the indexes ``asked``."""
    indexes = asked.replace(" ", "").split(",")
    needed = [gpu for gpu in gpus if gpu.index in indexes] or gpus[:1]
    for wanted in gpus, needed:
        for build in BUILDS:
            if all(gpu.driver >= build.driver for gpu in wanted) and _suits(build, machine, wanted):
                return build.tag
    cards = " and ".join(sorted({gpu.name for gpu in needed}))
    drivers = [build.driver for build in BUILDS if _suits(build, machine, needed)]
    if drivers:
        raise SetupError(
            f"torch needs NVIDIA driver {min(drivers)} or newer for the {cards}, and this machine "
            f"has {needed[0].driver}. Update the driver"
        )
    raise SetupError(
        f"no build of torch has kernels for the {cards}. Install one and pass PY=its/python"
    )


def _suits(build, machine, gpus):
    return all(has_kernels(build, machine, gpu.capability) for gpu in gpus)


def choose_tag(system, machine, cpu_only, asked):
    """``cpu``, the tag of a CUDA build, or None for the platform's only one."""
    if system != "Linux":
        return None
    if cpu_only == "1":
        return "cpu"
    gpus = find_gpus()
    if not gpus:
        return DEFAULT_BUILD if cpu_only == "0" else "cpu"
    try:
        return choose_build(gpus, machine, asked)
    except SetupError as error:
        if cpu_only == "0" or asked not in ("", "cpu"):
            raise SetupError(f"{error}, or use the CPU: make train CPU_ONLY=1") from None
        print(f"Set-up: taking the CPU build, since {error}", file=sys.stderr)
        return "cpu"


def pip_attempts(version, tag, indexes):
    """Arguments of ``pip install``, to be tried in turn."""
    default = [f"torch=={version}"]
    if tag in (None, DEFAULT_BUILD):
        return [default]
    from_index = ["--index-url", f"{indexes}/{tag}", f"torch=={version}+{tag}"]
    if tag != "cpu":
        return [from_index]
    # The default build runs on a CPU too, but takes several GB.
    on_disk = ["--no-deps", "--no-index", f"torch=={version}+cpu"]
    return [on_disk, ["--no-deps", *from_index], default]


def install(environment, version, indexes, cpu_only, asked):
    python = str(environment / "bin" / "python")
    found = _output([python, "-c", "import pip, sys; print(*sys.version_info[:2])"])
    is_usable = found is not None and tuple(map(int, found.split())) in PYTHONS
    if is_usable and _output([python, "-m", "pip", "show", "torch"]) is not None:
        return
    if not is_usable:
        check_python(sys.version_info, sys.executable)
    check_platform(platform.system(), platform.machine())
    tag = choose_tag(platform.system(), platform.machine(), cpu_only, asked)
    if not is_usable:
        _create(environment)
    print(f"Set-up: installing torch {version} ({tag or 'default build'})", file=sys.stderr)
    complaint = ""
    for arguments in pip_attempts(version, tag, indexes):
        pip = subprocess.run(
            [python, "-m", "pip", "install", "-q", *arguments], stderr=subprocess.PIPE
        )
        if pip.returncode == 0:
            return
        complaint = pip.stderr.decode(errors="replace")
    raise SetupError(f"pip could not install torch {version}:\n{complaint}")


def _create(environment):
    """An environment of another Python is replaced, but no folder that is something else."""
    replacing = ["--clear"] if (environment / "pyvenv.cfg").exists() else []
    print(f"Set-up: creating {environment} with {sys.executable}", file=sys.stderr)
    if subprocess.run([sys.executable, "-m", "venv", *replacing, str(environment)]).returncode:
        raise SetupError(f"{sys.executable} could not create {environment}; see above")


def _output(command):
    """What a program prints, or None if it is missing or fails."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL).decode()
    except (OSError, subprocess.CalledProcessError):
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("environment", type=Path)
    parser.add_argument("--torch", required=True, help="The version.")
    parser.add_argument("--indexes", required=True, help="The URL above each build's index.")
    parser.add_argument("--cpu-only", default="", help="1 takes the CPU build, and 0 a CUDA one.")
    parser.add_argument("--gpu", default="", help="The indexes of the GPUs that must work.")
    given = parser.parse_args()
    try:
        install(given.environment, given.torch, given.indexes, given.cpu_only, given.gpu)
    except SetupError as error:
        sys.exit(f"Set-up: {error}")


if __name__ == "__main__":
    main()
