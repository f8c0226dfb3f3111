"""The highest scores of long rows, with ties broken by a fixed rule."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# Torch's CPU kernel for a maximum is vectorised from this length on.
SMALLEST_BLOCK = 32
COLUMN = 0xFFFFFFFF  # The bits of a key that hold the column.


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Values and columns of each row's ``k`` highest float32 scores; equal ones go by column.

    The ``k`` best entries lie in the ``k`` blocks with the best maxima, so that one vectorised
    pass over a long row leaves little to rank.
    """
    count, width = scores.shape
    k = min(k, width)
    if width < 2 * SMALLEST_BLOCK * k:
        columns = _best_columns(scores, k)
        return scores.gather(1, columns), columns
    size = SMALLEST_BLOCK * max(1, math.isqrt(width // k) // SMALLEST_BLOCK)
    whole = width // size
    blocks, rest = scores[:, : whole * size].view(count, whole, size), scores[:, whole * size :]
    kept = _best_columns(blocks.amax(2), k, by_column=True)
    rows = torch.arange(count, device=scores.device)[:, None]
    places = _best_columns(torch.cat([blocks[rows, kept].flatten(1), rest], dim=1), k)
    kept_and_rest = functional.pad(kept, (0, 1), value=whole)
    columns = kept_and_rest.gather(1, places // size) * size + places % size
    return scores.gather(1, columns), columns


def _best_columns(scores: Tensor, k: int, by_column: bool = False) -> Tensor:
    """The best first, or in the order of the columns.

    A score and its column are packed into one integer, so that no two keys are equal.
    """
    bits = (scores + 0.0).view(torch.int32)  # Adding zero turns -0.0 into 0.0.
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    keys = ordered.long().mul_(-(2**32)).add_(torch.arange(scores.shape[1], device=scores.device))
    if keys.is_cpu:  # NumPy's selection is vectorised, and several times as fast as torch's.
        keys.numpy().partition(k - 1)
        best = keys.numpy()[:, :k]
        return torch.from_numpy(np.sort(best & COLUMN) if by_column else np.sort(best) & COLUMN)
    columns = keys.topk(k, largest=False).indices
    return columns.sort().values if by_column else columns
