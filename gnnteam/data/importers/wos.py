"""Web of Science's exports: plain text, tab-delimited or Excel."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from gnnteam.data.importers.authors import named_authors
from gnnteam.data.importers.exports import export_rows
from gnnteam.data.importers.importer import Importer, Sample
from gnnteam.data.importers.publications import (
    MAX_BYTES,
    Publication,
    bibliography_reader,
    split_keywords,
)
from gnnteam.data.importers.tagged import read_tagged
from gnnteam.data.ledger import Ledger
from gnnteam.data.tables import Column
from gnnteam.data.tables.text import read_text

# Each field's tag, and its header in an Excel export.
_HEADERS = {
    "AU": "Authors",
    "AF": "Author Full Names",
    "OI": "ORCIDs",
    "TI": "Article Title",
    "SO": "Source Title",
    "DE": "Author Keywords",
    "ID": "Keywords Plus",
    "PY": "Publication Year",
    "PD": "Publication Date",
    "EA": "Early Access Date",
    "DI": "DOI",
    "UT": "UT (Unique WOS ID)",
}
_COLUMNS = [
    Column(tag, required=tag == "AU", nullable=True, aliases=(header,))
    for tag, header in _HEADERS.items()
]
_PLAIN_TEXT = rb"^\W*PT [A-Z]\s*$", rb"^(AU|TI) "
_TAB_DELIMITED = rb"\A\W*PT\tAU\t"


def recognises(sample: Sample) -> bool:
    is_workbook = sample.name.name.startswith("savedrecs") and ".xls" in sample.name.suffix
    return is_workbook or sample.has(*_PLAIN_TEXT) or sample.has(_TAB_DELIMITED)


def parse(path: Path, ledger: Ledger) -> Iterator[Publication]:
    sample = Sample(path)
    if sample.has(*_PLAIN_TEXT):
        return map(_publication, _plain_rows(path, ledger))
    if sample.has(_TAB_DELIMITED):
        return map(_publication, _tabbed_rows(path))
    return map(_publication, export_rows(path, _COLUMNS))


def _tabbed_rows(path: Path) -> Iterator[dict[str, str]]:
    """Unlike a spreadsheet's, these cells are never quoted, so a title may begin with a quote."""
    header, *lines = read_text(path, MAX_BYTES).split("\n")
    for number, line in enumerate(lines, start=2):
        if line.strip() and line != header:
            cells = zip(header.split("\t"), line.split("\t"), strict=False)
            yield defaultdict(str, cells, source=f"{path.name}:{number}")


def _plain_rows(path: Path, ledger: Ledger) -> Iterator[dict[str, str]]:
    from rispy import WokParser

    for number, record in enumerate(read_tagged(path, WokParser, ledger), start=1):
        row = {tag: record.text(tag) for tag in _HEADERS}
        names = {tag: ";".join(record.lines(tag)) for tag in ("AU", "AF")}
        yield row | names | {"source": f"{path.name}:{number}"}


def _publication(row: Mapping[str, str]) -> Publication:
    return Publication(
        key=row["UT"] or row["source"],
        doi=row["DI"],
        title=row["TI"],
        date=f"{row['PY']} {row['PD']}" if row["PY"] else row["EA"],
        venue=row["SO"],
        authors=named_authors((row["AF"] or row["AU"]).split(";"), row["OI"]),
        keywords=split_keywords(row["DE"], row["ID"]),
    )


IMPORTER = Importer(recognises, bibliography_reader(parse), credit="Web of Science, Clarivate")
