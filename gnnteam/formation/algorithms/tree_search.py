"""The lightest tree that meets a set of needs: greedy starts, local search, then a proof."""

import math
from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from gnnteam.formation.algorithms.effort import Effort
from gnnteam.formation.algorithms.exact_trees import MOST_GROUPS, lighter_tree
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.algorithms.rounding import are_whole, at_most
from gnnteam.formation.algorithms.trees import NO_TREE, Needs, Tree, greedy_tree, star, trimmed_tree

GREEDY_STARTS = 16
MOST_PROVEN_GROUPS = 16
# The usual effort, in arcs looked at. A large network gets less, to keep requests interactive.
SEARCH_ARCS = 3_000_000
MOST_REGROWTHS = 1500
PROOF_WORK, QUICK_PROOF_WORK = 30_000_000, 3_000_000
LARGE_NETWORK_ARCS = 50_000
ASCENT_ARCS = 500_000
ASCENT_SHARES = (0.02, 0.04, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5, 1)
PROOF_WORK_PER_SECOND = 100_000_000


def greedy_trees(network: TieGraph, needs: Needs, radius: np.ndarray) -> Iterator[Tree]:
    """A tree from each holder of the rarest need, in order of ``radius``.

    Args:
        radius: for each person, a weight that no tree containing them is below.
    """
    if needs.terminals.any():
        roots = np.flatnonzero(needs.terminals)
    else:
        roots = np.flatnonzero(needs.holds[needs.holds.sum(axis=1).argmin()])
    for root in roots[np.argsort(radius[roots], kind="stable")]:
        if np.isfinite(radius[root]) and (tree := greedy_tree(network, needs, root)).people:
            yield tree


