"""The ``Trainer`` of a run: one call of ``fit``, repeatable and quiet."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import (
    Checkpoint,
    EarlyStopping,
    ProgressBar,
    StochasticWeightAveraging,
    WeightAveraging,
)
from pytorch_lightning.plugins import MixedPrecision
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import SIGTERMException

from gnnteam.devices import choose_precision
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.ranks import this_rank
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.logs import VALID_SCORE
from gnnteam.training.fitting.schedule import Schedule
from gnnteam.training.lightning import callbacks as own
from gnnteam.training.lightning.batches import FitData, TrainingBatches
from gnnteam.training.lightning.module import TeamModule

# torch's own start, 2**16, overflows in the first steps.
FIRST_LOSS_SCALE = 2.0**12


def train_learner(
    fitter: Fitter, learner: Learner, schedule: Schedule, valid: HeldOut | None = None
) -> list[dict[str, Any]]:
    """Train in place, from the fitter's checkpoint if there is one. Returns the curve."""
    module, device, ranks = TeamModule.of(learner), fitter.device, this_rank().count
    module.logs = fitter.logs
    batches = TrainingBatches(
        module, schedule.rebalanced(learner.recipe.fairness, learner.network.teams)
    )
    # Buffers are constant or agreed on, and every step reaches the same parameters, if not all.
    together = DDPStrategy(static_graph=True, broadcast_buffers=False)
    checkpoint = fitter.latest_checkpoint
    with _quiet_lightning(), _truthful_exits(), closing(batches):
        callbacks = _callbacks(fitter, learner, validated=valid is not None)
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            max_epochs=schedule.epochs,
            callbacks=callbacks,
            logger=list(fitter.logs.loggers) or False,
            strategy=together if ranks > 1 else "auto",
            num_nodes=ranks,
            plugins=[_Ranks(), own.AtomicCheckpointIO(), *_precision_plugins(learner)],
            use_distributed_sampler=False,
            num_sanity_val_steps=0,
            limit_val_batches=1 if valid else 0,
            enable_checkpointing=any(isinstance(each, Checkpoint) for each in callbacks),
            enable_model_summary=False,
        )
        resumed = checkpoint if checkpoint and checkpoint.exists() else None
        trainer.fit(module, FitData(batches, valid), ckpt_path=resumed, weights_only=True)
    fitter.logs.advance(trainer.global_step)
    module.to(device)  # Lightning leaves it on the CPU.
    module.trainer = None
    module.zero_grad()
    return module.curve


def _precision_plugins(learner: Learner) -> list[Any]:
    """Each step that overflows float16 is lost, so a refit goes on from the known loss scale."""
    device, precision = learner.network.device, learner.config.precision
    chosen = choose_precision(device) if precision == "auto" else precision
    if chosen == "32-true":
        return []
    if chosen == "bf16-mixed" or device.type == "cpu":
        return [MixedPrecision("bf16-mixed", device.type)]
    scaler = torch.amp.GradScaler(device.type, learner.loss_scale or FIRST_LOSS_SCALE)
    return [MixedPrecision("16-mixed", device.type, scaler)]


def _callbacks(fitter: Fitter, learner: Learner, validated: bool) -> list[Callback]:
    """The user's, and ours. Their own early stopping or progress bar takes the place of ours."""
    callbacks, monitor = list(fitter.callbacks), fitter.logs.prefix + VALID_SCORE

    def has(*kinds: type) -> bool:
        return any(isinstance(each, kinds) for each in fitter.callbacks)

    # Choosing by accuracy alone would pick the epoch that is least fair.
    if validated and not learner.recipe.fairness:
        if not has(StochasticWeightAveraging, WeightAveraging):  # They choose the last weights.
            callbacks.append(own.RestoreBest(monitor, learner.config.min_steps))
        if not has(EarlyStopping):
            callbacks.append(own.StopWhenLevel(monitor, learner.config))
    if not has(ProgressBar):
        callbacks.append(own.StandardErrorProgressBar())
    if fitter.stop_early:
        callbacks.append(own.StopAtCheckpoint())
    if path := fitter.latest_checkpoint:
        callbacks.append(own.ResumeCheckpoint(path, learner.config.checkpoint_seconds))
    return callbacks


class _Ranks(LightningEnvironment):
    """Shows Lightning each running process as a node with one device, whatever started it."""

    creates_processes_externally = True

    def local_rank(self) -> int:
        return 0

    def node_rank(self) -> int:
        return this_rank().index


@contextmanager
def _truthful_exits() -> Iterator[None]:
    """Lightning turns Ctrl-C into an exit of the whole program, and SIGTERM into a success."""
    try:
        yield
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Hold back Lightning's banners and tips, which concern its callers and not our users."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
