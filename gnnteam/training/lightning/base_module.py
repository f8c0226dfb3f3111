"""The steps, the optimiser and the logged figures that every neural model has in common."""

import logging
import time
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from gnnteam.errors import GnnteamError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.capacities import Capacities
from gnnteam.graph.search.index_cache import indexes_at_once
from gnnteam.models.model import NeuralModel
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.ranks import Rank, acting_as, mean_over_ranks
from gnnteam.training.distributed.gradients import mean_gradient
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.logs import VALID_SCORE, Logs
from gnnteam.training.fitting.validation import validation_figures
from gnnteam.training.lightning.step import StepRunner
from gnnteam.training.losses.total import TotalLoss

logger = logging.getLogger(__name__)

WARM_UP_STEPS = 5
# The learning rate falls in a straight line to zero over this last share of training.
DECAY_SHARE = 0.6


class LearnerModule(LightningModule):
    """Trains the learner that ``attach`` gives it. ``TeamModule`` builds one from settings.

    Attributes:
        curve: a point for each validated epoch.
        logs: says where this training stands among those of a run, which share their loggers.
    """

    learner: Learner
    network: NeuralModel
    total_loss: TotalLoss

    def __init__(self) -> None:
        super().__init__()
        self.curve: list[dict[str, Any]] = []
        self.epochs_trained = 0
        self.logs = Logs()
        self._scorer: Scorer | None = None  # Kept alive, so that the next one shares its indexes.

    def attach(self, learner: Learner) -> None:
        self.learner, self.network, self.total_loss = learner, learner.network, learner.total_loss
        # DDP would exchange them whole, so on_after_backward takes care of their gradients.
        self._ddp_params_and_buffers_to_ignore = [
            f"network.{name}" for name in getattr(self.network, "sparse_tables", ())
        ]

    def on_train_start(self) -> None:
        trainer = self.trainer
        self._run_step = StepRunner(
            self.learner, trainer.world_size, trainer.accumulate_grad_batches
        )

    def on_train_epoch_start(self) -> None:
        self.epochs_trained = self.current_epoch + 1
        self._started, self._teams_seen = time.perf_counter(), 0
        self._losses: list[dict[str, Tensor]] = []
        self._validation: dict[str, float] = {}

    def training_step(self, batch: Any) -> Tensor:
        with acting_as(self._rank):
            parts = self._run_step(batch)
        loss: Any = sum(parts.values())
        named = {f"loss/{name}": part for name, part in parts.items()} if len(parts) > 1 else {}
        # These stay on the device until the epoch ends, so that a step waits for nothing.
        # They are copied, since a CUDA graph overwrites its outputs.
        losses = {"loss": loss, **named}
        self._losses.append({k: v.detach().to(torch.float32, copy=True) for k, v in losses.items()})
        self._teams_seen += len(self.network.rows_of(batch)) * self.trainer.world_size
        self._log_figures({"train/step_loss": loss}, on_step=True)
        return loss

    def on_after_backward(self) -> None:
        for table in map(self.get_parameter, self._ddp_params_and_buffers_to_ignore):
            if table.grad is not None:
                with acting_as(self._rank):
                    table.grad = mean_gradient(table.grad)
                if self.trainer.gradient_clip_val:  # Only dense gradients can be clipped.
                    table.grad = table.grad.to_dense()

    def on_train_batch_end(self, *_: Any) -> None:
        self._seconds = time.perf_counter() - self._started

    def validation_step(self, batch: HeldOut) -> None:
        # Lightning's inference tensors would end up in indexes that training shares.
        with torch.inference_mode(False), torch.no_grad(), acting_as(self._rank):
            weights, device = self.network.weights(), self.network.device
            with torch.autocast(device.type, enabled=False):  # As in serving.
                scorer = make_scorer(weights, self.network.teams, device)
                self._validation = validation_figures(scorer, batch, self.learner.recipe.fairness)
        if indexes_at_once(len(self.network.teams)) > 1:
            self._scorer = scorer
        self._log_figures(self._validation)

    def on_train_epoch_end(self) -> None:
        if not self._losses:  # A resumed trainer first ends the epoch that was saved.
            return
        with acting_as(self._rank):
            losses = mean_losses(self._losses)
        cost = {"seconds": self._seconds, "teams_per_second": self._teams_seen / self._seconds}
        if self.device.type == "cuda":
            cost["gpu_memory_gib"] = torch.cuda.max_memory_allocated(self.device) / 2**30
        figures = losses | self.total_loss.statistics() | cost
        self._log_figures({f"train/{name}": value for name, value in figures.items()})
        if self._validation:
            self._add_point(losses["loss"], self._validation[VALID_SCORE], cost)

    def on_train_end(self) -> None:
        self.learner.note_trained(self.trainer.optimizers[0])
        if scaler := getattr(self.trainer.precision_plugin, "scaler", None):
            self.learner.loss_scale = scaler.get_scale()
        self._scorer = None
        del self._run_step

    def configure_optimizers(self) -> Any:
        # Lightning cannot clip the gradients of a fused optimiser in mixed precision.
        optimizer = self.learner.make_optimizer(fused=not self.trainer.gradient_clip_val)
        steps = self.trainer.estimated_stepping_batches
        steps = steps if steps > 0 else float("inf")
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda step: min(1, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / DECAY_SHARE),
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint |= {"curve": self.curve, "epochs_trained": self.epochs_trained}
        checkpoint["capacities"] = {name: each.sizes for name, each in self._capacities.items()}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curve, self._losses = checkpoint["curve"], []
        self.epochs_trained = checkpoint["epochs_trained"]
        for name, capacities in self._capacities.items():
            capacities.sizes = checkpoint.get("capacities", {}).get(name, {})

    @property
    def _capacities(self) -> dict[str, Capacities]:
        return {name: each for name, each in self.named_modules() if isinstance(each, Capacities)}

    @property
    def _rank(self) -> Rank:
        return Rank(self.trainer.global_rank, self.trainer.world_size)

    def _log_figures(self, figures: dict[str, Any], on_step: bool = False) -> None:
        named = {self.logs.prefix + name: value for name, value in figures.items()}
        if self.logs.steps:  # Lightning takes this key for the step, in place of the trainer's.
            step = float(self.logs.steps + self.trainer.global_step)
            named["step"] = torch.full((), step, device=self.device)  # Without a copy to wait for.
        self.log_dict(named, on_step=on_step, on_epoch=not on_step, batch_size=1, reduce_fx="max")

    def _add_point(self, loss: float, score: float, cost: dict[str, float]) -> None:
        name, epoch = self.network.config.name, self.current_epoch + 1
        point = {"model": name, "epoch": epoch, "loss": loss, "valid_ndcg@10": score}
        self.curve.append(point | cost)
        logger.info(
            f"{name} epoch {epoch}/{self.trainer.max_epochs}: loss {loss:.3f}, "
            f"validation nDCG@10 {score:.2%}, {cost['seconds']:.1f} s"
        )


def mean_losses(steps: list[dict[str, Tensor]]) -> dict[str, float]:
    """Each loss over an epoch. In float16, a step that overflows is skipped, and so left out."""
    stacked = {name: torch.stack([step[name] for step in steps]) for name in steps[0]}
    finite = stacked["loss"].isfinite()
    means = mean_over_ranks(torch.stack([each[finite].mean() for each in stacked.values()]))
    if means[0].isnan():
        raise GnnteamError("training diverged: no loss is finite; lower train.learning_rate")
    return dict(zip(stacked, means.tolist(), strict=True))
