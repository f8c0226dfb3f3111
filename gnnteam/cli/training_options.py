"""Options that stand for the top-level settings of a config. One left out is None."""

from collections.abc import Callable
from typing import Any

import click

from gnnteam.cli import options
from gnnteam.models.registry import DEFAULT_MODEL, MODELS

model_option = click.option(
    "--model",
    metavar="NAME",
    help=f"{', '.join(MODELS)}, an installed one, or module:Class.  [default: {DEFAULT_MODEL}]",
)
_VECTORS = options.as_mapping(
    "TYPE=FILE", "Vectors of skills, experts, teams or locations, as features.", None, split=False
)
_CONTEXT = options.as_list("COLUMN;...", "Columns that a requester knows, such as the client.")


def _none_if_left_out(settings: dict[str, Any]) -> dict[str, Any]:
    """For an option that may be repeated, and would otherwise be empty."""

    def read(context: click.Context, option: Any, texts: tuple[str, ...]) -> Any:
        return settings["callback"](context, option, texts) if texts else None

    return settings | {"callback": read}


_DATA_OPTIONS = (
    click.option(
        "--data",
        metavar="PATH|NAME",
        help="A file, a folder, a run, synthetic or patents (default).",
    ),
    options.experts,
    click.option("--skill-table", type=options.INPUT_FILE, help="Experts' levels in their skills."),
    options.list_separator,
    click.option("--vectors", **_none_if_left_out(_VECTORS)),
    click.option("--context", **_none_if_left_out(_CONTEXT)),
    click.option("--split", help="auto (default), published, random, temporal[:YEAR] or none."),
    click.option("--fold", type=int, help="Train on this fold of the published split only."),
    click.option("--seed", type=int, help="Seed of the split and of training.  [default: 0]"),
    options.gpu,
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The data, how it is split, and the device."""
    for option in reversed(_DATA_OPTIONS):
        command = option(command)
    return command
