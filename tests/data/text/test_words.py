import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from gnnteam.data.text import words
from gnnteam.data.text.spelling import suggest
from gnnteam.data.text.words import WordIndex
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import did_you_mean


def test_cosines_equal_those_from_scikit_learns_terms():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(30, size=6)) for _ in range(50)]
    present = CountVectorizer(binary=True, ngram_range=(1, 2)).fit_transform(texts).toarray()
    rows = present * np.log(51 / present.sum(axis=0))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    index = WordIndex(pa.array(texts), pair_weight=1)
    assert (index.encode(texts) @ index.rows.T).toarray() == pytest.approx(rows @ rows.T, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "row"),
    [("a battery that CHARGES", 0), ("naive", 1), ("c++", 2), ("C#", 3), ("电池", 4)],
)
def test_a_text_meets_its_own_in_other_forms(text, row):
    texts = ["Charging batteries", "Naïve_Bayes", "C++", "c#", "锂电池的充电", None, "of the"]
    index = WordIndex(pa.array(texts), pair_weight=0.5)
    assert (index.encode([text]) @ index.rows.T).nonzero()[1].tolist() == [row]


@pytest.mark.parametrize("texts", [[], [None], ["the", "?"]])
def test_texts_without_words_match_nothing(texts):
    index = WordIndex(pa.array(texts, pa.string()), pair_weight=0.5)
    assert index.encode(["the battery", ""]).nnz == 0


def test_the_shortlist_keeps_the_best_near_match():
    rng = np.random.default_rng(0)
    ids = tuple("".join(rng.choice(list("abcdefghijklmnöp"), 9)) for _ in range(1000))
    for id_ in ids[:10]:
        typo = id_[:4].upper() + id_[5:]
        best = f" (did you mean {id_!r}"
        assert suggest(typo, Vocabulary(ids)).startswith(best)
        assert did_you_mean(typo, ids).startswith(best)
    assert suggest("", Vocabulary(ids)) == ""


def test_a_long_text_keeps_its_weightiest_terms_and_encodes_as_it_was_indexed():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.zipf(1.3, size=80) % 500) for _ in range(40)]
    index = WordIndex(pa.array(["x", *texts, None])[1:], pair_weight=0.5, most_terms=10)
    assert np.diff(index.rows.indptr).tolist() == [10] * 40 + [0]
    assert index.encode([*texts, ""]).toarray() == pytest.approx(index.rows.toarray())


def random_texts(count):
    rng = np.random.default_rng(0)
    lengths = rng.integers(12, size=count)
    return pa.array([" ".join(f"w{n}" for n in rng.integers(40, size=n)) for n in lengths])


def test_reading_texts_in_parts_changes_nothing(monkeypatch):
    texts = random_texts(100)
    whole = WordIndex(texts, 0.5, most_terms=6)
    monkeypatch.setattr(words, "TEXTS_AT_ONCE", 7)
    in_parts = WordIndex(texts, 0.5, most_terms=6)
    assert whole.rows.nnz
    assert (in_parts.rows != whole.rows).nnz == (in_parts.encode(texts) != whole.rows).nnz == 0
    assert in_parts.spellings == whole.spellings


def test_of_too_many_pairs_only_those_that_recur_are_terms(monkeypatch):
    texts = random_texts(100)
    terms = CountVectorizer(ngram_range=(1, 2)).fit(texts.to_pylist())
    uses = np.asarray(terms.transform(texts.to_pylist()).sum(axis=0)).ravel()
    kept = sum(" " not in term or uses[place] > 1 for term, place in terms.vocabulary_.items())
    monkeypatch.setattr(words, "MOST_SINGLE_PAIRS", 10)
    assert WordIndex(texts, 0.5).rows.shape[1] == kept < len(uses)
