"""Time a network inside the same Lightning loop that trains it for users."""

import statistics
import time
from dataclasses import dataclass, replace

import torch
from pytorch_lightning import Callback

from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.schedule import Schedule
from gnnteam.training.lightning.trainer import train_learner

WARM_UP_STEPS = 2
# Quick steps are timed for longer, or start-up costs would reach their median.
TIMED_SECONDS = 3
STEPS_PER_CHECK = 10


@dataclass(frozen=True)
class Contender:
    network: type
    precision: str

    def __str__(self):
        return f"{self.network.__name__}, {self.precision}"


class Stopwatch(Callback):
    """Training time, without the time spent on validation."""

    def __init__(self, device, goal):
        self.device, self.goal = device, goal
        self.steps, self.checks = [], []

    def now(self):
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()

    def on_train_epoch_start(self, trainer, module):
        self.mark = self.now()

    def on_train_batch_end(self, *_):
        previous, self.mark = self.mark, self.now()
        self.steps.append(self.mark - previous)

    def on_validation_end(self, trainer, module):
        score = trainer.callback_metrics["valid/ndcg@10"].item()
        self.checks.append((sum(self.steps), score))
        trainer.should_stop = score >= self.goal


def _train(contender, config, parts, device, schedule, validated, goal=2.0):
    """A stopwatch, and the seconds that building the network and its graph took."""
    teams, watch = parts.visible(parts.train), Stopwatch(device, goal)
    train = config.train.model_copy(
        update={"precision": contender.precision, "patience": schedule.epochs}
    )
    torch.manual_seed(config.seed)
    started = watch.now()
    network = contender.network(config.model.suited_to(teams), teams, device).to(device)
    built = watch.now() - started
    learner = Learner(network, config.model_copy(update={"train": train}))
    fitter = Fitter(device, config.seed, callbacks=[watch])
    train_learner(fitter, learner, schedule, parts.valid if validated else None)
    return watch, built


def step_seconds(contender, config, parts, device, steps):
    """The median time of a whole step: batch, forward, backward and optimiser."""
    full = Schedule.full(config.train, len(parts.train), config.seed)
    while True:
        schedule = replace(full, steps_per_epoch=WARM_UP_STEPS + steps, epochs=1)
        watch, _ = _train(contender, config, parts, device, schedule, validated=False)
        timed = watch.steps[WARM_UP_STEPS:]
        if sum(timed) >= TIMED_SECONDS:
            return statistics.median(timed)
        steps *= 4


def learning_curve(contender, config, parts, device, epochs, goal=2.0):
    """Pairs of seconds and validation nDCG@10, up to the first that reaches ``goal``."""
    full = Schedule.full(config.train, len(parts.train), config.seed)
    checks = max(1, round(epochs * full.steps_per_epoch / STEPS_PER_CHECK))
    schedule = replace(full, steps_per_epoch=STEPS_PER_CHECK, epochs=checks)
    watch, built = _train(contender, config, parts, device, schedule, validated=True, goal=goal)
    return [(built + seconds, score) for seconds, score in watch.checks]
