"""What a ``Trainer`` iterates over. Models make their own batches, on their device."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule, LightningModule

from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.search.index_cache import indexes_at_once
from gnnteam.training.fitting.schedule import Schedule


class TrainingBatches:
    """The batches of the trainer's current epoch, for this process.

    They and all other chance in an epoch follow from the seed and the epoch's number alone,
    which is what lets a resumed run end where an unbroken one does.
    """

    def __init__(self, module: LightningModule, schedule: Schedule) -> None:
        self.module, self.schedule = module, schedule
        self._stream: Iterator[Any] | None = None

    def __len__(self) -> int:
        return self.schedule.steps_per_epoch

    def __iter__(self) -> Iterator[Any]:
        schedule, trainer = self.schedule, self.module.trainer
        epoch, rank, ranks = trainer.current_epoch, trainer.global_rank, trainer.world_size
        network: Any = self.module.network
        if self._stream is None:
            # Ranks take turns at one stream of smaller batches, so a step is as large as ever.
            rng, size = np.random.default_rng(schedule.seed), -(-schedule.batch_size // ranks)
            first = epoch * len(self) * ranks + rank
            self._stream = islice(network.batches(schedule.rows, size, rng), first, None, ranks)
        torch.manual_seed(schedule.seed + ((epoch + 1) << 16) + (rank << 40))
        yield from map(network.load, islice(self._stream, len(self) - 1))
        last = network.load(next(self._stream))
        if indexes_at_once(len(network.teams)) == 1:
            self.close()  # Validation needs the room.
        yield last

    def close(self) -> None:
        """Lightning's reference cycles would keep the stream, and its indexes, in memory."""
        self._stream = None


class HeldOutBatch:
    """All held-out teams as one batch. Ranking splits them by memory, and among processes."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out = held_out

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[HeldOut]:
        yield self.held_out


class OnDeviceData(LightningDataModule):
    """A data module whose batches Lightning must leave where they are."""

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        return batch  # Models make their batches on the device.


class FitData(OnDeviceData):
    """The batches of one of a run's trainings."""

    def __init__(self, batches: TrainingBatches, valid: HeldOut | None) -> None:
        super().__init__()
        self.batches, self.valid = batches, valid

    def train_dataloader(self) -> TrainingBatches:
        return self.batches

    def val_dataloader(self) -> HeldOutBatch | list[Any]:
        return HeldOutBatch(self.valid) if self.valid else []
