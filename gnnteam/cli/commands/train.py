from pathlib import Path
from typing import Any

import click

from gnnteam.cli import options
from gnnteam.cli.output import print_json
from gnnteam.cli.results import print_folds, print_results
from gnnteam.cli.signals import stopping_on_sigterm
from gnnteam.cli.training_options import data_options, model_option


@click.command("train")
@click.argument("config", required=False, type=click.Path(path_type=Path))
@data_options
@model_option
@click.option(
    "--folds", type=click.Choice(["all"]), help="Train a run for each fold, inside --out."
)
@click.option(
    "--out", type=options.OUTPUT_FOLDER, help="The run folder; by default a new one in runs/."
)
@options.overwrite
@click.option(
    "--discard-updates", is_flag=True, help="Train without the updates that the run has had."
)
@click.option("--resume", type=options.FOLDER, metavar="RUN", help="Finish an interrupted run.")
@click.option(
    "--stop-early", is_flag=True, help="With --resume: keep what was learned, and skip the rest."
)
@options.assignments
@options.as_json
def command(
    config: Path | None,
    folds: str | None,
    out: Path | None,
    overwrite: bool,
    discard_updates: bool,
    resume: Path | None,
    stop_early: bool,
    assignments: tuple[str, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Train a model and measure it beside the baselines.

    CONFIG is a YAML file, or the name of a packaged one, such as streaming.
    """
    from gnnteam.evaluation.folds import FOLDS_CONFIG, has_folds
    from gnnteam.training.config.files import parse_assignments
    from gnnteam.training.destination import unfinished_config
    from gnnteam.training.distributed.launch import is_first_process
    from gnnteam.training.folds import train_folds
    from gnnteam.training.pipeline import train

    if resume:
        if config or out or folds:
            raise click.UsageError("--resume takes the config and the folder from the run itself")
        resume = resume.expanduser()
        folds = "all" if has_folds(resume) else None
        config, out = resume / FOLDS_CONFIG if folds else unfinished_config(resume), resume
    if folds and stop_early:
        raise click.UsageError("--stop-early finishes one run; --resume that fold's own folder")
    given |= {"out": out, "overwrite": overwrite, "settings": parse_assignments(assignments)}
    with stopping_on_sigterm():
        done = (
            train_folds(config=config, **given)
            if folds
            else train(
                config=config, stop_early=stop_early, discard_updates=discard_updates, **given
            )
        )
    out, results = done.path, done.metrics
    if not is_first_process():
        return
    if as_json:
        print_json({"run": str(out), **results})
    else:
        (print_folds if folds else print_results)(results)
        click.echo(f"Run: {out}")
