from pathlib import Path
from typing import Any

import click

from gnnteam.cli import options
from gnnteam.cli.fairness_options import audit_options
from gnnteam.cli.output import print_json
from gnnteam.cli.results import print_audits, refuse_folds


@click.command("audit")
@options.run
@audit_options
@options.top("k", 10, "Places per list.")
@options.gpu
@options.as_json
def command(run: Path, fairness: dict[str, Any], k: int, gpu: str | None, as_json: bool) -> None:
    """Measure how fairly a run's lists share their places.

    The groups are by default the run's own, popularity and gender.
    """
    from gnnteam.devices import choose_device
    from gnnteam.runs.run import open_run

    refuse_folds(run)
    audit = open_run(run, device=choose_device(gpu or "cpu")).audit(k=k, **fairness)
    if as_json:
        print_json(audit)
        return
    click.echo(f"{audit['model']} on {audit['data']}, {audit['split']}: ", nl=False)
    click.echo(
        f"{audit['requests']:,} test teams"
        if audit["held_out"]
        else f"no test teams were kept, so the skills of {audit['requests']:,} of the run's own "
        "teams are asked for, and accuracy is not measured"
    )
    print_audits(audit["audits"], audit["k"])
