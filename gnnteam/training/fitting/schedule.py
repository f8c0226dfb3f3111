"""Which teams training goes through, and in what steps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from gnnteam.data.teams import Teams
from gnnteam.fairness.config import FairnessConfig
from gnnteam.fairness.rebalance import balancing_weights
from gnnteam.training.config.schema import TrainConfig

# A batch's memberships are hidden from the graph, so it has to be a small part of the teams.
MIN_STEPS_PER_EPOCH = 20
MIN_GROWN_STEPS_PER_EPOCH = 45
# A few new teams are replayed among enough older ones to fill this many steps.
MIN_REFIT_STEPS = 8


@dataclass(frozen=True)
class Schedule:
    """``rows`` are the training teams, each as often as one pass should use it."""

    rows: np.ndarray
    batch_size: int
    steps_per_epoch: int
    epochs: int
    seed: int

    @classmethod
    def full(cls, config: TrainConfig, num_teams: int, seed: int) -> Self:
        return cls._over(np.arange(num_teams), config, num_teams, config.epochs, seed)

    @classmethod
    def refit(cls, config: TrainConfig, odds: np.ndarray, new: int, seed: int) -> Self:
        """One epoch on the last ``new`` teams, among older ones drawn by their ``odds``."""
        old, passes = len(odds) - new, config.refit_passes
        missing = MIN_REFIT_STEPS * _batch_size(config, len(odds)) - new * passes
        least = missing if config.replay else 0
        # The shortest exponential waits are a sample by ``odds``, without replacement.
        waits = np.random.default_rng(seed).exponential(1 / odds[:old])
        replayed = np.argsort(waits)[: max(least, round(config.replay * new * passes))]
        rows = np.concatenate([np.tile(np.arange(old, old + new), passes), replayed])
        return cls._over(rows, config, len(odds), 1, seed)

    @classmethod
    def _over(
        cls, rows: np.ndarray, config: TrainConfig, num_teams: int, epochs: int, seed: int
    ) -> Self:
        size = _batch_size(config, num_teams)
        steps = max(1, round(min(len(rows), config.max_epoch_teams or len(rows)) / size))
        return cls(rows, size, steps, epochs, seed)

    def rebalanced(self, fairness: FairnessConfig | None, teams: Teams) -> Self:
        """Each team as often as its weight says, rounded up or down at random."""
        if fairness is None or fairness.rebalance != "resample":
            return self
        weights = balancing_weights(teams, fairness)[self.rows]
        ends = weights.cumsum() / weights.mean() + np.random.default_rng(self.seed).random()
        return replace(self, rows=self.rows.repeat(np.diff(ends.astype(int), prepend=0)))


def sized_for(device: torch.device, config: TrainConfig, num_teams: int) -> TrainConfig:
    """The settings with the batch that ``device`` is to take, and the rate that suits it.

    A small step leaves a GPU waiting for launches. So the same teams go in fewer and larger steps,
    as long as enough of them remain.
    """
    factor = config.gpu_batch_factor if device.type == "cuda" else 1
    steps = Schedule.full(config, num_teams, 0).steps_per_epoch
    factor = max(1, min(factor, steps // MIN_GROWN_STEPS_PER_EPOCH))
    changes = {
        "gpu_batch_factor": 1,
        "batch_size": config.batch_size * factor,
        "learning_rate": config.learning_rate * factor**0.5,
        "min_steps": config.min_steps // factor,
    }
    return config.model_copy(update=changes)


def _batch_size(config: TrainConfig, num_teams: int) -> int:
    return max(1, min(config.batch_size, num_teams // MIN_STEPS_PER_EPOCH))
