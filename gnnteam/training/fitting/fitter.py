"""Fit a recipe to teams, and let further teams join what was fitted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

import torch

from gnnteam.data.teams import Teams
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import mean_ndcg
from gnnteam.memory import release_memory
from gnnteam.models.model import Baseline, ModelConfig, NeuralModel
from gnnteam.models.offset import OFFSETS
from gnnteam.models.recency import decay
from gnnteam.models.registry import MODELS, make_scorer
from gnnteam.models.weights import Weights
from gnnteam.ranks import on_first_rank
from gnnteam.store.state import load_weights, save_weights
from gnnteam.training.config.schema import Recipe
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.logs import Logs
from gnnteam.training.fitting.schedule import Schedule
from gnnteam.training.fitting.validation import settle, settle_chances

if TYPE_CHECKING:
    from pytorch_lightning import Callback

Arguments = ParamSpec("Arguments")

FINISHED = "finished.safetensors"


def _leaving_no_garbage(step: Callable[Arguments, Fitted]) -> Callable[Arguments, Fitted]:
    """Lightning's trainer holds a network, and so its graph, in a reference cycle."""

    @wraps(step)
    def tidy(*arguments: Arguments.args, **options: Arguments.kwargs) -> Fitted:
        fitted = step(*arguments, **options)
        release_memory(len(fitted.teams))
        return fitted

    return tidy


@dataclass(frozen=True)
class Fitter:
    """Trains models on one device, with a run's seed, loggers and checkpoint folder.

    Attributes:
        checkpoints: a folder from which training resumes.
        callbacks: the user's, which see the model itself being trained, but not its encoder.
        stop_early: train no further than the checkpoints reach.
        serves: false for an encoder that a model builds on, whose chances nobody sees.
    """

    device: torch.device
    seed: int
    checkpoints: Path | None = None
    logs: Logs = field(default_factory=Logs)
    callbacks: Sequence["Callback"] = ()
    stop_early: bool = False
    serves: bool = True

    @property
    def latest_checkpoint(self) -> Path | None:
        return self.checkpoints and self.checkpoints / "latest.ckpt"

    def validator(self, teams: Teams, valid: HeldOut) -> Callable[[Weights], float]:
        """A function from weights to their nDCG@10 on the whole requests of ``valid``."""
        latest = None  # Kept alive, so that the next scorer shares its indexes.

        def validate(weights: Weights) -> float:
            nonlocal latest
            scorer = make_scorer(weights, teams, self.device)
            score, latest = mean_ndcg(scorer, valid), scorer
            return score

        return validate

    @_leaving_no_garbage
    def fit(self, recipe: Recipe, teams: Teams, valid: HeldOut | None) -> Fitted:
        """Train on ``teams``, and keep what does best on ``valid``, if there is one."""
        config = recipe.model_for(teams)
        encoder = self._for_encoder.fit(recipe.inner, teams, valid) if recipe.inner else None
        with self.seeded():
            model = self.build(config, teams, encoder)
            if isinstance(model, Baseline):
                assert valid
                weights = model.tune(self.validator(teams, valid), self.seed)
                return Fitted(teams, weights, Weights(config.name))
            learner = Learner(model, recipe)
            curve = self._restore(learner)
            if curve is None:
                # Imported late: loading Lightning would be most of an update that trains nothing.
                from gnnteam.training.lightning.trainer import train_learner

                schedule = Schedule.full(learner.config, len(teams), self.seed)
                curve = train_learner(self, learner, schedule, valid)
                if valid:
                    settle(learner, valid, calibrate=self.serves)
                self._keep(learner, curve)
            return replace(
                learner.result(encoder), curve=[*(encoder.curve if encoder else []), *curve]
            )

    @_leaving_no_garbage
    def join(
        self,
        recipe: Recipe,
        fitted: Fitted,
        teams: Teams,
        refit: bool,
        valid: HeldOut | None = None,
    ) -> Fitted:
        """Carry a model over to ``teams``: those that it knew, followed by more.

        With ``refit`` it also learns from the new ones, among a sample of the old. With ``valid``
        its chances are then fitted to come true on those teams.
        """
        if recipe.train is None:
            return replace(fitted, teams=teams)
        encoder = None
        if recipe.inner and fitted.encoder:
            encoder = self._for_encoder.join(recipe.inner, fitted.encoder, teams, refit)
        with self.seeded():
            config = recipe.model.model_validate(fitted.parameters.settings)
            learner = Learner(self.build(config, teams, encoder), recipe.for_refit())
            learner.inherit(fitted.parameters.tensors)
            new = len(teams) - learner.teams_learned
            if refit and new and learner.config.refit_passes:
                from gnnteam.training.lightning.trainer import train_learner

                odds = decay(teams.years, recipe.stream.half_life if recipe.stream else None)
                schedule = Schedule.refit(learner.config, odds, new, self.seed + len(teams))
                train_learner(replace(self, checkpoints=None), learner, schedule)
            if valid:
                settle_chances(learner, valid)
            joined = learner.result(encoder)
        if OFFSETS in fitted.weights.settings:
            joined.weights.settings[OFFSETS] = fitted.weights.settings[OFFSETS]
        return replace(joined, curve=fitted.curve, snapshots=fitted.snapshots)

    def build(self, config: ModelConfig, teams: Teams, encoder: Fitted | None) -> Any:
        """An untrained model on the device."""
        kind = MODELS.load(config.name)
        model = kind(config, teams, self.device, encoder.weights if encoder else None)
        return model.to(self.device) if isinstance(model, NeuralModel) else model

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Seed torch, and afterwards give the caller their own random state back."""
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(self.seed)
            yield

    @property
    def _for_encoder(self) -> "Fitter":
        checkpoints = self.checkpoints and self.checkpoints / "encoder"
        logs = self.logs.under("encoder")
        return replace(self, checkpoints=checkpoints, logs=logs, callbacks=(), serves=False)

    def _restore(self, learner: Learner) -> list[dict[str, Any]] | None:
        """Take over a training that had ended before an interruption, and return its curve."""
        if not (self.checkpoints and (self.checkpoints / FINISHED).exists()):
            return None
        stored = load_weights(self.checkpoints / FINISHED)
        learner.inherit(stored.tensors)
        return stored.settings["curve"]

    @on_first_rank
    def _keep(self, learner: Learner, curve: list[dict[str, Any]]) -> None:
        if self.checkpoints:
            state = Weights(learner.network.config.name, learner.progress(), {"curve": curve})
            save_weights(state, self.checkpoints / FINISHED)
