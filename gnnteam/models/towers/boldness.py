"""Fitting a vector model's chances to the members that its top tens find."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array

from gnnteam.metrics.ranking import find_hits
from gnnteam.models.calibration import Kind, boldness_of, request_kinds, tries_for
from gnnteam.models.model import Answered, TopTens
from gnnteam.models.ranking import rank
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer

# The key in ``Weights.settings`` of a factor for each ``Kind``, by which chances are ``scaled``.
BOLDNESS = "boldness"
DEPTH, REQUESTS_PER_SHAPE = 10, 400
# A top ten of nearly sure members cannot promise more, however bold.
MOST_BOLDNESS = 10


def fit_boldness(scorer: Scorer, valid: Sequence[Answered]) -> list[float]:
    """For a scorer that has none yet, from the same validation teams in several shapes."""
    parts = []
    for part in valid:
        if (_kinds(scorer, part.requests) == Kind.WITH_MEMBERS).any():
            continue
        count = len(part.requests)
        rows = np.arange(0, count, -(-count // REQUESTS_PER_SHAPE))
        requests = part.requests[rows]
        experts, chances = rank(scorer, requests, DEPTH, as_chances=True)
        kinds = _kinds(scorer, requests)
        parts.append((kinds, chances.clip(min=0), find_hits(experts, part.members[rows]).sum(1)))
    kinds, chances, found = map(np.concatenate, zip(*parts, strict=True))
    of_kind = [(chances[kinds == kind], found[kinds == kind]) for kind in Kind]
    num_teams, boldness = max(len(part.sizes) for part in valid), [1.0] * len(Kind)
    # Members alone get the prior ranking, which says nothing of the other kinds.
    informed = [kind for kind in Kind if kind not in (Kind.WITH_MEMBERS, Kind.MEMBERS_ALONE)]
    for group in informed, [Kind.MEMBERS_ALONE]:
        pairs = [of_kind[kind] for kind in group]
        if not any(len(own) for own, _ in pairs):
            continue
        ratios = boldness_of([TopTens(hits, own.sum(1), hits) for own, hits in pairs], num_teams)
        for kind, ratio, (own, _) in zip(group, ratios, pairs, strict=True):
            cells = torch.from_numpy(own if len(own) else chances).reshape(1, -1)
            boldness[kind] = min(float(tries_for(cells, ratio * cells.sum(1))), MOST_BOLDNESS)
    return boldness


def kinds_for_boldness(scorer: Scorer, requests: Requests) -> np.ndarray:
    """Chosen members do not change these models' scores, and so count only if they are alone."""
    kinds = _kinds(scorer, requests)
    if not requests.chosen.nnz:
        return kinds
    without = _kinds(scorer, replace(requests, chosen=csr_array(requests.chosen.shape)))
    return np.where(kinds == Kind.WITH_MEMBERS, without, kinds)


def _kinds(scorer: Scorer, requests: Requests) -> np.ndarray:
    return request_kinds(requests, scorer.uses_text, scorer.uses_context)
