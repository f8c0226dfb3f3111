"""``gnnteam hire``: one pool of hires for the most profitable projects within a budget."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gnnteam.cli import options
from gnnteam.cli.options import INPUT_FILE
from gnnteam.cli.output import print_json, print_rows

PLOTTED_BUDGETS = 8


@click.command("hire", context_settings={"show_default": True})
@click.option("--experts", type=INPUT_FILE, required=True, help="id, skills, price[, capacity].")
@click.option("--projects", type=INPUT_FILE, required=True, help="id, skills, profit or bids.")
@click.option("--budget", type=float, required=True, help="The highest total price.")
@click.option(
    "--profit",
    type=click.Choice(["dollar", "competition"]),
    default="dollar",
    help="Value a project by its profit column, or by its bids.",
)
@click.option(
    "--capacity",
    type=click.IntRange(1, 10**9),
    help="The projects in which somebody may use each skill, unless the table says.",
)
@options.solver("exact, expert-greedy, project-greedy, clique-greedy or random")
@click.option("--margin", default=0.3, help="What two projects must gain to be compatible.")
@click.option("--seconds", type=float, help="Time for the integer program.")
@options.list_separator
@options.seed
@options.out_table
@options.plot
@options.as_json
def command(budget: float, solver: str, out: Path | None, plot: Path | None, **given: Any) -> None:
    """Hire the experts who make the most profitable projects possible."""
    import pyarrow as pa

    from gnnteam.data.tables import write_table
    from gnnteam.formation import Hirer, Market, read_pool, read_projects

    if given["seconds"] is not None and solver not in ("auto", "exact"):
        raise click.UsageError("--seconds needs the solver auto or exact")
    pool = read_pool(given["experts"], list_separator=given["list_separator"])
    projects = read_projects(given["projects"], given["profit"], given["list_separator"])
    market = Market(pool, projects, given["capacity"])
    hirer = Hirer(market, given["margin"], given["seconds"], given["seed"])
    hiring = hirer.hire(budget, solver)
    result = asdict(hiring)
    if plot:
        from gnnteam.formation.drawing import draw_profits

        budgets = [budget * (step / PLOTTED_BUDGETS) for step in range(PLOTTED_BUDGETS + 1)]
        curves = hirer.profit_curves(budgets, solver)
        draw_profits(budgets, curves, plot)
        result["curves"] = {"budget": budgets, **curves}

    duties = {
        "expert": hiring.hired,
        "price": pool.numbers("price")[pool.experts.find(hiring.hired)].tolist(),
        "projects": ["; ".join(hiring.projects_of(expert)) for expert in hiring.hired],
    }
    if out:
        write_table(pa.table(duties), out)
    if given["as_json"]:
        print_json(result)
        return
    print_rows(pa.table(duties).to_pylist())
    bound = f"; at most {hiring.bound:,.10g}" if hiring.status == "bounded" else ""
    click.echo(
        f"profit {hiring.profit:,.10g} ({hiring.status}{bound}) from {len(hiring.projects)} of "
        f"{len(projects)} projects, for {hiring.spent:,.10g} of {budget:,.10g}"
    )
