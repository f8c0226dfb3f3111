"""Scores of many requests against all experts, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.teams import Teams
from gnnteam.devices import free_bytes
from gnnteam.errors import GnnteamError
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.set_search import MOST_SETS_SCORED
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.progress import progress
from gnnteam.threads import map_on_cores

# A CPU is fastest on blocks that stay in its cache, a GPU on large ones.
REQUESTS_AT_ONCE = {"cpu": 128, "cuda": 2048}
SCORES_AT_ONCE = {"cpu": 2**22, "cuda": 2**28}
# Each block reads all expert vectors, so among very many experts it has to outgrow the cache.
ROWS_WANTED, MOST_SCORES = 64, 2**24
# While it is summarised, a request takes a number for each expert and each searched skill set.
REQUESTS_TIMES_NODES = {"cpu": 2**25, "cuda": 2**30}
# A GPU's block is held in a few copies of up to 8 bytes a number, and must leave room.
FREE_BYTES_PER_CELL = 64

Encodings = Iterable[tuple[Tensor, ...]]


def _cells_that_fit(wanted: int, device: torch.device) -> int:
    """The size of a block: ``wanted``, or on a GPU as much less as its free memory asks for."""
    if device.type == "cpu":
        return wanted
    return min(wanted, free_bytes(device) // FREE_BYTES_PER_CELL)


def scored_at_once(scorer: Scorer) -> int:
    """How many requests a block of scores against all experts holds."""
    width = scorer.teams.num_experts
    cells = max(SCORES_AT_ONCE[scorer.device.type], min(ROWS_WANTED * width, MOST_SCORES))
    return max(1, _cells_that_fit(cells, scorer.device) // width)


def requests_at_once(teams: Teams, device: torch.device) -> int:
    """How many requests to search ``teams`` for together."""
    nodes = max(teams.num_experts, min(len(teams), MOST_SETS_SCORED))
    cells = _cells_that_fit(REQUESTS_TIMES_NODES[device.type], device)
    return max(1, min(REQUESTS_AT_ONCE[device.type], cells // nodes))


def encode_requests(scorer: Scorer, requests: Requests) -> Iterator[tuple[Tensor, ...]]:
    kind, size = scorer.device.type, requests_at_once(scorer.teams, scorer.device)
    starts = progress(range(0, len(requests), size), "Scoring")
    work = torch.no_grad()(lambda start: scorer.encode(requests[start : start + size]))
    return map_on_cores(work, starts) if kind == "cpu" else map(work, starts)


@torch.no_grad()
def score_blocks(scorer: Scorer, encodings: Encodings) -> Iterator[tuple[slice, Tensor]]:
    """Consecutive rows of the requests, each with its ``[rows, experts]`` scores."""
    size, start = scored_at_once(scorer), 0
    for encoding in encodings:
        for part in zip(*(tensor.split(size) for tensor in encoding), strict=True):
            scores = _checked(scorer.score_all(part))
            yield slice(start, start + len(scores)), scores
            start += len(scores)


def best_experts(
    scores: Tensor, k: int, chances: Tensor | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best experts, and their scores or else their ``chances``.

    A place that nobody may fill holds the expert -1.
    """
    values, experts = top_k(scores, k)
    if chances is not None:
        values = chances.gather(1, experts).where(values.isfinite(), values)
    return experts.masked_fill(values.isneginf(), -1).cpu().numpy(), values.cpu().numpy()


def rank(
    scorer: Scorer,
    requests: Requests,
    k: int,
    excluded: csr_array | None = None,
    available: np.ndarray | None = None,
    as_chances: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """``best_experts`` among those available, other than a request's chosen and excluded.

    With ``as_chances`` the values are chances of being on the team, and not the model's scores.
    """
    barred = requests.chosen if excluded is None else requests.chosen + excluded
    barred.sort_indices()
    absent = np.zeros(scorer.teams.num_experts, bool) if available is None else ~available
    is_absent = torch.tensor(absent, device=scorer.device)
    shape = len(requests), min(k, scorer.teams.num_experts)
    experts, values = np.empty(shape, np.int64), np.empty(shape, np.float32)
    waiting = np.argsort(requests.years, kind="stable")  # A scorer may prepare for each year.
    for encoding in encode_requests(scorer, requests[waiting]):
        rows, waiting = np.split(waiting, [len(encoding[0])])
        if (scorer.calibrated or not as_chances) and (
            found := _from_shortlist(scorer, encoding, shape[1], barred[rows], is_absent)
        ):
            experts[rows], values[rows] = found
            continue
        for block, scores in score_blocks(scorer, [encoding]):
            chances = scorer.chances(scores, requests[rows[block]]).clone() if as_chances else None
            pairs = Csr.from_scipy(barred[rows[block]], scorer.device)
            scores[pairs.row, pairs.col] = -torch.inf
            scores.index_fill_(1, is_absent.nonzero()[:, 0], -torch.inf)
            experts[rows[block]], values[rows[block]] = best_experts(scores, k, chances)
    return experts, values


def _from_shortlist(
    scorer: Scorer, encoding: tuple[Tensor, ...], k: int, barred: csr_array, is_absent: Tensor
) -> tuple[np.ndarray, np.ndarray] | None:
    """The best experts, if the scorer's shortlist is sure to hold them for every request."""
    shortlist = scorer.shortlist(encoding)
    if shortlist is None or shortlist[0].shape[1] < k:
        return None
    listed, scores, bound = shortlist
    listed, order = listed.sort(dim=1)  # So that ties break as they do among all experts.
    rows = torch.arange(len(listed), device=scorer.device)[:, None]
    unwanted = Csr.from_scipy(barred, scorer.device).locate(rows, listed)[0] | is_absent[listed]
    values, places = top_k(_checked(scores).gather(1, order).masked_fill(unwanted, -torch.inf), k)
    if not (values[:, -1] > bound).all():
        return None
    return listed.gather(1, places).cpu().numpy(), values.cpu().numpy()


def _checked(scores: Tensor) -> Tensor:
    if not scores.sum().isfinite():
        raise GnnteamError(
            "the model gave a score that is not a finite number; "
            "if training diverged, lower train.learning_rate"
        )
    return scores
