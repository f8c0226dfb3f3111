"""Past teams' words, and the skills that words imply."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts, incidence, row_indexes
from gnnteam.data.teams import Teams, joined_texts
from gnnteam.data.text.weighting import heaviest, only, scale_rows, with_values
from gnnteam.data.text.words import WordIndex
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.memory import release_memory

PAIR_WEIGHT = 0.5
# A text keeps the most terms while that leaves all texts together below the total.
FEWEST_TERMS, MOST_TERMS, TOTAL_TERMS = 16, 48, 2**24
SKILLS_PER_WORD = 8
# A team without skills gets those that its words imply at least this share as well as the best.
IMPLIED_FROM = 0.6

_indexes: dict[int, WordIndex] = {}
_indexing = Lock()


def has_text(texts: pa.Array | None) -> np.ndarray | bool:
    return texts is not None and pc.binary_length(texts).fill_null(0).to_numpy() > 0


@dataclass(frozen=True)
class TeamWords:
    """The words of all teams of ``source``, or of its ``teams``. They are read when needed."""

    source: Teams
    teams: np.ndarray | None = None

    @cached_property
    def rows(self) -> csr_array:
        """Team x term."""
        return self.index.rows if self.teams is None else self.index.rows[self.teams]

    def texts_of(self, rows: np.ndarray) -> pa.Array:
        return joined_texts(
            self.source.columns.take(rows if self.teams is None else self.teams[rows])
        )

    def encode(self, texts: pa.Array) -> csr_array:
        """Text x term, of the terms that these teams have."""
        return self.index.encode(texts, self._known)

    @cached_property
    def _known(self) -> np.ndarray:
        return column_counts(self.rows) > 0

    @cached_property
    def index(self) -> WordIndex:
        """Reading the texts takes seconds, so the latest index lives as long as their table."""
        table = self.source.columns
        with _indexing:
            if id(table) not in _indexes:
                most = int(np.clip(TOTAL_TERMS // len(table), FEWEST_TERMS, MOST_TERMS))
                _indexes.clear()
                _indexes[id(table)] = WordIndex(self.source.texts, PAIR_WEIGHT, most)
                release_memory(len(table))
                weakref.finalize(table, _indexes.pop, id(table), None)
            return _indexes[id(table)]


def with_implied_skills(skills: csr_array, words: TeamWords) -> csr_array:
    """Team x skill, where a team without skills has those of the teams that use its words."""
    lengths = np.diff(skills.indptr)
    if lengths.all() or not lengths.any():
        return skills
    untagged, tagged = np.flatnonzero(lengths == 0), np.flatnonzero(lengths)
    teams_of_word = csr_array(words.rows[tagged].T)
    # Each word's share of teams with each skill, shrunk for a word that few teams use.
    implied = scale_rows(teams_of_word @ skills[tagged], 1 / (teams_of_word.sum(axis=1) + 0.2))
    scores = words.rows[untagged] @ heaviest(implied, SKILLS_PER_WORD)
    scores = heaviest(scores, int(np.median(lengths[tagged])))
    best = scores.max(axis=1).toarray().ravel()
    kept = only(scores, scores.data >= IMPLIED_FROM * best[row_indexes(scores)])
    return skills + incidence(untagged[row_indexes(kept)], kept.indices, skills.shape)


class SkillNames:
    """Finds the skills that a text names in full."""

    def __init__(self, skills: Vocabulary) -> None:
        self._index = WordIndex(pa.array(skills.ids, pa.string()), pair_weight=1)
        self._shares = csr_array(self._index.rows.power(2).T)

    def find(self, texts: Sequence[str] | pa.Array) -> csr_array:
        """Text x skill."""
        terms = self._index.encode(texts)
        named = with_values(terms, np.ones(terms.nnz)) @ self._shares
        return only(named, named.data > 0.999).sorted_indices()
