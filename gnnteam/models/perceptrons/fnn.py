"""The feed-forward model."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.models.model import ModelConfig, NeuralModel, Step
from gnnteam.models.perceptrons.inputs import Features, Inputs, entrywise, project, take, width
from gnnteam.models.perceptrons.scorer import activate
from gnnteam.models.requests import Requests
from gnnteam.models.towers.cold_start import cold_start_tensors
from gnnteam.models.towers.heads import Head
from gnnteam.models.towers.network import TowerScores, table
from gnnteam.models.weights import Weights

# Keeps an expert without a team last in an index of the exported vectors too.
LAST_PLACE_BIAS = -100


class FnnConfig(ModelConfig):
    """Settings of ``fnn``."""

    size: int = Field(128, gt=0, le=4096, description="Width of the hidden layer.")
    input_dropout: float = Field(0.1, ge=0, lt=1, description="Share of inputs left out.")
    dropout: float = Field(0.2, ge=0, lt=1, description="Share of hidden units left out.")


class Fnn(NeuralModel):
    """``logits = W2 leaky_relu(W1 x + b1) + b2``, for only the experts that a loss asks about."""

    Config: ClassVar[type[FnnConfig]] = FnnConfig
    defaults: ClassVar[dict[str, Any]] = {
        "train": {"epochs": 8, "batch_size": 2048, "learning_rate": 0.02, "weight_decay": 0.2},
        "loss": {},
        "encoder": None,
    }

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        requests = Requests.of_skills(teams.skills, teams.num_experts)
        self.features = Inputs(encoder, teams, device)(requests)
        self.members = Csr.from_scipy(weighted_members(teams), device)
        self.head = Head(config.size + 1)
        self.means = nn.ParameterDict(
            {
                "inputs": table(width(self.features), config.size),
                "bias": nn.Parameter(torch.zeros(config.size)),
                "experts": table(teams.num_experts, config.size + 1),
            }
        )
        # Biases start at popularity, which is also where an expert who joins later stands.
        counts = self.members.col.bincount(minlength=teams.num_experts)
        self.means["experts"].data[:, -1] = ((counts + 1) / (len(teams) + 1)).log()

    def forward(self, batch: Tensor) -> Step:
        features = self.batch_features(batch)
        hidden = self.hidden(project(features, self.means["inputs"]) + self.means["bias"])
        return Step(self.mean_scores(self.members.take(batch), hidden))

    def batch_features(self, batch: Tensor) -> Features:
        return entrywise(
            take(self.features, batch),
            lambda values: functional.dropout(values, self.config.input_dropout, self.training),
        )

    def hidden(self, sums: Tensor) -> Tensor:
        return activate(functional.dropout(sums, self.config.dropout, self.training))

    def mean_scores(self, members: Csr, hidden: Tensor) -> TowerScores:
        vectors = self.means["experts"]
        return TowerScores(members, hidden, lambda rows: vectors.index_select(0, rows), self.head)

    def weights(self) -> Weights:
        tensors = {name: tensor.detach().half() for name, tensor in self.means.items()}
        # The rows of a skill or an expert without a team have learned nothing.
        if isinstance(self.features, Csr):
            tensors["inputs"][self.features.column_sums() == 0] = 0
        last = self.members.column_sums() == 0
        tensors["experts"][last] = 0
        tensors["experts"][:, -1].masked_fill_(last, LAST_PLACE_BIAS)
        tensors |= cold_start_tensors(self.teams, last)
        return Weights("fnn", tensors, encoder=self.encoder)
