"""The flags for a team's rules. A command gets them as ``request``: fields of a ``Request``."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gnnteam.cli.option_groups import option_group
from gnnteam.cli.options import as_list, as_mapping, split_items
from gnnteam.errors import DataError

if TYPE_CHECKING:
    from gnnteam.data.tables.column import Kind

QUOTA = re.compile(r"([^=]+)=(.+):\s*(\d{0,9})\s*(\.\.)?\s*(\d{0,9})")


def _count(help_text: str) -> dict[str, Any]:
    return {"type": click.IntRange(0, 10**9), "metavar": "N", "help": help_text}


def _typed(kind: "Kind", metavar: str, help_text: str) -> dict[str, Any]:
    """An option that is read as a table's cell of this kind would be."""

    def read(_context: click.Context, option: click.Parameter, text: str | None) -> Any:
        if text is None:
            return None
        import pyarrow as pa  # `--help` does without these.

        from gnnteam.data.tables import Column
        from gnnteam.data.tables.reading import convert_column

        column = Column(str(option.name), kind)
        try:
            return convert_column(pa.chunked_array([[text]]), column, Path())[0].as_py()
        except DataError:
            example = "2027-03-01" if metavar == "DATE" else "0.5 or 50%"
            raise click.BadParameter(f"{text!r} is not clear; write it like {example}") from None

    return {"metavar": metavar, "callback": read, "help": help_text}


def _groups(_context: click.Context, _option: Any, texts: Iterable[str]) -> tuple[list[str], ...]:
    groups = tuple(map(split_items, texts))
    if any(len(group) < 2 for group in groups):
        raise click.BadParameter("give two or more ids, as in 'ana; bo'")
    return groups


def _quotas(_context: click.Context, _option: Any, texts: Iterable[str]) -> tuple[Any, ...]:
    return tuple(map(_quota, split_items(";".join(texts))))


def _quota(item: str) -> dict[str, Any]:
    match = QUOTA.fullmatch(item)
    if not match or not (match[3] or match[5]) or (match[5] and not match[4]):
        raise click.BadParameter(
            f"{item!r} is not like gender=f:2.. (at least), gender=f:..2, gender=f:1..3 or "
            "gender=f:2 (exactly)"
        )
    column, value, least, dots, most = match.groups()
    most = most if dots else least
    seats = {"least": int(least or 0), "most": int(most) if most else None}
    return {"attribute": column.strip(), "value": value.strip(), **seats}


def _objective(item: str) -> str:
    """``Spanning_Tree`` is ``spanning-tree=1``."""
    item = item.lower().replace("_", "-")
    return item if "=" in item else f"{item}=1"


def _limit(item: str) -> str:
    return _objective(item) if "=" in item else item


def _per_skill(item: str) -> str:
    """A value without a name holds for every skill."""
    return item if "=" in item else f"*={item}"


request_options = option_group(
    "request",
    skills=("--skills", as_list("'A; B'", "The skills that the team must cover.")),
    objectives=(
        "--objective",
        as_mapping("NAME[=WEIGHT]", "What to optimise; several are summed.", respell=_objective),
    ),
    limits=(
        "--limit",
        as_mapping("NAME=VALUE", "The worst acceptable value of an objective.", respell=_limit),
    ),
    budget=("--budget", {"type": float, "help": "The highest total price."}),
    size=("--size", _count("Exactly this many people.")),
    min_size=("--min-size", _count("At least this many.")),
    max_size=("--max-size", _count("At most this many.")),
    roles=(
        "--roles",
        as_list("'ROLE=N; ROLE=N'", "The seats to fill, such as 'Lead=1; Developer=2'."),
    ),
    start=("--start", _typed("first day", "DATE", "Only people who are free from this day.")),
    end=("--end", _typed("last day", "DATE", "The last day on which they must be free.")),
    allocation=(
        "--allocation",
        _typed(
            "allocation",
            "SHARE",
            "How much of full time must be free, as 0.5 or 50%.  [default: 1]",
        ),
    ),
    with_members=("--with", as_list("'ID; ID'", "Who must be on the team.")),
    without=("--without", as_list("'ID; ID'", "Who takes no part.")),
    replace=("--replace", {"metavar": "ID", "help": "A leaver. One person joins those of --with."}),
    apart=(
        "--apart",
        as_list("'ID; ID'", "People of whom at most one may join.") | {"callback": _groups},
    ),
    holders=(
        "--holders",
        as_mapping(
            "[SKILL=]K", "How many must hold a skill, or each skill.", int, respell=_per_skill
        ),
    ),
    min_level=(
        "--min-level",
        as_mapping("[SKILL=]LEVEL", "The level that it takes to hold it.", respell=_per_skill),
    ),
    quotas=(
        "--quota",
        as_list("COLUMN=VALUE:MIN..MAX", "Seats for a group, such as gender=f:2.. or site=Oslo:..1")
        | {"callback": _quotas},
    ),
    max_load=(
        "--max-load",
        {"type": float, "help": "Leave out people whose load has reached this."},
    ),
)
