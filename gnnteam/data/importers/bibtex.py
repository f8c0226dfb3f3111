"""BibTeX and BibLaTeX, written by hand or exported from Scopus, Web of Science or Zotero."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from gnnteam.data.importers.authors import named_authors
from gnnteam.data.importers.importer import Importer, Sample
from gnnteam.data.importers.publications import (
    MAX_BYTES,
    Publication,
    bibliography_reader,
    fuller_date,
    split_keywords,
)
from gnnteam.data.ledger import Ledger
from gnnteam.data.tables.text import read_text

logger = logging.getLogger(__name__)

_INHERITED_FIELDS = "year", "month", "date", "booktitle"
_KEYWORD_FIELDS = "author_keywords", "keywords", "keyword", "keywords-plus"


def recognises(sample: Sample) -> bool:
    return sample.name.suffix in (".bib", ".bibtex") or sample.has(rb"^\W*@\w+\s*\{[^,\n]*,")


def parse(path: Path, ledger: Ledger) -> Iterator[Publication]:
    entries = _entries(path, ledger)
    by_key = dict(entries)
    for key, fields in entries:
        parent = by_key.get(fields.get("crossref", ""), {})
        inherited = {name: parent[name] for name in _INHERITED_FIELDS if name in parent}
        yield _publication(key, inherited | fields)


def _entries(path: Path, ledger: Ledger) -> list[tuple[str, dict[str, str]]]:
    """Each entry's key and fields, with ``@string`` abbreviations written out."""
    import bibtexparser
    from bibtexparser.middlewares import default_parse_stack
    from bibtexparser.model import Entry, ParsingFailedBlock

    logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # It warns without naming the file.
    parsed = bibtexparser.parse_string(read_text(path, MAX_BYTES), parse_stack=[])
    keys: list[str] = []
    library = bibtexparser.Library(list(parsed.strings))
    for block in parsed.blocks:
        # The parser sets aside an entry that repeats a key or a field, though it can be read.
        while isinstance(block, ParsingFailedBlock) and block.ignore_error_block is not None:
            block = block.ignore_error_block
        if isinstance(block, Entry):
            keys.append(block.key)
            library.add(Entry(block.entry_type, str(len(keys)), block.fields))
        elif isinstance(block, ParsingFailedBlock):
            place = f"{path}, line {(block.start_line or 0) + 1}"
            logger.warning("%s: the entry is dropped; check its braces and commas", place)
            ledger.read += 1
            ledger.drop("unreadable", place)
    for step in default_parse_stack():
        library = step.transform(library)
    return [
        (key, {field.key.lower(): str(field.value) for field in entry.fields})
        for key, entry in zip(keys, library.entries, strict=True)
    ]


def _publication(key: str, fields: dict[str, str]) -> Publication:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    def first(*names: str) -> str:
        return _plain(next(filter(None, map(fields.get, names)), ""))

    names = split_multiple_persons_names(fields.get("author", ""))
    year = first("year")
    return Publication(
        key=key.strip(),
        doi=re.sub(r"[\\{}]", "", fields.get("doi", "")),
        title=first("title"),
        date=fuller_date(year and f"{year} {first('month')}", first("date")),
        venue=first("journal", "journaltitle", "booktitle"),
        authors=named_authors(map(_plain, names), first("orcid-numbers")),
        keywords=split_keywords(*map(first, _KEYWORD_FIELDS), commas=True),
    )


def _plain(latex: str) -> str:
    """``Gödel`` for ``G{\\"o}del``."""
    if "\\" in latex:
        # Exports leave these signs bare, and LaTeX would take them for a comment or a table.
        latex = _latex_decoder()(re.sub(r"(?<!\\)([%&#])", r"\\\1", latex))
    return " ".join(re.sub(r"[{}]", "", latex).replace("~", " ").split())


@cache
def _latex_decoder() -> Callable[[str], str]:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text().latex_to_text


IMPORTER = Importer(recognises, bibliography_reader(parse))
