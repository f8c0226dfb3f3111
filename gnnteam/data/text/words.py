"""A TF-IDF index of many texts, built by Arrow and NumPy with no Python for each text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack, vstack

from gnnteam.data.incidence import column_counts
from gnnteam.data.text import function_words
from gnnteam.data.text.weighting import heaviest, unit_rows

_STOP_WORDS = pa.array(["", *function_words.ENGLISH.split()])
# Texts are taken to be in a language if its function words are this share of their words,
# and so many distinct ones that they are no acronyms.
LANGUAGE_FROM, FUNCTION_WORDS_SEEN = 0.05, 4
# English endings, so that "batteries" meets "battery", and "charges" meets "charging".
# They avoid Unicode's class of letters, which takes milliseconds to compile at every call.
_ENDINGS = (
    (r"(..)ies$", r"\1y"),
    (r"(..[^sui])s$", r"\1"),
    (r"([^\d+#]{4})(ing|ed|ion)$", r"\1"),
    (r"([^\d+#]{3})e$", r"\1"),
)
PAIRED_WORDS = 24
# A term of more texts than both of these says little, and is the slowest to search for.
COMMON_FROM, COMMON_SHARE = 1000, 0.04
# Among millions of texts, pairs that occur once would fill the index and crowd out their words.
MOST_SINGLE_PAIRS = 2**22
TEXTS_AT_ONCE = 2**17

# Where each text's usable words start, the number of each word, and the distinct words.
Words = tuple[np.ndarray, np.ndarray, pa.Array]


class WordIndex:
    """The terms of a text are its words, without endings, and its pairs of adjacent words.

    Args:
        pair_weight: what a pair weighs beside a word that is as rare.
        most_terms: for long texts. A text keeps only about so many of its weightiest terms. A
            repeated term weighs more, a very common one nothing, and only the first
            ``PAIRED_WORDS`` words form pairs.

    Attributes:
        rows: text x term, each row of length 1, or 0 if the text has no usable word.
    """

    def __init__(self, texts: pa.Array, pair_weight: float, most_terms: int | None = None) -> None:
        self._most_terms = most_terms
        offsets, spelling, self._spellings = split_words(texts)
        stemmed = pc.dictionary_encode(stems_of(self._spellings))
        self._uses, self._stem_of_spelling = np.bincount(spelling), stemmed.indices.to_numpy()
        self._stems = {stem: n for n, stem in enumerate(stemmed.dictionary.to_pylist())}
        stems = self._stem_of_spelling[spelling]
        bounds = (offsets[start : start + TEXTS_AT_ONCE + 1] for start in _part_starts(len(texts)))
        parts = [(each - each[0], stems[each[0] : each[-1]]) for each in bounds]
        self._pair_codes = _distinct(np.concatenate([self._pairs(*part)[1] for part in parts]))
        counts = list(starmap(self._counts, parts))
        texts_with = sum(map(column_counts, counts))
        self._weights = np.log((1 + len(texts)) / texts_with).astype(np.float32)
        self._weights[len(self._stems) :] *= pair_weight
        if most_terms:
            self._weights[texts_with > max(COMMON_FROM, COMMON_SHARE * len(texts))] = 0
        self._weights[self._function_terms()] = 0
        self.rows = vstack([self._weighed(counts.pop(0)) for _ in parts], format="csr")

    def encode(self, texts: Sequence[str] | pa.Array, known: np.ndarray | None = None) -> csr_array:
        """Rows like ``rows`` for other texts, of the indexed terms that ``known`` marks."""
        offsets, spelling, spellings = split_words(pa.array(texts, pa.string()))
        numbers = [self._stems.get(stem, -1) for stem in stems_of(spellings).to_pylist()]
        return self._weighed(self._counts(offsets, np.array(numbers, np.int32)[spelling]), known)

    def known_shares(self, texts: pa.Array) -> np.ndarray:
        """For each text, the share of its usable words that the indexed texts have."""
        offsets, spelling, spellings = split_words(texts)
        is_known = np.array([stem in self._stems for stem in stems_of(spellings).to_pylist()], bool)
        known = np.diff(np.concatenate([[0], is_known[spelling].cumsum()])[offsets])
        return known / np.diff(offsets).clip(min=1)

    def respell(self, texts: Sequence[str]) -> list[list[str]]:
        """For each text, the indexed spellings of the words that only it has with their ending."""
        offsets, spelling, spellings = split_words(pa.array(texts, pa.string()))
        numbers = [self._stems.get(stem, -1) for stem in stems_of(spellings).to_pylist()]
        stems = np.array(numbers, np.int32)
        indexed = self._spellings.filter(pc.is_in(self._spellings, spellings))
        stems[pc.is_in(spellings, indexed).to_numpy(False)] = -1
        of_texts = np.split(stems[spelling], offsets[1:-1])
        return [self.spell(each[each >= 0]) for each in of_texts]

    def keywords(self, texts: np.ndarray, count: int) -> list[str]:
        """The words that weigh most in some of the texts, each in its commonest spelling."""
        rows = self.rows[texts]
        is_word = rows.indices < len(self._stems)
        stems, inverse = np.unique(rows.indices[is_word], return_inverse=True)
        best = np.argsort(-np.bincount(inverse, rows.data[is_word]), kind="stable")[:count]
        return self.spell(stems[best])

    def spell(self, terms: np.ndarray) -> list[str]:
        """The words among ``terms``, each in its commonest spelling. Pairs are left out."""
        words = terms[terms < len(self._stems)]
        return self._spellings.take(self._commonest_spellings[words]).to_pylist()

    @property
    def spellings(self) -> dict[str, str]:
        """The commonest spelling of each stem."""
        return dict(zip(self._stems, self.spell(np.arange(len(self._stems))), strict=True))

    def _function_terms(self) -> np.ndarray:
        """Marks the function words of the texts' languages, and the pairs that hold one."""
        is_muted = np.zeros(len(self._stems), bool)
        for words in function_words.OTHER_LANGUAGES.values():
            listed = pc.is_in(self._spellings, pa.array(words.split())).to_numpy(False)
            uses = self._uses[listed]
            if len(uses) >= FUNCTION_WORDS_SEEN and uses.sum() > LANGUAGE_FROM * self._uses.sum():
                is_muted[self._stem_of_spelling[listed]] = True
        firsts, seconds = np.divmod(self._pair_codes, 2**32)
        return np.concatenate([is_muted, is_muted[firsts] | is_muted[seconds]])

    @cached_property
    def _commonest_spellings(self) -> np.ndarray:
        order = np.argsort(-self._uses, kind="stable")
        return order[np.unique(self._stem_of_spelling[order], return_index=True)[1]]

    def _pairs(self, offsets: np.ndarray, stems: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each text's pairs start, and a code for each pair."""
        lengths = (np.diff(offsets) - 1).clip(0, PAIRED_WORDS - 1 if self._most_terms else None)
        starts = np.concatenate([[0], lengths.cumsum()])
        firsts = np.arange(starts[-1]) + np.repeat(offsets[:-1] - starts[:-1], lengths)
        return starts, (stems[firsts].astype(np.int64) << 32) + stems[firsts + 1]

    def _counts(self, offsets: np.ndarray, stems: np.ndarray) -> csr_array:
        """Text x term: how often each indexed one occurs."""
        pair_offsets, codes = self._pairs(offsets, stems)
        pairs = count_terms(pair_offsets, _places(codes, self._pair_codes), len(self._pair_codes))
        return hstack([count_terms(offsets, stems, len(self._stems)), pairs], format="csr")

    def _weighed(self, counts: csr_array, known: np.ndarray | None = None) -> csr_array:
        emphasis = 1 + np.log(counts.data) if self._most_terms else 1
        counts.data = self._weights[counts.indices] * emphasis
        if known is not None:
            counts.data *= known[counts.indices]
        counts.eliminate_zeros()
        return unit_rows(heaviest(counts, self._most_terms) if self._most_terms else counts)


def plain_letters(texts: pa.Array) -> pa.Array:
    """In lower case and without accents."""
    decomposed = pc.utf8_lower(pc.utf8_normalize(texts.fill_null(""), "NFKD"))
    return pc.replace_substring_regex(decomposed, r"[\x{300}-\x{36f}]", "")


def split_words(texts: pa.Array, length: int | None = None) -> Words:
    """Of each text, or of its first ``length`` characters."""
    slices = (texts[start : start + TEXTS_AT_ONCE] for start in _part_starts(len(texts)))
    if length is not None:
        slices = (pc.utf8_slice_codeunits(each, 0, length) for each in slices)
    parts = list(map(_split_part, slices))
    if len(parts) == 1:
        return parts[0]
    pa.default_memory_pool().release_unused()  # NumPy, which goes on from here, cannot reuse it.
    offsets, numbers, words = zip(*parts, strict=True)
    merged = pc.dictionary_encode(pa.concat_arrays(words))
    renumbered = np.split(merged.indices.to_numpy(), np.cumsum(list(map(len, words[:-1]))))
    starts = np.concatenate([[0], *map(np.diff, offsets)]).cumsum()
    return starts, np.concatenate(list(map(np.take, renumbered, numbers))), merged.dictionary


def _part_starts(count: int) -> range:
    return range(0, max(count, 1), TEXTS_AT_ONCE)


def _split_part(texts: pa.Array) -> Words:
    """Only the distinct runs of characters between spaces go through the slow steps."""
    runs = pc.ascii_split_whitespace(texts.fill_null(""))
    numbered = pc.dictionary_encode(pc.list_flatten(runs))
    plain = pc.replace_substring_regex(plain_letters(numbered.dictionary), r"['\x{2019}]s\b", "")
    separators = r"[^a-z0-9+# ]+"
    # Unicode's classes take milliseconds to compile, which a request in plain English is spared.
    if not pc.all(pc.string_is_ascii(plain), min_count=0).as_py():
        # Scripts without spaces are taken a character at a time, so that pairs stand in for words.
        unspaced, separators = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]", r"[^\pL\pN\pM+# ]+"
        plain = pc.replace_substring_regex(plain, unspaced, r" \0 ")
    lists = pc.ascii_split_whitespace(pc.replace_substring_regex(plain, separators, " "))
    usable = pc.invert(pc.is_in(pc.list_flatten(lists), _STOP_WORDS))
    words = pc.dictionary_encode(pc.list_flatten(lists).filter(usable))
    owners = pc.list_parent_indices(lists).filter(usable).to_numpy()
    starts = np.searchsorted(owners, np.arange(len(lists) + 1)).astype(np.int32)
    of_runs = pa.ListArray.from_arrays(starts, words.indices).take(numbered.indices)
    offsets = of_runs.offsets.to_numpy()[runs.offsets.to_numpy()]
    return offsets, of_runs.values.to_numpy(), words.dictionary


def stems_of(words: pa.Array) -> pa.Array:
    """Each word without its English ending."""
    for ending, replacement in _ENDINGS:
        words = pc.replace_substring_regex(words, ending, replacement)
    return words


def _distinct(codes: np.ndarray) -> np.ndarray:
    """The pairs' ``codes`` in order, each once. Of too many, only those that recur."""
    codes.sort()
    is_first = np.append(True, codes[1:] != codes[:-1])
    if is_first.sum() > MOST_SINGLE_PAIRS:
        is_first[:-1] &= ~is_first[1:]
        is_first[-1] = False
    return codes[is_first[: len(codes)]]


def _places(codes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where each code stands among the ascending ``known`` ones, or -1."""
    order = codes.argsort()  # In order, the searches stay in the cache.
    places, ordered = np.empty(len(codes), np.int32), codes[order]
    left, right = (known.searchsorted(ordered, side) for side in ("left", "right"))
    places[order] = np.where(left < right, left, -1)
    return places


def count_terms(offsets: np.ndarray, terms: np.ndarray, width: int) -> csr_array:
    """Text x term: how often each occurs. A term of -1 is left out."""
    known = terms >= 0
    starts = offsets - np.searchsorted(np.flatnonzero(~known), offsets)
    parts = np.ones(starts[-1], np.float32), terms[known], starts.astype(np.int32)
    counts = csr_array(parts, shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts
