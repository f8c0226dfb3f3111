"""Finding names as people type them: in part, without accents, spaced otherwise or misspelt."""

from enum import StrEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from gnnteam.data.text.spelling import shortlist
from gnnteam.data.text.words import plain_letters
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import close_matches, without_leading_zeros

SHORTEST_START = 3
# Letters such as ł, ø and ß have no accent to take off. Other scripts stay as they are.
_LATIN = {letter: anyascii(chr(letter)) for letter in range(0xDF, 0x250)}


class Match(StrEnum):
    """How a name fits what was typed.

    Attributes:
        EXACT: it is that name, but for case, accents, spaces, dots, hyphens and leading zeros.
        COMPLETION: it is the only name that begins so.
        PARTIAL: it holds every typed word.
        GUESS: it is spelt much the same, or is about the same thing.
    """

    EXACT = "exact"
    COMPLETION = "completion"
    PARTIAL = "partial"
    GUESS = "guess"


class Completer:
    """Completes names. Of those that fit equally well, the ones with more ``uses`` come first."""

    def __init__(self, names: Vocabulary, uses: np.ndarray) -> None:
        self.names, self._order = names, np.argsort(-uses, kind="stable")
        self._keys = _keys(pa.array(names.ids, pa.string()).take(self._order))

    def complete(self, typed: str, count: int) -> list[tuple[int, Match]]:
        """Rows of names, the best first. There are guesses only if no name holds what was typed."""
        key, *words = _keys(pa.array([typed, *typed.split()])).to_pylist()
        holds = np.ones(len(self._keys), bool)
        for word in set(words):
            holds &= pc.match_substring(self._keys, word).to_numpy(zero_copy_only=False)
        begins = pc.starts_with(self._keys, key).to_numpy(zero_copy_only=False)
        beginning = self._order[begins].tolist()
        found = {}
        if (exact := self.exact(typed)) is not None:
            found[exact] = Match.EXACT
        elif len(beginning) == 1 and len(key) >= SHORTEST_START:
            found[beginning[0]] = Match.COMPLETION
        for row in [*beginning[:count], *self._order[holds & ~begins][:count].tolist()]:
            found.setdefault(row, Match.PARTIAL)
        return (list(found.items()) or self._guesses(key))[:count]

    def exact(self, typed: str) -> int | None:
        """The row of the name that was typed, unless there is none, or it could be several."""
        if (row := self.names.find([typed])[0]) >= 0:
            return int(row)
        [key] = _keys(pa.array([typed])).to_pylist()
        rows = self._rows_with(key)
        if not rows and any(map(str.isdigit, key)):
            rows = self._order[self._bare_keys == without_leading_zeros(key)].tolist()
        return rows[0] if key and len(rows) == 1 else None

    def _guesses(self, key: str) -> list[tuple[int, Match]]:
        near = close_matches(key, shortlist(key, self._distinct_keys))
        return [(row, Match.GUESS) for each in near for row in self._rows_with(each)]

    def _rows_with(self, key: str) -> list[int]:
        return self._order[pc.equal(self._keys, key).to_numpy(zero_copy_only=False)].tolist()

    @cached_property
    def _bare_keys(self) -> np.ndarray:
        return np.array(list(map(without_leading_zeros, self._keys.to_pylist())), object)

    @cached_property
    def _distinct_keys(self) -> Vocabulary:
        return Vocabulary(tuple(pc.unique(self._keys).to_pylist()))


def searchable(texts: pa.Array) -> pa.Array:
    """In lower case, and with Latin letters as an English keyboard has them."""
    plain = plain_letters(texts)
    special = pc.match_substring_regex(plain, r"[\x{df}-\x{24f}]")
    spelt_out = [text.translate(_LATIN) for text in plain.filter(special).to_pylist()]
    return pc.replace_with_mask(plain, special, pa.array(spelt_out, plain.type))


def _keys(names: pa.Array) -> pa.Array:
    """What the ways of typing a name have in common. ``C#`` is not ``C``, nor ``3.1`` ``31``."""
    with_numbers_kept = pc.replace_substring_regex(searchable(names), r"(\d)[.-](\d)", r"\1/\2")
    return pc.replace_substring_regex(with_numbers_kept, r"[\s_.\p{Pd}]", "")
