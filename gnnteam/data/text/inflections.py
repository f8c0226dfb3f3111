"""Other forms of a word, in any language that adds endings or joins words."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise

import pyarrow as pa

from gnnteam.data.text.words import split_words, stems_of

# A shorter beginning is too often shared by chance, as in "react" and "reactor".
SHARED_LETTERS = 6
MOST_FORMS = 3


class Inflections:
    """Finds known words that begin with an unknown one, or with which it begins.

    The last letter may differ, as in "contratto" and "contratti".

    Args:
        known: a spelling for each known stem.
    """

    def __init__(self, known: Mapping[str, str]) -> None:
        self._known, self._stems = known, sorted(known)

    def find(self, texts: Sequence[str]) -> list[dict[str, list[str]]]:
        """For each text, its unknown words that have known forms, with those forms."""
        offsets, numbers, words = split_words(pa.array(texts, pa.string()))
        spellings, forms = words.to_pylist(), list(map(self._forms, stems_of(words).to_pylist()))
        return [
            {spellings[word]: forms[word] for word in numbers[start:end] if forms[word]}
            for start, end in pairwise(offsets)
        ]

    def _forms(self, stem: str) -> list[str]:
        if stem in self._known or len(stem) < SHARED_LETTERS or not stem.isalpha():
            return []
        beginning = stem[: max(SHARED_LETTERS, len(stem) - 1)]
        first = bisect_left(self._stems, beginning)
        found = [s for s in self._stems[first : first + MOST_FORMS] if s.startswith(beginning)]
        shorter = (stem[:length] for length in range(len(stem) - 2, SHARED_LETTERS - 1, -1))
        found = found or [each for each in shorter if each in self._known][:1]
        return [self._known[each] for each in found]
