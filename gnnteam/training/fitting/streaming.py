"""Training snapshot by snapshot, each starting where the last one ended."""

import logging
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gnnteam.data.splits import sample_rows
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.snapshots import Snapshot, cut_snapshots
from gnnteam.ranks import on_first_rank
from gnnteam.store.folder import SNAPSHOTS
from gnnteam.store.snapshots import weights_file
from gnnteam.store.state import State, load_weights, save_weights
from gnnteam.training.config.schema import Recipe, StreamConfig
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.losses.total import TotalLoss

logger = logging.getLogger(__name__)

FEWEST_FIRST_TEAMS = 10


@dataclass(frozen=True)
class StreamFitter:
    """Fits and joins as a ``Fitter`` does, for teams that are ``in_time_order``.

    Each snapshot tests the model before it trains it, and is then a checkpoint.
    """

    fitter: Fitter
    config: StreamConfig

    def fit(self, recipe: Recipe, teams: Teams, valid: HeldOut | None) -> Fitted:
        """The first snapshot is trained in full. Only the last is calibrated on ``valid``."""
        recipe = recipe.sized_for(teams)
        first, *later = cut_snapshots(teams, None, self.config.period, self.config.snapshots)
        while later and not _can_start(recipe, first.of(teams)):
            first, *later = later
        fitted = self._restored(first, teams)
        if fitted is None:
            started = time.perf_counter()
            fitted = self.fitter.fit(recipe, first.of(teams), None)
            fitted = self._recorded(fitted, first, time.perf_counter() - started, {})
        fitted = self._advance(recipe, fitted, teams, later)
        return self.fitter.join(recipe, fitted, teams, refit=False, valid=valid)

    def join(self, recipe: Recipe, fitted: Fitted, teams: Teams, refit: bool) -> Fitted:
        if not refit or len(teams) == fitted.snapshots[-1]["teams"]:
            return self.fitter.join(recipe, fitted, teams, refit=False)
        snapshots = cut_snapshots(teams, fitted.teams, self.config.period, self.config.snapshots)
        return self._advance(recipe, fitted, teams, snapshots)

    def _advance(
        self, recipe: Recipe, fitted: Fitted, teams: Teams, snapshots: list[Snapshot]
    ) -> Fitted:
        for snapshot in snapshots:
            if restored := self._restored(snapshot, teams):
                fitted = restored
                continue
            seen = snapshot.of(teams)
            tests = self._test(recipe, fitted, seen.take(np.arange(len(fitted.teams), len(seen))))
            started = time.perf_counter()
            fitted = self.fitter.join(recipe, fitted, seen, refit=True)
            fitted = self._recorded(fitted, snapshot, time.perf_counter() - started, tests)
        return fitted

    def _test(self, recipe: Recipe, warm: Fitted, coming: Teams) -> dict[str, dict[str, float]]:
        """How each way of keeping up does on the ``coming`` teams, and what it took to train."""
        if not len(coming):
            return {}
        sample = coming.take(sample_rows(len(coming), self.config.test_teams, self.fitter.seed))

        def figures(model: Fitted | State, seconds: float) -> dict[str, float]:
            validate = self.fitter.validator(model.teams, HeldOut.of(sample, model.teams, True))
            return {"ndcg@10": validate(model.weights), "seconds": seconds}

        tests = {"warm": figures(warm, warm.snapshots[-1]["seconds"])}
        if len(warm.snapshots) == 1:  # So far the three ways are one.
            tests["frozen"] = tests["warm"]
            if self.config.retrain:
                tests["scratch"] = tests["warm"]
            return tests
        first = Snapshot.from_record(warm.snapshots[0])
        if (files := self._files(first)) and files[0].exists():
            tests["frozen"] = figures(State(first.of(warm.teams), load_weights(files[0])), 0.0)
        if self.config.retrain:
            apart, started = Fitter(self.fitter.device, self.fitter.seed), time.perf_counter()
            retrained = apart.fit(recipe, warm.teams, None)
            tests["scratch"] = figures(retrained, time.perf_counter() - started)
        return tests

    def _recorded(
        self, fitted: Fitted, snapshot: Snapshot, seconds: float, tests: dict[str, Any]
    ) -> Fitted:
        records = [*fitted.snapshots, asdict(snapshot) | {"seconds": seconds, "tests": tests}]
        scores = ", ".join(f"{way} {test['ndcg@10']:.2%}" for way, test in tests.items())
        logger.info(
            f"Snapshot {snapshot.name}: {snapshot.teams:,} teams, {seconds:.1f} s"
            + (f"; nDCG@10 before training on it: {scores}" if tests else "")
        )
        figures = {f"stream/{way}/{k}": v for way in tests for k, v in tests[way].items()}
        self.fitter.logs.log(figures | {"stream/teams": snapshot.teams})
        if files := self._files(snapshot):
            settings = {"model": fitted.parameters.settings, "snapshots": records}
            contents = fitted.weights, replace(fitted.parameters, settings=settings)
            for content, path in zip(contents, files, strict=True):
                on_first_rank(save_weights)(content, path)
        return replace(fitted, snapshots=records)

    def _restored(self, snapshot: Snapshot, teams: Teams) -> Fitted | None:
        files = self._files(snapshot)
        if not (files and files[1].exists()):
            return None
        weights, stored = map(load_weights, files)
        parameters = replace(stored, settings=stored.settings["model"])
        return Fitted(snapshot.of(teams), weights, parameters, [], stored.settings["snapshots"])

    def _files(self, snapshot: Snapshot) -> tuple[Path, Path] | None:
        """Of the weights, which the run keeps, and of what resuming needs besides."""
        if (home := self.fitter.checkpoints) is None:
            return None
        return weights_file(home / SNAPSHOTS, snapshot), weights_file(home / "stream", snapshot)


def _can_start(recipe: Recipe, teams: Teams) -> bool:
    """The earliest teams may be too few, or lack the places, groups or outcomes of later ones."""
    try:
        for stage in filter(None, (recipe, recipe.inner)):
            stage.model.check(teams)
            TotalLoss(stage, teams)
    except DataError:
        return False
    return len(teams) >= FEWEST_FIRST_TEAMS


def choose_fitter(recipe: Recipe, fitter: Fitter) -> Fitter | StreamFitter:
    return StreamFitter(fitter, recipe.stream) if recipe.stream else fitter
