"""The one Lightning module, which trains every neural model."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from gnnteam.models.model import Network, overlay
from gnnteam.models.weights import Weights
from gnnteam.training.config import Recipe
from gnnteam.training.objective import Objective
from gnnteam.training.optimizers import MOMENTS, load_moments, make_optimizer, moments_of

WARM_UP_STEPS = 5
# The learning rate falls in a straight line to zero over this last share of training.
DECAY_SHARE = 0.6
TERMS, LEARNED = "terms/", "teams_learned"


class TeamModule(LightningModule):
    """A network, its objective and its optimiser.

    Attributes:
        score: validation nDCG@10 after the latest epoch.
        teams_learned: how many of the network's first teams it has been trained on.
    """

    def __init__(
        self, network: Network, recipe: Recipe, validate: Callable[[Weights], float] | None = None
    ) -> None:
        super().__init__()
        assert recipe.train is not None
        self.network, self.config, self.validate = network, recipe.train, validate
        self.objective = Objective(recipe, network.teams).to(network.device)
        self.score, self.teams_learned = 0.0, 0
        self._keeps_moments = recipe.stream is not None
        self._moments: dict[str, Tensor] = {}

    def training_step(self, batch: Any) -> Tensor:
        return self.objective(self.network(batch), self.network.rows_of(batch))

    def validation_step(self, batch: Any) -> None:
        assert self.validate is not None
        # Serving is in full precision, so validation is too.
        weights = self.network.weights()
        with torch.autocast(self.device.type, enabled=False):
            self.score = self.validate(weights)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        return batch  # Networks make their batches on the device.

    def configure_optimizers(self) -> Any:
        groups = [*self.network.parameter_groups(), (list(self.objective.parameters()), 1)]
        optimizer = make_optimizer(groups, self.config)
        load_moments(optimizer, self._moments)
        steps = self.trainer.estimated_stepping_batches
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda step: min(1, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / DECAY_SHARE),
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_train_end(self) -> None:
        self.teams_learned = len(self.network.teams)
        if self._keeps_moments:
            self._moments = moments_of(self.trainer.optimizers[0])

    def progress(self) -> dict[str, Tensor]:
        """The network's state, and what else ``inherit`` needs for training to go on."""
        terms = self.objective.terms.state_dict(prefix=TERMS)
        learned = {LEARNED: torch.tensor(self.teams_learned)}
        return self.network.state_dict() | terms | self._moments | learned

    def inherit(self, older: Mapping[str, Tensor]) -> None:
        """Go on from the ``progress`` of a module that knew only the first teams."""
        self.network.inherit(older)
        for name, tensor in self.objective.terms.state_dict(prefix=TERMS).items():
            overlay(tensor, older[name][: len(tensor)])
        self._moments = {name: older[name] for name in older if name.startswith(MOMENTS)}
        self.teams_learned = int(older.get(LEARNED, 0))
