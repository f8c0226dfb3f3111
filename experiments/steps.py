"""Count what a training step asks of a GPU: launches, host syncs and copies.

python -m experiments.steps                       # on a GPU
python -m tests.stand_in_gpu experiments.steps    # without one
"""

from dataclasses import replace

import click
import torch
from pytorch_lightning import Callback

import gnnteam
from experiments.operations import KINDS, OperationCounter
from gnnteam.cli import options
from gnnteam.cli.output import print_json, print_rows
from gnnteam.training.config.files import load_config, parse_assignments
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.schedule import Schedule
from gnnteam.training.lightning.trainer import train_learner
from gnnteam.training.split_data import SplitData

MODELS = "path", "sage", "gat", "metapath2vec"
# The first steps fill caches and the optimiser's state.
WARM_UP_STEPS = 5


class StepCounter(Callback):
    """Counts whole steps after the warm-up: the batch, both passes, the optimiser and logging."""

    def __init__(self, steps):
        self.steps, self.teams, self.operations = steps, 0, OperationCounter()

    def on_train_batch_start(self, trainer, module, batch, index):
        if index == WARM_UP_STEPS:
            self.operations.__enter__()
        if index == WARM_UP_STEPS + self.steps:
            self.operations.__exit__(None, None, None)
        elif index >= WARM_UP_STEPS:
            self.teams += len(module.network.rows_of(batch))

    def per_step(self, kind):
        return self.operations.places[kind].total() / self.steps


def count_steps(teams, model, settings=None, steps=5):
    """A ``StepCounter`` that has watched ``model`` train on GPU 0, in the loop that users get."""
    config, gpu = load_config(None, {"model": model}, settings or {}), torch.device("cuda", 0)
    data, counter = SplitData.of(teams, config), StepCounter(steps)
    teams, config = data.visible_train, data.applicable(config, gpu)
    fitter = Fitter(gpu, config.seed, callbacks=[counter])
    encoder = replace(fitter, callbacks=()).fit(config.inner, teams, None) if config.inner else None
    with fitter.seeded():
        learner = Learner(fitter.build(config.model_for(teams), teams, encoder), config)
        schedule = Schedule.full(config.train, len(teams), config.seed)
        short = replace(schedule, epochs=1, steps_per_epoch=WARM_UP_STEPS + steps + 1)
        train_learner(fitter, learner, short)
    return counter


@click.command(help=__doc__)
@click.option("--model", "models", multiple=True, default=MODELS, show_default=True)
@click.option("--teams", "count", default=5000, show_default=True, help="Teams to generate.")
@click.option("--steps", default=128, show_default=True, help="Many also count work between steps.")
@click.option("--where", type=click.Choice(KINDS), multiple=True, help="List these by their line.")
@options.assignments
@options.as_json
def main(models, count, steps, where, assignments, as_json):
    if not torch.cuda.is_available():
        raise click.ClickException("no GPU; run: python -m tests.stand_in_gpu experiments.steps")
    teams, rows = gnnteam.generate(teams=count), []
    for model in models:
        counter = count_steps(teams, model, parse_assignments(assignments), steps)
        for kind in where:
            for place, times in counter.operations.places[kind].most_common():
                click.echo(f"{model}: {times / counter.steps:g} {kind} at {place}", err=True)
        row = {"model": model, "teams": round(counter.teams / counter.steps)}
        row |= {kind: counter.per_step(kind) for kind in KINDS}
        launches = counter.operations.places["launches"].total()
        rows.append(row | {"launches per 1,000 teams": round(1000 * launches / counter.teams)})
    (print_json if as_json else print_rows)(rows)


if __name__ == "__main__":
    main()
