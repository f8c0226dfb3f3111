"""RIS, as reference managers and publishers export it."""

from collections.abc import Iterator
from pathlib import Path

from gnnteam.data.importers.authors import named_authors
from gnnteam.data.importers.importer import Importer, Sample
from gnnteam.data.importers.publications import (
    Publication,
    bibliography_reader,
    fuller_date,
    split_keywords,
)
from gnnteam.data.importers.tagged import read_tagged
from gnnteam.data.ledger import Ledger


def recognises(sample: Sample) -> bool:
    return sample.name.suffix == ".ris" or sample.has(rb"^\W*TY  - ")


def parse(path: Path, ledger: Ledger) -> Iterator[Publication]:
    from rispy import RisParser

    for number, record in enumerate(read_tagged(path, RisParser, ledger), start=1):
        keywords = record.lines("KW")
        yield Publication(
            key=record.text("ID", "AN") or f"{path.name}:{number}",
            doi=record.text("DO"),
            title=record.text("TI", "T1"),
            date=fuller_date(record.text("PY", "Y1"), record.text("DA")),
            venue=record.text("T2", "JF", "JO", "JA", "BT"),
            authors=named_authors(record.lines("AU", "A1")),
            # On a line of its own, a keyword such as "Models, Statistical" keeps its comma.
            keywords=split_keywords(*keywords, commas=len(keywords) == 1),
        )


IMPORTER = Importer(recognises, bibliography_reader(parse))
