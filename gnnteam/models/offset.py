"""A scorer that raises the scores of some groups of experts, by an offset for each group."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from gnnteam.data.groups import Groups
from gnnteam.graph.search.top_k import top_k
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Embeddings, Scorer

# The entry of ``Weights.settings``: {"by": the grouping, "groups": {name: offset}}, and
# for a model that ranks by votes {"knee": KNEE}.
OFFSETS = "offsets"
# A factor on all of a group's votes would put its weak candidates above sure ones, and that costs
# twice the accuracy. So only votes up to this share of the leaders' are multiplied.
KNEE, LEADERS = 0.005, 10
KNEE_RECIPE = (
    "Leave the last coordinate out of s and x: it is the expert's offset o. With v their votes, "
    f"and h `knee` times the sum of the {LEADERS} highest v, they rank by "
    "v^2 + (exp(2 o) - 1) min(v, h)^2"
)


def knees_of(log_votes: Tensor, knee: float) -> Tensor:
    """``[requests, 1]``: the log of the most votes that an offset multiplies."""
    leaders = top_k(log_votes, LEADERS)[0]
    return leaders.logsumexp(1, keepdim=True) + math.log(knee)


def raised(log_votes: Tensor, offsets: Tensor, knees: Tensor) -> Tensor:
    """Plus the offset below the knee, and ever less above it. A group keeps its own order."""
    additions = (2 * offsets).expm1().log() + 2 * log_votes.minimum(knees)
    return torch.logaddexp(2 * log_votes, additions) / 2


class OffsetScorer(Scorer):
    def __init__(self, inner: Scorer) -> None:
        super().__init__(inner.weights, inner.teams, inner.device)
        self.inner, self.calibrated = inner, inner.calibrated
        self.completes_teams, self.uses_place = inner.completes_teams, inner.uses_place
        self.uses_text, self.uses_context = inner.uses_text, inner.uses_context
        self.needs_known_spellings = inner.needs_known_spellings
        self.uses_role, self.uses_declarations = inner.uses_role, inner.uses_declarations
        stored = inner.weights.settings[OFFSETS]
        groups = Groups.of(inner.teams, stored["by"])
        by_group = np.zeros(len(groups) + 1, np.float32)
        by_group[groups.names.find(stored["groups"])] = list(stored["groups"].values())
        by_group[-1] = 0
        self.offsets = torch.tensor(by_group[groups.labels], device=self.device)
        self._knee: float | None = stored.get("knee")

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        return self.inner.encode(requests)

    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        return self._shifted(self.inner.score_all(encoding), self.offsets)

    def shortlist(self, encoding: tuple[Tensor, ...]) -> tuple[Tensor, Tensor, Tensor] | None:
        if not (found := self.inner.shortlist(encoding)):
            return None
        experts, scores, bound = found
        shifted = self._shifted(scores, self.offsets[experts])
        return experts, shifted, self._shifted(bound, self.offsets.max())

    def membership(self, scores: Tensor) -> Tensor:
        return self.inner.membership(scores)

    def chances(self, scores: Tensor, requests: Requests) -> Tensor:
        return self.inner.chances(scores, requests)

    def embeddings(self) -> Embeddings | None:
        """One more dimension of experts and requests carries the offsets into an inner product."""
        inner = self.inner.embeddings()
        if inner is None or not inner.recipe["reproduces_model"]:
            return inner
        recipe: dict[str, Any] = {"request": f"{inner.recipe['request']} Then append a 1."}
        if self._knee:
            recipe["score"] = f"{inner.recipe['score']}. {KNEE_RECIPE}"
            recipe["votes"] = inner.recipe["votes"] | {"knee": self._knee}
        elif "votes" in inner.recipe:
            recipe["score"] = (
                f"{inner.recipe['score']}. Leave the last coordinate out of s and x: it is the "
                "expert's offset, to be added to this score"
            )
        return replace(
            inner,
            experts=torch.cat([inner.experts, self.offsets[:, None]], dim=1),
            encode=lambda requests: pad(inner.encode(requests), (0, 1), value=1),
            recipe=inner.recipe | recipe,
        )

    def uncertainty(self, requests: Requests) -> dict[str, Tensor]:
        return self.inner.uncertainty(requests)

    def credit_teams(self, request: Requests, experts: Tensor) -> tuple[Tensor, Tensor] | None:
        return self.inner.credit_teams(request, experts)

    def credit_declarations(self, request: Requests, experts: Tensor) -> Tensor:
        return self.inner.credit_declarations(request, experts)

    def _shifted(self, scores: Tensor, offsets: Tensor) -> Tensor:
        if self._knee:
            return raised(scores, offsets, knees_of(scores, self._knee))
        if not self.calibrated:
            return scores + offsets
        odds = scores * offsets.exp()
        return odds / (odds + 1 - scores)
