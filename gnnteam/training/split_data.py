"""A data set under a split, and the steps that lead a model to its tested state."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch

from gnnteam.data.periods import Period
from gnnteam.data.splits import Split, sample_rows, split_teams
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.snapshots import in_time_order
from gnnteam.models.registry import make_scorer
from gnnteam.models.weights import Weights
from gnnteam.training.config.files import load_config
from gnnteam.training.config.schema import Config, EvaluationConfig
from gnnteam.training.fitting.fair_offsets import at_target_gap, holding_gap
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.schedule import sized_for
from gnnteam.training.fitting.streaming import choose_fitter
from gnnteam.training.fitting.validation import validation_score

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SplitData:
    """A data set, cut so that each state of the model knows only the ids that it has seen."""

    teams: Teams
    split: Split
    period: Period | None
    evaluation: EvaluationConfig
    seed: int

    @classmethod
    def of(cls, teams: Teams, config: Config) -> Self:
        period = config.stream.period if config.stream else None
        split = split_teams(teams, config.split, config.seed, config.fold, period)
        if config.success and not (teams.outcomes[split.train] < 0).any():
            raise DataError(
                f"{teams.name}: no training team has failed, so there is nothing for the section "
                "`success` to learn; fill in the column 'success' with true and false"
            )
        return cls(teams, split, period if split.dated else None, config.evaluation, config.seed)

    @cached_property
    def train(self) -> Teams:
        return self._ordered(self.teams.take(self.split.train).compact())

    @cached_property
    def valid(self) -> HeldOut:
        rows = self._counted(self.split.valid, "validation")
        sample = rows[sample_rows(len(rows), self.evaluation.max_valid_teams, self.seed)]
        return HeldOut.of(self.teams.take(sample), self.train, self.split.dated)

    def __str__(self) -> str:
        split = self.split
        name = split.name if split.fold is None else f"{split.name}, fold {split.fold}"
        return (
            f"Split {name}: {len(split.train):,} train, {len(split.valid):,} validation, "
            f"{len(split.test):,} test teams"
        )

    @property
    def counts(self) -> dict[str, int]:
        sizes = {part: len(getattr(self.split, part)) for part in ("train", "valid", "test")}
        if sizes["test"]:
            sizes["test"] = len(self._counted(self.split.test, "test"))
        return sizes | {"experts": self.teams.num_experts}

    @cached_property
    def history(self) -> Teams:
        """What the tested state has seen."""
        return self.train.join(self._ordered(self.teams.take(self.split.joining).compact()))

    @cached_property
    def test_teams(self) -> Teams:
        """The test teams, or a seeded sample of them if they are too many."""
        sample = sample_rows(len(self.split.test), self.evaluation.max_test_teams, self.seed)
        return self.teams.take(self.split.test[sample]).compact()

    @property
    def held_out_test(self) -> HeldOut:
        """The test teams that count, as requests to a model that has seen ``history``."""
        return HeldOut.of(self.counted_test, self.history, self.split.dated)

    @property
    def counted_test(self) -> Teams:
        """Those of the test teams on which rankings are measured."""
        if self.evaluation.teams == "all":
            return self.test_teams
        return self.test_teams.take(np.flatnonzero(self.test_teams.outcomes > 0))

    def visible(self, teams: Teams) -> Teams:
        """A model gets years only if its requests come with one."""
        return teams if self.split.dated else teams.undated()

    def applicable(self, config: Config, device: torch.device) -> Config:
        """With batches that suit the device, and no ``stream`` unless the split keeps to time."""
        if config.stream and not self.split.dated:
            logger.warning(
                f"stream is ignored, and all teams train at once: snapshots need years and a split "
                f"that keeps to time, which {self.split.name} does not"
            )
            config = config.model_copy(update={"stream": None})
        if config.stream and config.stream.period != self.period:
            raise ConfigError("stream.period decides the split; set it for all trials alike")
        # A snapshot has few steps, and a fairness term needs many to find its weight.
        if config.train is None or config.stream or config.fairness:
            return config
        train = sized_for(device, config.train, len(self.split.train))
        return config.model_copy(update={"train": train})

    def fit(self, config: Config, fitter: Fitter, trained: Fitted | None = None) -> Fitted:
        """Train, unless that is done, and make all choices on the validation teams."""
        config = self.applicable(config, fitter.device)
        fitted = trained or choose_fitter(config, fitter).fit(
            config, self.visible_train, self.valid
        )
        if config.fairness and config.fairness.target_gap is not None:
            return at_target_gap(fitted, config.fairness, self.valid.requests, fitter.device)
        return fitted

    def validate(self, weights: Weights, fitter: Fitter) -> float:
        """The validation score of a result of ``fit``."""
        return validation_score(make_scorer(weights, self.visible_train, fitter.device), self.valid)

    def tune_baselines(self, names: Iterable[str], fitter: Fitter) -> dict[str, Weights]:
        quiet = Fitter(fitter.device, fitter.seed)
        return {name: self.fit(load_config(None, {"model": name}), quiet).weights for name in names}

    def join_validation(self, config: Config, fitter: Fitter, fitted: Fitted) -> Fitted:
        """Carry the result of ``fit`` over to ``history``: the tested state."""
        return join(config, fitter, fitted, self.visible(self.history))

    def forget_training_part(self) -> None:
        """Free what only ``fit`` reads. It is cut anew if it is asked for again."""
        for name in "train", "visible_train", "valid":
            vars(self).pop(name, None)

    def join_rest(self, config: Config, fitter: Fitter, tested: Fitted) -> tuple[Teams, Fitted]:
        """Carry the tested state over to all teams: the serving state."""
        known = np.concatenate([self.split.train, self.split.joining])
        rest = np.setdiff1d(np.arange(len(self.teams)), known)
        seen = self.history.join(self._ordered(self.teams.take(rest)))
        return seen, join(config, fitter, tested, self.visible(seen))

    def _ordered(self, teams: Teams) -> Teams:
        return in_time_order(teams, self.period) if self.period else teams

    def _counted(self, rows: np.ndarray, part: str) -> np.ndarray:
        if self.evaluation.teams == "all":
            return rows
        if not (successful := self.teams.outcomes[rows] > 0).any():
            raise DataError(
                f"{self.teams.name}: no {part} team is marked as a success; fill in the column "
                "'success', choose another --split, or set evaluation.teams=all"
            )
        return rows[successful]

    @cached_property
    def visible_train(self) -> Teams:
        return self.visible(self.train)


def join(
    config: Config, fitter: Fitter, fitted: Fitted, teams: Teams, refit: bool = True
) -> Fitted:
    """Carry a model over to ``teams``, in the way that ``config`` trains it."""
    joined = choose_fitter(config, fitter).join(config, fitted, teams, refit)
    return holding_gap(joined, config.fairness, fitter.device)
