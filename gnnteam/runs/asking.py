"""From users' skills and expert ids to the numbered requests that a scorer takes."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnnteam.data.incidence import from_lists, incidence
from gnnteam.data.tables import Table
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import DataError, did_you_mean
from gnnteam.models.requests import Requests

logger = logging.getLogger(__name__)

# Finding near matches takes a moment for each, and a long list helps nobody.
UNKNOWN_SKILLS_NAMED = 5


@dataclass(frozen=True)
class Asked:
    """Requests, and requests x experts who must not be recommended."""

    requests: Requests
    excluded: csr_array


def ask_one(
    teams: Teams,
    skills: Sequence[str],
    year: int | None = None,
    chosen: Sequence[str] = (),
    excluded: Sequence[str] = (),
) -> Asked:
    """One request. Unknown skills are left out; an unknown expert is an error."""
    if strangers := unknown(teams.expert_vocabulary, [*chosen, *excluded]):
        raise DataError(_no_such_expert(teams, strangers[0]))
    if both := sorted(set(chosen) & set(excluded)):
        raise DataError(f"{both[0]!r} is both on the team and left out of it; name them once")
    years = np.array([np.nan if year is None else year], float)
    members = _row(teams.expert_vocabulary, chosen)
    requests = Requests(_row(teams.skill_vocabulary, skills), years, members, np.full(1, -1))
    return Asked(requests, _row(teams.expert_vocabulary, excluded))


def ask_many(teams: Teams, queries: Table) -> Asked:
    """What ``read_queries`` returns. A request with no known skill gets the prior ranking."""
    skills = from_lists(queries["skills"], teams.skill_vocabulary)
    listed = pc.unique(pc.list_flatten(queries["skills"])).to_pylist()
    if missing := unknown(teams.skill_vocabulary, listed):
        logger.warning("%s: ignored %s", queries.path, describe_unknown_skills(teams, missing))
    if count := int((np.diff(skills.indptr) == 0).sum()):
        logger.warning(
            "%d of %d requests have no known skill, and get the model's prior ranking",
            count,
            len(queries),
        )
    years = np.full(len(queries), np.nan)
    if "year" in queries:
        years = queries["year"].cast(pa.float64()).to_numpy()
    chosen, excluded = (_experts_in(teams, queries, column) for column in ("with", "without"))
    return Asked(Requests(skills, years, chosen, np.full(len(queries), -1)), excluded)


def unknown(vocabulary: Vocabulary, ids: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(ids))
    return [
        id_ for id_, index in zip(distinct, vocabulary.find(distinct), strict=True) if index < 0
    ]


def describe_unknown_skills(teams: Teams, skills: Sequence[str]) -> str:
    named, rest = skills[:UNKNOWN_SKILLS_NAMED], len(skills) - UNKNOWN_SKILLS_NAMED
    listed = ", ".join(f"{s!r}{did_you_mean(s, teams.skill_vocabulary.ids)}" for s in named)
    return f"unknown skill{'s' * (len(skills) > 1)} {listed}{f' and {rest:,} more' * (rest > 0)}"


def _row(vocabulary: Vocabulary, ids: Sequence[str]) -> csr_array:
    return incidence(np.zeros(len(ids), int), vocabulary.find(ids), (1, len(vocabulary)))


def _experts_in(teams: Teams, queries: Table, column: str) -> csr_array:
    if column not in queries:
        return csr_array((len(queries), teams.num_experts), dtype=np.float32)
    listed = pc.list_flatten(queries[column]).to_pylist()
    if strangers := unknown(teams.expert_vocabulary, listed):
        row = pc.list_parent_indices(queries[column])[listed.index(strangers[0])].as_py()
        queries.fail(row, _no_such_expert(teams, strangers[0]))
    return from_lists(queries[column], teams.expert_vocabulary)


def _no_such_expert(teams: Teams, expert: str) -> str:
    if "name" in teams.experts.column_names:
        named = teams.experts.filter(pc.equal(pc.utf8_lower(teams.experts["name"]), expert.lower()))
        if len(named):
            ids = " or ".join(map(repr, named["id"][:3].to_pylist()))
            return f"{expert!r} is a name; give the expert's id, {ids}"
    return f"no expert has the id {expert!r}{did_you_mean(expert, teams.expert_vocabulary.ids)}"
