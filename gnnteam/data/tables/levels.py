"""Levels of skill: numbers, ticks, or the usual words."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables.cells import Cells
from gnnteam.data.tables.numbers import to_numbers
from gnnteam.data.tables.text import matches

LEVEL_NAMES = {
    **dict.fromkeys(("novice", "beginner", "basic"), "1"),
    "intermediate": "2",
    "advanced": "3",
    "expert": "4",
}
_LEVELS = {
    **dict.fromkeys(("no", "n", "false"), "0"),
    **dict.fromkeys(("x", "✓", "✔", "yes", "y", "true"), "1"),
    **LEVEL_NAMES,
}
_LABELLED = r"^(\d+) ?[-:(=\x{2013}] ?\pL.*"  # Such as "3 - Advanced".


def to_levels(cells: Cells) -> pa.Array:
    return to_numbers(replace(cells, values=_figures(cells)))


def looks_like_levels(cells: Cells) -> bool:
    """Whether at least half of the filled cells hold a level, so that the rest must be slips."""
    if pa.types.is_nested(cells.values.type):
        return False
    figures = _figures(cells).drop_null()
    return 2 * int(matches(figures, r"^(100|\d\d?)([.,]\d+)?(e[+-]00)?$").sum()) >= len(figures)


def _figures(cells: Cells) -> pa.Array:
    words = cells.words()
    named = pa.array(_LEVELS.values()).take(pc.index_in(words, pa.array(_LEVELS.keys())))
    return pc.coalesce(named, pc.replace_substring_regex(words, _LABELLED, r"\1"))
