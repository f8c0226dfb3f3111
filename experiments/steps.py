"""Count what a training step asks of a GPU: launches, host syncs and copies.

    python -m experiments.steps                       # on a GPU
    python -m tests.stand_in_gpu experiments.steps    # without one

A launch is a torch operation on the GPU that is no view or bare allocation; some take several
kernels. A sync makes the host wait for a value or a shape. A copy takes data to the GPU.
"""

import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import torch
from pytorch_lightning import Callback
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import gnnteam
from gnnteam.cli import options
from gnnteam.cli.output import print_json, print_rows
from gnnteam.training.config.files import load_config, parse_assignments
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.learner import Learner
from gnnteam.training.fitting.schedule import Schedule
from gnnteam.training.lightning.trainer import train_learner
from gnnteam.training.split_data import SplitData

aten = torch.ops.aten
MODELS = "path", "sage", "gat", "metapath2vec"
KINDS = "launches", "syncs", "copies"
# The first steps fill caches and the optimiser's state.
WARM_UP_STEPS = 5
ALLOCATIONS = {aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty, aten._unsafe_view}
INDEX_WRITES = {aten.index_put, aten.index_put_, aten._index_put_impl_}
READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
PACKAGE = Path(gnnteam.__file__).parent


def kind_of(operation, args, kwargs, result):
    """Which of ``KINDS`` an operation is, or None if the GPU has nothing to do for it."""
    inputs, outputs = (
        [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]
        for tree in ((args, kwargs), result)
    )
    name = operation.overloadpacket
    if operation.is_view or name in ALLOCATIONS or not any(t.is_cuda for t in inputs + outputs):
        return None
    if name is aten.index or name in INDEX_WRITES:
        indexes = [index for index in args[1] if index is not None]
        if any(index.dtype == torch.bool for index in indexes):
            return "syncs"
        return "launches" if all(each.is_cuda for each in inputs) else "copies"
    if not all(each.is_cuda for each in outputs):
        return "syncs"
    if READS_VALUES.intersection(operation.tags) and kwargs.get("output_size") is None:
        return "syncs"
    if name in (aten._to_copy, aten.copy_) and not all(each.is_cuda for each in inputs):
        return "copies"
    return "launches"


class OperationCounter(TorchDispatchMode):
    """Within ``with``, counts operations by their kind, and by the line that asked for them."""

    def __init__(self):
        super().__init__()
        self.places = {kind: Counter() for kind in KINDS}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        if kind := kind_of(operation, args, kwargs or {}, result):
            self.places[kind][f"{_caller()} {operation.overloadpacket.__name__}"] += 1
        return result


def _caller():
    """The innermost line of gnnteam on the stack."""
    for frame, line in traceback.walk_stack(None):
        if frame.f_code.co_filename.startswith(str(PACKAGE)):
            return f"{Path(frame.f_code.co_filename).relative_to(PACKAGE)}:{line}"
    return "outside gnnteam"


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
    config = load_config(None, {"model": model}, settings or {})
    teams, counter = SplitData.of(teams, config).visible_train, StepCounter(steps)
    fitter = Fitter(torch.device("cuda", 0), config.seed, callbacks=[counter])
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
@click.option("--where", type=click.Choice(KINDS), multiple=True, help="List these by their line.")
@options.assignments
@options.as_json
def main(models, count, where, assignments, as_json):
    if not torch.cuda.is_available():
        raise click.ClickException("no GPU; run: python -m tests.stand_in_gpu experiments.steps")
    teams, rows = gnnteam.generate(teams=count), []
    for model in models:
        counter = count_steps(teams, model, parse_assignments(assignments))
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
