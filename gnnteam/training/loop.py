"""One call of Lightning's trainer, made repeatable and quiet."""

import logging
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from gnnteam.devices import choose_precision
from gnnteam.training.module import TeamModule
from gnnteam.training.schedule import Schedule


class Epochs:
    """The batches of the trainer's current epoch.

    They and all other chance in an epoch follow from the seed and the epoch's number alone,
    which is what lets a resumed run end where an unbroken one does.
    """

    def __init__(self, module: TeamModule, schedule: Schedule) -> None:
        self.module, self.schedule = module, schedule
        self._stream: Iterator[Any] | None = None

    def __len__(self) -> int:
        return self.schedule.steps_per_epoch

    def __iter__(self) -> Iterator[Any]:
        schedule, epoch = self.schedule, self.module.current_epoch
        if self._stream is None:
            rng = np.random.default_rng(schedule.seed)
            batches = self.module.network.batches(schedule.rows, schedule.batch_size, rng)
            self._stream = islice(batches, epoch * len(self), None)
        torch.manual_seed(schedule.seed + ((epoch + 1) << 16))
        yield from islice(self._stream, len(self))


def run_trainer(
    module: TeamModule,
    schedule: Schedule,
    callbacks: Sequence[Callback],
    tracker: Logger | None = None,
    checkpoint: Path | None = None,
) -> None:
    """Train ``module`` in place, from ``checkpoint`` if that file exists."""
    device, precision = module.network.device, module.config.precision
    with _quiet_lightning(), _honest_exits():
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            precision=choose_precision(device) if precision == "auto" else precision,  # type: ignore[arg-type]
            max_epochs=schedule.epochs,
            callbacks=list(callbacks),
            logger=tracker or False,
            # One process, whatever cluster variables are set.
            plugins=[LightningEnvironment()],
            num_sanity_val_steps=0,
            limit_val_batches=1 if module.validate else 0,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        resume = checkpoint if checkpoint and checkpoint.exists() else None
        trainer.fit(module, Epochs(module, schedule), [0], ckpt_path=resume, weights_only=True)
    module.to(device)  # Lightning leaves it on the CPU.


@contextmanager
def _honest_exits() -> Iterator[None]:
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
