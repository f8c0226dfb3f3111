"""The processes that train one run together."""

from torch import Tensor


def mean_over_ranks(values: Tensor) -> Tensor:
    return values
