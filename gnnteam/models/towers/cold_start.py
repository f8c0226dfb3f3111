"""Answers where past teams say nothing: a request with no known skill, an expert with no team."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnnteam.data.incidence import column_counts
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.models.recency import decay
from gnnteam.models.weights import Weights

# Tensors of ``Weights``. Runs of format 1 have neither, and answer as they were trained to.
ACTIVITY, RANKED_LAST = "experts.activity", "experts.ranked_last"
PRIOR_RECIPE = "If nothing is known, or all its vectors are zero, take `prior` instead."

ACTIVITY_HALF_LIFE = 3
# Past teams without skills are the best guide to such a request, but a few are only chance.
# This many weigh as much as all other teams, and their weight grows with their number squared.
TEAMS_OF_EQUAL_WEIGHT = 300
# Ranked last means this many logits below everyone else.
LAST_PLACE_GAP = 20
# The exported prior is fitted to so many of the first places, in about so many steps.
PRIOR_PLACES, PRIOR_STEPS = 30, 50
# A doubtful vector loses this share of its length, and with so many teams half of that.
DOUBT, TEAMS_TO_HALVE_DOUBT = 0.5, 4


def cold_start_tensors(teams: Teams, ranked_last: Tensor) -> dict[str, Tensor]:
    """What ``ColdStart`` reads. Activity is the log of an expert's share of recent seats."""
    has_skills = np.diff(teams.skills.indptr) > 0
    weights = np.where(has_skills, 1 / len(teams), (~has_skills).sum() / TEAMS_OF_EQUAL_WEIGHT**2)
    seats = (weights * decay(teams.years, ACTIVITY_HALF_LIFE)) @ weighted_members(teams)
    activity = np.log((seats / seats.sum()).clip(min=1e-15)).astype(np.float32)
    return {ACTIVITY: torch.tensor(activity, device=ranked_last.device), RANKED_LAST: ranked_last}


def credence(teams: Teams, doubtful: np.ndarray) -> np.ndarray:
    """What each expert's vector counts for, given marks on the teams that taught it little.

    That of somebody known only by such teams or by a declaration points straight at their skills,
    as no veteran's does, and would take nearly all votes from the veterans.
    """
    seats = column_counts(teams.members)
    has_skills = (seats > 0) | (np.diff(teams.declared.indptr) > 0)
    in_doubt = has_skills & (~doubtful @ teams.members == 0)
    return (1 - in_doubt * DOUBT / (1 + seats / TEAMS_TO_HALVE_DOUBT)).astype(np.float32)


class ColdStart:
    """Corrects the logits of a model that has a vector for each skill and each expert.

    A request with no known skill gets the experts in the order of their activity. Experts of whom
    the model knows nothing come last for every request.
    """

    def __init__(self, weights: Weights, skills: Tensor, experts: Tensor) -> None:
        self._skills, self._experts, device = skills, experts, experts.device
        activity = weights.tensors.get(ACTIVITY)
        self.activity = None if activity is None else activity.to(device)
        marks = weights.tensors.get(RANKED_LAST, torch.zeros(0, device=device))
        self._last = marks.nonzero().squeeze(1).to(device)

    def says_nothing(self, skills: Csr) -> Tensor:
        """Marks the requests that have no skill with a vector."""
        return ~(skills @ self._skills).any(dim=1)

    def correct(self, logits: Tensor, says_nothing: Tensor) -> Tensor:
        """``[requests, experts]`` logits, changed in place."""
        if self.activity is not None:
            logits[says_nothing] = self.activity
        if len(self._last):
            logits[:, self._last] = logits.amin(dim=1, keepdim=True) - LAST_PLACE_GAP
        return logits

    @cached_property
    def prior(self) -> Tensor:
        """The unit vector whose inner products with the experts best put the most active first.

        It maximises the Plackett-Luce likelihood of the first places, weighted by 1 / place.
        """
        from scipy.optimize import minimize  # Only an export needs it.

        assert self.activity is not None
        experts = self._experts.detach().cpu().numpy()
        first = np.argsort(-self.activity.cpu().numpy(), kind="stable")[:PRIOR_PLACES]
        weights = 1 / np.arange(1, len(first) + 1)

        def loss_and_gradient(request: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (experts @ request.astype(np.float32)).astype(np.float64)
            leaders = logits[first]
            logits[first] = -np.inf
            # Place k is a softmax over its holder, the later leaders and all others.
            later = np.logaddexp.accumulate(leaders[::-1])[::-1]
            totals = np.logaddexp(later, np.logaddexp.reduce(logits))
            pulls = np.logaddexp.accumulate(np.log(weights) - totals)
            slopes = np.exp(logits + pulls[-1])
            slopes[first] = np.exp(leaders + pulls) - weights
            return weights @ (totals - leaders), slopes.astype(np.float32) @ experts

        start, options = np.zeros(experts.shape[1]), {"maxfun": PRIOR_STEPS}
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        return functional.normalize(self._experts.new_tensor(best), dim=0)

    def recipe(self, teams: Teams) -> dict[str, Any]:
        """The entries of an export's recipe that say how experts are scored."""
        return {
            "score": "inner product of the request's vector and the expert's; the experts "
            "`ranked_last` come after all others",
            "ranked_last": teams.expert_vocabulary.names(self._last.tolist()),
        }
