"""Make sure that what is served has the gap that training aimed at.

Training measures the gap on sampled experts and on requests that it knows by heart, and so
misjudges the served gap a little. A small offset per group removes the difference.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from gnnteam.data.teams import Teams
from gnnteam.fairness.config import FairnessConfig
from gnnteam.fairness.offsets import first_seats, fit_offsets, shortfalls
from gnnteam.fairness.shares import DueShares
from gnnteam.models.offset import KNEE, OFFSETS, knees_of, raised
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.models.towers.votes import VOTES
from gnnteam.recommend.listing import all_scores, best_of_each_group
from gnnteam.training.fitting.fitted import Fitted

logger = logging.getLogger(__name__)

TOLERANCE = 0.005
OWN_REQUESTS = 2000


def at_target_gap(
    fitted: Fitted, config: FairnessConfig, requests: Requests, device: torch.device
) -> Fitted:
    """Choose the offsets on ``requests`` that training has not seen.

    The target is a ceiling: an offset only raises a group that falls short by more.
    """
    assert config.target_gap is not None
    scorer, gap = _without_offsets(fitted, device), config.target_gap
    lists = _Lists.of(scorer, requests, config)
    offsets = lists.offsets_for(gap)
    left, names = lists.shortfalls(offsets), lists.shares.groups.names.ids
    told = ", ".join(f"{name} {o:+.2f}" for name, o in zip(names, offsets, strict=True) if o)
    report = logger.info if left.max() <= gap + TOLERANCE else logger.warning
    report(
        f"The {config.groups} gap on validation requests is {left.max():.3f}, for a target of "
        f"{gap:g}. Offsets of the groups' logits: {told or 'none'}"
    )
    if scorer.calibrated:  # Chances keep their meaning as teams join, and so their offsets hold.
        return lists.stored_in(fitted, groups=offsets)
    # What the target looks like on the model's own teams, which are all that it will have later.
    own = _Lists.of(scorer, _own_requests(fitted.teams), config)
    return lists.stored_in(fitted, groups=offsets, own_gaps=own.shortfalls(offsets) + gap - left)


def holding_gap(fitted: Fitted, config: FairnessConfig | None, device: torch.device) -> Fitted:
    """Choose the offsets anew after teams have joined, which shifts a model's logits."""
    aims = fitted.weights.settings.get(OFFSETS, {}).get("own_gaps")
    if config is None or aims is None:
        return fitted
    own = _Lists.of(_without_offsets(fitted, device), _own_requests(fitted.teams), config)
    gaps = np.array([aims.get(name, config.target_gap) for name in own.shares.groups.names.ids])
    return own.stored_in(fitted, groups=own.offsets_for(gaps), own_gaps=gaps)


def _without_offsets(fitted: Fitted, device: torch.device) -> Scorer:
    settings = {key: value for key, value in fitted.weights.settings.items() if key != OFFSETS}
    return make_scorer(replace(fitted.weights, settings=settings), fitted.teams, device)


def _own_requests(teams: Teams) -> Requests:
    """Those of the newest teams, or of any if they are undated."""
    rows = np.random.default_rng(0).permutation(len(teams))
    newest = rows[np.argsort(-teams.years[rows], kind="stable")]
    taken = newest[: min(OWN_REQUESTS, -(-len(teams) // 4))]
    return Requests.of_skills(teams.skills[taken], teams.num_experts)


@dataclass(frozen=True)
class _Lists:
    """Each request's best ``k`` experts of every group. No offset brings anybody else to a seat.

    Attributes:
        logits, labels: ``[requests, experts]``, their scores and groups.
        knees: for a model that ranks by votes, where each request's offsets start to fade.
    """

    shares: DueShares
    due: np.ndarray
    k: int
    logits: torch.Tensor
    labels: np.ndarray
    knees: torch.Tensor | None

    @classmethod
    def of(cls, scorer: Scorer, requests: Requests, config: FairnessConfig) -> Self:
        shares = DueShares.of(scorer.teams, config.groups, config.notion)
        absent, parts = torch.tensor(~scorer.teams.available, device=scorer.device), []
        for rows, scores in all_scores(scorer, requests):
            logits = scores.clamp(1e-30, 1 - 1e-7).logit() if scorer.calibrated else scores
            knees = knees_of(logits, KNEE).cpu().numpy()
            best = best_of_each_group(
                logits.masked_fill(absent, -torch.inf), shares.groups, config.k
            )
            parts.append((rows, *best, knees))
        rows, experts, values, knees = map(np.concatenate, zip(*parts, strict=True))
        return cls(
            shares,
            shares(requests.skills[rows]),
            config.k,
            torch.from_numpy(values),
            shares.groups.labels_of(experts),
            torch.from_numpy(knees) if VOTES in scorer.weights.settings else None,
        )

    def offsets_for(self, gaps: np.ndarray | float) -> np.ndarray:
        return fit_offsets(self._shifted, self.labels, self.due, self.k, gaps)

    def shortfalls(self, offsets: np.ndarray) -> np.ndarray:
        return shortfalls(first_seats(self._shifted(offsets), self.labels, self.k), self.due)

    def stored_in(self, fitted: Fitted, **by_group: np.ndarray) -> Fitted:
        """``groups`` are the offsets, and ``own_gaps`` what ``holding_gap`` aims at."""
        groups, weights = self.shares.groups, fitted.weights
        stored: dict[str, Any] = {
            key: dict(zip(groups.names.ids, values.tolist(), strict=True))
            for key, values in by_group.items()
        }
        stored |= {"by": groups.by} | ({} if self.knees is None else {"knee": KNEE})
        return replace(
            fitted, weights=replace(weights, settings=weights.settings | {OFFSETS: stored})
        )

    def _shifted(self, offsets: np.ndarray) -> np.ndarray:
        own = self.logits.new_tensor(np.append(offsets, 0)[self.labels])
        if self.knees is None:
            return (self.logits + own).numpy()
        return raised(self.logits, own, self.knees).numpy()
