"""Times one feature's Python calls and its peer, in a process of their own."""

import contextlib
import json
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from experiments.benchmark.features import COPIES, FEATURES, Feature, Prepare
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.races import Seconds
from experiments.processes import MAXRSS_PER_GIB

# A call is repeated for this long.
REPEAT_SECONDS = 0.3


def reset(feature: Feature, inputs: Inputs) -> None:
    for name in "out", *COPIES:
        shutil.rmtree(inputs.folder / name, ignore_errors=True)
    for name in COPIES.keys() & feature.cli.split():
        shutil.copytree(inputs.folder / COPIES[name], inputs.folder / name)


def median_seconds(
    feature: Feature, prepare: Prepare, inputs: Inputs, clock: Callable[[], float], cold: bool
) -> float:
    """The first call imports, compiles and loads, so it counts only if it trains, and is warm."""

    def once() -> float:
        reset(feature, inputs)
        started = clock()
        result = work()
        return result if isinstance(result, Seconds) else clock() - started

    with contextlib.chdir(inputs.folder):
        work = prepare(inputs)
        first, times = once(), []
        if isinstance(first, Seconds) or (feature.trains and not cold):
            return first
        while sum(times) < REPEAT_SECONDS:
            times.append(once())
        return statistics.median(times)


def main(name: str, clock_name: str, *folders: str) -> None:
    [feature], clock = (each for each in FEATURES if each.name == name), getattr(time, clock_name)
    assert feature.python
    sizes = [Inputs(Path(folder), int(Path(folder).name)) for folder in folders]
    seconds, peaks, peer = [], [], None
    for inputs in sizes:
        seconds.append(median_seconds(feature, feature.python, inputs, clock, inputs is sizes[0]))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_GIB)
    if feature.peer:
        peer = median_seconds(feature, feature.peer.prepare, sizes[-1], clock, False)
    print(json.dumps({"seconds": seconds, "peak_gib": peaks, "peer_seconds": peer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
