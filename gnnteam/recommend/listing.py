"""From scores to lists of experts, for many requests in one scoring pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.groups import Groups
from gnnteam.data.limits import Selection
from gnnteam.fairness.reranking import Reranker
from gnnteam.graph.csr import Csr
from gnnteam.models.ranking import best_experts, encode_requests, rank, score_blocks
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.encoding import EncodedQueries
from gnnteam.recommend.seat_chances import SeatChances


@dataclass(frozen=True)
class ListOptions:
    """How many experts a request wants, who may be among them, and how they are ordered."""

    k: int
    selection: Selection | None = None
    reranker: Reranker | None = None


@dataclass(frozen=True)
class Listing:
    """``[requests, places]`` arrays. A place that nobody fills has the expert -1.

    A score here is a chance of being on the team, whichever model gave it.

    Attributes:
        scores: those of the places before re-ranking, so that they always fall with the rank.
        model_scores: the experts' own.
        shortfalls: notes, for each request that did not meet a quota.
    """

    experts: np.ndarray
    scores: np.ndarray
    model_scores: np.ndarray
    shortfalls: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def blank(cls, requests: int, places: int) -> Self:
        """Lists in which no place is filled."""
        scores, model_scores = np.zeros((2, requests, places), np.float32)
        return cls(np.full((requests, places), -1), scores, model_scores)


def list_experts(
    scorer: Scorer, encoded: EncodedQueries, options: Sequence[ListOptions], seats: SeatChances
) -> Listing:
    """Each request's best experts who are available, within its limits, and not named in it."""
    lengths = np.array([min(each.k, scorer.teams.num_experts) for each in options])
    if any(each.selection or each.reranker for each in options) or seats.change(encoded):
        return _list_from_all_scores(scorer, encoded, options, seats, lengths)
    available = scorer.teams.available
    excluded = encoded.excluded if encoded.excluded.nnz else None
    experts, scores = rank(
        scorer, encoded.requests, int(lengths.max()), excluded, available, as_chances=True
    )
    experts[np.arange(experts.shape[1]) >= lengths[:, None]] = -1
    return Listing(experts, scores, scores)


def all_scores(scorer: Scorer, requests: Requests) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Some rows of ``requests`` at a time, with their scores for every expert."""
    order = np.argsort(requests.years, kind="stable")  # A scorer may prepare for each year.
    for block, scores in score_blocks(scorer, encode_requests(scorer, requests[order])):
        yield order[block], scores


def best_of_each_group(scores: Tensor, groups: Groups, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The best ``k`` of each group and their scores, merged in order of score and padded with -1.

    A fair list of ``k`` places needs nobody else.
    """
    parts = []
    for members in groups.members:
        own_scores = scores.index_select(1, torch.as_tensor(members, device=scores.device))
        places, values = best_experts(own_scores, k)
        parts.append((np.where(places >= 0, members[places], -1), values))
    experts, values = map(np.hstack, zip(*parts, strict=True))
    order = np.lexsort((experts, -values))
    return np.take_along_axis(experts, order, 1), np.take_along_axis(values, order, 1)


def _list_from_all_scores(
    scorer: Scorer,
    encoded: EncodedQueries,
    options: Sequence[ListOptions],
    seats: SeatChances,
    lengths: np.ndarray,
) -> Listing:
    listing = Listing.blank(len(options), lengths.max())
    barred = encoded.requests.chosen + encoded.excluded
    for rows, scores in all_scores(scorer, encoded.requests):
        asked = encoded[rows]
        chances = seats.in_role(scores, asked.requests)  # Of whole rows, before anybody is barred.
        seats.pass_on(chances, asked)
        pairs = Csr.from_scipy(barred[rows], scorer.device)
        scores[pairs.row, pairs.col] = -torch.inf
        _bar_outsiders(scores, [options[row].selection for row in rows], scorer.teams.available)
        alike = defaultdict(list)
        for place, row in enumerate(rows):
            alike[int(lengths[row]), options[row].reranker].append(place)
        for (k, reranker), places in alike.items():
            own = (scores, chances) if len(alike) == 1 else (scores[places], chances[places])
            _fill(listing, rows[places], *own, encoded.needed, k, reranker)
    return listing


def _bar_outsiders(
    scores: Tensor, selections: Sequence[Selection | None], available: np.ndarray
) -> None:
    outside = {
        each: ~(available & each.admitted() if each else available) for each in set(selections)
    }
    marks = np.stack([outside[each] for each in (selections if len(outside) > 1 else outside)])
    if marks.any():
        scores.masked_fill_(torch.as_tensor(marks, device=scores.device), -torch.inf)


def _fill(
    listing: Listing,
    rows: np.ndarray,
    scores: Tensor,
    chances: Tensor,
    needed: csr_array,
    k: int,
    reranker: Reranker | None,
) -> None:
    if reranker is None:
        listing.experts[rows, :k], values = best_experts(scores, k, chances)
        listing.scores[rows, :k] = listing.model_scores[rows, :k] = values
        return
    candidates, _ = best_of_each_group(scores, reranker.due.groups, k)
    places = torch.as_tensor(candidates.clip(min=0), device=chances.device)
    values = chances.gather(1, places).cpu().numpy()
    reranked = reranker(candidates, needed[rows], k)
    listing.experts[rows, :k] = reranked.take(candidates)
    listing.scores[rows, :k], listing.model_scores[rows, :k] = values[:, :k], reranked.take(values)
    listing.shortfalls.update(
        {int(rows[n]): notes for n, notes in reranker.notes(reranked).items()}
    )
