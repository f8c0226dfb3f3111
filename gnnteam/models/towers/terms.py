"""Words and context values, which describe teams and requests beside their skills."""

import zlib
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from gnnteam.data.incidence import column_counts, incidence
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import heaviest, scale_rows, shares
from gnnteam.data.text.words import (
    COMMON_FROM,
    COMMON_SHARE,
    Words,
    count_terms,
    split_words,
    stems_of,
)
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.graph.search.index_cache import shared
from gnnteam.models.evidence.context import ContextValues
from gnnteam.models.requests import Requests
from gnnteam.settings import Settings

# The key of the table in ``Weights.tensors``, and of the ``TermSettings`` in its settings.
TERMS = "terms"
# A mark in ``Weights.tensors`` for each team that joined without training, if any did.
UNLEARNED = "teams.unlearned"
MOST_WORDS = 2**17
# With a text model, a request also gets the mean inputs of the few teams nearest in meaning.
# They count for less if it has skills or context of its own.
RELATED_TEAMS = 5


class TermSettings(Settings):
    """How a model reads terms.

    Attributes:
        text_length: the characters read of a text; 0 reads none.
        rows: the length of the table.
        text_scale: the length of a text's vector before training, where that of skills is 1.
        context_scale: the same for context.
    """

    text_length: int
    context: tuple[str, ...]
    rows: int
    text_scale: float
    context_scale: float


class Terms:
    """The words of the teams' texts, followed by the values of their context columns.

    A term's vector is the weighted sum of two rows of a table, chosen by a hash. Terms therefore
    come and go with the teams while the table keeps its shape, and weights hold nobody's words.

    Attributes:
        ids: each term as an export names it: a word, or ``column=value``.
        of_teams: team x input, where the inputs are the skills and then the terms.
        table_rows: term x row of the table.
    """

    def __init__(self, teams: Teams, settings: TermSettings) -> None:
        text_length, context = settings.text_length, settings.context
        self._text_length, self._context = text_length, ContextValues(teams, context)
        words, self._words = _most_useful(*_uses(split_words(teams.texts, text_length)))
        self.num_words = len(self._words)
        self.of_teams = _side_by_side(teams.skills, words, self._context.of_teams)
        values = [
            f"{name}={FoldedVocabulary.key(value)}"
            for name in context
            for value in teams.labels(name)[0].ids
        ]
        self.ids = [*self._words.to_pylist(), *values]
        # The spellings of one stem share a vector.
        stems = pc.dictionary_encode(stems_of(self._words))
        stem_of_word = stems.indices.to_numpy()
        counts = column_counts(words)
        idf = np.log1p(len(teams) / np.bincount(stem_of_word, counts)[stem_of_word])
        usual = np.sqrt(counts @ idf**2 / words.nnz) if words.nnz else 1
        weights = np.concatenate(
            [settings.text_scale * idf / usual, np.full(len(values), settings.context_scale)]
        )
        keys = [*stems.dictionary_decode().to_pylist(), *values]
        self.table_rows = scale_rows(_hashed(keys, settings.rows), weights / np.sqrt(2))
        self._stems = np.append(stem_of_word, self.num_words + np.arange(len(values)))

    @classmethod
    def of(cls, teams: Teams, settings: TermSettings) -> Self:
        """Reading the texts takes seconds, so a network and its scorers share the result."""
        return shared(teams, settings, partial(cls, teams, settings))

    def of_requests(self, requests: Requests) -> csr_array:
        """Request x input, like ``of_teams``. Unknown words and values are left out."""
        words = csr_array((len(requests), len(self._words)), dtype=np.float32)
        if requests.texts is not None:
            found, spellings = _uses(split_words(requests.texts, self._text_length))
            numbers = pc.index_in(spellings, self._words).fill_null(-1).to_numpy()
            words = found @ incidence(
                np.arange(len(numbers)), numbers, (len(numbers), words.shape[1])
            )
        context = self._context.number(requests.context, len(requests))
        own = _side_by_side(requests.skills, words, context)
        if requests.related is None or not self._text_length:
            return own
        nearest = shares(heaviest(requests.related.teams, RELATED_TEAMS))
        parts = own.power(2).sum(axis=1).clip(min=1)  # Each has length 1.
        return own + scale_rows(nearest, parts**-2) @ self.of_teams

    def only_of(self, marked: np.ndarray) -> tuple[np.ndarray, csr_array]:
        """The inputs whose stem only ``marked`` teams have, and those inputs x all teams."""
        count = len(self.ids)
        first = self.of_teams.shape[1] - count
        stems = incidence(np.arange(count), self._stems, (count, count))
        uses = self.of_teams[:, first:] @ stems
        is_new = (marked @ uses > 0) & (~marked @ uses == 0)
        terms = np.flatnonzero(is_new[self._stems])
        return first + terms, csr_array(uses.T)[self._stems[terms]]


def _uses(split: Words) -> tuple[csr_array, pa.Array]:
    """Text x word, and the words."""
    offsets, numbers, words = split
    uses = count_terms(offsets, numbers, len(words))
    uses.data[:] = 1
    return uses, words


def _most_useful(uses: csr_array, words: pa.Array) -> tuple[csr_array, pa.Array]:
    """Without the words that are too common to say much, or too rare to find room."""
    counts = column_counts(uses)
    useful = np.flatnonzero(counts <= max(COMMON_FROM, COMMON_SHARE * uses.shape[0]))
    kept = np.sort(useful[np.argsort(-counts[useful], kind="stable")[:MOST_WORDS]])
    return uses[:, kept], words.take(kept)


def _side_by_side(*parts: csr_array) -> csr_array:
    """Each part of a row is divided by the root of its entries, so a long text drowns nothing."""
    scaled = [scale_rows(part, np.diff(part.indptr).clip(min=1) ** -0.5) for part in parts]
    return hstack(scaled, format="csr")


def _hashed(keys: list[str], rows: int) -> csr_array:
    """Key x row, with two entries for each key, which few other keys share both of."""
    hashes = np.array([zlib.crc32(key.encode()) for key in keys], np.int64)
    columns = np.stack([hashes % rows, hashes // rows % rows], axis=1).ravel()
    parts = np.ones(len(columns), np.float32), columns, np.arange(len(keys) + 1) * 2
    return csr_array(parts, shape=(len(keys), rows))
