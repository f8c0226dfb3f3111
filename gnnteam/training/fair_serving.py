"""Make sure that what is served has the gap that training aimed at."""

import logging
from dataclasses import replace

import numpy as np
import torch
from scipy.special import logit

from gnnteam.fairness.config import FairnessConfig
from gnnteam.fairness.offsets import LARGEST_OFFSET, fit_offsets, shortfalls
from gnnteam.fairness.shares import DueShares
from gnnteam.models.offset import OFFSETS
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.training.fitted import Fitted
from gnnteam.training.module import TERMS

logger = logging.getLogger(__name__)

DEPTH = 200
ROUNDS = 3
TOLERANCE = 0.005


def at_target_gap(
    fitted: Fitted, config: FairnessConfig, requests: Requests, device: torch.device
) -> Fitted:
    """Add a small offset per group, chosen on ``requests`` that training has not seen.

    Training measures the gap on sampled experts and on requests that it knows by heart, and so
    misjudges the served gap a little. Only a group that training helped may lose by its offset.
    """
    assert config.target_gap is not None
    teams, gap = fitted.teams, config.target_gap
    shares = DueShares.of(teams, config.groups, config.notion)
    groups, due = shares.groups, shares(requests.skills)
    helped = fitted.parameters.tensors[f"{TERMS}fairness.multipliers"].cpu().numpy() > 0
    least, offsets = -LARGEST_OFFSET * helped, np.zeros(len(groups))
    for round_ in range(ROUNDS + 1):
        named = dict(zip(groups.names.ids, offsets.tolist(), strict=True))
        settings = fitted.weights.settings | {OFFSETS: {"by": groups.by, "groups": named}}
        weights = replace(fitted.weights, settings=settings)
        scorer = make_scorer(weights, teams, device)
        experts, scores = rank(scorer, requests, DEPTH, available=teams.available)
        labels = np.append(groups.labels, -1)[experts]
        left = shortfalls(labels[:, : config.k], due).max()
        if round_ == ROUNDS or (round_ and left <= gap + TOLERANCE):
            break
        logits = logit(scores.clip(1e-30, 1 - 1e-7)) if scorer.calibrated else scores
        offsets += fit_offsets(logits, labels, due, config.k, gap, least - offsets)
    report = logger.info if left <= gap + TOLERANCE else logger.warning
    report(
        f"The {groups.by} gap on validation requests is {left:.3f}, for a target of {gap:g}, "
        f"with offsets of up to {np.abs(offsets).max():.2f}"
    )
    return replace(fitted, weights=weights)
