"""The training side of a model. Each ends in ``Weights``, from which a scorer serves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import torch
from pydantic import Field
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnnteam.data.teams import Teams
from gnnteam.errors import DataError
from gnnteam.graph.candidates import CandidateLogits
from gnnteam.graph.csr import Csr
from gnnteam.models.requests import Requests
from gnnteam.models.weights import Weights
from gnnteam.settings import Settings


class ModelConfig(Settings):
    """The section ``model``. A model with settings of its own has a subclass as ``Config``."""

    name: str

    def suited_to(self, teams: Teams) -> Self:
        """The settings with which to train on ``teams``. They stay as further teams join."""
        return self

    def check(self, teams: Teams) -> None:
        """Refuse teams that lack what these settings need."""


class ContextConfig(ModelConfig):
    """Settings of a model that can read more of a team than its skills and members."""

    place: bool = Field(False, description="Let teams' locations and the request's inform it.")
    outcomes: bool = Field(False, description="Read which teams failed. `success` sets it.")

    def check(self, teams: Teams) -> None:
        if self.place and not len(teams.places[0]):
            raise DataError(
                f"{teams.name}: no training team has a location; fill in the column 'location', "
                "or leave model.place off"
            )


class Model:
    """A model bound to the teams that it may learn from. They have years only if requests do."""

    Config: ClassVar[type[ModelConfig]] = ModelConfig
    defaults: ClassVar[dict[str, Any]] = {}
    """The other config sections that it uses (train, loss, encoder), with its own defaults."""

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__()
        self.config, self.teams, self.device, self.encoder = config, teams, device, encoder


class Baseline(Model, ABC):
    """A model without gradients."""

    @abstractmethod
    def tune(self, validate: Callable[[Weights], float], seed: int) -> Weights:
        """The weights that do best on validation. They stay valid as teams are added."""


# Training requests lose their place this often, so that requests without one are served too.
PLACE_DROPOUT = 0.2


class Scores(Protocol):
    """A batch of training requests, whose logits a loss asks for once, in one of two forms."""

    @property
    def members(self) -> Csr:
        """Requests x experts: the right answers, each 1, or less to count for less."""

    def against(self, experts: Tensor) -> Tensor:
        """``[requests, len(experts)]`` logits of distinct, ascending ``experts``."""

    def pairs(self, requests: Tensor, experts: Tensor) -> Tensor:
        """A logit for each pair of a batch row and an expert."""


@dataclass(frozen=True)
class Step:
    """Scores for the configured loss, and any loss that is the model's own.

    Attributes:
        own_loss: a mean, or a value for each request, which ``success`` and reweighting need.
        candidates: from a model without ``scores``, what its own loss was computed on.
    """

    scores: Scores | None = None
    own_loss: Tensor | float = 0.0
    candidates: CandidateLogits | None = None


class TopTens(NamedTuple):
    """For each request's ten best experts: the nDCG, the sum of their chances, and the members."""

    ndcgs: np.ndarray
    promised: np.ndarray
    found: np.ndarray


class Answered(Protocol):
    """Validation requests, the ``members`` whom the model knows, and the whole teams' ``sizes``."""

    @property
    def requests(self) -> Requests: ...

    @property
    def members(self) -> csr_array: ...

    @property
    def sizes(self) -> np.ndarray: ...


class NeuralModel(Model, nn.Module, ABC):
    """A model that the Lightning module trains."""

    def batches(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[Any]:
        """An endless stream of batches of the teams ``rows``, which depends on ``rng`` alone.

        All have one size, so the last batch of a pass may repeat a few of its first teams.
        """
        count = max(1, round(len(rows) / size))
        while True:
            shuffled = np.resize(rng.permutation(rows), (count, -(-len(rows) // count)))
            yield from torch.tensor(shuffled, device=self.device)

    def load(self, batch: Any) -> Any:
        """What ``forward`` gets for one of ``batches``. Work done here is no part of the step,
        and is spared for the batches that a resumed run or another process skips."""
        return batch

    def rows_of(self, batch: Any) -> Tensor:
        """The teams whose requests a batch holds."""
        return batch

    @abstractmethod
    def forward(self, batch: Any) -> Step:
        """Score a batch of training requests, with their own memberships hidden."""

    @abstractmethod
    def weights(self) -> Weights:
        """A copy of what serving needs, as of now."""

    def settle(self, valid: Sequence[Answered], keeps_order: bool = False) -> None:
        """Make any last choices once trained, given validation teams in each shape of request.

        With ``keeps_order``, as in a fair run, accuracy is no reason to change the ranking.
        """

    def parameter_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        """Parameters, each group with its share of the learning rate."""
        return [(list(self.parameters()), 1.0)]

    def inherit(self, older: Mapping[str, Tensor]) -> None:
        """Take over the state of a network that knew only the first skills, experts and teams."""
        for name, tensor in self.state_dict().items():
            overlay(tensor, older[name])


def overlay(larger: Tensor, smaller: Tensor) -> Tensor:
    """Write ``smaller`` over the first rows and columns of ``larger``."""
    larger[tuple(map(slice, smaller.shape))] = smaller.to(larger)
    return larger
