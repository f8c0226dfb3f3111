"""OpenAlex works, from its snapshot or from saved answers of its API."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import pyarrow as pa
from msgspec import Meta, Struct

from gnnteam.data.importers.assembly import Records, assemble, batched, dates_in, links, text_table
from gnnteam.data.importers.importer import Importer, Options, Sample
from gnnteam.data.importers.json_records import read_json_records
from gnnteam.data.importers.titles import title_skills
from gnnteam.data.ledger import Ledger
from gnnteam.data.teams import Teams

# OpenAlex files every unknown author under the first id, and deleted ones under the second.
_PLACEHOLDER_AUTHORS = "A9999999999", "A5317838346"


class Entity(Struct, gc=False):
    id: str | None = None
    display_name: str | None = None


class Authorship(Struct, gc=False):
    author: Entity | None = None
    raw_author_name: str | None = None
    countries: list[str | None] | None = None


class Location(Struct, gc=False):
    source: Entity | None = None


class Work(Struct, gc=False):
    id: str | None = None
    display_name: str | None = None
    publication_year: Annotated[int, Meta(ge=0, le=9999)] | None = None
    publication_date: str | None = None
    authorships: list[Authorship] | None = None
    topics: list[Entity] | None = None
    keywords: list[Entity] | None = None
    concepts: list[Entity] | None = None
    primary_location: Location | None = None
    is_retracted: bool | None = None
    is_paratext: bool | None = None


class WorkOrPage(Work, gc=False):
    title: str | None = None
    results: "list[WorkOrPage] | None" = None


def recognises(sample: Sample) -> bool:
    return sample.has(rb'"id"\s*:\s*"https:\\?/\\?/openalex.org\\?/W|"authorships"\s*:')


def read(paths: list[Path], options: Options, ledger: Ledger) -> Teams:
    batches = batched(_works(paths, ledger))
    return assemble(Records.concatenate(_records(works, ledger) for works in batches))


def short_id(url: str | None) -> str:
    """``W123`` for ``https://openalex.org/W123``."""
    return (url or "").rpartition("/")[2]


def _works(paths: list[Path], ledger: Ledger) -> Iterator[Work]:
    for record in chain.from_iterable(read_json_records(paths, WorkOrPage, ledger)):
        for work in [record] if record.results is None else record.results:
            ledger.read += 1
            work.display_name = work.display_name or work.title
            if not short_id(work.id):
                ledger.drop("no id", work.display_name)
            elif work.is_retracted:
                ledger.drop("retracted", short_id(work.id))
            elif work.is_paratext:
                ledger.drop("front matter", short_id(work.id))
            else:
                yield work


def _records(works: list[Work], ledger: Ledger) -> Records:
    sources = [work.primary_location.source if work.primary_location else None for work in works]
    columns = text_table(
        id=[short_id(work.id) for work in works],
        date=dates_in(pa.array([work.publication_date for work in works], pa.string())),
        location=[source.display_name if source else None for source in sources],
        title=[work.display_name for work in works],
    ).add_column(1, "year", pa.array([work.publication_year for work in works], pa.int32()))
    skills = [_skills(work, ledger) for work in works]
    teams = [work.authorships or [] for work in works]
    seats = [seat for team in teams for seat in team]
    names = [(seat.author or Entity()).display_name or seat.raw_author_name for seat in seats]
    ids = list(map(_author_id, seats))
    ledger.note("authors without an OpenAlex id left out", ids.count(None))
    countries = [seat.countries[0] if seat.countries else None for seat in seats]
    return Records(
        columns,
        skills=links(skills, id=[skill for group in skills for skill in group]),
        members=links(teams, id=ids, name=names, country=countries),
    )


def _author_id(seat: Authorship) -> str | None:
    id_ = short_id(seat.author.id) if seat.author else ""
    return id_ if id_ and id_ not in _PLACEHOLDER_AUTHORS else None


def _skills(work: Work, ledger: Ledger) -> list[str]:
    subjects = [*(work.topics or ()), *(work.keywords or ())] or work.concepts or []
    names = [subject.display_name for subject in subjects if subject.display_name]
    if names or not work.display_name:
        return names
    ledger.note("records without keywords took skills from their title")
    return title_skills(work.display_name)


IMPORTER = Importer(recognises, read, credit="OpenAlex (CC0; Priem et al., arXiv:2205.01833)")
