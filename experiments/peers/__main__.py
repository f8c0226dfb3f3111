"""``python -m experiments.peers DATA``: accuracy for CPU time, beside PECOS and sampled PyG.

Everyone trains in float32 on one thread, without validation, and is measured on the test teams.
"""

import warnings

import click
import numpy as np
import torch

import gnnteam
from experiments.peers.contenders import CONTENDERS, Course
from experiments.peers.peer import ENVIRONMENTS
from experiments.trials import print_table
from gnnteam.cli import options
from gnnteam.errors import GnnteamError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.training.config.files import load_config
from gnnteam.training.split_data import SplitData

RACES = (
    ("path", "PECOS"),
    ("sage", "PECOS"),
    ("sage without votes", "PyG sage"),
    ("gat without votes", "PyG gat"),
)


def seconds_to(goal, attempts):
    """Interpolated between two budgets, on a logarithmic scale. None if no budget is enough."""
    reached = next((place for place, each in enumerate(attempts) if each.ndcg >= goal), None)
    if reached is None:
        return None
    around = attempts[max(reached - 1, 0) : reached + 1]
    logs = np.log([each.train_seconds for each in around])
    return float(np.exp(np.interp(goal, [each.ndcg for each in around], logs)))


def race_row(ours, peer, attempts):
    """The goal is the best score that both reach."""
    goal = min(max(each.ndcg for each in attempts[name]) for name in (ours, peer))
    own, theirs = (seconds_to(goal, attempts[name]) for name in (ours, peer))
    return [ours, peer, f"{100 * goal:.1f}", f"{own:.1f}", f"{theirs:.1f}", f"{theirs / own:.1f}x"]


def warm_up(names, environments):
    """Pay for imports and compilation on a few teams, before any clock runs."""
    teams = gnnteam.generate(300)
    course = Course(HeldOut.of(teams, teams, dated=False), False, environments)
    for name in names:
        if name in dict(RACES):
            CONTENDERS[name].attempt(course, 1)


@click.command(help=__doc__)
@click.argument("data")
@click.option("--split", default="auto", show_default=True)
@click.option(
    "--only", "names", type=click.Choice(list(CONTENDERS)), multiple=True, default=list(CONTENDERS)
)
@click.option("--validation", is_flag=True, help="Measure on validation teams, as for tuning.")
@click.option(
    "--environments", type=options.FOLDER, default=ENVIRONMENTS, help="What install.sh made."
)
def main(data, split, names, validation, environments):
    warnings.filterwarnings("ignore", "Sparse")
    torch.set_num_threads(1)
    try:
        parts = SplitData.of(gnnteam.load(data), load_config(None, {"split": split}))
    except GnnteamError as error:
        raise click.ClickException(str(error)) from error
    held_out = parts.valid if validation else parts.held_out_test
    course = Course(held_out, parts.split.dated, environments)
    warm_up(names, environments)
    attempts, rows = {name: [] for name in names}, []
    for name in names:
        for epochs in CONTENDERS[name].epochs:
            attempts[name].append(made := CONTENDERS[name].attempt(course, epochs))
            figures = f"{made.train_seconds:.1f}", f"{100 * made.ndcg:.1f}"
            rows.append([name, epochs, *figures, f"{made.requests_per_second:,.0f}"])
            click.echo(rows[-1], err=True)
    print_table(["Model", "Epochs", "CPU seconds", "nDCG@10", "Requests a CPU second"], rows)
    print_table(
        ["Ours", "Peer", "nDCG@10", "Our seconds", "Its seconds", "Ratio"],
        [race_row(*pair, attempts) for pair in RACES if set(pair) <= set(names)],
    )


if __name__ == "__main__":
    main()
