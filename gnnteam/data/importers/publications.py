"""What bibliographies have in common: from publications, however exported, to teams."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from gnnteam.data.importers.assembly import Records, assemble, dates_in, links, text_table, years_in
from gnnteam.data.importers.authors import Author, fold, identify
from gnnteam.data.importers.importer import Options
from gnnteam.data.importers.titles import title_skills
from gnnteam.data.ledger import Ledger
from gnnteam.data.tables.dates import standard_date
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary

MAX_BYTES = 2**28
_DOI = re.compile(r"10\.\d{4,}/\S+")


@dataclass(frozen=True, kw_only=True)
class Publication:
    """One record. Text that it lacks is empty.

    Attributes:
        key: its id if it has no DOI.
        date: any text with the year in it, and perhaps the month and the day.
    """

    key: str
    doi: str
    title: str
    date: str
    venue: str
    authors: list[Author]
    keywords: list[str]


Parser = Callable[[Path, Ledger], Iterable[Publication]]


def bibliography_reader(parse: Parser) -> Callable[[list[Path], Options, Ledger], Teams]:
    """An importer's ``read``, from a parser that enters only broken records in the ledger."""

    def read(paths: list[Path], options: Options, ledger: Ledger) -> Teams:
        found = [publication for path in paths for publication in parse(path, ledger)]
        ledger.read += len(found)
        return _teams(dict(_distinct(found, ledger)), ledger)

    return read


def fuller_date(year: str, date: str) -> str:
    """``date`` if it lies in the year. In another year, it may be when the record was made."""
    return date if date and year.strip()[:4] in date else year


def split_keywords(*fields: str, commas: bool = False) -> list[str]:
    """Items between semicolons or, if ``commas`` and a field has no semicolon, between those."""
    return [
        " ".join(keyword.split())
        for text in fields
        for keyword in re.split(r"[,|·]" if commas and ";" not in text else ";", text)
        if keyword.strip()
    ]


def _distinct(found: Sequence[Publication], ledger: Ledger) -> Iterator[tuple[str, Publication]]:
    """Each publication once, under an id of its own. Different works may share a citation key."""
    ids: set[str] = set()
    doi_of_work: dict[tuple[str, ...], str] = {}
    for publication in found:
        doi = "".join(_DOI.findall(publication.doi.lower())[:1])
        work = _fingerprint(publication)
        same_work = work in doi_of_work and not (doi and doi_of_work[work])
        if doi in ids or (publication.title and same_work):
            ledger.drop("duplicate", doi or publication.key)
            continue
        id_ = doi or publication.key
        if not id_ or id_ in ids:
            id_ = f"{id_}#{len(ids) + 1}"
        ids.add(id_)
        doi_of_work.setdefault(work, doi)
        yield id_, publication


def _fingerprint(publication: Publication) -> tuple[str, ...]:
    surnames = [fold(author.name).rpartition(" ")[2] for author in publication.authors]
    return fold(publication.title), *re.findall(r"\d{4}", publication.date)[:1], *surnames


def _teams(by_id: dict[str, Publication], ledger: Ledger) -> Teams:
    publications = list(by_id.values())
    known = {FoldedVocabulary.key(word) for entry in publications for word in entry.keywords}
    skills = [entry.keywords or title_skills(entry.title, known) for entry in publications]
    ledger.note(
        "records without keywords took skills from their title",
        sum(bool(entry.title) and not entry.keywords for entry in publications),
    )
    teams = [entry.authors for entry in publications]
    ids, names = identify([author for team in teams for author in team])
    dates = [standard_date(entry.date.lower()) for entry in publications]
    columns = text_table(
        id=list(by_id),
        date=dates_in(pa.array(dates, pa.string())),
        location=[entry.venue or None for entry in publications],
        title=[entry.title or None for entry in publications],
    )
    years = years_in(pa.array([entry.date for entry in publications], pa.string()))
    return assemble(
        Records(
            columns.add_column(1, "year", years),
            skills=links(skills, id=[skill for group in skills for skill in group]),
            members=links(teams, id=ids, name=names),
        )
    )
