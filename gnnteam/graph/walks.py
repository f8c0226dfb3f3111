"""Random walks, all of a batch at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from gnnteam.graph.csr import Csr


class Stepper:
    """Moves walkers along one kind of edge, in proportion to its weights."""

    def __init__(self, edges: Csr) -> None:
        """``edges`` has a row for each node that a step may start from."""
        bounds = edges.bounds.index_select(0, edges.rowptr)
        # The last place of each table stands for the node -1, and points past the last edge.
        self._spans = functional.pad(bounds.diff(), (0, 1))
        self._lows = bounds.masked_fill(self._spans == 0, torch.inf)
        self._ends, self._targets = edges.bounds[1:], functional.pad(edges.col, (0, 1), value=-1)

    def __call__(self, nodes: Tensor) -> Tensor:
        """The next nodes. A walker that has nowhere to go is at -1, and stays there."""
        lows = self._lows[nodes]
        points = lows.addcmul(torch.rand_like(lows), self._spans[nodes])
        return self._targets[torch.searchsorted(self._ends, points, right=True)].long()


def walk(starts: Tensor, cycle: Sequence[Stepper], steps: int) -> Tensor:
    """``[walks, steps + 1]`` nodes, stepping by each of ``cycle`` in turn."""
    visited = [starts]
    for step in range(steps):
        visited.append(cycle[step % len(cycle)](visited[-1]))
    return torch.stack(visited, dim=1)


class BiasedWalker:
    """node2vec's walks, in which a step depends on the node before.

    An edge's weight is divided by ``p`` if it leads back to that node, kept if it leads to one of
    its neighbours, and otherwise divided by ``q``. Steps are drawn by rejection, which is exact
    and needs no table per pair of edges.
    """

    def __init__(self, edges: Csr, p: float, q: float) -> None:
        """``edges`` is square, and its rows are sorted by column."""
        self._edges, self._propose, self._unbiased = edges, Stepper(edges), p == q == 1
        highest = max(1 / p, 1, 1 / q)
        self._back, self._near, self._away = 1 / p / highest, 1 / highest, 1 / q / highest

    def __call__(self, starts: Tensor, steps: int) -> Tensor:
        """``[walks, steps + 1]`` nodes, with -1 from where a walk has nowhere to go."""
        if self._unbiased:
            return walk(starts, [self._propose], steps)
        visited = [starts, self._propose(starts)]
        for _ in range(steps - 1):
            visited.append(self._step(*visited[-2:]))
        return torch.stack(visited, dim=1)

    def _step(self, before: Tensor, here: Tensor) -> Tensor:
        there, waiting = torch.empty_like(here), torch.arange(len(here), device=here.device)
        while len(waiting):
            origins, proposed = before[waiting], self._propose(here[waiting])
            near, _ = self._edges.locate(origins, proposed)
            chances = torch.where(near, self._near, self._away)
            chances.masked_fill_(proposed == origins, self._back)
            there[waiting] = proposed
            waiting = waiting[(torch.rand_like(chances) >= chances) & (proposed >= 0)]
        return there
