"""``gnnteam form``: whole teams for one request, or for a stream of tasks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from gnnteam.cli import options, text_options
from gnnteam.cli.limit_options import limit_options
from gnnteam.cli.options import INPUT_FILE, OUTPUT_FILE
from gnnteam.cli.output import print_json, print_rows
from gnnteam.cli.request_options import request_options

if TYPE_CHECKING:
    from gnnteam.formation import ComposedTeam, Formation
    from gnnteam.runs.composing import Composer
    from gnnteam.runs.search import Composition

ONLY_FOR_STREAMS = ("policy", "state", "base", "relaxed", "baselines")
FOR_THE_MODEL = ("text", "choose_skills", "given", "role", "location")
SEARCH_SETTINGS = (*FOR_THE_MODEL, "solver", "top", "pareto", "seconds", "seed")
PERIOD = ("start", "end", "allocation", "bookings")
NOT_FOR_STREAMS = ("skills", "objectives", "plot", "replace", *SEARCH_SETTINGS)
TABLES = ("experts", "ties", "skill_table", "list_separator")
POOL_SETTINGS = ("min_skill_teams", "min_joint_teams", "half_life", "recent_ties")


@click.command("form")
@click.argument("source", required=False, metavar="[RUN|DATA]")
@click.option("--experts", type=INPUT_FILE, help="A table: id, skills[, price, level, ...].")
@click.option("--ties", type=INPUT_FILE, help="A table: source, target, cost[, strength, year].")
@click.option("--skill-table", type=INPUT_FILE, help="expert, skill[, level]; or a skills matrix.")
@click.option(
    "--bookings", type=INPUT_FILE, multiple=True, help="A table: expert, start, end[, allocation]."
)
@options.list_separator
@click.option(
    "--min-skill-teams", type=click.IntRange(1), help="Teams it takes to hold an undeclared skill."
)
@click.option(
    "--min-joint-teams", type=click.IntRange(1), default=1, help="Joint teams it takes to be tied."
)
@click.option("--half-life", default=5.0, show_default=True, help="Of a joint work, in years.")
@click.option("--recent-ties", is_flag=True, help="Cost all ties by their recent joint work.")
@text_options.text
@text_options.model
@click.option(
    "--choose-skills/--no-choose-skills",
    default=True,
    help="Cover the skills that fit --text, as well as --skills.",
)
@text_options.given
@text_options.role
@request_options
@options.location
@limit_options
@options.solver("or one of the classical heuristics above")
@options.top("top", 3, "Teams to return.", most=1000)
@click.option("--pareto", is_flag=True, help="Return all trade-offs between the objectives.")
@click.option("--seconds", type=float, help="Search this long, unless proven optimal sooner.")
@options.seed
@click.option(
    "--stream", type=INPUT_FILE, help="Staff the tasks of a table in turn: id, skills, ..."
)
@click.option(
    "--policy",
    default="expload",
    metavar="NAME",
    help="How a stream spreads load: expload (default), size, max-load or sum-load.",
)
@click.option("--state", type=OUTPUT_FILE, help="Resume the stream from this file, and update it.")
@click.option("--base", type=float, help="Weigh people by this to the power of their load.")
@click.option("--relaxed", is_flag=True, help="Let a stream's diameter reach twice its limit.")
@click.option("--baselines/--no-baselines", default=True, help="Show the other policies too.")
@options.out_table
@options.plot
@options.as_json
@click.pass_context
def command(context: click.Context, **given: Any) -> None:
    """Compose teams that cover some skills, from a run, past teams or plain tables.

    With a run or past teams, the default is a team of the size and roles that similar teams had.

    Objectives: match, fit, size, price, load, proficiency, diameter, spanning-tree, edge-sum,
    temporal, density, steiner, network-diameter, sum-distances, leader-distance, geographic,
    geographic-sum, timezone and timezone-sum.

    Solvers: rarest-first, cover-steiner, enhanced-steiner, greedy-cover, greedy-diameter,
    greedy-mst, holder-star, leader-star and densest.
    """
    from gnnteam.runs.composing import Composer

    _refuse_clashes(context)
    rules = given["request"] | {"where": given["where"] or None}
    sources = {name: given[name] for name in ("source", "text_model", *TABLES, *POOL_SETTINGS)}
    composer = Composer.open(**sources, bookings=given["bookings"] or None)
    (_stream if given["stream"] else _form)(composer, rules, given)


def _refuse_clashes(context: click.Context) -> None:
    given = context.params
    flags = options.typed_flags(context)
    if not given["source"] and not given["experts"]:
        context.fail("give a run, a data set of past teams, or --experts FILE")
    if not given["stream"] and not (flags.keys() & {"skills", "roles", "replace"} or given["text"]):
        context.fail("give --skills 'a; b', --text 'a description', --roles or --stream FILE")
    for applies, names, fault in (
        (given["stream"], PERIOD, "does not go with --stream; `gnnteam staff` plans by dates"),
        (
            "start" not in flags or "end" not in flags,
            PERIOD,
            "needs a period, with both --start and --end",
        ),
        (given["stream"], NOT_FOR_STREAMS, "does not go with --stream"),
        (not given["stream"], ONLY_FOR_STREAMS, "needs --stream"),
        (not given["text"], ("text_model", "choose_skills"), "needs --text"),
        (given["pareto"], ("solver", "top"), "does not go with --pareto"),
        (given["solver"] != "auto", ("seconds",), "needs the default solver"),
        (not given["source"], ("min_skill_teams", "min_joint_teams"), "needs past teams"),
    ):
        for name in names:
            if applies and name in flags:
                context.fail(f"{flags[name]} {fault}")


def _form(composer: "Composer", rules: dict[str, Any], given: dict[str, Any]) -> None:
    result = composer.form(**rules, **{name: given[name] for name in SEARCH_SETTINGS})
    if given["plot"]:
        composer.draw(result, given["plot"])
    if given["out"]:
        result.write(given["out"])
    if given["as_json"]:
        print_json(result.to_dict())
        return
    text_options.print_matches(result.matched_skills)
    if given["pareto"]:
        _print_front(result)
    else:
        _print_teams(result, rules.get("limits", ()))


def _print_teams(result: "Composition", limited: Iterable[str]) -> None:
    goal = next(iter(result.objectives)) if len(result.objectives) == 1 else "weighted sum"
    if result.usual and result.objectives.keys() & {"match", "fit"}:
        click.echo(f"Similar past teams had {result.usual}.\n")
    rows = result.rows()
    for number, team in enumerate(result.teams, start=1):
        value = "undefined" if team.value is None else f"{team.value:.6g}"
        bound = f"; none is better than {team.bound:.6g}" if team.status == "bounded" else ""
        click.echo(f"Team {number}: {goal} {value} ({team.status}{bound})")
        print_rows([_person(row, team) for row in rows if row["team"] == number])
        if team.uncovered:
            print_rows([{"not covered": team.uncovered}])
        click.echo()
    if any(team.inferred for team in result.teams):
        click.echo("* inferred from past teams, not declared\n")
    values = (item for team in result.teams for item in team.objectives.items())
    names = dict.fromkeys(name for name, value in values if value is not None)
    if result.objectives.keys() == {"match"}:  # Whoever asks for no objective needs few.
        names = {
            name: None for name in names if name in ("size", "match", "fit", "price", *limited)
        }
    columns = {f"team {number}": team for number, team in enumerate(result.teams, start=1)}
    print_rows(
        [
            {"objective": name} | {key: team.objectives.get(name) for key, team in columns.items()}
            for name in names
        ]
    )


def _person(row: dict[str, Any], team: "ComposedTeam") -> dict[str, Any]:
    """A row of the result's table as it is printed, with a mark on each inferred skill."""
    person = row["expert"]
    shown: dict[str, Any] = {name: row[name] for name in ("expert", "name", "role") if name in row}
    if "free" in row:
        shown["free"] = None if row["free"] is None else f"{row['free']:.0%}"
    shown["covers"] = team.marked_skills(person, team.covers)
    if "also_knows" in row:
        shown["also knows"] = team.marked_skills(person, team.backups)
    if team.newcomers:
        shown[""] = "newcomer" if row["newcomer"] else ""
    return shown


def _print_front(result: "Formation") -> None:
    print_rows(
        [
            {"team": number}
            | {name: team.objectives[name] for name in result.objectives}
            | {"members": team.members, "connectors": team.connectors}
            for number, team in enumerate(result.teams, start=1)
        ]
    )
    complete = result.teams[0].status == "optimal"
    click.echo("The front is complete." if complete else "Other trade-offs may exist.")


def _stream(composer: "Composer", rules: dict[str, Any], given: dict[str, Any]) -> None:
    settings = {name: given[name] for name in (*ONLY_FOR_STREAMS, "out", "list_separator")}
    staffed = composer.stream(given["stream"], **settings, **rules)
    if given["as_json"]:
        print_json(staffed.to_dict())
        return
    if not given["out"]:
        print_rows(staffed.rows())
        click.echo()
    print_rows(staffed.policies)
