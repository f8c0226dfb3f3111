"""Near matches in a large vocabulary, in milliseconds."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import close_matches, did_you_mean, without_leading_zeros

SHORTLIST = 100
_BUCKETS = 128


def suggest(word: str, vocabulary: Vocabulary) -> str:
    """``did_you_mean``, quickly among any number of ids."""
    return did_you_mean(word, shortlist(word, vocabulary))


def suggest_expert(word: str, ids: Vocabulary, names: Sequence[str | None]) -> str:
    """``suggest`` among experts' ids and their ``names``, if any. A name comes with its id."""
    owners = {name: id_ for name, id_ in zip(names, ids.ids, strict=False) if name}
    owners |= {id_: id_ for id_ in ids.ids}
    close = close_matches(word, shortlist(word, Vocabulary(tuple(owners))))
    told = [repr(each) if owners[each] == each else f"{owners[each]!r} ({each})" for each in close]
    return f" (did you mean {' or '.join(told)}?)" if close else ""


def shortlist(word: str, vocabulary: Vocabulary) -> Sequence[str]:
    """The ids that have most letters in common with ``word``, and any with zeros more or fewer."""
    if len(vocabulary) <= SHORTLIST:
        return vocabulary.ids
    counts, lengths = _letter_counts(vocabulary)
    letters, own = np.unique(_letters(word.casefold()), return_counts=True)
    shared = np.minimum(counts[letters], own.clip(max=255).astype(np.uint8)[:, None]).sum(axis=0)
    likeliest = np.argpartition(shared / (lengths + len(word)), -SHORTLIST)[-SHORTLIST:]
    if not any(map(str.isdigit, word)):
        return vocabulary.names(likeliest)
    padded = _by_bare_numbers(vocabulary).get(without_leading_zeros(word.casefold()))
    return [*vocabulary.names(likeliest), *([padded] if padded else [])]


@lru_cache(4)
def _by_bare_numbers(vocabulary: Vocabulary) -> dict[str, str]:
    return {without_leading_zeros(id_.casefold()): id_ for id_ in vocabulary.ids}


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
