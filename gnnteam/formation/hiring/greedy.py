"""The three ClusterHire heuristics and the random baseline."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from gnnteam.formation.algorithms.covers import greedy_cover
from gnnteam.formation.algorithms.rounding import at_most
from gnnteam.formation.hiring.market import Market, Plan

Bundle = tuple[int, ...]
"""Projects that are weighed together."""

MARGIN = 0.3
PARTNERS_PER_PROJECT = 10
MOST_CLIQUES = 2000


class Heuristics:
    """Keeps covers and cliques, which do not depend on the budget.

    Args:
        margin: by what share two projects together must beat either one's profit per price
            for CliqueGreedy to call them compatible.
    """

    def __init__(self, market: Market, margin: float = MARGIN) -> None:
        self._market, self._margin = market, margin
        self._covers: dict[tuple[int, ...], tuple[int, ...] | None] = {}
        self._demands: dict[Bundle, list[tuple[int, int]]] = {}
        self._singles: list[Bundle] = [(project,) for project in range(len(market.projects))]

    def expert_greedy(self, budget: float) -> Plan:
        """Hire whoever adds most profit for their price, until no one hire completes a project."""
        market, plan = self._market, self._market.nothing()
        holds = csr_array(market.holds).astype(int)
        while True:
            missing = csr_array(market.needs * (plan.supply <= 0))
            brought = (missing @ holds).tocoo()
            completes = (brought.data == missing.sum(axis=1)[brought.row]) & ~plan.done[brought.row]
            profits = market.profit[brought.row] * completes
            hopes = np.bincount(brought.col, profits, len(market.price))
            hopes[list(plan.hired)] = 0
            # Under capacities a hope may not come true, so the best are tried in turn.
            ratios = {e: _ratio(hopes[e], market.price[e]) for e in np.flatnonzero(hopes).tolist()}
            best, highest = plan, 0.0
            for expert in sorted(ratios, key=lambda expert: -ratios[expert]):
                if ratios[expert] <= highest:
                    break
                if _affords(plan, (expert,), budget):
                    trial = plan.hiring((expert,))
                    if (
                        ratio := _ratio(trial.profit - plan.profit, market.price[expert])
                    ) > highest:
                        best, highest = trial, ratio
            if best is plan:
                return plan
            plan = best

    def project_greedy(self, budget: float) -> Plan:
        """Staff the project with most profit for the price of its extra hires, and repeat."""
        return self._bundle_greedy(self._singles, budget)

    def clique_greedy(self, budget: float) -> Plan:
        """The same over groups of compatible projects, and single ones for what money is left."""
        return self._bundle_greedy(self._cliques + self._singles, budget)

    def random(self, budget: float, rng: np.random.Generator) -> Plan:
        plan = self._market.nothing()
        for expert in rng.permutation(len(self._market.price)).tolist():
            if _affords(plan, (expert,), budget):
                plan = plan.hiring((expert,))
        return plan

    def _bundle_greedy(self, bundles: list[Bundle], budget: float) -> Plan:
        market, plan = self._market, self._market.nothing()
        while True:
            offers = []
            for bundle in bundles:
                undone = tuple(project for project in bundle if not plan.done[project])
                profit = market.profit.take(undone).sum()
                if profit > 0 and (hires := self._extra_hires(plan, undone)) is not None:
                    ratio = _ratio(profit, market.price.take(hires).sum())
                    offers.append((-ratio, -profit, undone, hires))
            offers.sort()
            chosen = next((offer for offer in offers if _affords(plan, offer[3], budget)), None)
            if chosen is None:
                return plan
            plan = plan.hiring(chosen[3], first=chosen[2])
            bundles = list(dict.fromkeys(offer[2] for offer in offers))

    def _extra_hires(self, plan: Plan, bundle: Bundle) -> tuple[int, ...] | None:
        """Cheap hires who make all these projects possible."""
        # A bundle has a handful of skills, on which plain Python is quicker than arrays.
        market, supply = self._market, plan.supply
        deficit = {s: n - supply.item(s) for s, n in self._demand(bundle) if n > supply.item(s)}
        hires: tuple[int, ...] = ()
        while deficit:
            if (cover := self._cover(tuple(deficit), plan.hired + hires)) is None:
                return None
            hires += cover
            if not market.limited:
                break
            brought = market.supply_of(cover)
            deficit = {s: n - brought.item(s) for s, n in deficit.items() if n > brought.item(s)}
        return hires

    def _demand(self, bundle: Bundle) -> list[tuple[int, int]]:
        """Each skill in order, with how many of these projects need it."""
        if bundle not in self._demands:
            skills = (s for project in bundle for s in self._market.skills_of(project).tolist())
            self._demands[bundle] = sorted(Counter(skills).items())
        return self._demands[bundle]

    def _cover(self, skills: tuple[int, ...], taken: tuple[int, ...]) -> tuple[int, ...] | None:
        def cover_without(people: tuple[int, ...]) -> tuple[int, ...] | None:
            price = self._market.price.copy()
            price[list(people)] = np.inf
            holds = self._market.holds.take(skills, axis=0)
            cover = greedy_cover(holds, np.ones(len(skills), np.int64), price)
            return None if cover is None else tuple(cover.tolist())

        if skills not in self._covers:
            self._covers[skills] = cover_without(())
        cover = self._covers[skills]
        return cover if cover is None or set(cover).isdisjoint(taken) else cover_without(taken)

    @cached_property
    def _cliques(self) -> list[Bundle]:
        market, start = self._market, self._market.nothing()

        def ratio(bundle: Bundle) -> float:
            hires = self._extra_hires(start, bundle)
            price = math.inf if hires is None else market.price.take(hires).sum()
            return _ratio(market.profit.take(bundle).sum(), price)

        alone = np.array([ratio(single) for single in self._singles])
        sizes = np.maximum(np.diff(market.needs.indptr), 1)
        compatible: list[set[int]] = [set() for _ in alone]
        for first in np.flatnonzero(alone).tolist():
            # Two projects save money together only where one's hires also serve the other.
            served = market.needs @ (market.supply_of(self._extra_hires(start, (first,)) or ()) > 0)
            shares = served / sizes * (alone > 0)
            shares[first] = 0
            for second in np.argsort(-shares, kind="stable")[:PARTNERS_PER_PROJECT].tolist():
                needed = (1 + self._margin) * max(alone[first], alone[second])
                if shares[second] and ratio((first, second)) > needed:
                    compatible[first].add(second)
                    compatible[second].add(first)
        linked = {project for project, partners in enumerate(compatible) if partners}
        return list(islice(maximal_cliques(compatible, linked), MOST_CLIQUES))


def maximal_cliques(
    neighbours: list[set[int]], open_: set[int], clique: Bundle = (), closed: set[int] | None = None
) -> Iterator[Bundle]:
    """Bron and Kerbosch's search with a pivot, for the cliques that extend ``clique``."""
    closed = closed or set()
    if not open_:
        if clique and not closed:
            yield tuple(sorted(clique))
        return
    pivot = max(open_ | closed, key=lambda node: len(open_ & neighbours[node]))
    for node in sorted(open_ - neighbours[pivot]):
        near = neighbours[node]
        yield from maximal_cliques(neighbours, open_ & near, (*clique, node), closed & near)
        open_, closed = open_ - {node}, closed | {node}


def _ratio(profit: float, price: float) -> float:
    return float(profit) / float(price) if price > 0 else math.inf if profit > 0 else 0.0


def _affords(plan: Plan, experts: tuple[int, ...], budget: float) -> bool:
    return at_most(math.fsum(plan.market.price.take(plan.hired + experts)), budget)
