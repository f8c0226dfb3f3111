"""``gnnteam serve``: a run's HTTP API, and a page for finding a team."""

from pathlib import Path
from typing import Any

import click

from gnnteam.cli import options, text_options
from gnnteam.guard import unrecorded


@click.command("serve")
@options.run
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
@click.option("--token", envvar="GNNTEAM_TOKEN", show_envvar=True, help="What clients must send.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that clients may use.")
@options.listed(
    "--show",
    metavar="COLUMNS",
    help_text="Serve these attributes of experts, or list these context columns' values.",
)
@options.listed("--groups", metavar="COLUMNS", help_text="Re-rank by these, and never serve them.")
@click.option("--allow-quotas", is_flag=True, help="Take quotas on groups, which reveal members.")
@click.option(
    "--bookings",
    type=options.INPUT_FILE,
    multiple=True,
    help="Existing work and holidays, read again when they change.",
)
@click.option("--show-bookings", is_flag=True, help="Let plans name people's bookings.")
@text_options.model
def command(run: Path, **settings: Any) -> None:
    """Serve a run: an HTTP API, and a page for finding teams and staffing projects."""
    from gnnteam.server.listening import serve

    with unrecorded():  # Or each uploaded file would be remembered for as long as it serves.
        serve(run, **settings)
