"""The figures that the page shows. They are kept beside it, so that they outlast a work folder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from experiments.results.plan import MODELS_PART, Cell, Row
from experiments.results.store import Store
from gnnteam.files import write_text
from gnnteam.metrics.bootstrap import intervals
from gnnteam.metrics.significance import SIGNIFICANCE_LEVEL, holm, paired_p_value

FILE = "results.jsonl"
DIGITS = 5

Entry = dict[str, Any]
Column = dict[str, Entry]


@dataclass
class Figures:
    """A column for each part and row label, with an entry for each model or variant.

    The file has a line for each entry. Its scores are fractions.
    """

    columns: dict[tuple[str, str], Column]

    @classmethod
    def read(cls, path: Path) -> Self:
        columns: dict[tuple[str, str], Column] = {}
        for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else []:
            entry = json.loads(line)
            part, label, name = (entry.pop(key) for key in ("part", "row", "name"))
            columns.setdefault((part, label), {})[name] = entry
        return cls(columns)

    def write(self, path: Path) -> None:
        entries = (
            {"part": part, "row": label, "name": name, **_rounded(entry)}
            for (part, label), column in sorted(self.columns.items())
            for name, entry in sorted(column.items())
        )
        write_text(path, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in entries))

    def column(self, part: str, row: Row, names: Sequence[str]) -> Column:
        """Those of ``names`` that have been measured, in that order."""
        column = self.columns.get((part, row.label), {})
        return {name: column[name] for name in names if name in column}

    def take_in(self, cells: Sequence[Cell], store: Store) -> None:
        """Take the figures of finished cells, in place of any earlier ones.

        A study's variants are compared team by team with its default, so its column is replaced
        as a whole, once the default and a variant are finished.
        """
        studies: dict[tuple[str, str], list[Cell]] = {}
        for cell in cells:
            if not cell.tested:
                studies.setdefault((cell.part, cell.row.label), []).append(cell)
            elif result := store.read(cell):
                column = self.columns.setdefault((MODELS_PART, cell.row.label), {})
                column[cell.model] = _model_entry(result)
        for key, study in studies.items():
            column = dict(_study_entries(study, store))
            if any("change" in entry for entry in column.values()):
                self.columns[key] = column


def _model_entry(result: dict[str, Any]) -> Entry:
    new, repeated = result["slices"]["new"], result["slices"]["repeated"]
    copied = ("split", "teams", "experts", "test_teams", "evaluated", "credit")
    return {
        **{name: result["test"][name] for name in ("ndcg@10", "recall@10", "map@10")},
        "interval": result["intervals"]["ndcg@10"],
        "new": new.get("ndcg@10"),
        "new_interval": result["new_interval"],
        "repeated": repeated.get("ndcg@10"),
        "seconds": round(result["seconds"]),
        "cpu_seconds": round(result["cpu_seconds"]),
        "hardware": f"{result['device']}, {result['threads']} thread(s)",
        "repeated_share": repeated["teams"] / result["evaluated"],
        **{name: result[name] for name in copied},
    }


def _study_entries(cells: list[Cell], store: Store) -> Iterator[tuple[str, Entry]]:
    """The score of the first cell, and of each finished variant with its change from that."""
    default, *variants = cells
    if not (result := store.read(default)):
        return
    base = np.array(result["valid_per_team"])
    yield default.variant, {"ndcg@10": base.mean()}
    changes = {}
    for cell in variants:
        if cell.key == default.key:
            yield cell.variant, {"is_default": True}
        elif result := store.read(cell):
            changes[cell.variant] = np.array(result["valid_per_team"]) - base
    p_values = holm([paired_p_value(change) for change in changes.values()])
    for (variant, change), p_value in zip(changes.items(), p_values, strict=True):
        entry = {
            "ndcg@10": (base + change).mean(),
            "change": change.mean(),
            "interval": intervals({variant: change})[variant],
            "significant": bool(p_value < SIGNIFICANCE_LEVEL),
        }
        yield variant, entry


def _rounded(entry: Entry) -> Entry:
    return json.loads(json.dumps(entry), parse_float=lambda text: round(float(text), DIGITS))
