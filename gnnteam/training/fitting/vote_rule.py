"""Choosing the numbers of an encoder's votes on validation teams. All trials share one search."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import row_indexes
from gnnteam.data.text.weighting import heaviest, with_values
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.top_k import top_k
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.ranking import encode_requests
from gnnteam.models.towers.scorer import TowerScorer
from gnnteam.models.towers.votes import Voters, VoteRule, own_votes

if TYPE_CHECKING:
    from gnnteam.models.encoders.graph_model import GraphModel

logger = logging.getLogger(__name__)

TRIALS: dict[str, tuple[Any, ...]] = {
    "sharpness": (7, 12, 18, 26),
    "own_vote": (0.01, 1, 10),
    "recency": (0.5, 1, 3),
}
DEPTH = 10
# Among so few teams the nearest is largely chance, and validation can seldom tell rules apart.
# A still softer start would drown the one team that has a rare word.
FEW_TEAMS, SOFT_START = 2000, 12


@torch.no_grad()
def choose_vote_rule(network: "GraphModel", parts: Sequence[HeldOut]) -> None:
    """Change each number in turn, if that gains more than the gain's standard error.

    With few teams the sharpness starts lower.
    """
    was_training = network.training
    scorer = TowerScorer(network.eval().weights(), network.teams, network.device)
    network.train(was_training)
    assert scorer.voters is not None
    election = Election.of(scorer, scorer.voters, parts)
    rule = scorer.voters.rule
    if len(network.teams) < FEW_TEAMS:
        rule = rule._replace(sharpness=SOFT_START)
    best = election.ndcgs(rule)
    for name, values in TRIALS.items():
        if not getattr(rule, name):  # Undated teams have no recency.
            continue
        others = [rule._replace(**{name: value}) for value in values]
        trials = {other: election.ndcgs(other) for other in others}
        winner = max(trials, key=lambda other: trials[other].mean())
        gains = trials[winner] - best
        if gains.mean() > gains.std() / np.sqrt(len(gains)):
            rule, best = winner, trials[winner]
    logger.info("Votes: " + ", ".join(f"{name} {getattr(rule, name):g}" for name in TRIALS))
    network.set_vote_rule(rule)


@dataclass(frozen=True)
class Election:
    """The validation requests' searches, kept so that any rule is scored without a new one.

    Attributes:
        gaps: request x voter, how far each near one is behind the nearest.
        own: request x expert, the own votes of those who have a vote or lead without one.
    """

    voters: Voters
    gaps: csr_array
    own: csr_array
    members: csr_array
    sizes: np.ndarray

    @classmethod
    def of(cls, scorer: TowerScorer, voters: Voters, parts: Sequence[HeldOut]) -> Self:
        ballots, gaps, own = voters.ballots(0), [], []
        for part in parts:
            for vectors, says_nothing, behind, near in encode_requests(scorer, part.requests):
                gaps.append(_rows(behind, near, len(voters)))
                votes = own_votes(scorer.logits(vectors, says_nothing))
                voted = _rows(torch.ones_like(behind), near, len(voters)) @ ballots
                pairs = voted + _rows(*top_k(votes, DEPTH), votes.shape[1])
                own.append(
                    with_values(pairs, votes.cpu().numpy()[row_indexes(pairs), pairs.indices])
                )
        members = vstack([part.members for part in parts], format="csr")
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(voters, vstack(gaps, format="csr"), vstack(own, format="csr"), members, sizes)

    def ndcgs(self, rule: VoteRule) -> np.ndarray:
        strengths = with_values(self.gaps, np.exp(-rule.sharpness * self.gaps.data))
        votes = strengths @ self.voters.ballots(rule.recency) + rule.own_vote * self.own
        best = Csr.from_scipy(heaviest(votes, DEPTH)).sorted_by_value().padded(DEPTH, -1)
        return ranking_metrics(find_hits(best.numpy(), self.members), self.sizes)["ndcg@10"]


def _rows(values: torch.Tensor, columns: torch.Tensor, width: int) -> csr_array:
    """A sparse matrix from ``[rows, length]`` tensors. A column of -1 is no entry."""
    rows = Csr.from_padded(columns, values, columns >= 0, width)
    parts = (part.cpu().numpy() for part in (rows.values, rows.col, rows.rowptr))
    return csr_array(tuple(parts), shape=(len(rows), width))
