"""Columns of labels, such as places and genders, as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.vocabulary import FoldedVocabulary

UNKNOWN = -1
_NO_LABEL = {"", "?", "-", "n/a", "unknown"}


def number_labels(column: pa.Array | pa.ChunkedArray) -> tuple[FoldedVocabulary, np.ndarray]:
    """The distinct labels, and each row's number or ``UNKNOWN``.

    They are numbered by first appearance, so that adding rows renumbers none.
    """
    texts = column.cast(pa.string()).fill_null("")
    distinct = pc.unique(texts)
    spellings = distinct.to_pylist()
    firsts: dict[str, str] = {}
    for spelling in spellings:
        firsts.setdefault(FoldedVocabulary.key(spelling), spelling.strip())
    labels = FoldedVocabulary(tuple(label for key, label in firsts.items() if key not in _NO_LABEL))
    return labels, labels.find(spellings)[pc.index_in(texts, distinct).to_numpy()]
