"""Time and memory of the whole command: python -m experiments.reviewers.scale"""

import json
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from experiments.processes import measure_process
from experiments.reviewers.speed import PER_PAPER, topical
from gnnteam.cli.output import print_json

MAX_LOAD = 4


def upper_bound(scores: np.ndarray, assigned: np.ndarray) -> float:
    """A bound on every assignment's total that owes nothing to the solver's potentials.

    With any reviewer prices >= 0, none beats each paper's best scores net of price plus the
    prices of all capacity. The tightest prices are found from the assignment by relaxation.
    """
    prices = np.zeros(scores.shape[1])
    held = np.take_along_axis(scores, assigned, axis=1)
    others = scores.copy()
    np.put_along_axis(others, assigned, -np.inf, axis=1)
    worth = np.full(len(scores), np.inf)
    for _ in range(len(scores)):
        latest = (held - prices[assigned]).min(axis=1)
        stale, worth = np.flatnonzero(latest < worth - 1e-12), latest
        if not len(stale):
            break
        for paper in stale:
            np.maximum(prices, others[paper] - worth[paper], out=prices)
    best = (np.partition(row - prices, -PER_PAPER)[-PER_PAPER:].sum() for row in scores)
    return float(sum(best) + MAX_LOAD * prices.sum())


@click.command()
@click.option("--size", default=10_000, help="Papers, and reviewers.")
def main(size: int) -> None:
    scores = topical(size, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "scores.npy"), scores)
        options = f"--per-paper {PER_PAPER} --max-load {MAX_LOAD} --json".split()
        command = [sys.executable, "-m", "gnnteam", "assign-reviewers", "--scores", path, *options]
        measured = measure_process(command)
    result = json.loads(measured.output)
    assigned = np.array([int(row["reviewer"]) for row in result["assignment"]]).reshape(size, -1)
    print_json(
        {
            "cpu_seconds": measured.cpu_seconds,
            "peak_gib": measured.peak_gib,
            "total_score": result["report"]["total_score"],
            "upper_bound": upper_bound(scores, assigned),
        }
    )


if __name__ == "__main__":
    main()
