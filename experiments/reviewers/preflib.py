"""Bids granted and the spread of loads: python -m experiments.reviewers.preflib DIR

DIR holds .cat files of PrefLib's data sets 00037 and 00039 (Mattei and Walsh 2013).
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from gnnteam.cli.output import print_rows
from gnnteam.reviewers import Assignment, AssignmentConfig, assign_reviewers, read_conference
from gnnteam.reviewers.flow.solver import solve
from gnnteam.reviewers.pairs import PairMatrix, pair_set


def greedy(optimal: Assignment) -> np.ndarray:
    """Each paper in turn takes its best reviewers who have room, the least loaded among equals."""
    limits = optimal.limits
    scores = limits.open_scores(optimal.evidence.scores(optimal.weights))
    room, pairs = limits.max_load.copy(), []
    for paper, demand in enumerate(limits.demand):
        row = np.where(room > 0, scores.row(paper), -np.inf)
        best = np.lexsort((-room, -row))[:demand]
        best = best[np.isfinite(row[best])]
        room[best] -= 1
        pairs.append(paper * len(room) + best)
    return pair_set(*pairs)


def at_random(optimal: Assignment) -> np.ndarray:
    noise = np.random.default_rng(0).random(optimal.conference.shape)
    return solve(PairMatrix.of(noise), optimal.limits).pairs


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    rows = []
    for path in sorted(folder.glob("*.cat")):
        conference = read_conference(bids=path)
        optimal = assign_reviewers(conference)
        methods = {
            "random": at_random(optimal),
            "greedy": greedy(optimal),
            "optimal": optimal.pairs,
            "load penalty 0.05": assign_reviewers(
                conference, AssignmentConfig(load_penalty=0.05)
            ).pairs,
        }
        for method, pairs in methods.items():
            scores = optimal.evidence.scores(optimal.weights).at(pairs)
            report = replace(optimal, pairs=pairs, scores=scores).report()
            rows.append(
                {
                    "file": path.stem,
                    "method": method,
                    "reviews": report["reviews"],
                    "score": report["total_score"],
                    "bids granted": report["positive_bids_granted"],
                    "against bids": report["negative_bids_assigned"],
                    "load deviation": float(optimal.limits.loads(pairs).std()),
                }
            )
    print_rows(rows)


if __name__ == "__main__":
    main()
