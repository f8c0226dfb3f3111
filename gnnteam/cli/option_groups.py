"""Several options that reach a command as one argument."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]


@dataclass(frozen=True)
class OptionGroup:
    """A decorator of commands. ``option_group`` makes one."""

    argument: str
    options: dict[str, tuple[str, dict[str, Any]]]

    def __call__(self, command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            values = {name: given.pop(name) for name in self.options}
            typed = {name: value for name, value in values.items() if value not in (None, (), {})}
            command(**given, **{self.argument: typed})

        for name, (flag, settings) in reversed(self.options.items()):
            click.option(flag, name, **settings)(gathered)
        return gathered

    def only(self, *names: str) -> "OptionGroup":
        """The same group with just some of its options."""
        return OptionGroup(self.argument, {name: self.options[name] for name in names})


def option_group(argument: str, **options: tuple[str, dict[str, Any]]) -> OptionGroup:
    """Each of ``options`` is a flag with click's settings for it.

    The command's ``argument`` is a dict of those that were given, under the names of ``options``.
    """
    return OptionGroup(argument, options)
