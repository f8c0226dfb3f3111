"""Small pools for tests."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary
from gnnteam.formation import Pool
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.calendar import Booking
from gnnteam.formation.roles import Roles

EXAMPLES = Path(__file__).parents[2] / "examples" / "formation"


def make_pool(skills, ties=None, **attributes):
    """``skills`` maps ids to space-separated skills, and ``ties`` holds (id, id, cost)."""
    experts = Vocabulary(tuple(skills))
    vocabulary = FoldedVocabulary(
        tuple(sorted({s for held in skills.values() for s in held.split()}))
    )
    holds = [[s in held.split() for held in skills.values()] for s in vocabulary.ids]
    levels = csr_array(np.array(holds, float).reshape(len(vocabulary), len(experts)))
    if "level" in attributes:
        levels.data = np.array(attributes["level"], float)[levels.indices]
    network = None
    if ties is not None:
        ends = [experts.find(tie[end] for tie in ties) for end in (0, 1)]
        cost = np.array([tie[2] for tie in ties], float)
        network = TieGraph.from_ties(len(experts), *ends, cost, recent_work=cost * 7 % 3)
    table = pa.table({"id": experts.ids, **attributes})
    rated = "level" in attributes
    return Pool(experts, vocabulary, levels, table, network, rated=rated, roles=Roles.of(table))


def day(number):
    return date(2127, 3, 1) + timedelta(int(number))


def with_calendars(rng, pool):
    """The pool with roles that overlap, part-time work, leavers, late joiners and bookings."""
    size, table = len(pool), pool.attributes
    roles = [
        "lead",
        "dev",
        "lead; dev",
        *rng.choice(["lead", "dev", "dev; art", ""], size - 4),
        "art",
    ]
    columns = {
        "role": rng.permutation(roles),
        "capacity": rng.choice([1, 1, 1, 0.5], size),
        "since": [str(day(5)) if late else None for late in rng.random(size) < 0.1],
        "until": [str(day(6)) if soon else None for soon in rng.random(size) < 0.1],
    }
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    bookings = [
        Booking(str(rng.choice(pool.experts.ids)), day(first), day(first + rng.integers(4)), 0.5)
        for first in rng.integers(12, size=5)
    ]
    return replace(pool, attributes=table, roles=Roles.of(table), bookings=tuple(bookings))


def lecture_pool():
    skills = {
        "A": "graphics python java",
        "B": "algorithms graphics",
        "C": "python java",
        "D": "python",
        "E": "algorithms graphics java",
    }
    return make_pool(skills, [("A", "B", 1), ("A", "C", 1), ("C", "E", 1), ("D", "E", 1)])


def random_pool(rng, size=7, skills=4, tie_chance=0.4, skill_chance=0.25):
    """With isolated people, several components, and zero and fractional costs by chance."""
    names = [f"p{index:03}" for index in range(size)]
    holds = rng.random((size, skills)) < skill_chance
    holds[rng.integers(size, size=skills), np.arange(skills)] = True
    ties = [
        (*pair, rng.choice([0, 0.1, 0.25, 0.7, 1, 2, 3]))
        for pair in combinations(names, 2)
        if rng.random() < tie_chance
    ]
    return make_pool(
        {
            n: " ".join(f"s{s}" for s in np.flatnonzero(row))
            for n, row in zip(names, holds, strict=True)
        },
        ties,
        price=rng.choice([0, 0.1, 0.2, 1, 2, 5, 8, 13], size),
        level=rng.integers(0, 5, size),
        load=rng.integers(0, 4, size),
        lat=rng.uniform(-90, 90, size),
        lon=rng.uniform(-180, 180, size),
        timezone=rng.integers(-11, 13, size),
        location=np.resize(["north", "south", "south"], size),
    )
