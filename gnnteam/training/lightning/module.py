"""Any neural model as a Lightning module, for a ``Trainer`` of your own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
import torch

from gnnteam.data.fingerprint import fingerprint
from gnnteam.devices import CPU
from gnnteam.errors import ConfigError, DataError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import PREDICTIONS_PER_TEAM, top_metrics
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.models.weights import Weights
from gnnteam.ranks import acting_as
from gnnteam.recommend.predictions import predictions_table
from gnnteam.runs.run import Run, open_run
from gnnteam.training.config.files import given_options, load_config, resolve
from gnnteam.training.config.schema import Recipe
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.validation import settle
from gnnteam.training.lightning.base_module import LearnerModule

if TYPE_CHECKING:
    from gnnteam.training.lightning.data_module import TeamDataModule


class TeamModule(LearnerModule):
    """A model with its loss, optimiser and validation.

    It logs ``train/loss`` and ``valid/ndcg@10`` for each epoch. To open a checkpoint, give it the
    same data: ``TeamModule.load_from_checkpoint(path, data=data)``.

    Args:
        data: the teams to learn from.
        model: a name, ``module:Class`` or a class; by default the config's.
        config: a YAML file, or the name of a packaged one.
        settings: overrides with dotted keys, such as ``{"model.size": 64}``.
        recipe: all settings, in place of those three. Checkpoints keep them so.
    """

    def __init__(
        self,
        data: "TeamDataModule | None" = None,
        model: str | type | None = None,
        config: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        recipe: Recipe | Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        if recipe is None:
            recipe = load_config(config, given_options({"model": model}), settings or {})
            recipe = data.combined_with(recipe) if data else recipe
        self.recipe = recipe if isinstance(recipe, Recipe) else resolve(recipe)
        self.data = data
        self._encoder: Fitted | None = None
        # Within a run, the loggers have been given the whole config.
        self.save_hyperparameters({"recipe": self.recipe.model_dump()}, logger=data is not None)
        if data is None:
            return
        if self.recipe.train is None or self.recipe.stream:
            raise ConfigError("a baseline or a stream is no single training; use gnnteam.train")
        if self.recipe.inner is None:  # An encoder comes from a checkpoint, or is trained in setup.
            self._build(CPU)

    @classmethod
    def of(cls, learner: Learner) -> Self:
        module = cls(recipe=learner.recipe)
        module.attach(learner)
        return module

    def setup(self, stage: str) -> None:
        """A model keeps its graph outside its parameters, so it is built anew on another device."""
        device, fed = self.trainer.strategy.root_device, getattr(self.trainer, "datamodule", None)
        if self.data and fed is not self.data:
            self.data.check_same_split(fed)
        if not hasattr(self, "network"):
            self._build(device)
        elif self.network.device != device:
            state = self.state_dict()
            self._build(device)
            self.load_state_dict(state)

    def test_step(self, batch: HeldOut) -> None:
        with self._tested(batch) as scorer:
            per_team = top_metrics(scorer, batch)
        self._log_figures({f"test/{name}": values.mean() for name, values in per_team.items()})

    def predict_step(self, batch: HeldOut) -> pa.Table:
        with self._tested(batch) as scorer:
            experts, scores = rank(scorer, batch.requests, PREDICTIONS_PER_TEAM)
        ids = self._data.split_data.counted_test.columns["id"]
        return predictions_table(ids, experts, scores, scorer.teams.expert_vocabulary)

    def to_run(self, out: str | Path | None = None, *, overwrite: bool = False) -> Run:
        """Do what ``train`` does after fitting: refit, measure beside the baselines, and write."""
        from gnnteam.training.pipeline import TrainingJob  # Which itself trains this class.

        if not (self.epochs_trained and self.recipe.train):
            raise ConfigError("the module is untrained; call Trainer.fit, or load a checkpoint")
        # A user's Trainer takes the batch as it is given, on a GPU too.
        as_trained = {"epochs": self.epochs_trained, "gpu_batch_factor": 1}
        train = self.recipe.train.model_copy(update=as_trained)
        config = self._data.with_recipe(self.recipe.model_copy(update={"train": train}))
        teams, fitted = self._data.split_data.teams, self._fitted()
        job = TrainingJob(config, teams, out, overwrite, logger=False, fitted=fitted)
        return open_run(job.train_and_write(self.network.device))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["teams"] = fingerprint(self.network.teams)
        if encoder := self._encoder:
            checkpoint["encoder"] = [encoder.weights.flatten(), encoder.parameters.flatten()]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        built = hasattr(self, "network")
        teams = self.network.teams if built else self._data.split_data.visible_train
        if checkpoint["teams"] != fingerprint(teams):
            raise DataError(
                "the checkpoint was trained on other teams; give the TeamDataModule the same "
                "data, split and seed"
            )
        if not built:
            if stored := checkpoint.get("encoder"):
                weights, parameters = (Weights.unflatten(*each) for each in stored)
                self._encoder = Fitted(teams, weights, parameters)
            self._build(CPU)

    @property
    def _data(self) -> "TeamDataModule":
        if self.data is None:
            raise ConfigError("a TeamModule needs its teams: pass data=TeamDataModule(...)")
        return self.data

    def _fitter(self, device: torch.device) -> Fitter:
        return Fitter(device, self._data.config.seed)

    def _build(self, device: torch.device) -> None:
        fitter, split_data = self._fitter(device), self._data.split_data
        teams = split_data.visible_train
        if self.recipe.inner and self._encoder is None:
            self._encoder = fitter.fit(self.recipe.inner, teams, split_data.valid)
        with fitter.seeded():
            model = fitter.build(self.recipe.model_for(teams), teams, self._encoder)
            self.attach(Learner(model, self.recipe))

    @contextmanager
    def _tested(self, test: HeldOut) -> Iterator[Scorer]:
        """The model once the validation teams have joined its history, without a refit."""
        with torch.inference_mode(False), torch.autocast(self.device.type, enabled=False):
            teams = self._data.split_data.visible(test.history)
            tested = self._fitter(self.device).join(self.recipe, self._fitted(), teams, refit=False)
            with acting_as(self._rank):
                yield make_scorer(tested.weights, teams, self.device)

    def _fitted(self) -> Fitted:
        self.to(self.network.device)  # Lightning leaves a module on the CPU.
        self.learner.teams_learned = len(self.network.teams)
        settle(self.learner, self._data.split_data.valid)
        return replace(self.learner.result(self._encoder), curve=self.curve)
