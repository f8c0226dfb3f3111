"""The figures by which epochs and trials are judged."""

from typing import TYPE_CHECKING, cast

import numpy as np

from gnnteam.evaluation.fairness import measure_gap
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import mean_ndcg
from gnnteam.evaluation.shapes import in_every_shape, mixed
from gnnteam.fairness.config import FairnessConfig
from gnnteam.models.scorer import Scorer
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.logs import VALID_GAP, VALID_SCORE
from gnnteam.training.fitting.vote_rule import choose_vote_rule

if TYPE_CHECKING:
    from gnnteam.models.encoders.graph_model import GraphModel


def validation_score(scorer: Scorer, valid: HeldOut) -> float:
    """nDCG@10 on a mix of the shapes of request."""
    parts = mixed(valid)
    scores = [mean_ndcg(scorer, part) for part in parts]
    return float(np.average(scores, weights=list(map(len, parts))))


def validation_figures(
    scorer: Scorer, valid: HeldOut, fairness: FairnessConfig | None
) -> dict[str, float]:
    """Accuracy and, for a fair model, the gap between its groups' due and actual shares."""
    figures = {VALID_SCORE: validation_score(scorer, valid)}
    if fairness:
        figures[VALID_GAP] = measure_gap(scorer, valid.requests, fairness.goal)
    return figures


def settle(learner: Learner, valid: HeldOut, calibrate: bool = True) -> None:
    """Choose on the validation teams what training leaves open: a vote rule, and calibration."""
    if hasattr(learner.network, "vote_numbers"):
        choose_vote_rule(cast("GraphModel", learner.network), mixed(valid))
    if calibrate:
        settle_chances(learner, valid)


def settle_chances(learner: Learner, valid: HeldOut) -> None:
    """Calibrate the chances. A fair model keeps its order, which accuracy must not decide."""
    learner.network.settle(in_every_shape(valid), keeps_order=bool(learner.recipe.fairness))
