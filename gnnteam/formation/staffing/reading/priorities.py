"""Priorities as numbers, of which 1 goes first, or as words."""

import re

import numpy as np

from gnnteam.data.tables import Table
from gnnteam.data.tables.cells import NO_VALUE

_WORDS = (
    ("critical", "urgent", "highest", "very high", "top"),
    ("high", "must", "must have"),
    ("medium", "med", "normal", "should", "should have"),
    ("low", "could", "could have", "nice to have"),
    ("lowest", "very low"),
)
_RANKS = {word: rank for rank, words in enumerate(_WORDS, start=1) for word in words}
# In "3 - High" the word decides, since such scales run either way.
_LABELLED = re.compile(r"^p?\d+ ?[-:(.\N{EN DASH}]? ?([a-z][a-z ]+)\)?$")
_NUMBER = re.compile(r"(?:p|prio|priority|#)? ?(\d{1,9}(?:[.,]\d+)?)")


def ranks_of(table: Table) -> np.ndarray:
    """Each row's place in the queue; lower goes first.

    A row without a priority counts as ``medium`` among words, and comes last among numbers.
    """
    if "priority" not in table:
        return np.zeros(len(table))
    ranks, kinds = np.full(len(table), np.nan), set()
    for row, typed in enumerate(table["priority"].to_pylist()):
        if typed is None or typed.casefold() in NO_VALUE:
            continue
        text = _LABELLED.sub(r"\1", " ".join(typed.casefold().split()))
        if number := _NUMBER.fullmatch(text):
            ranks[row] = float(number[1].replace(",", "."))
        elif text in _RANKS:
            ranks[row] = _RANKS[text]
        else:
            table.fail(
                row,
                f"{typed!r} is not a priority; give a number, of which 1 goes first, or one of "
                "critical, high, medium and low",
            )
        kinds.add("number" if number else "word")
        if len(kinds) > 1:
            table.fail(row, "the priorities mix numbers and words; use one or the other")
    usual = _RANKS["medium"] if "word" in kinds else np.nan_to_num(ranks).max(initial=0) + 1
    return np.nan_to_num(ranks, nan=usual)
