"""Finding skills by their names in a description."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.text.words import WordIndex
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.models.evidence.texts import PAIR_WEIGHT

WORD = re.compile(r"\b[^\W\d]{3,}\b")


class NameSearch:
    """The names of some skills, which are indexed at their first use.

    Args:
        uses: the past teams with each skill. Of equal matches, the commoner skill comes first.
    """

    def __init__(self, skills: FoldedVocabulary, uses: np.ndarray) -> None:
        self._skills, self._uses = skills, uses

    @cached_property
    def keys(self) -> pa.Array:
        """The names, in lower case and with spaces for underscores."""
        return pa.array([FoldedVocabulary.key(name) for name in self._skills.ids], pa.string())

    @cached_property
    def commonest_first(self) -> np.ndarray:
        """All rows of skills."""
        return np.argsort(-self._uses, kind="stable")

    def is_code(self, row: int) -> bool:
        """Whether a name has no word, as ``H01M10/44`` has none."""
        return not WORD.search(FoldedVocabulary.key(self._skills.ids[row]))

    def shares(self, texts: list[str]) -> csr_array:
        """Text x skill: the share of the name's TF-IDF weight that the text holds."""
        terms = self._index.encode(texts)
        terms.data[:] = 1
        return terms @ self._shares_by_term

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.keys, PAIR_WEIGHT)

    @cached_property
    def _shares_by_term(self) -> csr_array:
        return csr_array(self._index.rows.power(2).T)
