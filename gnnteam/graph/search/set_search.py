"""Two ways to find the sets of skills or other terms that share the most weight with a request."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.text.weighting import scale_rows
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Postings, cached_rows, row_slice
from gnnteam.graph.search.top_k import top_k

# Among more sets than this, scoring every one costs more than all else in a request.
MOST_SETS_SCORED = 300_000
ENTRIES_PER_REQUEST = 8192
SETS_RESCORED = 768


@dataclass(frozen=True)
class Searched:
    """A batch of requests, searched.

    Attributes:
        best: from ``k`` to the ``[requests, k]`` highest scores and their sets.
        scores: from ``requests`` and ``sets``, which broadcast, to their scores.
    """

    best: Callable[[int], tuple[Tensor, Tensor]]
    scores: Callable[[Tensor, Tensor], Tensor]


class SetSearch(ABC):
    """A set's score is its ``scale`` times the product of its row with the request's."""

    def __init__(self, sets: csr_array, scales: np.ndarray, device: torch.device) -> None:
        self._sets = Csr.for_taking(sets, device)
        self._scales = torch.tensor(scales, dtype=torch.float32, device=device)

    def __call__(self, requests: Csr) -> Searched:
        return Searched(partial(self._best, requests), partial(self._scores, requests))

    @abstractmethod
    def _best(self, requests: Csr, k: int) -> tuple[Tensor, Tensor]: ...

    def _scores(self, requests: Csr, rows: Tensor, sets: Tensor) -> Tensor:
        rows, sets = torch.broadcast_tensors(rows, sets)
        terms = self._sets.take(sets.flatten())
        weights = requests.lookup(rows.flatten().index_select(0, terms.row), terms.col)
        return terms.row_sums(weights * terms.values).view(sets.shape) * self._scales[sets]


class FullSearch(SetSearch):
    """Scores every set."""

    def __init__(self, sets: csr_array, scales: np.ndarray, device: torch.device) -> None:
        super().__init__(sets, scales, device)
        self._postings = Postings(csr_array(scale_rows(sets, scales).T), device)

    def _best(self, requests: Csr, k: int) -> tuple[Tensor, Tensor]:
        parts = cached_rows(len(requests), len(self._sets), requests.device)
        found = [top_k(self._postings.weigh(row_slice(requests, rows)), k) for rows in parts]
        values, sets = map(torch.cat, zip(*found, strict=True))
        return values, sets


class PrunedSearch(SetSearch):
    """Of a common term's sets, it reads only those with the highest scales. The most promising
    of the sets that it met are then scored in full.

    A request therefore costs the same however many teams there are.
    """

    def __init__(self, sets: csr_array, scales: np.ndarray, device: torch.device) -> None:
        super().__init__(sets, scales, device)
        order = np.argsort(-scales, kind="stable")
        postings = csr_array(sets[order].T)
        postings.indices = order.astype(postings.indices.dtype)[postings.indices]
        self._postings = Csr.for_taking(postings, device)

    def _best(self, requests: Csr, k: int) -> tuple[Tensor, Tensor]:
        sets, is_met = self._promising(requests, max(k, SETS_RESCORED))
        rows = torch.arange(len(sets), device=sets.device)[:, None]
        values, places = top_k(self._scores(requests, rows, sets) * is_met, k)
        return values, sets.gather(1, places)

    def _promising(self, requests: Csr, count: int) -> tuple[Tensor, Tensor]:
        """``[requests, count]`` sets with the best partial scores, and which places are filled."""
        most = (ENTRIES_PER_REQUEST // requests.lengths[requests.row]).clamp(min=1)
        reached, width = self._postings.take(requests.col, most), len(self._sets)
        keys = (requests.row * width).index_select(0, reached.row) + reached.col
        keys, order = keys.sort()
        keys, places = keys.unique_consecutive(return_inverse=True)
        weights = (requests.values.index_select(0, reached.row) * reached.values)[order]
        sums = weights.new_zeros(len(keys)).index_add_(0, places, weights)
        met = Csr.from_sorted(keys // width, keys % width, sums, (len(requests), width))
        shape = len(requests), max(count, int(met.lengths.max()))
        sets, scores = met.col.new_zeros(shape), sums.new_zeros(shape)
        cells = met.row * shape[1] + met.places
        sets.view(-1)[cells] = met.col
        scores.view(-1)[cells] = sums * self._scales[met.col]
        values, chosen = top_k(scores, count)
        return sets.gather(1, chosen), values > 0


def make_search(sets: csr_array, scales: np.ndarray, device: torch.device) -> SetSearch:
    kind = FullSearch if sets.shape[0] <= MOST_SETS_SCORED else PrunedSearch
    return kind(sets, scales, device)
