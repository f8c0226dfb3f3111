"""Who the papers and reviewers are, and which of them the rows of a table name."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.tables import Column, Table
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.reviewers.conference import Roster
from gnnteam.reviewers.config import LARGEST_SETTING
from gnnteam.reviewers.limits import listing

logger = logging.getLogger(__name__)

PAPER = Column("paper", aliases=("paper id", "submission", "submission id", "pid"))
REVIEWER = Column("reviewer", aliases=("reviewer id", "bidder", "member", "user", "email"))
TEXT_COLUMNS = Column("title", required=False), Column("abstract", required=False)
TOPICS = Column("topics", "list", required=False)
AUTHORS = Column("authors", "list", required=False)
INSTITUTIONS = Column(
    "institutions", "list", required=False, aliases=("institution", "affiliations", "affiliation")
)
PAPER_COLUMNS = (
    Column("id", unique=True, aliases=(PAPER.name, *PAPER.aliases)),
    *TEXT_COLUMNS,
    TOPICS,
    AUTHORS,
    INSTITUTIONS,
    Column("skills", "list", required=False, aliases=("keywords",)),
    Column("references", "list", required=False),
    Column("reviews", "integer", required=False, within=(0, LARGEST_SETTING)),
)
REVIEWER_COLUMNS = (
    Column("id", unique=True, aliases=(REVIEWER.name, *REVIEWER.aliases)),
    *(Column(name, required=False) for name in ("name", "email", "profile", "expert")),
    TOPICS,
    INSTITUTIONS,
    Column("min_load", "integer", required=False, within=(0, LARGEST_SETTING)),
    Column("max_load", "integer", required=False, within=(0, LARGEST_SETTING)),
)


def roster_from(tables: Sequence[Table], noun: str) -> Roster:
    """Every paper or reviewer that the tables name."""
    ids = {id_ for table in tables if noun in table for id_ in _distinct(table[noun])}
    if not ids:
        raise ConfigError(f"no file lists the {noun}s; give --{noun}s, --scores or --bids")
    spellings = Counter(map(_loosely, ids))
    if alike := sorted(id_ for id_ in ids if spellings[_loosely(id_)] > 1):
        logger.warning(
            "%s differ only in letter case or zeros but count apart", listing(noun, alike)
        )
    return Roster.of(list(ids))


def _distinct(ids: pa.ChunkedArray) -> list[str]:
    """In order of appearance. The chunks may be encoded, each with a dictionary of its own."""
    return [*dict.fromkeys(id_ for chunk in ids.chunks for id_ in pc.unique(chunk).to_pylist())]


def _loosely(id_: str) -> str:
    """What is left of an id whatever its case, and if a spreadsheet made 007 into 7 or 7.0."""
    return re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", id_.casefold())


def id_order(roster: Roster) -> np.ndarray:
    """Rows sorted by id, 2 before 10. Ties then break the same way in any order of input."""
    keys = [(re.sub(r"\d+", lambda m: m[0].zfill(20), id_), id_) for id_ in roster.vocabulary.ids]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def find_rows(table: Table, noun: str, roster: Roster, strict: bool = False) -> np.ndarray:
    """The roster row of each id in a column, or -1, with a warning, where it has none."""
    ids, rows, start = roster.table["id"].combine_chunks(), np.empty(len(table), np.int32), 0
    for chunk in table[noun].chunks:
        encoded = chunk.dictionary_encode()
        found = pc.index_in(encoded.dictionary, ids).fill_null(-1).take(encoded.indices)
        rows[start : start + len(chunk)] = found.to_numpy()
        start += len(chunk)
    if unknown := _distinct(table[noun].filter(rows < 0)):
        # Ignoring an id that is only spelt differently could let a conflict through.
        known = {
            _loosely(spelling): id_
            for column in ("name", "email", "id")
            for spelling, id_ in zip(roster.texts(column), roster.vocabulary.ids, strict=True)
            if spelling
        }
        refused = [id_ for id_ in unknown if strict or _loosely(id_) in known]
        first = (refused or unknown)[0]
        hint = did_you_mean(first, roster.vocabulary.ids)
        if meant := known.get(_loosely(first)):
            hint = f" (did you mean {meant!r}?)"
        if refused:
            index = pc.index(table[noun].cast(pa.string()), first).as_py()
            table.fail(index, f"unknown {noun} {refused[0]!r}{hint}; correct or delete the row")
        if rows.max() < 0 and len(unknown) > 1:
            raise DataError(
                f"{table.path}: none of its {listing(noun, unknown, 3)} is among the "
                f"{listing(noun, roster.vocabulary.ids, 3)}; use the same ids in every file"
            )
        logger.warning("%s: ignoring unknown %s%s", table.path, listing(noun, unknown, 5), hint)
    return rows
