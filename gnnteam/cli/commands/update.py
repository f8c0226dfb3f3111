"""``gnnteam update``: correct and extend the history that a run holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gnnteam.cli import options
from gnnteam.cli.commands.data.readings import print_readings
from gnnteam.cli.output import print_json, print_rows
from gnnteam.cli.signals import stopping_on_sigterm

if TYPE_CHECKING:
    import pyarrow as pa

    from gnnteam.training.updating.report import Update

ROWS_SHOWN, WIDEST_CELL = 20, 60


@click.command("update")
@options.run
@click.option(
    "--data",
    metavar="PATH",
    multiple=True,
    help="New and corrected teams, in any form that `data import` reads. It may be repeated.",
)
@options.experts
@click.option("--skill-table", type=options.INPUT_FILE, help="Experts' levels in their skills.")
@options.named(
    "--vectors",
    metavar="TYPE=FILE",
    help_text="Vectors for skills, experts, teams or locations.",
    parse=None,
    split=False,
)
@click.option("--format", metavar="NAME", help="The data's format, if it is not the run's own.")
@options.named(
    "--column",
    "columns",
    metavar="FIELD=HEADER",
    help_text="A header that has changed since the run's data was read.",
    parse=None,
    split=False,
)
@options.list_separator
@options.listed("--remove", metavar="'TEAM; TEAM'", help_text="Drop these teams.")
@options.listed(
    "--forget", metavar="'ID; ID'", help_text="Erase these experts from every file of the run."
)
@options.listed(
    "--readmit", metavar="'ID; ID'", help_text="Let data name these forgotten experts again."
)
@click.option("--undo", is_flag=True, help="Go back to the state before the last update.")
@click.option("--dry-run", is_flag=True, help="Only report what would change.")
@click.option("--train", is_flag=True, help="Also learn from the changes, from a warm start.")
@options.gpu
@options.as_json
def command(run: Path, as_json: bool, **given: Any) -> None:
    """Add, correct or remove a run's teams and experts.

    --data takes a whole export: new teams are added, known ones are corrected, and the rest are
    left. In the table of --experts, an empty cell clears an attribute.
    """
    from gnnteam.training.updating.update import update

    with stopping_on_sigterm():
        report = update(run, **given)
    if as_json:
        print_json(report.to_dict())
        return
    if given["dry_run"] and report.ledger.tables:
        print_readings(report.ledger)
    _print_counts(report)
    # What has just been erased should not turn up in a log.
    if len(report.changes) and (given["dry_run"] or not given["forget"]):
        _print_changes(report.changes)
    for note in report.notes:
        click.echo(f"Note: {note}")
    if given["dry_run"]:
        click.echo(f"This was a dry run, so {run} is as it was.")
    elif not report.written:
        click.echo(f"Nothing to change in {run}.")
    else:
        click.echo(f"Updated {run}.")


def _print_counts(report: "Update") -> None:
    counts = (
        ("teams", report.teams, report.corrected_teams, report.removed_teams, report.already_known),
        ("experts", report.experts, report.corrected_experts, report.removed_experts, None),
        ("skills", report.skills, None, report.removed_skills, None),
    )
    headers = "", "added", "corrected", "removed", "already known"
    print_rows([dict(zip(headers, row, strict=True)) for row in counts])


def _print_changes(changes: "pa.Table") -> None:
    """What was overwritten or dropped deserves a look before what was added."""
    is_added = changes["change"].to_numpy() == "added"
    first = changes.take(is_added.argsort(kind="stable")[:ROWS_SHOWN]).to_pylist()
    filled = [name for name in first[0] if any(row[name] for row in first)]
    click.echo()
    print_rows([{name: _shortened(row[name]) for name in filled} for row in map(_gist, first)])
    if len(changes) > ROWS_SHOWN:
        click.echo(f"and {len(changes) - ROWS_SHOWN:,} more, which --json lists")
    click.echo()


def _gist(row: dict[str, Any]) -> dict[str, Any]:
    """Of two lists of members or skills, the items that go and come."""
    if row["column"] not in ("members", "skills"):
        return row
    before, after = (set((row[side] or "").split("; ")) - {""} for side in ("before", "after"))
    gone, come = sorted(before - after), sorted(after - before)
    return row | {
        "before": "; ".join(f"-{item}" for item in gone),
        "after": "; ".join(f"+{item}" for item in come),
    }


def _shortened(text: str | None) -> str | None:
    return f"{text[: WIDEST_CELL - 3]}..." if text and len(text) > WIDEST_CELL else text
