"""Finding the past teams that are nearest in skills, context and text together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from gnnteam.data.incidence import column_counts
from gnnteam.data.text.weighting import scale_columns, scale_rows, unit_rows
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.set_search import Searched, make_search
from gnnteam.graph.search.team_sets import TeamSets


class Fields(NamedTuple):
    """A row per team or request. Skills and context are incidences, words have length 1."""

    skills: csr_array
    context: csr_array
    words: csr_array

    def vectors(self, idfs: list[np.ndarray]) -> list[csr_array]:
        """Each field's rows at length 1, given the ``idf_of`` the past teams."""
        return [*map(unit_rows, map(scale_columns, self[:2], idfs)), self.words]


def idf_of(fields: Fields) -> list[np.ndarray]:
    """Of each skill, and of each context value; 0 for those of no team."""
    counts = map(column_counts, fields[:2])
    return [np.log1p(fields.skills.shape[0] / n.clip(min=1)) * (n > 0) for n in counts]


class JointSets(TeamSets):
    """The similarity is a weighted mean of idf cosines, over the fields that a request gives."""

    def __init__(
        self, fields: Fields, members: csr_array, weights: np.ndarray, device: torch.device
    ) -> None:
        self._idfs = idf_of(fields)
        terms = hstack(fields.vectors(self._idfs), format="csr")
        super().__init__(terms, members, weights, device)
        terms = terms[self.examples]
        self._search = make_search(terms, self.favour, device)
        self._labels = Csr.for_taking(terms[:, : sum(map(len, self._idfs))], device)
        self.device = device

    def weigh(self, fields: Fields, weights: Sequence[float]) -> Csr:
        """Requests x terms, to search with, given a weight for each field."""
        vectors = fields.vectors(self._idfs)
        given = np.array(weights, float)[:, None] * [field.sum(axis=1) > 0 for field in vectors]
        given /= given.sum(axis=0).clip(min=1e-9)
        parts = [scale_rows(field, share) for field, share in zip(vectors, given, strict=True)]
        return Csr.from_scipy(hstack(parts, format="csr"), self.device)

    def search(self, requests: Csr) -> Searched:
        return self._search(requests)

    def text_cosines(self, requests: Csr, sets: Tensor, similarities: Tensor) -> Tensor:
        """Of ``[requests, k]`` sets: what remains of their similarities without the few labels."""
        labels = self._labels.take(sets.flatten())
        weights = requests.lookup(labels.row // sets.shape[1], labels.col)
        rest = similarities - labels.row_sums(weights * labels.values).view(sets.shape)
        share = requests.row_sums((requests.values * (requests.col >= self._labels.width)) ** 2)
        return (rest / share.sqrt().clamp(min=1e-6)[:, None]).clamp(0, 1) * (share > 0)[:, None]
