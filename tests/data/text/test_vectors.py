import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gnnteam.data.text.vectors import embed, tfidf
from gnnteam.errors import ConfigError, GnnteamError


def test_tfidf_rows_give_cosines_whatever_the_case_and_accents():
    rows = tfidf(["Naïve Bayes", "the naive bayes", "graph mining", "mining gold", ""])
    cosines = (rows @ rows.T).toarray()
    assert cosines.diagonal() == pytest.approx([1, 1, 1, 1, 0])
    assert cosines[0, 1] == pytest.approx(1)
    assert cosines[0, 2] == 0 < cosines[2, 3] < 1


@pytest.mark.parametrize("texts", [[], [""], ["the of", "?"]])
def test_tfidf_of_texts_without_words_is_zero(texts):
    rows = tfidf(texts)
    assert (rows.shape[0], rows.nnz) == (len(texts), 0)


@pytest.fixture
def encoded(monkeypatch):
    """The texts sent to a stand-in model, which counts the letters a and b."""
    seen = []

    class SentenceTransformer:
        device = SimpleNamespace(type="cuda")

        def __init__(self, name):
            if name == "missing":
                raise OSError("no such model")

        def encode(self, texts, **_):
            seen.extend(texts)
            return np.array([[text.count("a"), text.count("b")] for text in texts])

    library = SimpleNamespace(SentenceTransformer=SentenceTransformer)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cpu=None))
    return seen


def test_embeddings_are_unit_rows_in_the_order_given(encoded):
    rows = embed(["aaabbbb", " ", "b", "aaabbbb"], "model")
    assert rows == pytest.approx(np.array([[0.6, 0.8], [0, 0], [0, 1], [0.6, 0.8]]))
    assert encoded == ["b", "aaabbbb"]


def test_the_cache_encodes_a_text_once_for_each_model(encoded, tmp_path):
    first = embed(["a", "b"], "model", tmp_path)
    assert np.array_equal(embed(["b", "ab", "a"], "model", tmp_path)[[2, 0]], first)
    embed(["a"], "other", tmp_path)
    assert encoded == ["a", "b", "ab", "a"]


def test_a_damaged_cache_is_rebuilt(encoded, tmp_path):
    embed(["a"], "model", tmp_path)
    next(tmp_path.iterdir()).write_text("damaged")
    assert embed(["a"], "model", tmp_path).tolist() == [[1, 0]]
    assert encoded == ["a", "a"]


@pytest.mark.usefixtures("encoded")
def test_a_missing_model_or_library_is_explained(monkeypatch):
    with pytest.raises(ConfigError, match="cannot load the text model 'missing'"):
        embed(["a"], "missing")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(GnnteamError, match=r"pip install .sentence-transformers"):
        embed(["a"], "model")


def test_loading_draws_no_bar_without_a_terminal(monkeypatch):
    bars, shown = SimpleNamespace(enabled=True), []
    bars.is_progress_bar_enabled = lambda: bars.enabled
    bars.enable_progress_bar = lambda: setattr(bars, "enabled", True)
    bars.disable_progress_bar = lambda: setattr(bars, "enabled", False)

    def load(name):
        shown.append(bars.enabled)
        return SimpleNamespace(
            device=SimpleNamespace(type="cuda"), encode=lambda texts, **_: np.ones((len(texts), 2))
        )

    monkeypatch.setitem(sys.modules, "transformers.utils.logging", bars)
    library = SimpleNamespace(SentenceTransformer=load)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    for is_terminal in False, True:
        monkeypatch.setattr(sys.stderr, "isatty", lambda is_terminal=is_terminal: is_terminal)
        embed(["a text"], "any")
    assert (shown, bars.enabled) == ([False, True], True)
