"""How far each timing is from what it should be. A gap above 1 falls short."""

from collections.abc import Sequence
from typing import Any

from experiments.benchmark.features import Feature
from experiments.benchmark.interfaces import Timing

GROWTH = 10
# Seconds that an interface may add to the Python call: starting a process, or a round trip.
ALLOWANCE = {"CLI": 2.5, "make": 2.5, "HTTP": 0.005}


def rows_of(feature: Feature, timings: Sequence[Timing]) -> list[dict[str, Any]]:
    python = next((each for each in timings if each.interface == "Python"), None)
    return [_row(feature, timing, python) for timing in timings]


def _row(feature: Feature, timing: Timing, python: Timing | None) -> dict[str, Any]:
    small, large = timing.seconds
    gaps, speedup = {"linear growth": large / small / GROWTH}, None
    if target := feature.targets.get(timing.interface):
        gaps[f"target of {target:g} s"] = large / target
    if feature.peer and timing.peer_seconds:
        speedup = timing.peer_seconds / large
        gaps[f"{feature.peer.wanted:g}x {feature.peer.name}"] = feature.peer.wanted / speedup
    if python and timing is not python:
        gaps["Python"] = large / (python.seconds[-1] + ALLOWANCE[timing.interface])
    worst = max(gaps, key=gaps.__getitem__)
    return {
        "feature": feature.name,
        "interface": timing.interface,
        "seconds": [small, large],
        "peak_gib": list(timing.peak_gib),
        "peer": feature.peer.name if feature.peer and speedup else None,
        "times_faster_than_peer": speedup,
        "gap": gaps[worst],
        "gap_to": worst,
    }
