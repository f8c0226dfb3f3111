"""Total and worst-paper affinity on MIDL: python -m experiments.reviewers.midl DIR

DIR holds scores.npy (reviewer x paper) of Kobren, Saha and McCallum, KDD 2019.
"""

from pathlib import Path

import click
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import eye_array, hstack, kron

from gnnteam.cli.output import print_rows
from gnnteam.reviewers import AssignmentConfig, Conference, assign_reviewers

PER_PAPER, MAX_LOAD = 3, 4


def highs(scores: np.ndarray, min_load: int, for_worst: bool) -> float:
    """The best total or, if ``for_worst``, a proven ceiling on the worst paper's mean."""
    papers, reviewers = scores.shape
    reviews = kron(eye_array(papers), np.ones((1, reviewers)))
    loads = kron(np.ones((1, papers)), eye_array(reviewers))
    # The last variable is the worst paper's mean.
    means = hstack([reviews.multiply(scores.ravel() / PER_PAPER), -np.ones((papers, 1))])
    result = milp(
        -np.append(scores.ravel() * (not for_worst), for_worst),
        integrality=np.append(np.ones(scores.size), 0),
        bounds=Bounds([0] * scores.size + [-np.inf], [1] * scores.size + [np.inf]),
        constraints=[
            LinearConstraint(hstack([reviews, np.zeros((papers, 1))]), PER_PAPER, PER_PAPER),
            LinearConstraint(hstack([loads, np.zeros((reviewers, 1))]), min_load, MAX_LOAD),
            LinearConstraint(means, 0),
        ],
        options={"node_limit": 1, "time_limit": 60},
    )
    return -result.mip_dual_bound


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    scores, rows = np.load(folder / "scores.npy").T, []
    for min_load in 0, 2:
        for lift in False, True:
            settings = AssignmentConfig(
                per_paper=PER_PAPER, min_load=min_load, max_load=MAX_LOAD, lift_worst=lift
            )
            report = assign_reviewers(Conference.from_scores(scores), settings).report()
            rows.append(
                {
                    "min load": min_load,
                    "aim": "worst paper" if lift else "total",
                    "total": f"{report['total_score']:.6f}",
                    "worst paper": f"{report['worst_paper_score']:.6f}",
                    "HiGHS bound on the aim": f"{highs(scores, min_load, lift):.6f}",
                }
            )
    print_rows(rows)


if __name__ == "__main__":
    main()
