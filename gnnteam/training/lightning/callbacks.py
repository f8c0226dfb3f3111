"""The little that a run adds to Lightning's own callbacks."""

import io
import time
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint, TQDMProgressBar
from pytorch_lightning.plugins import TorchCheckpointIO

from gnnteam.files import atomic_path
from gnnteam.progress import progress
from gnnteam.training.config.schema import TrainConfig

# Scores within this share of the best differ by chance alone.
TIE = 0.005


class RestoreBest(Callback):
    """Ends training on the weights that did best on ``monitor``.

    They are part of each checkpoint, so one file resumes a run, wherever it has been moved.
    Within the first ``min_steps``, each epoch replaces the last whatever its score.
    """

    def __init__(self, monitor: str, min_steps: int) -> None:
        self.monitor, self.min_steps = monitor, min_steps
        self.best: dict[str, Any] = {"score": -torch.inf, "state": {}}

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        # Among equals the later epoch wins: a small validation set often cannot tell them apart.
        score = trainer.callback_metrics[self.monitor].item()
        best = self.best["score"] if trainer.global_step >= self.min_steps else -torch.inf
        if score >= best - TIE * abs(best):
            state = {name: tensor.clone() for name, tensor in module.network.state_dict().items()}
            self.best = {"score": max(score, best), "state": state}

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        if self.best["state"]:
            module.network.load_state_dict(self.best["state"])

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class StopWhenLevel(Callback):
    """Stops once the last ``patience`` epochs together have not raised ``monitor`` by ``min_gain``.

    Unlike Lightning's ``EarlyStopping``, it takes the gain as a share of the score, which differs
    tenfold between data sets, and sits out the first steps, in which a small one is mostly noise.
    """

    def __init__(self, monitor: str, config: TrainConfig) -> None:
        self.monitor, self.config = monitor, config
        self.scores: list[float] = []

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self.scores.append(trainer.callback_metrics[self.monitor].item())
        config = self.config
        earlier, latest = self.scores[: -config.patience], self.scores[-config.patience :]
        if earlier and trainer.global_step >= config.min_steps:
            trainer.should_stop |= max(latest) < (1 + config.min_gain) * max(earlier)

    def state_dict(self) -> dict[str, Any]:
        return {"scores": self.scores}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.scores = state_dict["scores"]


class ResumeCheckpoint(ModelCheckpoint):
    """Saves to ``path`` at most every so many seconds.

    ``train_time_interval`` would save within an epoch, from where training cannot resume exactly.
    """

    def __init__(self, path: Path, seconds: float) -> None:
        super().__init__(
            path.parent, path.stem, save_on_train_epoch_end=True, enable_version_counter=False
        )
        self.seconds, self._saved = seconds, time.monotonic()

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        is_last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        is_due = trainer.strategy.broadcast(time.monotonic() - self._saved >= self.seconds)
        if is_due and not is_last:
            super().on_train_epoch_end(trainer, module)
            self._saved = time.monotonic()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """The paths in it are of no use once a run has moved."""


class StopAtCheckpoint(Callback):
    """Trains no further than the checkpoint or, without one, for one epoch."""

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        trainer.should_stop = trainer.ckpt_path is not None

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        trainer.should_stop = True


class StandardErrorProgressBar(TQDMProgressBar):
    """Leaves standard output to results, and the line to each epoch's message."""

    def init_train_tqdm(self) -> Any:
        return progress(None, "Training", delay=0)

    def init_validation_tqdm(self) -> Any:
        return progress(None, "Validating", hidden=True)

    def get_metrics(self, *_: Any) -> dict[str, Any]:
        return {}

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self.train_progress_bar.set_description(module.network.config.name, refresh=False)
        self.train_progress_bar.reset(self.total_train_batches)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self.train_progress_bar.clear()


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning would write by way of the system's temporary folder, where a kill leaves it."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if "://" in str(path):  # A user's own callback may save to a bucket.
            super().save_checkpoint(checkpoint, path, storage_options)
            return
        content = io.BytesIO()  # Writing a file itself, torch hides that the disk is full.
        torch.save(checkpoint, content)
        with atomic_path(Path(path)) as draft:
            draft.write_bytes(content.getvalue())
