"""Comparing descriptions with past teams, profiles and skills by meaning, with a text model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from gnnteam.data.datasets.patents import cache_folder
from gnnteam.data.teams import Teams
from gnnteam.data.text.vectors import TextModel, prune_cache
from gnnteam.data.text.weighting import heaviest
from gnnteam.errors import DataError
from gnnteam.models.requests import Related

# A text opens with its subject. Reading on costs more time, and gained nothing on validation.
OPENING_CHARACTERS = 500
# Unrelated texts are still a little alike, and some team is always the nearest.
# A name is a word or two, and so more often alike by chance.
UNRELATED_BELOW, UNRELATED_NAME_BELOW = 0.2, 0.35
MOST_RELATED = 32
COSINES_AT_ONCE = 2**24


class _Corpus(NamedTuple):
    """Of ``size`` texts, the ``rows`` of those that have words, last first, and their vectors."""

    size: int
    rows: np.ndarray
    vectors: np.ndarray

    def nearest(self, asked: np.ndarray, least: float = UNRELATED_BELOW) -> csr_array:
        """Asked x text: the highest cosines. Of equal texts, the later ones are kept."""
        if not (len(self.rows) and asked.any()):
            return csr_array((len(asked), self.size), dtype=np.float32)
        blocks, step = [], max(1, COSINES_AT_ONCE // len(self.rows))
        for start in range(0, len(asked), step):
            cosines = (asked[start : start + step] @ self.vectors.T).clip(max=1)
            blocks.append(heaviest(csr_array(cosines * (cosines >= least)), MOST_RELATED))
        best = vstack(blocks, format="csr")
        entries = best.data, self.rows[best.indices], best.indptr
        return csr_array(entries, (len(asked), self.size)).sorted_indices()


class Meanings:
    """Vectors of teams' texts, experts' profiles and skills' names. They are cached on disk.

    Args:
        model: a sentence-transformers model.
        names: null for a name that is a code.
    """

    def __init__(self, model: str, teams: Teams, names: pa.Array) -> None:
        self._model, self._texts = TextModel(model), (teams.texts, teams.profiles, names)

    def compare(self, texts: Sequence[str]) -> tuple[Related, csr_array]:
        """The teams and profiles nearest to each text, and text x skill for the nearest names."""
        teams, profiles, names = self._corpora
        asked = self._model.embed([text[:OPENING_CHARACTERS] for text in texts])
        related = Related(teams.nearest(asked), profiles.nearest(asked))
        return related, names.nearest(asked, UNRELATED_NAME_BELOW)

    @cached_property
    def _corpora(self) -> list[_Corpus]:
        rows = [np.flatnonzero(pc.binary_length(each).fill_null(0))[::-1] for each in self._texts]
        written = pa.concat_arrays([t.take(r) for t, r in zip(self._texts, rows, strict=True)])
        if not len(written):
            raise DataError("the skills are codes and no team has a title: no text to compare with")
        vectors = self._model.embed(_openings(written), vector_cache())
        parts = np.split(vectors, np.cumsum([len(each) for each in rows])[:-1])
        return list(map(_Corpus, map(len, self._texts), rows, parts))


def vector_cache() -> Path:
    return cache_folder() / "texts"


def keep_only_vectors_of(teams: Teams) -> None:
    """Drop all other cached vectors, since nothing tells which were once of these teams."""
    if vector_cache().exists():
        prune_cache(vector_cache(), _openings(pa.concat_arrays([teams.texts, teams.profiles])))


def _openings(texts: pa.Array) -> list[str]:
    return pc.utf8_slice_codeunits(texts, 0, OPENING_CHARACTERS).to_pylist()
