"""Training requests, each with a view of the past that lacks its own team."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnteam.data.teams import TEXT_COLUMNS, Teams
from gnnteam.graph.search.index_cache import indexes_at_once
from gnnteam.models.evidence.newcomers import (
    draw_newcomers,
    hide_histories,
    without_strangers_declarations,
)
from gnnteam.models.evidence.texts import TeamWords, has_text
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.index import PathIndex
from gnnteam.models.recency import team_ages

FOLDS = 20
# A small share of so few experts would be too few newcomers to learn from.
FEW_EXPERTS, FEW_EXPERTS_FACTOR = 1000, 3


@dataclass(frozen=True)
class View:
    """The teams that some requests may see. Its index is built when it is first needed.

    A few experts, drawn by ``seed``, appear as newcomers: without their teams, and with a
    declaration. Somebody who has had no team by then was not there to be chosen, and has none.
    """

    teams: Teams
    visible: np.ndarray
    config: PathConfig
    device: torch.device
    seed: int = 0

    @cached_property
    def seen(self) -> Teams:
        teams = self.teams
        if not np.any(has_text(teams.profiles)):  # Then only the words are read, and they are kept.
            others = [name for name in teams.columns.column_names if name not in TEXT_COLUMNS]
            teams = replace(teams, columns=teams.columns.select(others))
        seen = without_strangers_declarations(teams.take(np.flatnonzero(self.visible)))
        rng = np.random.default_rng(self.seed)
        share = self.config.newcomer_share * (
            FEW_EXPERTS_FACTOR if seen.num_experts < FEW_EXPERTS else 1
        )
        return hide_histories(seen, draw_newcomers(seen, min(share, 1), rng))

    @cached_property
    def index(self) -> PathIndex:
        ages = team_ages(self.seen.years) * self.config.recency
        words = TeamWords(self.teams, np.flatnonzero(self.visible))
        return PathIndex(self.seen, ages, self.config, self.device, words).built_in_full()

    @cached_property
    def is_known(self) -> Tensor:
        """Whether a real request could know of each expert: by a team, or by a declaration."""
        return (self.index.degrees > 0) | torch.tensor(self.seen.introduced, device=self.device)


def request_groups(
    years: np.ndarray, rows: np.ndarray, most_recent: int, rng: np.random.Generator
) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """Endless rounds, each of pairs of request rows and a mask of the teams that they see.

    Requests see only earlier years, as later ones will. Without enough history for that, they
    see all but their own fold, and the folds are drawn anew for each pass.
    """
    dated = rows[years[rows] > np.nanmin(years, initial=np.inf)]
    recent = dated[np.argsort(-years[dated], kind="stable")[:most_recent]]
    while 2 * len(dated) >= len(rows):
        shuffled = rng.permutation(np.unique(years[recent]))
        # Years differ, so their batches are mixed; but each of them needs an index in memory.
        for mixed in np.array_split(shuffled, -(-len(shuffled) // indexes_at_once(len(years)))):
            yield [(rng.permutation(recent[years[recent] == y]), ~(years >= y)) for y in mixed]
    while True:
        for fold in np.array_split(rng.permutation(rows), min(FOLDS, len(rows))):
            visible = np.ones(len(years), bool)
            visible[fold] = False
            yield [(fold, visible)]
