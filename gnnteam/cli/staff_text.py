"""A staffing plan as text."""

from typing import TYPE_CHECKING, Any

import click

from gnnteam.cli.output import print_rows, printable

if TYPE_CHECKING:
    from gnnteam.formation.staffing import Change
    from gnnteam.formation.staffing.output.result import StaffingPlan

# Beyond this, a plan that is also in a file would only push its summary off the screen.
MOST_SEATS_SHOWN = 100
MOST_EMPTY_SHOWN = 10
MOST_PROJECTS_NAMED = 5


def print_plan(plan: "StaffingPlan", *, only_changes: bool, is_written: bool) -> None:
    """The teams or the changes, the empty seats, the scarce skills and a summary."""
    if not only_changes and not (is_written and len(plan.assignments) > MOST_SEATS_SHOWN):
        _print_teams(plan)
    # Beside the whole plan, additions are no news, but a booking that could not be kept is.
    changes = [each for each in plan.changes or () if only_changes or each.kind != "added"]
    if changes or only_changes:
        _print_changes(plan, changes)
    _print_empty_seats(plan)
    if not only_changes:
        _print_sole_holders(plan)
    summary = plan.summary
    click.echo(
        f"Filled {summary['filled']:,} of {summary['seats']:,} seats, and {summary['complete']:,} "
        f"of {summary['projects']:,} teams. {plan.quality}"
    )


def _print_teams(plan: "StaffingPlan") -> None:
    projects, rows = {project["id"]: project for project in plan.projects}, []
    for seat in plan.seats:
        project = projects.pop(seat["project"], None)  # It heads its first seat alone.
        rows.append(
            {
                "project": project and project["id"],
                "dates": project and f"{project['start']} to {project['end']}",
                "cost": project
                and project["cost"]
                and f"{project['cost']:,.2f}".removesuffix(".00"),
                "role": seat["role"],
                "expert": seat["expert"] or "(empty)",
                "name": seat["name"],
                "time": None if seat["allocation"] == 1 else f"{seat['allocation']:.0%}",
                "covers": [s + "*" * (s in seat["inferred"]) for s in seat["covers"]],
            }
        )
    _print_filled_columns(rows)
    if any(seat["inferred"] for seat in plan.seats):
        click.echo("* inferred from past teams, not declared")
    click.echo()


def _print_changes(plan: "StaffingPlan", changes: list["Change"]) -> None:
    _print_filled_columns(
        [
            {
                "project": change.project,
                "role": change.role,
                "change": change.kind,
                "before": _person(plan, change.before),
                "now": _now(plan, change),
                "why": change.reason,
            }
            for change in changes
        ]
    )
    click.echo("" if changes else "Nothing changes.\n")


def _print_empty_seats(plan: "StaffingPlan") -> None:
    from gnnteam.formation.staffing.output.empty_seats import empty_seat_groups, shortages

    groups = empty_seat_groups(plan)
    for each in groups[:MOST_EMPTY_SHOWN]:
        click.echo(printable(f"{each.project}, {each.seats} empty: {each.reason}"))
        for number, remedy in enumerate(each.remedies):
            click.echo(printable(f"  {'or:    ' if number else 'remedy:'} {remedy}"))
        click.echo()
    if len(groups) > MOST_EMPTY_SHOWN:
        click.echo("--page and --json explain the other empty seats too. In all:")
        print_rows(shortages(plan))
        click.echo()


def _print_sole_holders(plan: "StaffingPlan") -> None:
    rows = [
        {
            "skill": each.skill + (f" at level {each.level:g}" if each.level else ""),
            "only held by": _person(plan, each.expert),
            "needed for": [
                *each.projects[:MOST_PROJECTS_NAMED],
                *["..."] * (len(each.projects) > MOST_PROJECTS_NAMED),
            ],
        }
        for each in plan.sole_holders
        if each.projects
    ]
    if rows:
        print_rows(rows)
        click.echo()


def _now(plan: "StaffingPlan", change: "Change") -> str | None:
    if change.kind == "rescheduled":
        return f"{change.start} to {change.end} at {change.allocation:.0%}"
    return _person(plan, change.after)


def _person(plan: "StaffingPlan", id_: str | None) -> str | None:
    return f"{plan.names[id_]} ({id_})" if id_ in plan.names else id_


def _print_filled_columns(rows: list[dict[str, Any]]) -> None:
    filled = {name for row in rows for name, value in row.items() if value}
    print_rows([{name: value for name, value in row.items() if name in filled} for row in rows])
