"""Brings the layouts in which people list projects into the one that is read."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from gnnteam.data.tables import Column, RawTable
from gnnteam.data.tables.headers import header_key
from gnnteam.data.tables.text import matches, rewrite
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.formation.staffing.problem import MOST_SEATS
from gnnteam.formation.staffing.reading import columns
from gnnteam.formation.staffing.reading.roles import find_role

logger = logging.getLogger(__name__)

_PAIR = r"""\s*["']([^"']+)["']\s*:\s*([\d.]+)\s*,?"""
_UNIT = re.compile(r"(\([^()]*\)|\[[^\[\]]*\]| per day|/ ?day)$", re.IGNORECASE)
_COUNT = Column("count", "integer", nullable=True, within=(0, MOST_SEATS))


def in_standard_layout(
    raw: RawTable, wanted: Sequence[Column], roles: FoldedVocabulary
) -> RawTable:
    """Without cancelled rows, units in headers and JSON objects, and with roles in one column."""
    meanings = {
        header_key(h): column.name for column in wanted for h in (column.name, *column.aliases)
    }
    raw = _going_ahead(_with_objects_as_text(raw))
    found = {meanings.get(header_key(header)) for header in raw.headers}
    headers = []
    for header in raw.headers:
        plain = _UNIT.sub("", header).strip()
        meaning = meanings.get(header_key(plain))
        headers.append(header if meaning is None or meaning in found else plain)
        found.add(meaning)
    raw = replace(raw, sheet=replace(raw.sheet, cells=raw.sheet.cells.rename_columns(headers)))
    if "roles" in found:
        return raw
    others = [header for header in headers if header and header_key(header) not in meanings]
    return _with_roles_joined(raw, [header for header in others if find_role(header, roles)])


def _with_roles_joined(raw: RawTable, headers: list[str]) -> RawTable:
    """From a column of counts for each role. One of names, such as of a ``Lead``, is left alone."""
    counts = {
        header: raw.convert(raw.cells(header), _COUNT).to_pylist()
        for header in headers
        if matches(raw.cells(header).words(), r"^\d+([.,]\d+)?$").any()
    }
    if not counts:
        return raw
    texts = [
        "; ".join(f"{role}={n}" for role, n in zip(counts, row, strict=True) if n is not None)
        for row in zip(*counts.values(), strict=True)
    ]
    cells = raw.sheet.cells.select([n for n, h in enumerate(raw.headers) if h not in counts])
    cells = cells.append_column("roles", pa.array(texts, pa.string()))
    return replace(raw, sheet=replace(raw.sheet, cells=cells))


def _with_objects_as_text(raw: RawTable) -> RawTable:
    """JSON may give roles or skills as ``{"Lead": 1}``, which is then read as ``Lead=1``."""
    cells = [_objects_as_text(column.combine_chunks()) for column in raw.sheet.cells.columns]
    return replace(raw, sheet=replace(raw.sheet, cells=pa.table(cells, names=raw.headers)))


def _objects_as_text(cells: pa.Array) -> pa.Array:
    def as_pairs(counts: dict[str, Any] | None) -> str:
        return "; ".join(f"{name}={n}" for name, n in (counts or {}).items() if n is not None)

    if pa.types.is_struct(cells.type):
        return pa.array(map(as_pairs, cells.to_pylist()), pa.string())
    if cells.type != pa.string():
        return cells
    return rewrite(
        cells,
        matches(cells, rf"^\{{({_PAIR})+\}}$"),
        lambda text: as_pairs(dict(re.findall(_PAIR, text))),
    )


def _going_ahead(raw: RawTable) -> RawTable:
    dropped = columns.called_off(raw)
    if len(rows := raw.sheet.row_numbers[dropped]):
        others = f", like {len(rows) - 1:,} more" if len(rows) > 1 else ""
        logger.warning(f"{raw.path}, row {rows[0]}: left out as cancelled or lost{others}")
    return columns.without_total(raw.filter(~dropped))
