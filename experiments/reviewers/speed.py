"""CPU time against OR-Tools on all arcs: python -m experiments.reviewers.speed"""

import time
from collections.abc import Callable

import click
import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from gnnteam.cli.output import print_rows
from gnnteam.reviewers import AssignmentConfig, Conference, assign_reviewers

PER_PAPER = 3


def topical(size: int, random: np.random.Generator, uneven: bool = False) -> np.ndarray:
    """Cosines of mixtures of 25 topics. If uneven, papers and reviewers favour different ones."""
    sides = []
    for _ in range(2):
        mixtures = random.dirichlet(random.gamma(2, 0.1, 25) if uneven else [0.2] * 25, size)
        sides.append((mixtures / np.linalg.norm(mixtures, axis=1, keepdims=True)).astype("f4"))
    return sides[0] @ sides[1].T


SCORES: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    "uniform": lambda size, random: random.random((size, size)),
    "topics": topical,
    "uneven topics": lambda size, random: topical(size, random, uneven=True),
    "rank 8": lambda size, random: random.random((size, 8)) @ random.random((8, size)) / 8,
    "sparse bids": lambda size, random: random.choice(
        [0, 0.5, 1], (size, size), p=[0.996, 0.002, 0.002]
    ),
    "rank 1": lambda size, random: np.outer(random.random(size), random.random(size)),
}


def on_all_arcs(scores: np.ndarray, min_load: int, max_load: int) -> float:
    """The usual way: every pair an arc, added in bulk, with scores rounded to six places."""
    size = len(scores)
    papers, reviewers = np.divmod(np.arange(scores.size, dtype=np.int32), size)
    flow = SimpleMinCostFlow()
    arcs = flow.add_arcs_with_capacity_and_unit_cost(
        papers,
        size + reviewers,
        np.ones(scores.size, int),
        np.rint(scores.ravel() * -1e6).astype(int),
    )
    flow.add_arcs_with_capacity_and_unit_cost(
        np.arange(size, 2 * size), [2 * size] * size, [max_load - min_load] * size, [0] * size
    )
    supplies = [PER_PAPER] * size + [-min_load] * size + [(min_load - PER_PAPER) * size]
    flow.set_nodes_supplies(np.arange(len(supplies)), supplies)
    assert flow.solve() == flow.OPTIMAL
    return float(scores.ravel()[flow.flows(arcs) > 0].sum(dtype=float))


def with_pricing(scores: np.ndarray, min_load: int, max_load: int) -> float:
    settings = AssignmentConfig(per_paper=PER_PAPER, min_load=min_load, max_load=max_load)
    return float(assign_reviewers(Conference.from_scores(scores), settings).scores.sum())


@click.command()
@click.option("--size", default=2500, help="Papers, and reviewers.")
def main(size: int) -> None:
    with_pricing(np.eye(5), 0, 5)  # Imports are not timed.
    rows = []
    for kind, generate in SCORES.items():
        scores = generate(size, np.random.default_rng(0))
        for loads in (0, 6), (2, 4):
            seconds, totals = [], []
            for solver in on_all_arcs, with_pricing:
                start = time.process_time()
                totals.append(solver(scores, *loads))
                seconds.append(time.process_time() - start)
            rows.append(
                {
                    "scores": kind,
                    "loads": "{} to {}".format(*loads),
                    "all arcs (s)": seconds[0],
                    "gnnteam (s)": seconds[1],
                    "ratio": seconds[0] / seconds[1],
                    "score gained": totals[1] - totals[0],
                }
            )
    print_rows(rows)


if __name__ == "__main__":
    main()
