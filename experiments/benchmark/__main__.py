"""Time every feature through each interface, on a small and a ten times larger generated input."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from experiments.benchmark.features import FEATURES
from experiments.benchmark.gaps import GROWTH, rows_of
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.interfaces import Bench
from gnnteam.cli import options
from gnnteam.cli.output import print_json, print_rows
from gnnteam.errors import did_you_mean
from gnnteam.files import write_text

NAMES = [feature.name for feature in FEATURES]
TABLE_START, TABLE_END = "<!-- benchmark -->\n", "<!-- end of benchmark -->"


@click.command(help=__doc__)
@options.listed("--only", metavar="'A; B'", help_text=f"Some of: {'; '.join(NAMES)}.")
@click.option(
    "--teams", type=click.IntRange(400), default=2000, show_default=True, help="The small input."
)
@click.option("--cpu", is_flag=True, help="Count CPU time, as on a busy machine.")
@click.option("--work", type=options.FOLDER, help="Keep the inputs here, to profile or to reuse.")
@click.option("--page", type=options.INPUT_FILE, help="Replace the table in this Markdown page.")
@options.as_json
def main(
    only: tuple[str, ...],
    teams: int,
    cpu: bool,
    work: Path | None,
    page: Path | None,
    as_json: bool,
) -> None:
    for name in set(only) - set(NAMES):
        raise click.UsageError(f"no feature {name!r}{did_you_mean(name, NAMES)}")
    if page and TABLE_START not in page.read_text(encoding="utf-8"):
        raise click.UsageError(f"{page} has no line {TABLE_START.strip()}")
    rows, failures = [], []
    with ExitStack() as held:
        home = (work or Path(held.enter_context(tempfile.TemporaryDirectory()))).resolve()
        sizes = [Inputs(home / str(size), size) for size in (teams, GROWTH * teams)]
        for inputs in sizes:
            if not inputs.folder.exists():
                inputs.write()
        bench = Bench(sizes, cpu, held)
        for feature in (each for each in FEATURES if each.name in (only or NAMES)):
            try:
                rows += (found := rows_of(feature, list(bench.timings(feature))))
                for row in found:
                    click.echo("  ".join(_cells(row).values()), err=True)
            except click.ClickException as failure:
                failure.show()
                failures.append(feature.name)
    rows.sort(key=lambda row: -row["gap"])
    print_json(rows) if as_json else print_rows([_cells(row) for row in rows])
    if failures:
        raise click.ClickException(f"these failed: {'; '.join(failures)}")
    if page:
        _replace_table(page, rows)


def _cells(row: dict[str, Any]) -> dict[str, str]:
    small, large = (f"{s:.1f} s" if s >= 1 else f"{1000 * s:.3g} ms" for s in row["seconds"])
    return {
        "Feature": row["feature"],
        "Through": row["interface"],
        "Small": small,
        "Large": large,
        "GiB": f"{row['peak_gib'][-1]:.2f}",
        "Speed": f"{row['times_faster_than_peer']:.1f}x {row['peer']}" if row["peer"] else "",
        "Gap": f"{row['gap']:.2f}",
        "To": row["gap_to"],
    }


def _replace_table(page: Path, rows: list[dict[str, Any]]) -> None:
    cells = [_cells(row) for row in rows]
    lines = cells[0], ["---"] * len(cells[0]), *(each.values() for each in cells)
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    before, rest = page.read_text(encoding="utf-8").split(TABLE_START)
    write_text(page, f"{before}{TABLE_START}{table}{rest[rest.index(TABLE_END) :]}")


if __name__ == "__main__":
    main()
