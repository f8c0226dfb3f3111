"""From users' skills, places and expert ids to the numbered requests that a scorer takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.incidence import from_lists
from gnnteam.data.teams import Teams
from gnnteam.models.requests import Related, Requests
from gnnteam.recommend.batch import IDS, QueryBatch
from gnnteam.recommend.query import Query
from gnnteam.settings import validated


@dataclass(frozen=True)
class EncodedQueries:
    """A batch in the numbering of a run's teams.

    Attributes:
        requests: what the model is asked.
        excluded: requests x experts who must not be recommended.
        needed: requests x skills, with those that fit a text. They tell who is qualified.
        leavers: the expert whom each request replaces, or -1.
    """

    requests: Requests
    excluded: csr_array
    needed: csr_array
    leavers: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.requests[rows], self.excluded[rows], self.needed[rows], self.leavers[rows]
        )


def encode(teams: Teams, batch: QueryBatch) -> EncodedQueries:
    """Number a batch's skills, experts and places. Those that ``teams`` lacks are left out."""
    columns, count = batch.columns, len(batch)
    nobody = csr_array((count, teams.num_experts), dtype=np.float32)
    chosen, excluded = (
        from_lists(columns[name], teams.expert_vocabulary) if name in columns else nobody
        for name in ("with_members", "without")
    )
    years, places = np.full(count, np.nan), np.full(count, -1)
    if "year" in columns:
        years = columns["year"].to_numpy(zero_copy_only=False).astype(float)
    if any(locations := batch.values("location")):  # Or no past team's place need be numbered.
        places = teams.places[0].find(location or "" for location in locations)
    skills = from_lists(columns["skills"], teams.skill_vocabulary)
    needed = skills
    if batch.readings:
        needed = from_lists(pa.array(batch.all_skills(), IDS), teams.skill_vocabulary)
    as_typed = columns.get("text"), batch.given, columns.get("role")
    requests = Requests(skills, years, chosen, places, *as_typed, _related(batch))
    leavers = np.full(count, -1)
    if any(ids := batch.values("replace")):
        leavers = teams.expert_vocabulary.find(id_ or "" for id_ in ids)
    return EncodedQueries(requests, excluded, needed, leavers)


def _related(batch: QueryBatch) -> Related | None:
    """What a text model found for the batch's texts, with empty rows for the other requests."""
    found = {row: each.related for row, each in batch.readings.items() if each.related}
    if not found:
        return None
    first = next(iter(found.values()))
    nothing = Related(*(csr_array(m.shape, dtype=m.dtype) for m in (first.teams, first.profiles)))
    return Related.stacked([found.get(row, nothing) for row in range(len(batch))])


def encode_query(teams: Teams, skills: Sequence[str]) -> EncodedQueries:
    """``encode`` for one list of skills."""
    return encode(teams, QueryBatch.of_queries([validated(Query, skills=skills)]))
