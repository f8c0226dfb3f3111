"""Results on standard output, as JSON or as aligned text."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pyarrow as pa

BAR_WIDTH = 40


def print_json(content: Any) -> None:
    """Print strict JSON, in which a NaN is an error."""
    click.echo(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False))


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows under their keys, numbers to the right and text to the left."""
    if not rows:
        return
    columns = []
    for name in rows[0]:
        values = [row.get(name) for row in rows]
        cells = [name, *map(_cell, values)]
        numeric = any(isinstance(value, int | float) for value in values)
        align, width = str.rjust if numeric else str.ljust, max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    for line in zip(*columns, strict=True):
        click.echo("  ".join(line).rstrip())


def print_bars(heading: str, unit: str, counts: Mapping[Any, int]) -> None:
    """A bar chart in text, after an empty line."""
    click.echo()
    scale = BAR_WIDTH / max(counts.values())
    print_rows(
        [
            {heading: label, unit: count, "": "#" * round(scale * count)}
            for label, count in counts.items()
        ]
    )


def show_table(table: "pa.Table", out: Path | None, as_json: bool) -> None:
    """Print a table or, given ``out``, write it there and say only that."""
    from gnnteam.data.tables import write_table

    if out is None:
        (print_json if as_json else print_rows)(table.to_pylist())
        return
    write_table(table, out)
    click.echo(f"Wrote {len(table):,} rows to {out}", err=True)
    if as_json:
        print_json({"out": str(out), "rows": len(table)})


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        if abs(value) >= 1e15:  # Further digits would be noise.
            return f"{value:.6g}"
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.2f}"
    return printable("; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value))


def printable(text: str) -> str:
    """Without the control characters by which users' text could steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
