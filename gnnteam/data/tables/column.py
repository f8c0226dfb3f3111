"""What a command expects of one column."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "text",
    "labels",  # Text, into which a list is joined as "a; b".
    "list",  # Of text, without its blank items.
    "texts",  # A list whose blank items keep their places, as nulls.
    "numbers",  # Likewise.
    "integer",
    "number",  # A finite float.
    "share",  # A number, or a percentage.
    "allocation",  # A share of full time, up to 1. A bare 50 may be hours, and needs evidence.
    "hours",  # A number, or a duration such as 7:30.
    "level",  # A number, a tick, or a word such as "advanced".
    "boolean",
    "status",  # A boolean, or a status of employment such as "active" or "left".
    "year",  # Also from a date.
    "date",  # Text, in a standard form where the cell has one.
    "first day",  # An ISO date. A year or a month alone stands for its start.
    "last day",  # Likewise, for its end.
]


@dataclass(frozen=True)
class Column:
    """A column to read.

    Attributes:
        name: its name in the result. A header matches regardless of case and spacing.
        required: whether the file must have it. An optional column may also have empty cells.
        nullable: whether cells may be empty. They become nulls, or empty lists.
        unique: whether a repeated value is an error.
        aliases: other headers that mean the same, tried in order when ``name`` is absent.
        guesses: those of its headers that may mean something else, as ``Start`` may be an hour.
            A column whose first values are not of this kind is then left as it is.
        within: the least and the greatest number allowed.
        header: once it is settled, the only header to read; empty if the file has none for it.
    """

    name: str
    kind: Kind = "text"
    required: bool = True
    nullable: bool = False
    unique: bool = False
    aliases: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    within: tuple[float, float] | None = None
    header: str | None = None

    @property
    def allows_empty(self) -> bool:
        return self.nullable or not self.required
