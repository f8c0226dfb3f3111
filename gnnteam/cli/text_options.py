"""The options that describe a request: its text, its context and the role to fill."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from gnnteam.cli.options import split_items
from gnnteam.cli.output import print_rows

if TYPE_CHECKING:
    from gnnteam.recommend.descriptions import SkillMatch


def _context_values(_context: click.Context, _option: Any, texts: Iterable[str]) -> dict[str, Any]:
    """``client=Acme; venue=KDD; WWW`` gives one client and two venues."""
    given: dict[str, list[str]] = {}
    for text in texts:
        name = ""
        for item in split_items(text) or [text]:
            column, equals, value = item.partition("=")
            name, value = (column.strip(), value.strip()) if equals else (name, item)
            if not (name and value):
                raise click.BadParameter(f"{item!r} is not like client=Acme")
            spelled = next((each for each in given if each.casefold() == name.casefold()), name)
            given.setdefault(spelled, []).append(value)
    return given


text = click.option("--text", help="The work in plain words.")
given = click.option(
    "--given",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=_context_values,
    help="The team's context, such as client=Acme.",
)
role = click.option("--role", metavar="NAME", help="The role to fill, such as Designer.")
model = click.option(
    "--text-model",
    metavar="NAME|DIR",
    help="Match texts by their meaning too, with this sentence-transformers model.",
)


def print_matches(matches: Sequence["SkillMatch"]) -> None:
    """Show the skills that were chosen for a description, if any."""
    if not matches:
        return
    coded = any(match.keywords for match in matches)
    print_rows(
        [
            {"chosen skill": match.skill, "match": match.score}
            | ({"typical words": ", ".join(match.keywords)} if coded else {})
            for match in matches
        ]
    )
    click.echo()
