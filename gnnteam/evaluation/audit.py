"""How fairly a model's lists share their places, beside how accurate they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.groups import Groups, usual_groupings
from gnnteam.data.splits import sample_rows
from gnnteam.data.teams import Teams
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.fairness.reranking import FairShares, Reranker, Reranking, check_places
from gnnteam.fairness.shares import DueShares, can_share, with_everyone_available
from gnnteam.metrics import fairness
from gnnteam.metrics.bootstrap import means
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.listing import all_scores, best_of_each_group

MAX_OWN_REQUESTS = 2000


@dataclass(frozen=True)
class Lists:
    """Lists of experts to audit, as ranked or after re-ranking.

    Attributes:
        due: each group's fair share.
        method: the re-ranking method, if any.
        experts, scores: ``[requests, places]``. The scores are the experts' own.
        unmet: for each list, whether a group had too few experts for its quota.
        missed: for each list, whether the method fell short of a quota that could be met.
        calibrated: whether the scores are probabilities of membership.
    """

    due: DueShares
    method: str | None
    experts: np.ndarray
    scores: np.ndarray
    unmet: np.ndarray
    missed: np.ndarray
    calibrated: bool

    @classmethod
    def blank(
        cls, due: DueShares, method: str | None, shape: tuple[int, int], calibrated: bool = False
    ) -> Self:
        """Lists of the shape ``[requests, places]`` in which no place is filled."""
        experts, scores = np.full(shape, -1), np.zeros(shape, np.float32)
        unmet, missed = np.zeros((2, shape[0]), bool)
        return cls(due, method, experts, scores, unmet, missed, calibrated)


def audit_scorer(
    scorer: Scorer, held_out: HeldOut, standards: Sequence[FairShares], k: int = 10
) -> list[dict[str, Any]]:
    """Accuracy and fairness for each standard, from one scoring pass.

    A ``Reranking`` is applied to the lists, and plain ``FairShares`` measure them as they are.
    """
    lists = make_lists(scorer, held_out.requests, standards, k)
    return [measure_lists(each, held_out.requests.skills, held_out) for each in lists]


def audit_without_answers(
    scorer: Scorer, standards: Sequence[FairShares], k: int, seed: int
) -> tuple[int, list[dict[str, Any]]]:
    """For a model without test teams: ask for the skills of a sample of its own teams.

    Returns:
        The number of requests, and each standard's fairness figures.
    """
    teams = scorer.teams
    skills = teams.skills[sample_rows(len(teams), MAX_OWN_REQUESTS, seed)]
    lists = make_lists(scorer, Requests.of_skills(skills, teams.num_experts), standards, k)
    return skills.shape[0], [measure_lists(each, skills, None) for each in lists]


def default_groupings(teams: Teams, own: str | None) -> list[str]:
    """The run's ``own`` groups, then the usual ones, if the experts fall into several."""
    usual = [by for by in usual_groupings(teams) if can_share(Groups.of(teams, by))]
    return list(dict.fromkeys([own, *usual] if own else usual))


def make_lists(
    scorer: Scorer, requests: Requests, standards: Sequence[FairShares], k: int
) -> list[Lists]:
    """The first ``k`` experts of each request under each standard, from one scoring pass."""
    teams = with_everyone_available(scorer.teams)
    k = min(check_places(k), teams.num_experts)
    plans = []
    for standard in standards:
        reranker = Reranker.of(standard, teams) if isinstance(standard, Reranking) else None
        due, method = (reranker.due, reranker.method) if reranker else (standard.due(teams), None)
        plans.append((reranker, Lists.blank(due, method, (len(requests), k), scorer.calibrated)))
    groupings = {lists.due.groups.by: lists.due.groups for _, lists in plans}
    for rows, scores in all_scores(scorer, requests):
        pools = {by: best_of_each_group(scores, groups, k) for by, groups in groupings.items()}
        chances = scorer.chances(scores, requests[rows]).cpu().numpy()
        for reranker, lists in plans:
            experts, _ = pools[lists.due.groups.by]
            values = np.where(experts >= 0, np.take_along_axis(chances, experts, 1), -np.inf)
            if reranker:
                reranked = reranker(experts, requests.skills[rows], k)
                experts, values = reranked.take(experts), reranked.take(values)
                lists.unmet[rows] = reranked.unmet.any(axis=1)
                lists.missed[rows] = reranked.missed.any(axis=1)
            lists.experts[rows], lists.scores[rows] = experts[:, :k], values[:, :k]
    return [lists for _, lists in plans]


def measure_lists(lists: Lists, skills: csr_array, held_out: HeldOut | None) -> dict[str, Any]:
    """Fairness and, given ``held_out``, accuracy. A figure that is not defined is None."""
    groups, due_shares = lists.due.groups, lists.due(skills)
    labels = groups.labels_of(lists.experts)
    shares, due = fairness.pooled_shares(labels, due_shares)
    exposure = fairness.exposure(labels, len(groups))
    accuracy, recall = (
        _accuracy(lists, held_out) if held_out else ({}, np.full(len(groups), np.nan))
    )
    seats = fairness.seat_counts(lists.experts, lists.due.teams.num_experts)
    overall = {
        "gap": fairness.gap(shares, due),
        "ndkl": means({"ndkl": fairness.ndkl(labels, due_shares)}).get("ndkl", np.nan),
        "exposure_ratio": fairness.exposure_ratio(exposure[due > 0]),
        "utility_ratio": np.nan,
        "gini": fairness.gini(seats[: len(groups.labels)]),
        "coverage": fairness.coverage(seats[: len(groups.labels)]),
        "unknown_share": (labels < 0).mean(),
    }
    if lists.calibrated:
        per_utility = fairness.exposure(labels, len(groups), lists.scores)
        overall["utility_ratio"] = fairness.exposure_ratio(per_utility[due > 0])
    skew, sizes = fairness.skew(shares, due), groups.totals()
    by_group = {"due": due, "share": shares, "skew": skew, "exposure": exposure, "recall": recall}
    return {
        "groups": groups.by,
        "notion": "by hand" if lists.due.by_hand else lists.due.notion,
        "method": lists.method,
        "accuracy": accuracy,
        **{name: _defined(value) for name, value in overall.items()},
        "unmet_quotas": int(lists.unmet.sum()),
        "missed_quotas": int(lists.missed.sum()),
        "by_group": [
            {"group": name, "experts": int(sizes[number])}
            | {measure: _defined(values[number]) for measure, values in by_group.items()}
            for number, name in enumerate(groups.names.ids)
        ],
    }


def _accuracy(lists: Lists, held_out: HeldOut) -> tuple[dict[str, float], np.ndarray]:
    """The measures of the whole list, and each group's recall."""
    groups, hits = lists.due.groups, find_hits(lists.experts, held_out.members)
    found, wanted = map(groups.labels_of, (lists.experts[hits], held_out.members.indices))
    accuracy = means(ranking_metrics(hits, held_out.sizes, (hits.shape[1],)))
    return accuracy, fairness.recall_by_group(found, wanted, len(groups))


def _defined(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)
