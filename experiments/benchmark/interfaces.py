"""Time a feature through make, the command line, Python and HTTP."""

import asyncio
import json
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import cycle, product
from pathlib import Path

import click
import psutil

from experiments.benchmark.calling import reset
from experiments.benchmark.features import MADE, Feature
from experiments.benchmark.inputs import Inputs
from experiments.processes import measure_process
from experiments.serving import load, message, serving

ROOT = Path(__file__).parents[2]
GNNTEAM = sys.executable, "-m", "gnnteam"
MAKE = "make", "-C", ROOT, f"PY={sys.executable}"
LOAD_SECONDS = 1


@dataclass(frozen=True)
class Timing:
    """Of the small input and of the large one. The peer has only the large."""

    interface: str
    seconds: Sequence[float]
    peak_gib: Sequence[float]
    peer_seconds: float | None = None


@dataclass(frozen=True)
class _Filling:
    """What stands for each name in a command line."""

    inputs: Inputs

    def __getitem__(self, name: str) -> object:
        [skills, *_], team = self.inputs.tasks, self.inputs.team
        lists = {"skills": skills, "skill": skills[:1], "team": team, "person": team[:1]}
        return "; ".join(lists[name]) if name in lists else getattr(self.inputs, name)


@dataclass
class Bench:
    """``cpu`` asks for CPU time. ``held`` stops the servers, which start when first needed."""

    sizes: Sequence[Inputs]
    cpu: bool
    held: ExitStack
    _servers: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def timings(self, feature: Feature) -> Iterator[Timing]:
        """Python is first, and so compiles what later processes find in the cache."""
        for inputs, path in product(self.sizes, feature.needs):
            if not (inputs.folder / path).exists():
                measure_process([*GNNTEAM, *MADE[path].split()], cwd=inputs.folder)
        if feature.python:
            yield self._python(feature)
        if feature.cli:
            yield self._process("CLI", feature, GNNTEAM, feature.cli)
        if feature.make:
            yield self._process("make", feature, MAKE, feature.make)
        if feature.http:
            yield Timing(
                "HTTP", *zip(*(self._http(feature, each) for each in self.sizes), strict=True)
            )

    def _python(self, feature: Feature) -> Timing:
        clock = "process_time" if self.cpu else "perf_counter"
        command = sys.executable, "-m", "experiments.benchmark.calling", feature.name, clock
        done = measure_process([*command, *(inputs.folder for inputs in self.sizes)], cwd=ROOT)
        return Timing("Python", **json.loads(done.output.splitlines()[-1]))

    def _process(self, name: str, feature: Feature, program: Sequence[object], line: str) -> Timing:
        seconds, peaks = [], []
        for inputs in self.sizes:
            reset(feature, inputs)
            words = [word.format_map(_Filling(inputs)) for word in shlex.split(line)]
            done = measure_process([*program, *words], cwd=inputs.folder)
            seconds.append(done.cpu_seconds if self.cpu else done.seconds)
            peaks.append(done.peak_gib)
        return Timing(name, seconds, peaks)

    def _http(self, feature: Feature, inputs: Inputs) -> tuple[float, float]:
        """One client's median wait, or the server's CPU time for a request, and its memory."""
        assert feature.http
        if (run := inputs.folder / feature.needs[0]) not in self._servers:
            self._servers[run] = self.held.enter_context(serving(run))
        (port, pid), (path, bodies) = self._servers[run], feature.http
        messages = cycle([message(path, body) for body in bodies(inputs)])
        asyncio.run(load(port, messages, 1, LOAD_SECONDS))  # Warms up.
        processes = [server := psutil.Process(pid), *server.children(recursive=True)]
        used, started = _cpu_seconds(processes), time.perf_counter()
        found = asyncio.run(load(port, messages, 1, LOAD_SECONDS))
        requests = found["requests/s"] * (time.perf_counter() - started)
        if found["failures"]:
            raise click.ClickException(f"{feature.name}: POST {path} was refused")
        busy, wait = (_cpu_seconds(processes) - used) / requests, found["median ms"] / 1000
        return busy if self.cpu else wait, sum(each.memory_info().rss for each in processes) / 2**30


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(times.user + times.system for times in map(psutil.Process.cpu_times, processes))
