"""The words of past teams' titles and descriptions, and of experts' profiles."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.data.text.inflections import Inflections
from gnnteam.data.text.words import WordIndex
from gnnteam.models.evidence.texts import PAIR_WEIGHT, TeamWords, has_text


class PastTexts:
    """Searches the teams' texts, in the index that a model which reads text has too."""

    def __init__(self, teams: Teams) -> None:
        self._teams = teams

    def __bool__(self) -> bool:
        return self._any

    @cached_property
    def index(self) -> WordIndex:
        """It has a row for each team."""
        return TeamWords(self._teams).index

    def encode(self, texts: Sequence[str] | pa.Array) -> csr_array:
        """Text x term, of the terms that the teams' texts have."""
        return self.index.encode(texts) if self else csr_array((len(texts), 0))

    def in_profiles(self, text: str) -> bool:
        """Whether an expert's profile has a word of this text."""
        return self._profiles is not None and self._profiles.encode([text]).nnz > 0

    def other_forms(self, texts: Sequence[str]) -> list[dict[str, list[str]]]:
        """For each text, the words that teams and profiles have only in other forms, and those."""
        return self._inflections.find(texts)

    def with_known_spellings(self, texts: Sequence[str]) -> list[str]:
        """Each text, followed by "owl" if it says "owls" and the teams only ever say "owl"."""
        if not (self and texts):
            return list(texts)
        spellings = self.index.respell(texts)
        return [" ".join([text, *words]) for text, words in zip(texts, spellings, strict=True)]

    def compare(self, terms: csr_array) -> tuple[np.ndarray, np.ndarray]:
        """For one encoded text: each team's cosine, and the share of the text that theirs holds."""
        postings, count = self._teams_by_term[terms.indices], len(self._teams)
        weights = np.repeat(terms.data, np.diff(postings.indptr))
        cosines = np.bincount(postings.indices, weights * postings.data, count)
        return cosines, np.bincount(postings.indices, weights**2, count)

    def having(self, terms: np.ndarray) -> np.ndarray:
        """Marks the teams whose text has all of these terms, and none if there are no terms."""
        return column_counts(self._teams_by_term[terms]) == max(len(terms), 1)

    def shared_words(self, text: str, teams: np.ndarray) -> list[list[str]]:
        """For each of some teams, the words that it shares with a text, the weightiest first."""
        shared = csr_array(self.index.rows[teams] * self.index.encode([text]))
        rows = (shared[[number]] for number in range(len(teams)))
        return [self.index.spell(row.indices[np.argsort(-row.data, kind="stable")]) for row in rows]

    @cached_property
    def _inflections(self) -> Inflections:
        of_profiles = self._profiles.spellings if self._profiles else {}
        return Inflections(of_profiles | (self.index.spellings if self else {}))

    @cached_property
    def _any(self) -> bool:
        return self._teams.has_texts

    @cached_property
    def _teams_by_term(self) -> csr_array:
        return csr_array(self.index.rows.T)

    @cached_property
    def _profiles(self) -> WordIndex | None:
        profiles = self._teams.profiles
        return WordIndex(profiles, PAIR_WEIGHT) if np.any(has_text(profiles)) else None
