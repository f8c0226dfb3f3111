"""Training the path network."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import vstack
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.teams import Teams
from gnnteam.errors import DataError
from gnnteam.graph.candidates import CandidateLogits
from gnnteam.models.model import Answered, NeuralModel, Step
from gnnteam.models.path.batches import PathBatch, cut_batches, draw_blocks
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.layers import PathLayers
from gnnteam.models.path.scorer import OpinionScorer
from gnnteam.models.path.trust import Opinions, fit_blend, maturity_of
from gnnteam.models.ranking import encode_requests
from gnnteam.models.weights import Weights

EARLY_HOP_WEIGHT = 0.2
LISTWISE_WEIGHT = 1.0
USUAL_TEAM_SIZE = 3
AVERAGE_SPEED = 4

# A function that cuts some batches when it is first called, and a place among them.
UncutBatch = tuple[Callable[[], list[PathBatch]], int]


class PathNetwork(NeuralModel):
    """Each candidate's logit is trained by cross-entropy, so its sigmoid is a probability."""

    Config = PathConfig
    defaults: ClassVar[dict[str, Any]] = {
        "train": {
            "epochs": 6,
            "patience": 2,
            "min_steps": 500,
            "batch_size": 64,
            "gpu_batch_factor": 4,
            "max_epoch_teams": 12_000,
            "learning_rate": 0.01,
            "optimizer": "muon",
            "weight_decay": 0.02,
            "refit_passes": 0,
            "replay": 0,
        },
        "encoder": {
            "model": {"name": "sage", "size": 128, "fan_out": 4},
            "loss": {"shared_negatives": 1024},
            "train": {"epochs": 2, "refit_passes": 1, "max_epoch_teams": 250_000},
        },
    }
    steps: Tensor

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        if len(teams) < 2:
            raise DataError(f"{teams.name}: the path model needs two training teams; add more")
        self.layers = PathLayers(config)
        self.average = deepcopy(self.layers).requires_grad_(False)
        self.register_buffer("steps", torch.tensor(0))

    def batches(
        self, rows: np.ndarray, size: int, rng: np.random.Generator
    ) -> Iterator[UncutBatch]:
        """Cutting a subgraph costs as much as learning from it, so each batch comes back."""
        is_untrained = bool(self.steps == 0)
        for blocks in draw_blocks(self.teams, rows, size, self.config, self.device, rng):
            cut = cache(partial(cut_batches, blocks, size))
            order = rng.permutation(sum(len(block.rows) for block in blocks) // size).tolist()
            if is_untrained:
                for layers in (self.layers, self.average):
                    layers.fit_standardisers(cut()[order[0]].subgraphs)
                is_untrained = False
            yield from ((cut, place) for place in order * self.config.echoes)

    def load(self, batch: UncutBatch) -> PathBatch:
        cut, place = batch
        return cut()[place]

    def rows_of(self, batch: PathBatch) -> Tensor:
        return batch.rows

    def forward(self, batch: PathBatch) -> Step:
        self._update_average()
        graph, targets, counted = batch.subgraphs, batch.targets, batch.counted
        beliefs = self.layers(graph)
        *early, last = beliefs.logits
        entropy = partial(
            functional.binary_cross_entropy_with_logits, target=targets, reduction="none"
        )
        log_shares = last.masked_fill(counted == 0, -1e4).log_softmax(dim=1)
        ranking = entropy(last) + EARLY_HOP_WEIGHT * sum(map(entropy, early))
        ranking = ranking - LISTWISE_WEIGHT * targets * log_shares
        # As in nDCG, a team counts once however large it is.
        losses = ranking * (USUAL_TEAM_SIZE / batch.sizes[:, None]) + entropy(beliefs.calibrated)
        counting = functional.poisson_nll_loss(
            beliefs.log_outsiders, batch.outsiders, reduction="none"
        )
        candidates = CandidateLogits(
            batch.seen, graph.experts, last, targets >= 0.5, counted, functional.logsigmoid
        )
        return Step(own_loss=(losses * counted).sum(1) + counting, candidates=candidates)

    @torch.no_grad()
    def _update_average(self) -> None:
        """What serves is a running average of the weights, over about the last fifth of steps.

        It is steadier than the latest weights, so every epoch's validation score means more.
        """
        self.steps += 1
        share = AVERAGE_SPEED / (self.steps + AVERAGE_SPEED - 1)
        means: list[Tensor] = list(self.average.parameters())
        moves = torch._foreach_sub(list(self.layers.parameters()), means)
        torch._foreach_mul_(moves, share)
        torch._foreach_add_(means, moves)

    def settle(self, valid: Sequence[Answered], keeps_order: bool = False) -> None:
        """Trust the network as far as validation shows that it beats plain counting."""
        layers, scorer = self.average, OpinionScorer(self.weights(), self.teams, self.device)
        batches = [each for part in valid for each in encode_requests(scorer, part.requests)]
        layers.maturity.fill_(maturity_of(len(self.teams)))
        layers.trust, layers.boldness = fit_blend(
            Opinions(*map(torch.cat, zip(*batches, strict=True))),
            vstack([part.members for part in valid], format="csr"),
            np.concatenate([part.sizes for part in valid]),
            max(len(part.sizes) for part in valid),
            layers.maturity,
            keeps_order,
        )

    def inherit(self, older: Mapping[str, Tensor]) -> None:
        super().inherit(self.average.upgraded(self.layers.upgraded(older, "layers."), "average."))

    def parameter_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        return [(list(self.layers.parameters()), 1.0)]

    def weights(self) -> Weights:
        dated = self.config.recency and not np.isnan(self.teams.years).all()
        tensors = {name: tensor.clone() for name, tensor in self.average.state_dict().items()}
        settings = {"config": self.config.model_dump(), "dated": bool(dated)}
        return Weights("path", tensors, settings, self.encoder)
