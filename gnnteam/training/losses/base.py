"""What every loss shares."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Annotated, ClassVar

import torch
from pydantic import AfterValidator, Field
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.graph.candidates import CandidateLogits
from gnnteam.graph.csr import Csr
from gnnteam.models.model import Scores
from gnnteam.settings import Settings
from gnnteam.training.losses import LOSSES, SAMPLERS
from gnnteam.training.losses.negatives import draw_shared

# Keeps the correction finite for an expert whom the sampler would never draw.
LOWEST_LOG_INCLUDED = -30


class LossConfig(Settings):
    """The section ``loss``. A loss with settings of its own has a subclass as ``Config``."""

    name: Annotated[str, AfterValidator(LOSSES.check)] = Field(
        "softmax", description=f"{', '.join(LOSSES)}, or your own."
    )
    sampler: Annotated[str, AfterValidator(SAMPLERS.check)] = Field(
        "uniform", description=f"Draws the negatives: {', '.join(SAMPLERS)}, or your own."
    )
    negatives: int = Field(
        5, gt=0, le=1000, description="Negatives per team, for losses other than softmax."
    )
    shared_negatives: int | None = Field(
        1024, gt=0, description="Negatives per batch, except for bce and bpr; null takes everyone."
    )
    member_weight: float = Field(
        10, gt=0, description="Of members and drawn negatives, in weighted and curriculum losses."
    )
    other_weight: float = Field(1, ge=0, description="Of all other experts, in those losses.")
    restraint: float = Field(
        0.9, gt=0, description="How firmly a curriculum is held to the weighted loss."
    )
    easy_below: float | None = Field(
        None, ge=0, description="The loss under which superloss favours a term; null is the mean."
    )


class Loss(nn.Module, ABC):
    """Turns a batch's ``Scores`` into a mean loss per team.

    Each membership counts by its value in ``scores.members``, which reweighting changes. It is
    less for a seat of very few hours, and 0 for padding.
    """

    Config: ClassVar[type[LossConfig]] = LossConfig
    counts: Tensor

    def __init__(self, config: LossConfig, teams: Teams) -> None:
        super().__init__()
        self.config, self.num_teams = config, len(teams)
        self.sampler = SAMPLERS.load(config.sampler)()
        self.register_buffer("counts", torch.tensor(column_counts(teams.members)), persistent=False)
        self._candidate_counts: dict[int, int] = {}  # By the size of the batch.

    def odds(self, scores: Scores) -> Tensor:
        """Each expert's odds of being drawn as a negative."""
        return self.sampler.odds(self.counts, scores.members)

    def candidates(self, scores: Scores) -> tuple[Tensor, Csr, Tensor]:
        """The experts to score, the members as teams x those, and each one's log chance.

        They are the batch's members and shared negatives, and always as many as those are on
        average. If the members alone are more, a random part of them is left out.
        """
        members = scores.members
        if not self._draws(members):
            experts = torch.arange(members.width, device=members.device)
            return experts, members, self._log_included(members, experts)
        if len(members) not in self._candidate_counts:
            everyone = torch.arange(members.width, device=members.device)
            expected = self._log_included(members, everyone).exp().sum()
            self._candidate_counts[len(members)] = max(1, int(expected))
        experts = draw_shared(self.odds(scores), members, self._candidate_counts[len(members)])
        return experts, _among(members, experts), self._log_included(members, experts)

    def candidate_logits(
        self, scores: Scores, seen: Teams, known: tuple[Tensor, Tensor] | None
    ) -> CandidateLogits:
        """What fairness terms read. ``known`` has the experts and logits of ``forward``."""
        experts = known[0] if known else self.candidates(scores)[0]
        logits = known[1] if known else scores.against(experts)
        members = _among(scores.members, experts)
        is_member = members.with_values(members.is_real.float()).to_dense() > 0
        log_included = self._log_included(scores.members, experts)
        return CandidateLogits(
            seen,
            experts.expand_as(logits),
            logits,
            is_member,
            torch.exp(-log_included).expand_as(logits),
            partial(self.log_chances, log_included),
        )

    def log_chances(self, log_included: Tensor, logits: Tensor) -> Tensor:
        """Each expert's log probability, from logits as this loss trains them."""
        return functional.logsigmoid(logits)

    def _draws(self, members: Csr) -> int:
        """How many negatives a batch draws, or 0 if it scores everyone."""
        draws = self.config.shared_negatives
        return draws if draws and draws < members.width else 0

    def _log_included(self, members: Csr, experts: Tensor) -> Tensor:
        """Each expert's log chance of being a candidate: on another team of the batch, or drawn."""
        if not (draws := self._draws(members)):
            return torch.zeros_like(experts, dtype=torch.float32)
        nobody = Csr(members.rowptr[:1], members.col[:0], members.values[:0], members.width)
        odds = self.sampler.odds(self.counts, nobody)
        log_missed = len(members) * torch.log1p(-self.counts[experts] / self.num_teams)
        log_missed += draws * torch.log1p(-odds[experts] / odds.sum())
        return torch.log(-torch.expm1(log_missed)).clamp(min=LOWEST_LOG_INCLUDED)

    @abstractmethod
    def forward(self, scores: Scores) -> Tensor:
        """A scalar. Ask ``scores`` for logits once, by ``against`` or by ``pairs``."""


def _among(members: Csr, experts: Tensor) -> Csr:
    """The memberships of ascending ``experts``, with their places in it as columns."""
    places = torch.searchsorted(experts, members.col).clamp(max=len(experts) - 1)
    included = (experts[places] == members.col) & members.is_real
    return members.with_columns(places, len(experts)).keep(included, padded=True)


def team_weights(members: Csr) -> Tensor:
    return members.row_sums() / members.lengths.clamp(min=1)
