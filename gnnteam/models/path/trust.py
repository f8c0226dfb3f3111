"""How far answers rest on the network, and how far on plain counting, by kind of request."""

from collections.abc import Sequence
from enum import IntEnum
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.graph.search.top_k import top_k
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.evidence.texts import has_text
from gnnteam.models.model import TopTens
from gnnteam.models.path.config import PathConfig
from gnnteam.models.requests import Requests

# Counting leaves many ties, which even a poor network is fit to break.
LEAST_TRUST = 0.1
# Keeps a handful of validation teams from deciding much by chance.
LEAST_SPREAD = 0.02
# How far, in logs, the right factor usually is from 1, and each kind's from that of all kinds.
USUAL_MISS, USUAL_DIFFERENCE = 0.3, 0.2
# From fewer teams, the network learns an order well enough, but not how high chances should be.
MATURE_TEAMS = 1000
TIE_BREAK = 0.01


class Kind(IntEnum):
    """The kinds of request. Those named for their skills have no text, context or members."""

    DESCRIBED = 0
    ONE_SKILL = 1
    WITH_MEMBERS = 2
    MEMBERS_ALONE = 3
    TWO_SKILLS = 4
    THREE_SKILLS = 5
    MANY_SKILLS = 6
    TEXT_ALONE = 7


# Some stored runs have only the first four kinds. These stood for each of today's.
AMONG_FOUR_KINDS = [0, 1, 2, 3, 1, 0, 0, 0]


def request_kinds(requests: Requests, config: PathConfig) -> np.ndarray:
    """Each request's ``Kind``, by the parts that the model reads."""
    skills = np.diff(requests.skills.indptr)
    text, context = np.zeros((2, len(requests)), bool)
    if config.text:
        text |= has_text(requests.texts)
    for name in set(config.context) & set(requests.context):
        context |= requests.context[name].is_valid().to_numpy(zero_copy_only=False)
    members, described = np.diff(requests.chosen.indptr) > 0, text | context
    cases = {
        Kind.MEMBERS_ALONE: members & ~described & (skills == 0),
        Kind.WITH_MEMBERS: members,
        Kind.TEXT_ALONE: text & ~context & (skills == 0),
        Kind.DESCRIBED: described,
        Kind.ONE_SKILL: skills <= 1,
        Kind.TWO_SKILLS: skills == 2,
        Kind.THREE_SKILLS: skills == 3,
    }
    return np.select(list(cases.values()), list(cases), Kind.MANY_SKILLS)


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
        counted = _scaled(self.counted, ratio**maturity)
        learned = _scaled(self.learned, ratio ** (maturity - 1))
        blend = counted.lerp(learned, trust[self.kinds, None])
        blend = blend.maximum((1 - maturity) * (self.repeats > 0) * counted)
        chances = _scaled(blend, boldness[self.kinds, None]).maximum(self.floors)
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
    return trust, ones.new_tensor(_boldness(top_tens(trust), num_teams))


def _trust(gains: np.ndarray, num_teams: int) -> float:
    """The probability, by a paired test, that the network's mean gain is above zero."""
    if not len(gains):
        return 0.5
    error = (gains.std() + LEAST_SPREAD) / np.sqrt(min(len(gains), num_teams))
    return max(LEAST_TRUST, NormalDist().cdf(gains.mean() / error))


def _boldness(kinds: Sequence[TopTens], num_teams: int) -> np.ndarray:
    """For each kind, the members found over those promised.

    A request of one skill finds so few that 250 of them leave this 15% in doubt. So each kind's
    factor is drawn towards that of all kinds, and that towards 1, as far as it is in doubt.
    """
    logs, variances = np.zeros(len(kinds)), np.full(len(kinds), np.inf)
    for kind, (_, promised, found) in enumerate(kinds):
        if len(found):
            factor = (found.sum() + 0.5) / (promised.sum() + 0.5)
            variance = (np.square(found - factor * promised).sum() + 1) / (found.sum() + 1) ** 2
            logs[kind], variances[kind] = np.log(factor), variance * max(1, len(found) / num_teams)
    common = np.average(logs, weights=1 / (variances + USUAL_DIFFERENCE**2))
    common *= USUAL_MISS**2 / (USUAL_MISS**2 + variances.min())
    own_share = USUAL_DIFFERENCE**2 / (USUAL_DIFFERENCE**2 + variances)
    return np.exp(common + own_share * (logs - common))


def _scaled(chances: Tensor, factors: Tensor) -> Tensor:
    """The chance of at least one success in so many tries, which never passes 1."""
    return -(factors * (-chances).log1p()).expm1()
