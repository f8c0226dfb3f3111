"""Every objective by name. A new one is a class in this package and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.formation.choices import require_choice
from gnnteam.formation.objectives import paths, people, ties
from gnnteam.formation.objectives.base import Objective
from gnnteam.formation.objectives.match import Match
from gnnteam.formation.objectives.people import Pairwise, PerPerson, hours, kilometres
from gnnteam.formation.pool import Pool
from gnnteam.formation.task import Task

TIES, DATES, MODEL, LEVELS = "ties", "dates", "model", "levels"
REMEDIES = {
    TIES: "a network; give --ties or past teams",
    DATES: "past teams or ties that have a year",
    MODEL: "a trained run, or past teams",
    LEVELS: "a column 'level' in the expert table, a skill table with levels, or past teams",
}


@dataclass(frozen=True)
class Entry:
    """How to build an objective, and the sources or expert columns that it reads."""

    build: Callable[[Task], Objective]
    reads: tuple[str, ...] = ()

    def columns(self, pool: Pool) -> list[str]:
        """The experts' columns that it reads."""
        names = ("level" if name == LEVELS else name for name in self.reads)
        return [name for name in names if name not in REMEDIES and pool.has(name)]

    @property
    def reads_chances(self) -> bool:
        return MODEL in self.reads

    def bars_people(self, pool: Pool) -> bool:
        """Whether it can rule people out, for lack of a path to the team or of a value."""
        unknown = (np.isnan(pool.numbers(name)).any() for name in self.columns(pool))
        return (TIES in self.reads and self.build is not ties.Density) or any(unknown)

    def missing(self, pool: Pool, has_scores: bool) -> str | None:
        """What the data lacks for this objective, in words."""
        present = {
            TIES: pool.network is not None,
            DATES: pool.network is not None and pool.network.recency_cost is not None,
            MODEL: has_scores,
            LEVELS: pool.has("level") or pool.rated or pool.team_counts is not None,
        }
        for name in self.reads:
            if not present.get(name, pool.has(name)):
                return REMEDIES.get(name, f"a column {name!r} in the expert table")
        return None


OBJECTIVES = {
    "size": Entry(lambda task: PerPerson(task, np.ones(len(task)))),
    "match": Entry(Match, (MODEL,)),
    "fit": Entry(people.Fit, (MODEL,)),
    "price": Entry(lambda task: PerPerson(task, task.pool.numbers("price")), ("price",)),
    "load": Entry(lambda task: PerPerson(task, task.pool.numbers("load")), ("load",)),
    "proficiency": Entry(lambda task: PerPerson(task, people.inverse_levels(task)), (LEVELS,)),
    "diameter": Entry(ties.Diameter, (TIES,)),
    "spanning-tree": Entry(ties.SpanningTree, (TIES,)),
    "edge-sum": Entry(ties.EdgeSum, (TIES,)),
    "temporal": Entry(ties.Temporal, (TIES, DATES)),
    "density": Entry(ties.Density, (TIES,)),
    "steiner": Entry(paths.Steiner, (TIES,)),
    "network-diameter": Entry(paths.NetworkDiameter, (TIES,)),
    "sum-distances": Entry(paths.SumOfDistances, (TIES,)),
    "leader-distance": Entry(paths.LeaderDistance, (TIES,)),
    "geographic": Entry(lambda task: Pairwise(task, kilometres, np.maximum), ("lat", "lon")),
    "geographic-sum": Entry(lambda task: Pairwise(task, kilometres, np.add), ("lat", "lon")),
    "timezone": Entry(lambda task: Pairwise(task, hours, np.maximum), ("timezone",)),
    "timezone-sum": Entry(lambda task: Pairwise(task, hours, np.add), ("timezone",)),
}


def usable_entry(name: str, pool: Pool, has_scores: bool) -> Entry:
    require_choice("objective", name, OBJECTIVES)
    if lack := OBJECTIVES[name].missing(pool, has_scores):
        raise ConfigError(f"the objective {name} needs {lack}")
    return OBJECTIVES[name]
