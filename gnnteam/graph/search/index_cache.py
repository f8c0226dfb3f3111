"""Indexes that several scorers of the same teams use, built once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Index = TypeVar("Index")

MOST_INDEXES, INDEXED_TEAMS = 4, 1_000_000

_in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def indexes_at_once(num_teams: int) -> int:
    """How many indexes of so many teams may be in memory together."""
    return min(MOST_INDEXES, max(1, INDEXED_TEAMS // num_teams))


def shared(source: object, settings: Hashable, build: Callable[[], Index]) -> Index:
    """The index of the immutable ``source`` under ``settings``, if one is still in use."""
    key = id(source), settings
    if (index := _in_use.get(key)) is None:
        index = _in_use[key] = build()
        vars(index)["_source"] = source  # So that no other object gets its id meanwhile.
    return index
