"""``gnnteam staff``: the seats of many projects, filled together."""

from pathlib import Path
from typing import Any

import click

from gnnteam.cli import options, text_options
from gnnteam.cli.limit_options import limit_options
from gnnteam.cli.options import INPUT_FILE, OUTPUT_FILE
from gnnteam.cli.output import print_json
from gnnteam.cli.request_options import request_options
from gnnteam.cli.staff_text import print_plan

POOL_OPTIONS = ("source", "experts", "skill_table", "list_separator", "text_model")
SETTINGS = ("weights", "seconds", "seed", "ignore_leave")


def _check_page(_context: click.Context, _option: Any, path: Path | None) -> Path | None:
    if path:
        from gnnteam.pages import check_page_path

        check_page_path(path)
    return path


@click.command("staff")
@click.argument("source", required=False, metavar="[RUN|DATA]")
@click.option(
    "--projects",
    type=INPUT_FILE,
    required=True,
    help="A table: id, start, end, roles or size, skills or text[, allocation, budget, priority].",
)
@click.option(
    "--bookings",
    type=INPUT_FILE,
    multiple=True,
    help="Other work and leave: expert, start, end[, allocation]. May be repeated.",
)
@click.option("--previous", type=INPUT_FILE, help="The last plan, to change as little as possible.")
@click.option(
    "--ignore-leave",
    type=click.IntRange(0, 366),
    default=0,
    metavar="DAYS",
    help="Leave of up to this many days keeps nobody from a seat.",
)
@click.option(
    "--experts", type=INPUT_FILE, help="A table: id[, role, capacity, until, price, ...]."
)
@click.option("--skill-table", type=INPUT_FILE, help="expert, skill[, level]; or a skills matrix.")
@options.list_separator
@text_options.model
@request_options.only("without", "apart", "holders", "min_level", "quotas", "max_load")
@limit_options
@options.named(
    "--weight",
    "weights",
    metavar="NAME=WEIGHT",
    help_text="Between equally full plans, weigh fit (1), price (0) and load (0).",
    respell=str.lower,
)
@click.option("--seconds", default=60.0, show_default=True, help="The longest search.")
@options.seed
@options.table_file("--out", "Write a row per seat to a .csv or .parquet file.")
@click.option(
    "--page", type=OUTPUT_FILE, callback=_check_page, help="Write timelines to an .html file."
)
@options.as_json
@click.pass_context
def command(context: click.Context, **given: Any) -> None:
    """Staff many projects together, within calendars, capacities and budgets.

    It fills the most seats, priority 1 first, and then maximises learned fit. An empty seat says
    why, and what would fill it. Roles are written like 'Lead=1; Developer=2', and skills like
    'React; SQL=4'. Dates are inclusive, and a budget limits the sum of the team's prices.
    """
    from gnnteam.runs.composing import Composer
    from gnnteam.runs.staffing import staff
    from gnnteam.runs.staffing_settings import StaffingSettings

    if not given["source"] and not given["experts"]:
        context.fail("give a run, a data set of past teams, or --experts FILE")
    settings = options.settings(StaffingSettings, **{name: given[name] for name in SETTINGS})
    plan = staff(
        Composer.open(**{name: given[name] for name in POOL_OPTIONS}),
        given["projects"],
        given["bookings"],
        given["previous"],
        list_separator=given["list_separator"],
        where=given["where"] or None,
        **given["request"],
        **dict(settings),
    )
    if given["out"]:
        plan.write(given["out"])
    if given["page"]:
        plan.write_page(given["page"])
    if given["as_json"]:
        print_json(plan.to_dict())
    else:
        print_plan(plan, only_changes=bool(given["previous"]), is_written=bool(given["out"]))
    if written := [str(given[name]) for name in ("out", "page") if given[name]]:
        click.echo(f"Wrote {' and '.join(written)}", err=True)
