"""How far answers rest on the network, and how far on plain counting, by kind of request."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.graph.search.top_k import top_k
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.calibration import Kind, boldness_of, scaled
from gnnteam.models.model import TopTens

# Counting leaves many ties, which even a poor network is fit to break.
LEAST_TRUST = 0.1
# Keeps a handful of validation teams from deciding much by chance.
LEAST_SPREAD = 0.02
# From fewer teams, the network learns an order well enough, but not how high chances should be.
MATURE_TEAMS = 1000
TIE_BREAK = 0.01


# Some stored runs have only the first few kinds. These stood for each of today's.
STAND_INS = [0, 1, 2, 3, 1, 0, 0, 0, 0]


def maturity_of(num_teams: int) -> float:
    """Near 0 for a history of a few hundred teams, and near 1 for one of many thousands."""
    return 1 / (1 + (MATURE_TEAMS / num_teams) ** 2)


class Opinions(NamedTuple):
    """What the network and plain counting think of ``[requests, candidates]`` ``experts``.

    ``floors``, ``repeats`` and ``kinds`` are those of ``Subgraphs``.
    """

    experts: Tensor
    learned: Tensor
    counted: Tensor
    floors: Tensor
    repeats: Tensor
    kinds: Tensor

    def blend(self, maturity: Tensor, trust: Tensor, boldness: Tensor) -> Tensor:
        """The chances that serve, given the numbers that ``PathLayers`` describes.

        Training never shows a request its own team, and seldom a declaration that decides. So
        two floors hold whatever was learned: a declaration keeps some of its worth, and a member
        of an exactly matching team stands as high, against everyone outside such teams, as plain
        counting puts them. In a small history, they also keep the chance that counting gives.
        """
        # Both are brought to one total, between their own, before they are blended.
        ratio = ((self.learned.sum(1) + 1e-6) / (self.counted.sum(1) + 1e-6))[:, None]
        counted = scaled(self.counted, ratio**maturity)
        learned = scaled(self.learned, ratio ** (maturity - 1))
        blend = counted.lerp(learned, trust[self.kinds, None])
        blend = blend.maximum((1 - maturity) * (self.repeats > 0) * counted)
        chances = scaled(blend, boldness[self.kinds, None]).maximum(self.floors)
        best_stranger = (chances * (self.repeats == 0)).amax(1, keepdim=True)
        just_above = best_stranger + TIE_BREAK * chances * (1 - best_stranger)
        return chances.maximum(self.repeats.clamp(max=1) * just_above)


def fit_blend(
    opinions: Opinions,
    members: csr_array,
    sizes: np.ndarray,
    num_teams: int,
    maturity: Tensor,
    keeps_order: bool = False,
) -> tuple[Tensor, Tensor]:
    """The trust and boldness of each kind, from validation requests and their true ``members``.

    The requests stem from ``num_teams`` teams, so no kind has more independent ones than that.
    With ``keeps_order`` the network is trusted in full.
    """
    of_kind = [opinions.kinds.cpu().numpy() == kind for kind in Kind]
    ones = opinions.learned.new_ones(len(Kind))

    def top_tens(trust: Tensor) -> list[TopTens]:
        chances, places = top_k(opinions.blend(maturity, trust, ones), 10)
        hits = find_hits(opinions.experts.gather(1, places).cpu().numpy(), members)
        ndcgs = ranking_metrics(hits, sizes)["ndcg@10"]
        figures = ndcgs, chances.sum(1).cpu().numpy(), hits.sum(1)
        return [TopTens(*(each[rows] for each in figures)) for rows in of_kind]

    trust = ones
    if not keeps_order:
        pairs = zip(top_tens(0 * ones), top_tens(ones), strict=True)
        trust = ones.new_tensor([_trust(new.ndcgs - old.ndcgs, num_teams) for old, new in pairs])
    return trust, ones.new_tensor(boldness_of(top_tens(trust), num_teams))


def _trust(gains: np.ndarray, num_teams: int) -> float:
    """The probability, by a paired test, that the network's mean gain is above zero."""
    if not len(gains):
        return 0.5
    error = (gains.std() + LEAST_SPREAD) / np.sqrt(min(len(gains), num_teams))
    return max(LEAST_TRUST, NormalDist().cdf(gains.mean() / error))
