"""A guess at the potentials, so that the first arcs avoid reviewers whom every paper wants.

It affects only how many rounds the solver takes, never its answer.
"""

import numpy as np

from gnnteam.reviewers.limits import Limits
from gnnteam.reviewers.pairs import PairMatrix

SAMPLED_PAPERS, SAMPLED_CELLS = 1000, 2**21
COOLINGS, ITERATIONS = 2, 10
TINY = np.float32(1e-12)


def guess_potentials(costs: PairMatrix, limits: Limits) -> np.ndarray:
    """Sinkhorn scaling of a softened assignment of some of the papers, at falling temperatures."""
    height, width = costs.shape
    size = min(height, SAMPLED_PAPERS, max(SAMPLED_CELLS // width, 1))
    papers = np.linspace(0, height - 1, size, dtype=int)
    sample = np.array([costs.row(paper).astype(np.float32) for paper in papers])
    sample = sample[np.isfinite(sample).any(axis=1)]
    if not len(sample):
        return np.zeros(height + width)
    sample -= sample.min(axis=1, keepdims=True)
    spread = float(sample[np.isfinite(sample)].std()) or 1.0
    share = np.float32(limits.open_demand.sum() / len(sample))
    low, high = limits.open_min_load.astype(np.float32), limits.open_max_load.astype(np.float32)

    potentials = np.zeros(width, np.float32)
    for cooling in range(1, COOLINGS + 1):
        # The potentials so far go into the kernel, which keeps the scales near 1 in the cold.
        temperature = spread / 2**cooling
        kernel = potentials - sample
        kernel -= kernel.max(axis=1, keepdims=True)
        kernel *= 1 / temperature
        np.exp(np.maximum(kernel, -40, out=kernel), out=kernel)
        neutral = np.exp(np.clip(-potentials / temperature, -25, 25))
        scales = np.ones(width, np.float32)
        for _ in range(ITERATIONS):
            pull = (share / (kernel @ scales + TINY)) @ kernel + TINY
            scales = np.clip(np.clip(neutral, low / pull, high / pull), TINY, 1 / TINY)
        potentials += temperature * np.log(scales)
    return np.concatenate([np.zeros(height), potentials])
