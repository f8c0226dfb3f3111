"""Rank all experts for held-out teams, and measure each team's ranking."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnteam.data.incidence import row_indexes
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.metrics.classification import StreamingAuc
from gnnteam.metrics.ranking import (
    CUTOFFS,
    find_hits,
    ranking_metrics,
    reciprocal_ranks,
    skill_coverage,
)
from gnnteam.models.ranking import best_experts, encode_requests, rank, score_blocks
from gnnteam.models.scorer import Scorer
from gnnteam.ranks import this_rank

PREDICTIONS_PER_TEAM = 100


@dataclass(frozen=True)
class Rankings:
    """One model's best experts for each held-out team, and what only all its scores can tell."""

    held_out: HeldOut
    experts: np.ndarray
    scores: np.ndarray
    reciprocal_ranks: np.ndarray
    auc: float | None = None

    @cached_property
    def hits(self) -> np.ndarray:
        return find_hits(self.experts[:, : max(CUTOFFS)], self.held_out.members)

    @cached_property
    def per_team(self) -> dict[str, np.ndarray]:
        held_out = self.held_out
        return {
            **ranking_metrics(self.hits, held_out.sizes),
            "mrr": self.reciprocal_ranks,
            **skill_coverage(
                self.experts, held_out.requests.skills, held_out.skill_counts, held_out.held_skills
            ),
        }


def measure(scorer: Scorer, held_out: HeldOut, num_experts: int | None = None) -> Rankings:
    """Rank for every held-out team, holding only a block of scores at a time.

    Given ``num_experts``, the size of the whole pool, it keeps long lists of chances, and the AUC.
    Experts whom the model does not know then tie for the last place. Processes share out the teams.
    """
    process = this_rank(len(held_out))
    own = process.share(len(held_out))
    requests, answers = held_out.requests[own], held_out.members[own]
    encodings = list(encode_requests(scorer, requests))
    depth = max(CUTOFFS) if num_experts is None else PREDICTIONS_PER_TEAM
    parts = []
    for rows, scores in score_blocks(scorer, encodings):
        members, cells = answers[rows], scores.cpu().numpy()
        positives = cells[row_indexes(members), members.indices]
        chances = None if num_experts is None else scorer.chances(scores, requests[rows])
        parts.append(
            (*best_experts(scores, depth, chances), reciprocal_ranks(cells, members), positives)
        )
    experts, values, reciprocals, positives = (
        process.concatenate(np.concatenate(part)) for part in zip(*parts, strict=True)
    )
    if num_experts is None:
        return Rankings(held_out, experts, values, reciprocals)
    strangers = np.full(held_out.sizes.sum() - len(positives), -np.inf, np.float32)
    auc = StreamingAuc(np.concatenate([positives, strangers]))
    for _, scores in score_blocks(scorer, encodings):
        auc.add(scores.cpu().numpy())
    auc = StreamingAuc.total(process.gather(auc))
    auc.add_unranked(len(held_out) * (num_experts - scorer.teams.num_experts))
    return Rankings(held_out, experts, values, reciprocals, auc.value())


def top_metrics(scorer: Scorer, held_out: HeldOut) -> dict[str, np.ndarray]:
    """Only the measures that the first ten places decide, which are quicker to find."""
    process = this_rank(len(held_out))
    experts, _ = rank(scorer, held_out.requests[process.share(len(held_out))], max(CUTOFFS))
    return ranking_metrics(
        find_hits(process.concatenate(experts), held_out.members), held_out.sizes
    )


def mean_ndcg(scorer: Scorer, held_out: HeldOut) -> float:
    """nDCG@10, by which every choice is made on validation teams."""
    return float(top_metrics(scorer, held_out)["ndcg@10"].mean())
