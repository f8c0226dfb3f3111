"""Near matches in a large vocabulary, in milliseconds."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import did_you_mean

SHORTLIST = 100
_BUCKETS = 128


def suggest(word: str, vocabulary: Vocabulary) -> str:
    """``did_you_mean``, quickly among any number of ids."""
    return did_you_mean(word, shortlist(word, vocabulary))


def shortlist(word: str, vocabulary: Vocabulary) -> Sequence[str]:
    """The ids that have most letters in common with ``word``."""
    if len(vocabulary) <= SHORTLIST:
        return vocabulary.ids
    counts, lengths = _letter_counts(vocabulary)
    letters, own = np.unique(_letters(word.casefold()), return_counts=True)
    shared = np.minimum(counts[letters], own.clip(max=255).astype(np.uint8)[:, None]).sum(axis=0)
    likeliest = np.argpartition(shared / (lengths + len(word)), -SHORTLIST)[-SHORTLIST:]
    return vocabulary.names(likeliest)


@lru_cache(4)
def _letter_counts(vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """``[letters, ids]``, and the length of each id."""
    folded = [id_.casefold() for id_ in vocabulary.ids]
    lengths = np.array([len(id_) for id_ in folded])
    counts = np.zeros((_BUCKETS, len(folded)), np.uint8)
    owners = np.repeat(np.arange(len(folded)), lengths)
    np.add.at(counts, (_letters("".join(folded)), owners), np.uint8(1))
    return counts, lengths


def _letters(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) % _BUCKETS
