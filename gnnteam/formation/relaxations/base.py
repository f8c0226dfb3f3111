"""What the ways to loosen a rule have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gnnteam.formation.problem import Problem
from gnnteam.formation.remedies import Remedy
from gnnteam.formation.request import Request

Solve = Callable[[Request], Problem | None]
"""Searches for a team for another request on the same data. None if it finds none."""

SINGLES_TRIED = 4
MOST_NAMED = 5


class Step(NamedTuple):
    """A remedy that has yet to be tried, and the request that it leads to."""

    remedy: Remedy
    request: Request


class Rule(ABC):
    """One rule of a request."""

    @abstractmethod
    def lifted(self, request: Request) -> Step:
        """The request without this rule."""

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """Smaller changes to try, the smallest first.

        ``solved`` has a team. It lacks this rule, and perhaps others.
        """
        return iter(())


def less(items: Sequence[Any], removed: Sequence[Any]) -> tuple[Any, ...]:
    """``items`` without those ``removed``."""
    return tuple(item for item in items if item not in removed)


def quoted(names: Sequence[str]) -> str:
    """Such as ``'a', 'b' and 'c'``, with a count in place of a long tail."""
    *first, last = map(repr, names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        first, last = [*first, last], f"{len(names) - MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last