def lightest_trees(
    network: TieGraph, needs: Needs, effort: Effort, rng: np.random.Generator
) -> tuple[list[Tree], float]:
    """Good trees, lightest first, and a weight that no tree is below."""
    search = _TreeSearch(network, needs, rng)
    few = len(search.groups) <= MOST_PROVEN_GROUPS
    if search.trees:
        search.prove(QUICK_PROOF_WORK // 10)
        search.grow_from_centres()
        search.prove(QUICK_PROOF_WORK)
        search.raise_bound()
        search.improve(effort, share=0)
        if effort.timed:
            search.prove(int(effort.seconds_left / 2 * PROOF_WORK_PER_SECOND))
            search.improve(effort, share=1)
        elif few and not effort.brief and len(network.cost) <= LARGE_NETWORK_ARCS:
            search.prove(PROOF_WORK)
    return sorted(search.trees), search.bound


class _TreeSearch:
    """Each step does nothing once the best tree meets the bound."""

    def __init__(self, network: TieGraph, needs: Needs, rng: np.random.Generator) -> None:
        self._network, self._needs, self._rng = network, needs, rng
        self.groups = _essential_groups(needs)
        self._distances = network.distances_to(self.groups)
        self._radius = self._distances.max(axis=0)
        self.trees = set(islice(greedy_trees(network, needs, self._radius), GREEDY_STARTS))
        self.bound = float(self._radius[self.groups[0]].min())

    @property
    def _open(self) -> bool:
        return not at_most(min(self.trees).cost, self.bound)

    def prove(self, work: int) -> None:
        network, needs = self._network, self._needs
        if self._open and len(self.groups) <= MOST_GROUPS:
            ceiling = min(self.trees).cost
            people, bound = lighter_tree(network, self.groups, self._distances, ceiling, work)
            self.bound = max(self.bound, bound)
            if len(people) and np.all(needs.holds[:, people].sum(axis=1) >= needs.demand):
                self.trees.add(trimmed_tree(network, needs, people))

    def grow_from_centres(self) -> None:
        """Start from those nearest to all needs, whom a tree from one holder may pass by."""
        total = self._distances.sum(axis=0)
        for centre in np.argsort(total, kind="stable")[:GREEDY_STARTS]:
            if self._open and self._radius[centre] < min(self.trees).cost:
                paths = star(self._network, self._needs, centre)[1]
                self.trees.add(trimmed_tree(self._network, self._needs, np.array(paths, np.int64)))
                self.trees.add(greedy_tree(self._network, self._needs, centre))
        self.trees.discard(NO_TREE)

    def raise_bound(self) -> None:
        network, groups = self._network, self.groups
        if self._open and len(groups) * len(network.cost) <= ASCENT_ARCS:
            bound = max(self.bound, *(_dual_ascent(network, groups, root) for root in (0, -1)))
            self.bound = math.ceil(bound * (1 - 1e-12)) if are_whole(network.cost) else bound

    def improve(self, effort: Effort, share: float) -> None:
        if self._open:
            best = min(self.trees)
            near = self._network.only(self._radius <= best.cost * (1 + 1e-9))
            count = min(SEARCH_ARCS // (len(near.cost) + len(near)), MOST_REGROWTHS)
            steps = takewhile(lambda _: self._open, effort.steps(count, share))
            for tree in _regrown(near, self._needs, best, steps, self._rng):
                self.trees.add(tree)


def _essential_groups(needs: Needs) -> np.ndarray:
    """A row for each need, less those that meeting another one meets as well."""
    terminals = np.flatnonzero(needs.terminals)
    groups = np.zeros((len(terminals), len(needs.terminals)), bool)
    groups[np.arange(len(terminals)), terminals] = True
    kept: list[np.ndarray] = []
    for row in sorted(needs.holds, key=np.count_nonzero):
        if not row[terminals].any() and not any((other <= row).all() for other in kept):
            kept.append(row)
    return np.vstack([groups, *kept])


def _dual_ascent(network: TieGraph, groups: np.ndarray, root: int) -> float:
    """Wong's lower bound. Seen from the root group, a tree enters every moat round another one.

    Moats grow in turn, each using up the cost of the arcs that cross it.
    """
    left, bound = network.cost, 0.0
    others = [np.flatnonzero(row) for row in np.delete(groups, root, axis=0)]
    for share in ASCENT_SHARES:
        for people in others:
            distance = network.with_cost(left).distances_from(people)
            width = share * distance[groups[root]].min()
            depth = np.minimum(distance, width)
            crossed = np.maximum(depth[network.neighbours] - depth[network.tails], 0)
            left, bound = np.maximum(left - crossed, 0), bound + width
    return bound


def _favouring(network: TieGraph, people: np.ndarray) -> np.ndarray:
    """Arc costs under which a growing tree takes over the ties among ``people``."""
    marked = np.zeros(len(network), bool)
    marked[people] = True
    return np.where(marked[network.tails] & marked[network.neighbours], 1e-3, 1) * network.cost


def _regrown(
    network: TieGraph, needs: Needs, tree: Tree, steps: Iterator[int], rng: np.random.Generator
) -> Iterator[Tree]:
    """Forget a region of the tree and grow it again on perturbed costs. Yields improvements."""
    best = tree
    for _ in steps:
        people = np.array(tree.people)
        around = network.distances_from([rng.choice(people)], reach=len(network) // 2 + 1)
        order = np.argsort(around[people] * rng.uniform(1, 1.5, len(people)), kind="stable")
        forgotten = 1 + int(len(people) * rng.random() ** 2)
        noise = 1 + rng.uniform(0.05, 1) * rng.random(len(network))
        guide = _favouring(network, people[order[forgotten:]]) * noise[network.neighbours]
        # A root off the tree may become a junction that no shortest path would have found.
        root = people[order[rng.integers(forgotten)]]
        exits = network.neighbours[network.starts[root] : network.starts[root + 1]]
        if len(exits) and rng.random() < 0.5:
            root = rng.choice(exits)
        trial = greedy_tree(network, needs, root, guide)
        if trial.cost <= tree.cost + 0.2 * rng.exponential() * tree.cost / len(people) ** 1.5:
            tree = trial
        if trial.cost < best.cost:
            best = trial
            yield trial
