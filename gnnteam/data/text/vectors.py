"""Texts as unit-length rows, so that the product of two rows is their cosine."""

import hashlib
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from gnnteam.errors import ConfigError, import_extra
from gnnteam.files import atomic_path
from gnnteam.progress import progress, shows_bars

logger = logging.getLogger(__name__)

BATCH_SIZE, SHORT_BATCH_SIZE = 8, 64
SHORT_TEXT = 600  # Characters: a title rather than an abstract.


def tfidf(texts: Sequence[str]) -> csr_array:
    """A float32 text x word matrix. A text without a usable word gets a row of zeros."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(
        strip_accents="unicode", stop_words="english", sublinear_tf=True, dtype=np.float32
    )
    if not any(map(vectorizer.build_analyzer(), texts)):
        return csr_array((len(texts), 1), dtype=np.float32)
    return csr_array(vectorizer.fit_transform(texts))


def embed(texts: Sequence[str], model: str, cache: Path | None = None) -> np.ndarray:
    """``TextModel.embed``, for a model that is needed once."""
    return TextModel(model).embed(texts, cache)


class TextModel:
    """A sentence-transformers model, which is loaded when a text first needs it.

    Args:
        name: a folder, or a name on the Hugging Face hub, which is then downloaded.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._encoding = Lock()  # A tokenizer cannot serve two threads at once.

    def embed(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """A float32 row for each text; zeros for a blank one.

        Args:
            cache: a folder that keeps vectors, so that each text is encoded once for a model.
        """
        store = cache / f"{_digest(_identity(self.name))}.safetensors" if cache else None
        vectors = _load_vectors(store) if store and store.exists() else {}
        # Texts of like length share a batch, which saves padding.
        new = sorted(
            {text for text in texts if text.strip() and _digest(text) not in vectors},
            key=lambda text: (len(text), text),
        )
        size = SHORT_BATCH_SIZE if new and len(new[-1]) <= SHORT_TEXT else BATCH_SIZE
        for start in progress(range(0, len(new), size), "Encoding texts"):
            batch = new[start : start + size]
            with self._encoding:
                rows = self._encoder.encode(batch, batch_size=size, show_progress_bar=False)
            rows = rows.astype(np.float32)
            rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
            vectors.update(zip(map(_digest, batch), rows, strict=True))
        if new and store:
            with atomic_path(store) as draft:
                save_file(vectors, draft)
        blank = np.zeros_like(next(iter(vectors.values()), np.zeros(1, np.float32)))
        return np.array([vectors.get(_digest(t), blank) for t in texts]).reshape(-1, len(blank))

    @cached_property
    def _encoder(self) -> Any:
        return _load_encoder(self.name)


def prune_cache(cache: Path, kept: Iterable[str]) -> None:
    """Remove from a cache folder every model's vectors of all but the ``kept`` texts."""
    digests = set(map(_digest, kept))
    for store in sorted(cache.glob("*.safetensors")):
        vectors = _load_vectors(store)
        left = {digest: vector for digest, vector in vectors.items() if digest in digests}
        if not left:
            store.unlink()
        elif len(left) < len(vectors):
            with atomic_path(store) as draft:
                save_file(left, draft)


def _identity(model: str) -> str:
    """A hub's name as it is. A folder is told from others of its name by its files' dates."""
    if not (folder := Path(model)).is_dir():
        return model
    return f"{folder.resolve()} {sorted(path.stat().st_mtime_ns for path in folder.iterdir())}"


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _load_vectors(store: Path) -> dict[str, np.ndarray]:
    try:
        return load_file(store)
    except SafetensorError as error:
        logger.warning("%s is damaged (%s) and will be rebuilt", store, error)
        return {}


@contextmanager
def _bars_only_on_a_terminal() -> Iterator[None]:
    """Hugging Face's libraries draw theirs into logs too."""
    bars = sys.modules.get("transformers.utils.logging")
    if shows_bars() or not (bars and bars.is_progress_bar_enabled()):
        yield
        return
    bars.disable_progress_bar()
    try:
        yield
    finally:
        bars.enable_progress_bar()


def _load_encoder(model: str) -> Any:
    library, torch = import_extra("sentence_transformers", "text"), import_extra("torch", "text")
    try:
        with _bars_only_on_a_terminal():
            encoder = library.SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"cannot load the text model {model!r} ({str(error).splitlines()[0]}); give a "
            "model folder, or a name such as sentence-transformers/all-mpnet-base-v2"
        ) from error
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    if encoder.device.type == "cpu" and capabilities.get("avx512_bf16"):
        return encoder.to(torch.bfloat16)
    return encoder
