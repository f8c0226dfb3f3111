"""A neural model with its loss, and what its training has to remember."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor

from gnnteam.models.model import NeuralModel, overlay
from gnnteam.models.towers.terms import TERMS as TERM_TABLE
from gnnteam.models.towers.terms import UNLEARNED
from gnnteam.models.weights import Weights
from gnnteam.training.config.schema import Recipe
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.optimizers import MOMENTS, load_moments, make_optimizer, moments_of
from gnnteam.training.losses.total import TotalLoss

TERMS, LEARNED, LOSS_SCALE = "terms/", "teams_learned", "loss_scale"


class Learner:
    """All that is trained, apart from Lightning, which an update without training does not load.

    Attributes:
        teams_learned: how many of the network's first teams it has been trained on.
        loss_scale: where float16's loss scale has settled, if it has been trained in float16.
    """

    def __init__(self, network: NeuralModel, recipe: Recipe) -> None:
        assert recipe.train is not None
        self.network, self.recipe, self.config = network, recipe, recipe.train
        fairness = recipe.fairness
        if fairness and fairness.target_gap is not None and hasattr(network, "vote_numbers"):
            # Among votes, the offsets alone reach the target at less cost than with the term.
            recipe = recipe.model_copy(
                update={"fairness": fairness.model_copy(update={"term": None})}
            )
        self.total_loss = TotalLoss(recipe, network.teams).to(network.device)
        self.teams_learned = 0
        self.loss_scale: float | None = None
        self._moments: dict[str, Tensor] = {}

    def make_optimizer(self, fused: bool = True) -> torch.optim.Optimizer:
        groups = [*self.network.parameter_groups(), (list(self.total_loss.parameters()), 1)]
        optimizer = make_optimizer(groups, self.config, fused)
        load_moments(optimizer, self._moments)
        return optimizer

    def note_trained(self, optimizer: torch.optim.Optimizer) -> None:
        self.teams_learned = len(self.network.teams)
        if self.recipe.stream:  # Moments triple a run's parameters, so only a stream keeps them.
            self._moments = moments_of(optimizer)

    def progress(self) -> dict[str, Tensor]:
        """The network's state, and what else ``inherit`` needs for training to go on."""
        terms = self.total_loss.terms.state_dict(prefix=TERMS)
        learned = {LEARNED: torch.tensor(self.teams_learned)}
        if self.loss_scale:  # In float64, which a run stores as it is.
            learned[LOSS_SCALE] = torch.tensor(self.loss_scale, dtype=torch.float64)
        return self.network.state_dict() | terms | self._moments | learned

    def inherit(self, older: Mapping[str, Tensor]) -> None:
        """Go on from the ``progress`` of a learner that knew only the first teams."""
        self.network.inherit(older)
        for name, tensor in self.total_loss.terms.state_dict(prefix=TERMS).items():
            overlay(tensor, older[name][: len(tensor)])
        self._moments = {name: older[name] for name in older if name.startswith(MOMENTS)}
        self.teams_learned = int(older.get(LEARNED, 0))
        self.loss_scale = float(older[LOSS_SCALE]) if LOSS_SCALE in older else None

    @torch.no_grad()
    def result(self, encoder: Fitted | None) -> Fitted:
        """The model as it stands, on top of the ``encoder`` that it was built with."""
        network, inner = self.network, encoder.parameters if encoder else None
        parameters = Weights(
            network.config.name, self.progress(), network.config.model_dump(), inner
        )
        was_training = network.training
        weights = replace(network.eval().weights(), encoder=network.encoder)
        network.train(was_training)
        if TERM_TABLE in weights.settings and 0 < self.teams_learned < len(network.teams):
            weights.tensors[UNLEARNED] = torch.arange(len(network.teams)) >= self.teams_learned
        return Fitted(network.teams, weights, parameters)
