"""Random codes that widen a small encoder's vectors, with no training."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.models.towers.terms import TERMS
from gnnteam.models.towers.votes import VOTES
from gnnteam.models.weights import Weights

# The length of a code, where that of a usual learned vector is 1.
CODE_LENGTH = 1.2
# The nearest voters are surer with codes, and so may count for more.
SHARPER_BY = 1.4
# A table of fewer rows is that of a few thousand teams at most, where codes gain nothing.
FEWEST_TERM_ROWS = 2**15


def with_codes(encoder: Weights, teams: Teams) -> Weights:
    """An encoder with votes and many terms, at twice its width. Any other is returned as it is.

    A few learned dimensions cannot tell a hundred thousand words apart. Two sums of random codes
    have an inner product that counts their shared inputs, so the nearest voters are found better.
    Experts get zeros, which leaves the order of their own scores as it was.
    """
    settings, tensors = encoder.settings, encoder.tensors
    if TERMS not in settings or VOTES not in settings or len(tensors[TERMS]) < FEWEST_TERM_ROWS:
        return encoder
    size = tensors["experts"].shape[1]
    padded = sorted(tensors.keys() & {"experts", "places"})
    wide = {name: functional.pad(tensors[name], (0, size)) for name in padded}
    counts = column_counts(teams.skills)
    idf = np.log1p(len(teams) / counts.clip(min=1)) * (counts > 0)
    idf /= np.sqrt((counts @ idf**2 + 1e-9) / (counts.sum() + 1e-9))
    length = CODE_LENGTH * float(tensors[TERMS].float().square().sum(1).mean().sqrt())
    wide["skills"] = _widened(tensors["skills"], length * idf, seed=0)
    wide[TERMS] = _widened(tensors[TERMS], np.full(len(tensors[TERMS]), length), seed=1)
    rule = settings[VOTES] | {"sharpness": SHARPER_BY * settings[VOTES]["sharpness"]}
    return replace(encoder, tensors=tensors | wide, settings=settings | {VOTES: rule})


def _widened(vectors: Tensor, lengths: np.ndarray, seed: int) -> Tensor:
    """A row's code depends on its number alone, and so stays as further rows join."""
    is_positive = np.random.default_rng(seed).random(vectors.shape, np.float32) < 0.5
    steps = (lengths[:, None] / np.sqrt(vectors.shape[1])).astype(np.float32)
    codes = torch.from_numpy(np.where(is_positive, steps, -steps))
    return torch.cat([vectors, codes.to(vectors)], dim=1)
