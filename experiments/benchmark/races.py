"""Our side and the peer's of the races that the older experiments run on published instances."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gnnteam
from experiments.benchmark.inputs import SEED, Inputs
from experiments.formation.common import numbered_pool
from experiments.formation.set_cover import with_highs
from experiments.reviewers.speed import on_all_arcs
from gnnteam.formation import Pool, Request, form
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.algorithms.trees import steiner_tree

# So that steps are raced at the size of DBLP when the other inputs have 20,000 teams.
TEAMS_FOR_DBLP = 20_000


class Seconds(float):
    """What a call returns if it has timed itself."""


def assignment_on_all_arcs(_: Inputs) -> Callable[[], Any]:
    return lambda: on_all_arcs(np.load("scores.npy"), 0, 6)


def _graph(inputs: Inputs) -> tuple[int, list[tuple[int, int, float]], list[int]]:
    """A ring with three random chords for each node, and a terminal for every fifty."""
    rng, size = np.random.default_rng(SEED), inputs.size // 2
    first = np.tile(np.arange(size), 4)
    second = (first + np.r_[np.ones(size, int), rng.integers(2, size // 2, 3 * size)]) % size
    weights = rng.integers(1, 100, len(first)).astype(float)
    lengths = dict(zip(zip(first.tolist(), second.tolist(), strict=True), weights, strict=True))
    terminals = rng.choice(size, max(2, size // 50), replace=False).tolist()
    return size, [(*ends, float(length)) for ends, length in lengths.items()], terminals


def steiner(inputs: Inputs) -> Callable[[], Any]:
    size, triples, terminals = _graph(inputs)
    return partial(steiner_tree, TieGraph.from_ties(size, *np.array(triples).T), terminals)


def stock_steiner(inputs: Inputs) -> Callable[[], Any]:
    from experiments.formation.steiner import rustworkx, rustworkx_graph

    size, triples, terminals = _graph(inputs)
    return partial(rustworkx.steiner_tree, rustworkx_graph(size, triples), terminals, float)


def _priced_pool(inputs: Inputs) -> Pool:
    """In the manner of OR-Library: 200 skills, each held by a twentieth of the experts."""
    rng, experts = np.random.default_rng(SEED), inputs.size // 10
    holds = rng.random((200, experts)) < 0.05
    holds[np.arange(200), rng.integers(experts, size=200)] = True
    return numbered_pool(holds, price=rng.integers(1, 101, experts))


def cover(inputs: Inputs) -> Callable[[], Any]:
    pool = _priced_pool(inputs)
    return partial(form, pool, Request(pool.skills.ids, {"price": 1}))


def stock_cover(inputs: Inputs) -> Callable[[], Any]:
    return partial(with_highs, _priced_pool(inputs))


def step(model: str, stock: bool = False) -> Callable[[Inputs], Callable[[], Seconds]]:
    """A training step, by the wall clock. Of the stock variants the fastest counts."""

    def timed(inputs: Inputs) -> Seconds:
        from experiments.speed.__main__ import GENERATED, contenders
        from experiments.speed.timing import step_seconds
        from gnnteam.devices import CPU
        from gnnteam.training.config.files import load_config
        from gnnteam.training.split_data import SplitData

        counts = {key: count * inputs.size // TEAMS_FOR_DBLP for key, count in GENERATED.items()}
        config, (ours, peers) = load_config(None, {"model": model}), contenders(model, CPU)
        split_data = SplitData.of(gnnteam.generate(**counts, seed=SEED), config)
        racing, steps = (peers, 4) if stock else ([ours], 16)
        return Seconds(min(step_seconds(each, config, split_data, CPU, steps) for each in racing))

    return lambda inputs: partial(timed, inputs)
