"""Those who race. Each trains for a given share of an epoch on all that precedes the test."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from experiments.peers.peer import PECOS, PYG, Attempt
from gnnteam.devices import CPU
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.metrics.ranking import CUTOFFS
from gnnteam.models.encoders.graph_model import AS_PUBLISHED
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.fitter import Fitter


@dataclass(frozen=True)
class Course:
    held_out: HeldOut
    dated: bool
    environments: Path


@dataclass(frozen=True)
class Ours:
    model: str
    epochs: tuple[float, ...]
    settings: dict[str, Any] = field(default_factory=dict)

    def attempt(self, course: Course, epochs: float) -> Attempt:
        held_out = course.held_out
        # A copy, so that no index is left from an earlier attempt.
        teams = held_out.history.take(np.arange(len(held_out.history)))
        teams = teams if course.dated else teams.undated()
        train = {
            "precision": "32-true",
            "epochs": max(1, int(epochs)),
            "max_epoch_teams": max(1, round(min(epochs, 1) * len(teams))),
        }
        budget = {"train": train}
        if load_config(None, {"model": self.model}).encoder:
            budget["encoder"] = {"train": train}
        config = load_config(None, {"model": self.model}, self.settings, budget)
        started = time.process_time()
        scorer = make_scorer(Fitter(CPU, config.seed).fit(config, teams, None).weights, teams, CPU)
        rank(scorer, held_out.requests[:1], 1)  # What it builds on first use is part of training.
        trained = time.process_time()
        top, _ = rank(scorer, held_out.requests, max(CUTOFFS))
        return Attempt.of(top, held_out, trained - started, time.process_time() - trained)


@dataclass(frozen=True)
class Pecos:
    epochs = (1,)

    def attempt(self, course: Course, epochs: float) -> Attempt:
        return PECOS.attempt(course.held_out, course.environments)


@dataclass(frozen=True)
class SampledPyg:
    model: str
    epochs: tuple[float, ...]
    arguments: tuple[str, ...] = ()

    def attempt(self, course: Course, epochs: float) -> Attempt:
        arguments = f"--model={self.model}", f"--epochs={epochs}", *self.arguments
        return PYG.attempt(course.held_out, course.environments, arguments)


CONTENDERS = {
    "PECOS": Pecos(),
    "path": Ours("path", (0.045, 0.095, 0.24), {"train": {"learning_rate": 0.03}}),
    "sage": Ours("sage", (0.02, 0.1, 0.25)),
    "sage without votes": Ours("sage", (0.25, 0.5, 1), AS_PUBLISHED),
    "PyG sage": SampledPyg("sage", (0.1, 0.25, 0.5)),
    "gat without votes": Ours("gat", (0.25, 0.5, 1), AS_PUBLISHED),
    "PyG gat": SampledPyg("gat", (0.1, 0.25, 0.5)),
}
