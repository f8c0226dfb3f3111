"""From a model's chances of being on a team to those of taking the seat that a request asks for."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnteam.graph.csr import Csr
from gnnteam.models.calibration import scaled, tries_for
from gnnteam.models.evidence.seats import Roles, has_roles
from gnnteam.models.recency import decay
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.models.towers.cold_start import ACTIVITY_HALF_LIFE
from gnnteam.recommend.encoding import EncodedQueries


class SeatChances:
    """Applies a wanted role for any model that does not, and passes a leaver's chance on."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def change(self, encoded: EncodedQueries) -> bool:
        """Whether the model's own scores are not enough for some of these requests."""
        return bool((encoded.leavers >= 0).any() or (self._wanted(encoded.requests) >= 0).any())

    def in_role(self, scores: Tensor, requests: Requests) -> Tensor:
        """The chances for whole rows of ``scores``, which change in place to keep their order."""
        chances, wanted = self._scorer.chances(scores, requests).clone(), self._wanted(requests)
        if len(rows := np.flatnonzero(wanted >= 0)):
            roles = torch.tensor(wanted[rows], device=scores.device)
            scores[rows] = chances[rows] = self._roles.in_role(chances[rows], roles).clamp(max=1)
        return chances

    def pass_on(self, chances: Tensor, encoded: EncodedQueries) -> None:
        """Share each leaver's chance, in place, among those who could take the seat."""
        if not len(rows := np.flatnonzero(encoded.leavers >= 0)):
            return
        barred = Csr.from_scipy((encoded.requests.chosen + encoded.excluded)[rows], chances.device)
        others = chances[rows] * torch.tensor(self._scorer.teams.available, device=chances.device)
        others[barred.row, barred.col] = 0
        totals = others.double().sum(1) + chances[rows, encoded.leavers[rows]]
        chances[rows] = scaled(others, tries_for(others, totals))

    def _wanted(self, requests: Requests) -> np.ndarray:
        """The number of each request's role, or -1 if there is none left to apply."""
        if requests.roles is None or self._scorer.uses_role or not has_roles(self._scorer.teams):
            return np.full(len(requests), -1)
        return self._roles.number(requests.roles)

    @cached_property
    def _roles(self) -> Roles:
        teams = self._scorer.teams
        return Roles(teams, decay(teams.years, ACTIVITY_HALF_LIFE), self._scorer.device)
