"""Making chances come true for each kind of request, without changing any order."""

from collections.abc import Collection, Sequence
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

from gnnteam.models.evidence.texts import has_text
from gnnteam.models.model import TopTens
from gnnteam.models.requests import Requests

# How far, in logs, the right factor usually is from 1, and each kind's from that of all kinds.
USUAL_MISS, USUAL_DIFFERENCE = 0.3, 0.2
NEWTON_STEPS = 20
HIGHEST_CHANCE, FEWEST_TRIES = 1 - 1e-7, 1e-3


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
    CONTEXT_ALONE = 8


def request_kinds(requests: Requests, reads_text: bool, columns: Collection[str]) -> np.ndarray:
    """Each request's ``Kind``, by the parts that the model reads."""
    skills = np.diff(requests.skills.indptr)
    text, context = np.zeros((2, len(requests)), bool)
    if reads_text:
        text |= has_text(requests.texts)
    for name in set(columns) & set(requests.context):
        context |= requests.context[name].is_valid().to_numpy(zero_copy_only=False)
    members, described = np.diff(requests.chosen.indptr) > 0, text | context
    cases = {
        Kind.MEMBERS_ALONE: members & ~described & (skills == 0),
        Kind.WITH_MEMBERS: members,
        Kind.TEXT_ALONE: text & ~context & (skills == 0),
        Kind.CONTEXT_ALONE: context & ~text & (skills == 0),
        Kind.DESCRIBED: described,
        Kind.ONE_SKILL: skills <= 1,
        Kind.TWO_SKILLS: skills == 2,
        Kind.THREE_SKILLS: skills == 3,
    }
    return np.select(list(cases.values()), list(cases), Kind.MANY_SKILLS)


def boldness_of(kinds: Sequence[TopTens], num_teams: int) -> np.ndarray:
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


def scaled(chances: Tensor, factors: Tensor) -> Tensor:
    """The chance of at least one success in so many tries, which never passes 1."""
    return -(factors * (-chances).log1p()).expm1()


def tries_for(chances: Tensor, totals: Tensor) -> Tensor:
    """``[rows, 1]`` factors with which the rows, once ``scaled``, add up to ``totals``."""
    log_misses = (-chances.double().clamp(max=HIGHEST_CHANCE)).log1p()
    tries = torch.ones_like(log_misses[:, :1])
    for _ in range(NEWTON_STEPS):  # The sum is concave in the tries, so these close in from below.
        hits = -(tries * log_misses).expm1()
        slopes = ((hits - 1) * log_misses).sum(1).clamp(min=1e-30)
        tries = (tries + ((totals - hits.sum(1)) / slopes)[:, None]).clamp(FEWEST_TRIES, 1e30)
    return tries.to(chances.dtype)
