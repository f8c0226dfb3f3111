"""The values of the context columns, such as clients and venues, as nodes beside the teams."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from gnnteam.data.incidence import translate
from gnnteam.data.labels import label_matrix
from gnnteam.data.teams import Teams


class ContextValues:
    """The values of all columns share one numbering, column after column.

    Attributes:
        of_teams: team x value.
        columns: the position in ``names`` of each value's column.
    """

    def __init__(self, teams: Teams, names: Sequence[str]) -> None:
        labelled = {name: teams.labels(name) for name in names}
        self._vocabularies = {name: values for name, (values, _) in labelled.items()}
        self.of_teams = _side_by_side([matrix for _, matrix in labelled.values()], len(teams))
        self.columns = np.arange(len(names)).repeat([len(v) for v in self._vocabularies.values()])

    def number(self, given: Mapping[str, pa.Array], count: int) -> csr_array:
        """Requests x value. Unknown values and columns are left out."""
        parts = []
        for name, known in self._vocabularies.items():
            if name in given:
                values, matrix = label_matrix(given[name])
                parts.append(translate(matrix, values, known))
            else:
                parts.append(csr_array((count, len(known)), dtype=np.float32))
        return _side_by_side(parts, count)


def _side_by_side(parts: list[csr_array], count: int) -> csr_array:
    if len(parts) > 1:
        return hstack(parts, format="csr")
    return parts[0] if parts else csr_array((count, 0), dtype=np.float32)
