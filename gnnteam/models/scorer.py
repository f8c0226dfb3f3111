"""The serving side of a model: stored weights and past teams in, scores out.

Scorers import torch, but neither Lightning nor PyG.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.models.requests import Requests
from gnnteam.models.weights import Weights

if TYPE_CHECKING:
    from gnnteam.models.towers.votes import Voters


@dataclass(frozen=True)
class Embeddings:
    """Vectors for other tools, which ``export`` writes.

    Attributes:
        experts: ``[experts, size]``, in the order of the teams' ``expert_vocabulary``.
        skills: a row for each skill of their ``skill_vocabulary``.
        encode: gives ``[requests, size]`` vectors, whose inner products with ``experts`` rank them.
        recipe: what ``recipe.json`` is to hold. ``request`` says in words how to do what ``encode``
            does, ``score`` how to rank, and ``reproduces_model`` whether that is the model's order.
        terms: builds the ids and vectors of words and context values, if ``encode`` reads any.
        voters: builds the past teams whose votes add to the inner products, if there are any.
    """

    experts: Tensor
    skills: Tensor
    encode: Callable[[Requests], Tensor]
    recipe: dict[str, Any]
    terms: Callable[[], tuple[list[str], Tensor] | None] = lambda: None
    voters: Callable[[], "Voters | None"] = lambda: None


class Scorer(ABC):
    """Scores every expert for each request, in two steps.

    ``encode`` does the costly work and keeps little, and ``score_all`` turns that into a row of
    scores. Evaluation can so go over all scores twice without holding them or paying twice.
    """

    calibrated = False
    """Whether scores are probabilities of membership."""

    completes_teams = False
    """Whether the members already chosen change the scores."""

    uses_place = False
    """Whether the request's place changes the scores."""

    uses_text = False
    """Whether the request's text changes the scores."""

    needs_known_spellings = False
    """Whether a word of that text counts only with an ending that it has in some past team's."""

    uses_context: tuple[str, ...] = ()
    """The context columns whose values in a request change the scores."""

    uses_role = False
    """Whether a wanted role changes the scores. If not, ``recommend`` applies it to them."""

    uses_declarations = False
    """Whether experts' declared skills and profiles change the scores, with no training."""

    def __init__(self, weights: Weights, teams: Teams, device: torch.device) -> None:
        self.weights, self.teams, self.device = weights, teams, device

    @abstractmethod
    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        """Small tensors with a row per request, which may have nothing in it.

        It runs without gradients, and on several threads at once.
        """

    @abstractmethod
    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        """New, finite float32 ``[requests, experts]`` scores, from any rows of an encoding."""

    def shortlist(self, encoding: tuple[Tensor, ...]) -> tuple[Tensor, Tensor, Tensor] | None:
        """A few distinct experts per request, their scores, and a bound on all other scores.

        A model that knows these spares a short ranking the work of ``score_all``.
        """
        return None

    def membership(self, scores: Tensor) -> Tensor:
        """Whole rows of scores as chances of being on the team, in the same order."""
        return scores

    def chances(self, scores: Tensor, requests: Requests) -> Tensor:
        """The chances that users see: ``membership``, unless the kind of request changes them."""
        return self.membership(scores)

    def embeddings(self) -> Embeddings | None:
        """The model's vectors, if it has any. A run then holds them, and ``export`` writes them."""
        return None

    def uncertainty(self, requests: Requests) -> dict[str, Tensor]:
        """Named measures of doubt, with a value per request."""
        return {}

    def credit_teams(self, request: Requests, experts: Tensor) -> tuple[Tensor, Tensor] | None:
        """Rows of past teams, and ``[experts, those teams]``: what each added to each score.

        None if the model's scores cannot be traced to single teams.
        """
        return None

    def credit_declarations(self, request: Requests, experts: Tensor) -> Tensor:
        """For each of ``experts``, the share of their score that rests on what they declare.

        It is 0 for someone ranked by past teams alone, and near 1 for a newcomer.
        """
        return torch.zeros(len(experts), device=self.device)


class LogitScorer(Scorer):
    """A scorer whose scores are logits, meaningful only beside others of the same request."""

    def membership(self, scores: Tensor) -> Tensor:
        """The chance of at least one seat on a team of average size."""
        return -torch.expm1(-self._seats * scores.softmax(dim=1))

    @cached_property
    def _seats(self) -> float:
        return float(weighted_members(self.teams).data.sum(dtype=float)) / len(self.teams)
