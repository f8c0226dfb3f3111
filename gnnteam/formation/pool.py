"""The people from whom teams are composed."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.geography import LARGEST_OFFSET, utc_offset
from gnnteam.data.incidence import row_indexes
from gnnteam.data.teams import available_experts
from gnnteam.data.text.spelling import suggest_expert
from gnnteam.data.text.weighting import only
from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.roles import Roles

if TYPE_CHECKING:
    from gnnteam.formation.calendar import Booking, Calendar

LARGEST_NUMBER = 1e100
AMOUNT = 0, LARGEST_NUMBER
RANGES = {
    **dict.fromkeys(("price", "level", "load", "capacity"), AMOUNT),
    "lat": (-90, 90),
    "lon": (-180, 360),
    "timezone": (-LARGEST_OFFSET, LARGEST_OFFSET),
}
ALIASES = {
    "price": ("cost", "rate", "day_rate"),
    "location": ("place", "office"),
    "role": ("roles", "job_title"),
    "capacity": ("fte", "fte_%"),
    "lat": ("latitude",),
    "lon": ("longitude",),
}


@dataclass(frozen=True, eq=False)
class Pool:
    """Experts with their skills, attributes and ties.

    Attributes:
        levels: skill x expert. Each stored entry is a skill held, at that level.
        attributes: a row per expert, such as ``price``, ``location`` or ``available``.
        inferred: the entries of ``levels`` that nobody declared, each with a confidence to 1.
        rated: whether the levels come from the user. Otherwise they only mark who holds what.
        skills_are_topics: whether past teams often needed skills that were new to every member.
        team_counts: each expert's past teams, if the pool comes from any.
        bookings: time that is taken, which counts for a request with a period.
        read_from: the files behind this pool, which no result of it may replace.
    """

    experts: Vocabulary
    skills: FoldedVocabulary
    levels: csr_array
    attributes: pa.Table
    network: TieGraph | None = None
    inferred: csr_array | None = None
    rated: bool = False
    skills_are_topics: bool = False
    team_counts: np.ndarray | None = None
    roles: Roles | None = None
    bookings: "tuple[Booking, ...]" = ()
    read_from: frozenset[Path] = frozenset()
    _numbers: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.experts)

    def has(self, attribute: str) -> bool:
        return attribute in self.attributes.column_names

    @cached_property
    def available(self) -> np.ndarray:
        return available_experts(self.attributes)

    @cached_property
    def declared(self) -> csr_array:
        """The entries of ``levels`` that are not inferred."""
        if self.inferred is None:
            return self.levels
        return only(self.levels, ~np.isin(_cells(self.levels), _cells(self.inferred)))

    def with_skills(self, declared: csr_array, inferred: csr_array) -> Self:
        """The same pool with other holders. No entry may be in both, and inferred levels are 0."""
        parts = declared.tocoo(), inferred.tocoo()
        cells = np.append(parts[0].row, parts[1].row), np.append(parts[0].col, parts[1].col)
        values = np.append(parts[0].data, np.zeros(inferred.nnz))
        return replace(self, levels=csr_array((values, cells), declared.shape), inferred=inferred)

    def require_levels(self) -> None:
        """Refuse a minimum level where nobody has one."""
        if not self.rated:
            raise ConfigError(
                "a minimum level needs levels, and these experts have none; give a --skill-table "
                "with levels, or ask for a number of past teams with --min-skill-teams"
            )

    def require_roles(self) -> Roles:
        """The roles, for a request that cannot do without them."""
        if self.roles is None:
            raise ConfigError(
                "nobody has a role; give the experts a column 'role', or ask for a size"
            )
        return self.roles

    def free_capacity(self, start: date, end: date) -> np.ndarray:
        """The share of full time that each expert has free on every day from start to end."""
        return self._calendar.free(start, end)

    def with_numbers(self, attribute: str, values: np.ndarray) -> Self:
        """The same pool with one attribute added or replaced."""
        others = self.attributes.drop_columns([attribute] if self.has(attribute) else [])
        return replace(self, attributes=others.append_column(attribute, pa.array(values)))

    def numbers(self, attribute: str) -> np.ndarray:
        """A numeric attribute, NaN where it is unknown. Time zones are hours from UTC."""
        if attribute not in self._numbers:
            column = self._column(attribute)
            if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
                values = column.cast(pa.float64(), safe=False).to_numpy()
            else:
                values = parse_numbers(column, attribute)
            low, high = RANGES[attribute]
            for index in np.flatnonzero((values < low) | (values > high))[:1].tolist():
                raise DataError(
                    f"expert {self.experts.ids[index]!r} has the {attribute} "
                    f"{column[index].as_py()!r}; {expected(attribute)}"
                )
            self._numbers[attribute] = values
        return self._numbers[attribute]

    def having(self, attribute: str, value: str) -> np.ndarray:
        """Marks the experts with this value, whatever its case. A value none has is an error."""
        column, wanted = self._column(attribute), value.strip().casefold()
        # Reading has turned yes into true, and 1.50 into 1.5.
        if pa.types.is_boolean(column.type):
            wanted = {"yes": "true", "no": "false"}.get(wanted, wanted)
        elif pa.types.is_floating(column.type):
            with suppress(ValueError):
                wanted = _text(float(wanted.replace(",", ".")))
        texts = [_text(cell) for cell in column.to_pylist()]
        marks = np.array([text.casefold() == wanted for text in texts], bool)
        if not marks.any():
            raise DataError(f"nobody has the {attribute} {value!r}{did_you_mean(value, texts)}")
        return marks

    def find_experts(self, ids: tuple[str, ...]) -> np.ndarray:
        indexes = self.experts.find(ids)
        for unknown in np.flatnonzero(indexes < 0)[:1].tolist():
            names = self.attributes["name"].cast("string").to_pylist() if self.has("name") else []
            hint = suggest_expert(ids[unknown], self.experts, names)
            raise DataError(f"no expert has the id {ids[unknown]!r}{hint}")
        return indexes

    def holders(self, skill: int) -> tuple[np.ndarray, np.ndarray]:
        """Those who hold a skill, and their levels in it."""
        span = slice(*self.levels.indptr[skill : skill + 2])
        return self.levels.indices[span], self.levels.data[span]

    def inferred_holders(self, skill: int) -> tuple[np.ndarray, np.ndarray]:
        """Those of a skill's holders who did not declare it, and the confidence in each."""
        if self.inferred is None:
            return np.empty(0, np.int64), np.empty(0)
        span = slice(*self.inferred.indptr[skill : skill + 2])
        return self.inferred.indices[span], self.inferred.data[span]

    @cached_property
    def _calendar(self) -> "Calendar":
        from gnnteam.formation.calendar import Calendar  # That module builds on this one.

        return Calendar(self, self.bookings)

    def _column(self, attribute: str) -> pa.ChunkedArray:
        return self.attributes[self.column_name(attribute)]

    def column_name(self, attribute: str) -> str:
        """The column that an attribute means, whatever its case, also by another usual name."""
        names = self.attributes.column_names
        wanted = attribute.casefold()
        alias = wanted.replace(" ", "_")
        for key in wanted, *(name for name, others in ALIASES.items() if alias in others):
            for name in names:
                if name.casefold() == key:
                    return name
        raise DataError(f"the experts have no column {attribute!r}{did_you_mean(attribute, names)}")


def _cells(matrix: csr_array) -> np.ndarray:
    """One number for the place of each stored entry."""
    return row_indexes(matrix).astype(np.int64) * matrix.shape[1] + matrix.indices


def parse_numbers(column: pa.ChunkedArray, attribute: str) -> np.ndarray:
    texts = list(map(_text, column.to_pylist()))
    numbers = {text: _number(text, attribute) for text in set(texts)}
    return np.array([numbers[text] for text in texts])


def expected(attribute: str) -> str:
    """What a valid value of a numeric attribute looks like."""
    low, high = RANGES[attribute]
    zone = ", or a zone such as Europe/Paris" if attribute == "timezone" else ""
    return f"give a number from {low:g} to {high:g}{zone}"


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).strip()


def _number(text: str, attribute: str) -> float:
    """NaN for an empty cell, and infinity, which no range admits, for an unreadable one."""
    try:
        return (utc_offset if attribute == "timezone" else float)(text) if text else math.nan
    except (ValueError, DataError):
        return math.inf
