"""Files with a row for each paper-reviewer pair, ours or OpenReview matcher's."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.streams import open_bytes
from gnnteam.data.tables import Column, Table, read_table
from gnnteam.reviewers.conference import LARGEST_SCORE
from gnnteam.reviewers.reading.rosters import PAPER, REVIEWER

logger = logging.getLogger(__name__)

# Two cells and a number: no header looks like that.
HEADERLESS_ROW = re.compile(rb'([^,;\t\n]+[,;\t]){2}[ "]*[-+]?\.?\d[-+.\deE]*[ ",;\t]*(\r|\n|$)')

# HotCRP's actions that assign a review. Its files may also clear reviews, or set tags and leads.
REVIEW_ACTIONS = ("review", "primary", "secondary", "optional", "pc", "external", "meta")
NO_CONFLICT = ("0", "n", "no", "none", "false")


def has_header(path: Path) -> bool:
    """OpenReview's files have none."""
    with open_bytes(path) as file:
        return HEADERLESS_ROW.match(file.read(4096).lstrip()) is None


def read_pairs(path: Path, *others: Column, allow_empty: bool = False) -> Table:
    """Read paper, reviewer and other columns."""
    columns = PAPER, REVIEWER, *others
    return read_table(path, columns, header=has_header(path), allow_empty=allow_empty)


def read_assignment(path: Path) -> Table:
    """The assigned pairs of a table of ours, or of a file for HotCRP."""
    columns = PAPER, REVIEWER, Column("action", required=False)
    table = read_table(path, columns, allow_empty=True)
    if "action" not in table:
        return table
    reviews = [name + ending for name in REVIEW_ACTIONS for ending in ("", "review")]
    assigning = is_one_of(table, "action", ["", *reviews])
    if others := np.count_nonzero(~assigning):
        logger.info("%s: ignoring the %d rows whose action is not a review", path, others)
    return table.filter(assigning)


def is_one_of(table: Table, name: str, words: Sequence[str]) -> np.ndarray:
    """Whatever the letter case. An empty cell is the empty word."""
    return pc.is_in(pc.utf8_lower(table[name].fill_null("")), pa.array(words)).to_numpy()


def read_citations(path: Path) -> Table:
    counts = Column("citations", "number", aliases=("count",), within=(0, LARGEST_SCORE))
    return read_pairs(path, counts)


def read_confidences(path: Path) -> Table:
    return read_pairs(path, Column("confidence", "number", aliases=("expertise",)))


def read_constraints(path: Path) -> tuple[Table, Table]:
    """Conflicts and pinned pairs. A third column says which: -1 or 1, and 0 for neither."""
    constraint = Column("constraint", "integer", required=False, within=(-1, 1))
    table = read_pairs(path, constraint, Column("conflict", required=False), allow_empty=True)
    values = np.full(len(table), -1)
    if "constraint" in table:
        values = table["constraint"].fill_null(-1).to_numpy()
    if "conflict" in table:
        values = np.where(is_one_of(table, "conflict", NO_CONFLICT), np.maximum(values, 0), values)
    if forced := np.count_nonzero(values == 1):
        logger.info("%s: pinning the %d pairs marked 1; a conflict is marked -1", path, forced)
    return table.filter(values == -1), table.filter(values == 1)
