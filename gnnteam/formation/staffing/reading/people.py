"""Finds experts by what a planner's file calls them: an id or a name."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables import Table
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, did_you_mean
from gnnteam.formation.pool import Pool

NOBODY = -1
_NAMESAKES_LISTED = 5


class Directory:
    """Looks up a pool's experts by exact id, or else by an id or name that fits just one."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def find(self, text: str) -> int:
        """The expert's index in the pool.

        Raises:
            DataError: nobody has this id or name, or several have.
        """
        ids = self._pool.experts.ids
        if (exact := int(self._pool.experts.find([text])[0])) >= 0:
            return exact
        found = self._by_id.get(_id_key(text)) or self._by_name.get(_name_key(text), [])
        if len(found) == 1:
            return found[0]
        if found:
            listed = " or ".join(repr(ids[expert]) for expert in found[:_NAMESAKES_LISTED])
            raise DataError(f"{text!r} may be {listed}; give the id")
        hint = did_you_mean(text, [*ids, *filter(None, self._names)])
        raise DataError(
            f"nobody has the id or name {text!r}{hint}; correct it, or add them to the experts"
        )

    def find_listed(self, text: str, separator: str | None = None) -> tuple[str, ...]:
        """The ids of those in a list. Commas separate too, unless they are in somebody's name."""
        experts: list[int] = []
        for part in text.split(separator) if separator else re.split(r"[;\n|]", text):
            pieces = [part] if separator or "," not in part or self.knows(part) else part.split(",")
            experts += map(self.find, filter(None, map(str.strip, pieces)))
        return tuple(self._pool.experts.names(dict.fromkeys(experts)))

    def find_column(self, table: Table, column: str) -> np.ndarray:
        """The expert in each row, or ``NOBODY`` for an empty cell. An error names the row."""
        encoded = table[column].combine_chunks().dictionary_encode()
        experts = []
        for text in encoded.dictionary.to_pylist():
            try:
                experts.append(self.find(text))
            except DataError as error:
                table.fail(pc.index(table[column], text).as_py(), str(error))
        return np.array([*experts, NOBODY])[encoded.indices.fill_null(-1).to_numpy()]

    def knows(self, text: str) -> bool:
        """Whether anybody has this id or name."""
        return _id_key(text) in self._by_id or _name_key(text) in self._by_name

    @cached_property
    def _names(self) -> list[str | None]:
        pool = self._pool
        return pool.attributes["name"].cast(pa.string()).to_pylist() if pool.has("name") else []

    @cached_property
    def _by_id(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for expert, id_ in enumerate(self._pool.experts.ids):
            found[_id_key(id_)].append(expert)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        """Where there are no names, the ids are often names."""
        found = defaultdict(list)
        for expert, name in enumerate(self._names or self._pool.experts.ids):
            if name:
                found[_name_key(name)].append(expert)
        return found


def _id_key(id_: str) -> str:
    """A spreadsheet drops the zeros of ``007``, and pandas may write it as ``7.0``."""
    return re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", FoldedVocabulary.key(id_))


def _name_key(name: str) -> str:
    """What ``Ng, Ann`` and ``ann ng`` have in common."""
    surname, _, given = name.partition(",")
    return FoldedVocabulary.key(f"{given} {surname}")
