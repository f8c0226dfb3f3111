"""One skill's teams, reduced to small independent problems."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.incidence import incidence, row_indexes


@dataclass(frozen=True, eq=False)
class Part:
    """Teams that share nobody with those of other parts.

    Attributes:
        teams: team x class, where a class is people who were on exactly the same teams.
        people: the columns of the original matrix that belong here.
        classes: the class of each of those.
    """

    teams: csr_array
    people: np.ndarray
    classes: np.ndarray

    @property
    def width(self) -> int:
        return self.teams.shape[1]

    @cached_property
    def chance(self) -> np.ndarray:
        """For each class, the share of all sets of people that have somebody of it."""
        return 1 - 0.5 ** np.bincount(self.classes)

    @cached_property
    def teams_of(self) -> csr_array:
        return self.teams.T.tocsr()


def parts_of(teams: csr_array, split: bool = True, merge: bool = True) -> Iterator[Part]:
    """The parts of a team x person matrix without empty rows or columns."""
    from scipy.sparse.csgraph import connected_components

    teams = teams[np.unique(_kinds(teams), return_index=True)[1]]
    count, size = teams.shape
    classes = _kinds(teams.T.tocsr()) if merge else np.arange(size)
    rows, columns = row_indexes(teams), teams.indices
    labels = np.zeros(count + size, int)
    if split:
        links = incidence(rows, columns + count, (count + size, count + size))
        labels = connected_components(links, directed=False)[1]
    for people, entries in zip(_groups(labels[count:]), _groups(labels[rows]), strict=True):
        kinds, own = np.unique(classes[people], return_inverse=True)
        here, local_rows = np.unique(rows[entries], return_inverse=True)
        local_columns = np.searchsorted(kinds, classes[columns[entries]])
        yield Part(incidence(local_rows, local_columns, (len(here), len(kinds))), people, own)


def _kinds(matrix: csr_array) -> np.ndarray:
    """A number for each row, shared by equal rows."""
    seen: dict[bytes, int] = {}
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
