"""Re-solving while staying close to an earlier assignment."""

import numpy as np

from gnnteam.reviewers.flow.solver import Solution, solve
from gnnteam.reviewers.limits import Limits
from gnnteam.reviewers.pairs import PairMatrix


def rebalance(
    scores: PairMatrix,
    limits: Limits,
    previous: np.ndarray,
    change_penalty: float | None = None,
    load_penalty: float = 0,
) -> Solution:
    """Solve with a charge on each pair that ``previous`` lacks.

    Without a charge, this gives the best of the assignments with the fewest changes.
    """
    kept = PairMatrix.sparse(scores.shape, previous, 1)

    def solve_charging(charge: float) -> Solution:
        return solve(PairMatrix.weighted_sum([(1, scores), (charge, kept)]), limits, load_penalty)

    if change_penalty is not None:
        return solve_charging(change_penalty)

    # A charge that is certain to outweigh every score would swamp them in rounding. Any charge
    # that attains the fewest changes gives the same answer, so it grows only until one does.
    most_kept = kept.at(solve(kept, limits).pairs).sum()
    low, high = limits.open_scores(scores).finite_range()
    charge = 4 * (high - low + load_penalty) or 1.0
    while kept.at((solution := solve_charging(charge)).pairs).sum() < most_kept:
        charge *= 8
    return solution
