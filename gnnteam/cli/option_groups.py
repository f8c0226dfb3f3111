"""Several options that reach a command as one argument."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]


def option_group(
    argument: str, **options: tuple[str, dict[str, Any]]
) -> Callable[[Command], Command]:
    """Each of ``options`` is a flag with click's settings for it.

    The command's ``argument`` is a dict of those that were given, under the names of ``options``.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            values = {name: given.pop(name) for name in options}
            command(
                **given, **{argument: {n: v for n, v in values.items() if v not in (None, (), {})}}
            )

        for name, (flag, settings) in reversed(options.items()):
            click.option(flag, name, **settings)(gathered)
        return gathered

    return decorate
